"""Which URLs the crawl knows, and which of them it fetches next."""
