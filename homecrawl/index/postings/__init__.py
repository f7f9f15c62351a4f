"""From the words of pages to posting lists, and from those to shards."""
