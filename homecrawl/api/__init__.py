"""What a user can do. The command line calls nothing else; docs/python-api.md is the guide.

Each name is imported on first use, so that a search does not wait for the crawler to load.
"""

lazy from homecrawl.api.checking import check
lazy from homecrawl.api.crawling import CrawlResult, crawl
lazy from homecrawl.api.exporting import export, pages
lazy from homecrawl.api.indexing import build, build_folder
lazy from homecrawl.api.searching import open_index, search
lazy from homecrawl.api.updating import update
lazy from homecrawl.crawl.fetching.messages import FetchError, Request, Response
lazy from homecrawl.errors import HomecrawlError, UsageError
lazy from homecrawl.extract.page import Page
lazy from homecrawl.index.request import BuildResult
lazy from homecrawl.search.result_types import Answer, Result

__all__ = [
    "Answer",
    "BuildResult",
    "CrawlResult",
    "FetchError",
    "HomecrawlError",
    "Page",
    "Request",
    "Response",
    "Result",
    "UsageError",
    "build",
    "build_folder",
    "check",
    "crawl",
    "export",
    "open_index",
    "pages",
    "search",
    "update",
]
