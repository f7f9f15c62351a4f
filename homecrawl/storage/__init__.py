"""What is kept on disk: the cache of pages, and the databases that are derived from it."""
