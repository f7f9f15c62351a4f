"""`restore`: go back to the last good copy of a page."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from homecrawl import urls
from homecrawl.errors import HomecrawlError, UsageError
from homecrawl.storage.cache import Cache, Damaged, Entry
from homecrawl.storage.previous import as_live, previous_copies
from homecrawl.workspace import PathLike, Workspace


class GoodCopy(NamedTuple):
    """A page whose text a refresh has replaced."""

    url: str
    time: str  # when the good copy was downloaded
    bytes: int


def good_copies(dir: PathLike = ".") -> list[GoodCopy]:
    workspace = Workspace(dir)
    workspace.require_cache()
    return sorted(GoodCopy(e.url, e.time, e.length) for e in previous_copies(workspace).entries())


def restore(pages: str | Sequence[str], dir: PathLike = ".") -> list[str]:
    """Put back the last good copy of each page, also of one that a refresh has found gone.
    Returns their URLs."""
    workspace = Workspace(dir)
    workspace.require_cache()
    cache, previous = Cache(workspace.cache), previous_copies(workspace)
    with workspace.lock("crawl"):
        cache.recover()
        typed = [pages] if isinstance(pages, str) else pages
        found = [_good_copy(cache, previous, page) for page in typed]
        for source, entry in found:
            try:
                body = source.body(entry)
            except Damaged as error:
                raise HomecrawlError(
                    f"the earlier copy of {entry.url} is damaged: {error}"
                ) from None
            good = msgspec.structs.replace(as_live(entry), restored=True, lacks_text=False)
            cache.write(good, body, cache.entry(entry.url))
            previous.delete(urls.key(entry.url))
    return [entry.url for _, entry in found]


def _good_copy(cache: Cache, previous: Cache, typed: str) -> tuple[Cache, Entry]:
    url = urls.from_typed(typed.strip()) or typed
    if entry := previous.entry(url):
        return previous, entry
    if (entry := cache.entry(url)) and entry.has_page_body and not entry.is_live:
        return cache, entry
    raise UsageError(
        f"there is no earlier copy of {typed}: `restore` alone lists the pages with one"
    )
