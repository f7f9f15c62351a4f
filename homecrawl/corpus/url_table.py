"""From a URL's hash to its page, and on through redirects and duplicates."""

import numpy as np

from homecrawl.arrays import Flags, Hashes, Numbers

NOT_CACHED = -1
_REDIRECT_ROUNDS = 5  # each doubles the length of chain that is followed


class UrlTable:
    """Pages are known by their numbers."""

    def __init__(self, hashes: Hashes) -> None:
        self.hashes = hashes
        self.final: Numbers = np.arange(len(hashes), dtype=np.int32)  # where each page leads
        self._order = self.final[:0]
        self._sorted = hashes[:0]

    def search_among(self, pages: Numbers) -> None:
        """Of two crawlers' copies of a URL, the one that comes first in `pages` is found."""
        self._order = pages[np.argsort(self.hashes[pages], kind="stable")]
        self._sorted = self.hashes[self._order]

    def find(self, hashes: Hashes) -> Numbers:
        if not len(self._sorted):
            return np.full(len(hashes), NOT_CACHED, np.int32)
        order, places = hashes.argsort(), np.empty(len(hashes), np.intp)
        places[order] = self._sorted[:-1].searchsorted(hashes[order])  # in order, for the CPU cache
        found: Numbers = self._order.take(places)
        found[self._sorted.take(places) != hashes] = NOT_CACHED
        return found

    def resolve(self, hashes: Hashes) -> Numbers:
        """`find`, and on through redirects and duplicates."""
        found = self.find(hashes)
        is_cached = found != NOT_CACHED
        found[is_cached] = self.final[found[is_cached]]
        return found

    def lead(self, which: Flags, to: Numbers) -> None:
        """Make some pages lead to others, as redirects or as duplicates."""
        self.final = np.where(which & (to != NOT_CACHED), to, self.final).astype(np.int32)
        for _ in range(_REDIRECT_ROUNDS):
            self.final = self.final[self.final]
