"""A search engine for one small machine. The Python API is `homecrawl.api`."""

__version__ = "0.3.1"
