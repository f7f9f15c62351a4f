"""The cached pages as a whole: parsed, selected for the index, and linked into a graph."""
