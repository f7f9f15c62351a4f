"""Endless runs of URLs, such as calendars and facets: pages that only lead to more of the same.

URLs of one *shape* differ only in numbers and parameter values. A shape is parked when pages of
that shape keep linking to others of it that say nothing new. A long run with real content, or one
that other pages or a sitemap list, is never parked.
"""

import re

from homecrawl import urls
from homecrawl.storage.store import Store

_PARK_AT, _CREDIT_FOR_NEWS = 60, 5
_NUMBERED = re.compile(r"[^/]*\d[^/]*")


def shape(url: str) -> str:
    """Empty for a URL that has no number and no parameter."""
    address, mark, query = url.partition("?")
    start = address.index("/", 8)
    path, numbers = _NUMBERED.subn("*", address[start:])
    if not mark and not numbers:
        return ""
    names = sorted({param.partition("=")[0] for param in query.split("&") if "=" in param})
    return f"{address[:start]}{path}{mark}{'&'.join(names)}"


def shape_rule(url: str) -> str:
    """The kind and value of a filter for the URLs of this shape, and for few others."""
    address, mark, query = url.partition("?")
    start, first = address.index("/", 8), mark + "".join(query.partition("=")[:2]) * ("=" in query)
    if not _NUMBERED.search(address, start):
        return f"prefix {address}{first}"
    path = r"[^/]*\d[^/]*".join(map(re.escape, _NUMBERED.split(address[start:])))
    return f"regex ^{re.escape(address[:start])}{path}{re.escape(first) or '$'}"


class Traps:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._parked = {key[4:] for key, _ in store.scan("t/p/")}

    def is_parked(self, url: str) -> bool:
        return bool(self._parked) and shape(url) in self._parked

    def observe(self, url: str, gist: int) -> None:
        """Take note of a page that was found on one of its own shape."""
        form, key = shape(url), urls.key(url).encode()
        seen_at = self._store.get(row := f"t/g/{urls.key(form)}{gist:x}")
        if seen_at == key:
            return
        dullness = self._store.load(f"t/s/{form}", int) or 0
        if seen_at is None:
            self._store.put(row, key)
        dullness = max(0, dullness + (1 if seen_at else -_CREDIT_FOR_NEWS))
        self._store.save(f"t/s/{form}", dullness)
        if dullness >= _PARK_AT:
            self._parked.add(form)
            self._store.put(f"t/p/{form}", url.encode())
