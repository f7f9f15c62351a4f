"""Keeping the cache fresh: what to ask for again, and what may replace a cached page."""
