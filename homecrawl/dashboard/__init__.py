"""A local page for watching and steering a crawl. It shows only what homecrawl.api gives."""
