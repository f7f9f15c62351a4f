"""What a user can do. The command line calls nothing else; docs/python-api.md is the guide.

Each name is imported on first use, so that a search does not wait for the crawler to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from homecrawl.api.checking import check as check
    from homecrawl.api.crawling import CrawlResult as CrawlResult
    from homecrawl.api.crawling import crawl as crawl
    from homecrawl.api.exporting import export as export
    from homecrawl.api.exporting import pages as pages
    from homecrawl.api.indexing import build as build
    from homecrawl.api.indexing import build_folder as build_folder
    from homecrawl.api.searching import open_index as open_index
    from homecrawl.api.searching import search as search
    from homecrawl.api.updating import update as update
    from homecrawl.crawl.fetching.messages import FetchError as FetchError
    from homecrawl.crawl.fetching.messages import Request as Request
    from homecrawl.crawl.fetching.messages import Response as Response
    from homecrawl.errors import HomecrawlError as HomecrawlError
    from homecrawl.errors import UsageError as UsageError
    from homecrawl.extract.page import Page as Page
    from homecrawl.index.request import BuildResult as BuildResult
    from homecrawl.search.result_types import Answer as Answer
    from homecrawl.search.result_types import Result as Result
else:
    _MODULES = {
        "api.checking": "check",
        "api.crawling": "crawl CrawlResult",
        "api.exporting": "export pages",
        "api.indexing": "build build_folder",
        "api.searching": "search open_index",
        "api.updating": "update",
        "crawl.fetching.messages": "FetchError Request Response",
        "errors": "HomecrawlError UsageError",
        "extract.page": "Page",
        "index.request": "BuildResult",
        "search.result_types": "Answer Result",
    }
    __all__ = [name for names in _MODULES.values() for name in names.split()]

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names.split():
                return getattr(import_module(f"homecrawl.{module}"), name)
        raise AttributeError(name)
