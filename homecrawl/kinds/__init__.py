"""The one verdict on what an answer is: content, a listing, empty, not found or an obstacle."""
