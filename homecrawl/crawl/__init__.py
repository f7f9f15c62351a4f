"""From start URLs to the cache. Threads fetch, one loop decides, a worker process parses."""
