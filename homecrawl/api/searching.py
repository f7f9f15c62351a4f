"""Search an index."""

from homecrawl.search.constants import MOST_CHARACTERS, MOST_WORDS
from homecrawl.search.result_types import Answer, Result
from homecrawl.search.searcher import Searcher
from homecrawl.workspace import PathLike, Workspace

__all__ = ["MOST_CHARACTERS", "MOST_WORDS", "Answer", "Result", "open_index", "search"]


def open_index(dir: PathLike = ".", site: PathLike | None = None) -> Searcher:
    """For many queries: its `search(query, limit)` keeps what it has read."""
    return Searcher(Workspace(dir).site(site))


def search(
    query: str,
    *,
    dir: PathLike = ".",
    site: PathLike | None = None,
    limit: int = 10,
    explain: bool = False,
    language: str = "",
    variants: bool = False,
) -> Answer:
    return open_index(dir, site).search(query, limit, explain, language=language, variants=variants)
