"""Which cached pages belong in an index, and the reason for each one that does not.

Pages are numbered in the catalogs' order. Everything kept per page is a numpy array, so that a
million pages fit in a small memory.
"""

from array import array
from collections.abc import Iterator, Sequence
from itertools import compress, count, repeat
from pathlib import Path

import numpy as np

from homecrawl import urls
from homecrawl.arrays import Flags, Hashes, Numbers
from homecrawl.corpus import distance, duplicates
from homecrawl.corpus.catalog import Catalog
from homecrawl.corpus.spool import Spool
from homecrawl.corpus.summary import Summary
from homecrawl.extract.file_types import SITEMAP
from homecrawl.reasons import Reason
from homecrawl.rules.admission import Admission

DUPLICATE, NOINDEX, REDIRECT = "duplicate", "noindex", "redirect"
_LOGIN = "login: it was fetched with a login, and its host lacks publish = true"
_HOPPED = "outside the scope, unless within its hops"
_REDIRECT_ROUNDS = 5  # each doubles the length of chain that is followed


class Selection:
    """It holds no rules and no open file, so that it can be sent to a worker."""

    def __init__(self, catalogs: Sequence[Catalog], scratch: Path) -> None:
        self.reasons: list[str] = [""]  # a verdict is a place in this list, and 0 is "indexed"
        self._codes = {"": 0}
        self.starts = [0]  # the number of each catalog's first page
        self._spools = [Spool(scratch / f"summaries{n}") for n in range(len(catalogs))]
        self._rewrites = [catalog.admission.rewrite for catalog in catalogs]
        hosts: dict[str, int] = {}
        columns, verdicts, host_of = array("Q"), array("i"), array("i")
        for catalog, spool in zip(catalogs, self._spools, strict=True):
            admission = catalog.admission
            for summary in spool.fill(catalog.packed_summaries()):
                verdicts.append(self.code(_verdict(summary, admission)))
                host = urls.host(summary.url).removeprefix("www.")
                host_of.append(hosts.setdefault(host, len(hosts)))
                columns.append(urls.number(summary.url))
                columns.append(urls.number(summary.redirect) if summary.redirect else 0)
                columns.extend(duplicates.likeness(summary, admission))
            self.starts.append(len(verdicts))
        self.hosts, self.host_of = list(hosts), np.array(host_of, np.int32)
        self.verdicts: Numbers = np.array(verdicts, np.int32)
        table = np.frombuffer(columns, np.uint64).reshape(-1, 7).T
        redirects, likeness = table[1], duplicates.Likeness(*table[2:])
        self.hashes, self.titles = table[0].copy(), likeness.title.astype(np.uint32)
        self._index_urls()
        self.final: Numbers = np.arange(len(verdicts), dtype=np.int32)  # where each page leads
        self._lead(redirects > 0, self.find(redirects))
        for source, catalog in enumerate(catalogs):
            if catalog.admission.limits_depth or catalog.admission.widest.hops:
                self._apply_distances(source, catalog.admission)
                self._index_urls()
                self._lead(redirects > 0, self.find(redirects))
        self._renamed = self._fold_duplicates(likeness)
        self.kept = self.verdicts == 0

    def code(self, reason: str) -> int:
        if reason not in self._codes:
            self._codes[reason] = len(self.reasons)
            self.reasons.append(reason)
        return self._codes[reason]

    def pages(self, source: int | None = None) -> Iterator[tuple[int, int, Summary]]:
        """Each page's number, the number of its catalog, and its summary."""
        for number, spool in enumerate(self._spools):
            if source in (None, number):
                yield from zip(count(self.starts[number]), repeat(number), spool)

    def indexed(self) -> Iterator[tuple[int, int, Summary]]:
        return compress(self.pages(), self.kept.data)

    def _index_urls(self) -> None:
        # Of two crawlers' copies of a URL, the one that is indexed is found.
        self._order = np.lexsort((self.verdicts != 0, self.hashes)).astype(np.int32)
        self._sorted = self.hashes[self._order]

    def find(self, hashes: Hashes) -> Numbers:
        """The pages with these URL hashes; -1 for a URL that is not cached."""
        if not len(self._sorted):
            return np.full(len(hashes), -1, np.int32)
        order, places = np.argsort(hashes), np.empty(len(hashes), np.intp)
        places[order] = self._sorted[:-1].searchsorted(hashes[order])  # in order, for the CPU cache
        return np.where(self._sorted[places] == hashes, self._order[places], -1).astype(np.int32)

    def resolve(self, hashes: Hashes) -> Numbers:
        """`find`, and on through redirects and duplicates."""
        found = self.find(hashes)
        return (
            np.where(found >= 0, self.final[found], -1).astype(np.int32)
            if len(self.final)
            else found
        )

    def _lead(self, which: Flags, to: Numbers) -> None:
        self.final = np.where(which & (to >= 0), to, self.final).astype(np.int32)
        for _ in range(_REDIRECT_ROUNDS):
            self.final = self.final[self.final]

    def _apply_distances(self, source: int, admission: Admission) -> None:
        """Depth and hops follow from the links as the cached pages now stand."""
        first, end = self.starts[source : source + 2]
        everyone = self._order, self._sorted
        self._order = (first + np.argsort(self.hashes[first:end])).astype(np.int32)
        self._sorted = self.hashes[self._order]  # links lead to this crawler's own copies
        roots = self.resolve(np.array([urls.number(url) for url in admission.starts], np.uint64))
        pages = (
            (s, self.resolve(np.frombuffer(s.targets, "<u8"))) for _, _, s in self.pages(source)
        )
        too_deep, within_hops = distance.measure(admission, pages, roots, first, end - first)
        self._order, self._sorted = everyone
        verdicts, outside = self.verdicts[first:end], self.code(Reason.OUT_OF_SCOPE)
        verdicts[(verdicts == self.code(_HOPPED)) & ~within_hops] = outside
        verdicts[verdicts == self.code(_HOPPED)] = 0
        verdicts[(verdicts == 0) & too_deep] = self.code(Reason.TOO_DEEP)

    def _fold_duplicates(self, pages: duplicates.Likeness) -> Flags:
        self._fold(self.verdicts == 0, self.find(self.hashes))  # one URL in two crawlers
        named = self.resolve(pages.canonical)
        copies, renamed = duplicates.believed_claims(pages, self.hashes, self.verdicts == 0, named)
        self._fold(copies, named)
        for best in duplicates.originals(pages, self.hashes, self.verdicts == 0, renamed):
            self._fold(self.verdicts == 0, best)
        return renamed

    def shown_url(self, page: int, source: int, summary: Summary) -> str:
        """Its own, or a canonical URL that is not cached."""
        if self._renamed[page]:
            return duplicates.canonical_url(summary, self._rewrites[source])
        return summary.url

    def _fold(self, which: Flags, into: Numbers) -> None:
        which = which & (into != np.arange(len(into)))
        self.verdicts[which] = self.code(DUPLICATE)
        self._lead(which, into)


def _verdict(summary: Summary, admission: Admission) -> str:
    """What can be told from the page alone."""
    url = summary.url
    if summary.problem or summary.redirect:
        return summary.problem or REDIRECT
    if summary.kind == SITEMAP:
        return "sitemap"
    if refusal := admission.refuse_to_index(url):
        return str(refusal)
    is_outside = admission.reach(url) is None
    if is_outside and not admission.widest.hops:
        return Reason.OUT_OF_SCOPE
    if summary.login and not any(host.publish for host in admission.host_settings(url)):
        return _LOGIN
    if summary.noindex:
        return NOINDEX
    return _HOPPED if is_outside else ""
