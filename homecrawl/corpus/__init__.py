"""What the stages share: the cache, the rules for URLs, parsed pages and their links."""
