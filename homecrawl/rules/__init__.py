"""The user's rules for URLs: sites.txt, filters.txt, and the gate that applies them."""
