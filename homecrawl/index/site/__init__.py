"""The files in site/, and how a new set of them replaces the old."""
