"""From the cache to site/: choose, name and score the pages, invert them, write the files."""
