"""Each cached page, parsed once and kept in step with the cache."""
