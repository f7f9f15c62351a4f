"""What is worked out about each page before its words are counted."""
