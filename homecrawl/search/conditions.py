"""What a page must and must not have: phrases, exclusions and filters. Also counts the facets."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from homecrawl import words
from homecrawl.search.files import Index, Piece
from homecrawl.search.lookup import Clause, Lookup
from homecrawl.search.matching import exact_readings
from homecrawl.search.query import QUOTES, Filter, Query

MOST_FACET_VALUES = 50
_SITE = re.compile(r"(?:https?://)?(?:www\.|\*?\.)?([^/]*)(.*)")
Runs = list[int]  # the first and last page of each, in order


def value_matches(kind: str, name: str, wanted: str, value: str) -> bool:
    if name == "site" and wanted[0] == "=":  # this host, without its subdomains
        return wanted[1:] == value
    if name == "site":
        host = words.fold(_site_parts(wanted)[0])
        return f".{value if ':' in host else value.partition(':')[0]}".endswith(f".{host}")
    low, dots, high = wanted.partition("..")
    high = high if dots else low
    if kind == "date":  # 2024 and 2024-05 are ranges too
        return low <= value and value[: len(high)] <= high
    if kind in ("integer", "float"):
        if not all(
            re.fullmatch(r"(?:-?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?)?", n) for n in (low, high)
        ):
            return False
        return float(low or "-inf") <= float(value) <= float(high or "inf")
    return words.fold(wanted) == words.fold(QUOTES.sub("", value).strip())


def _site_parts(typed: str) -> tuple[str, str]:
    found = _SITE.fullmatch(typed.lower())
    return (found[1], found[2].rstrip("/")) if found else (typed, "")


def _united(many: Iterable[Runs]) -> Runs:
    united: Runs = []
    for first, last in sorted(
        pair for runs in many for pair in zip(runs[::2], runs[1::2], strict=True)
    ):
        if united and first <= united[-1]:
            united[-1] = max(united[-1], last)
        else:
            united += first, last
    return united


def overlaps(runs: Runs, first: int, last: int) -> bool:
    n = bisect_left(runs, first)
    return n % 2 == 1 or (n < len(runs) and runs[n] <= last)


class Conditions:
    def __init__(self, lookup: Lookup, query: Query) -> None:
        self._index, self._lookup, self.phrases = lookup.index, lookup, query.phrases
        self._required = [
            clause for terms in query.phrases for clause in lookup.sequence(terms) or [[]]
        ]
        self._barred = [r.clauses for item in query.excluded for r in exact_readings(lookup, item)]
        self.allowed: dict[str, Runs] = {}  # by field; its values are alternatives
        self._refused: Runs = []
        self._paths: list[tuple[Filter, str]] = []
        for item in query.filters:
            self._add_filter(item)
        # These lists are read whole: a budget must not let a wrong page in.
        for clause in self._required + [clause for clauses in self._barred for clause in clauses]:
            for postings in clause:
                for chunk in postings.chunks:
                    self._index.read_chunk(postings, chunk)
        self.narrows = bool(query.phrases or query.excluded or query.filters)
        self.needs_text = bool(query.phrases or self._paths)

    def _add_filter(self, item: Filter) -> None:
        kind = next(f["type"] for f in self._index.manifest["fields"] if f["name"] == item.field)
        if kind == "text":
            clauses = [
                self._lookup.hashed(f"{item.field}:{term}", words.field_hash(item.field, term))
                for term in words.terms(item.value)
            ]
            if item.is_negative:
                self._barred += [clauses] if clauses else []
            else:
                self._required += clauses
            return
        values = self._index.field(item.field)
        runs = [
            runs for value, runs in values if value_matches(kind, item.field, item.value, value)
        ]
        if item.field == "site" and (path := _site_parts(item.value)[1]):
            self._paths.append((item, path))
            if item.is_negative:
                return
        if item.is_negative:
            self._refused = _united([self._refused, *runs])
        else:
            self.allowed[item.field] = _united([self.allowed.get(item.field, []), *runs])

    def everything(self) -> list[int]:
        """Where to start for a query of filters alone."""
        if self._required:
            return list(pages_with([self._required[0]]))
        runs = next(iter(self.allowed.values()), [])
        return self._index.pages_in(runs)

    def satisfying(self, pages: Iterable[int]) -> list[int]:
        """The pages that pass everything but the field filters, in order."""
        found = set(pages)
        if self._required:
            found &= pages_with(self._required)
        for clauses in self._barred:
            found -= pages_with(clauses)
        ordered = sorted(found)
        return (
            [p for p in ordered if not overlaps(self._refused, p, p)] if self._refused else ordered
        )

    def within(self, pages: list[int], ignoring: str = "") -> list[int]:
        for name, runs in self.allowed.items():
            if name != ignoring:
                pages = [page for span in _spans(pages, runs) for page in pages[span]]
        return pages

    def facets(self, pages: list[int]) -> dict[str, list[tuple[str, int]]]:
        """Each facet's counts ignore its own filter, so that they show the other choices."""
        found = {}
        for name in facet_names(self._index):
            among = self.within(pages, ignoring=name)
            counts = [
                (value, sum(span.stop - span.start for span in _spans(among, runs)))
                for value, runs in (self._index.field(name) if among else ())
            ]
            found[name] = sorted((c for c in counts if c[1]), key=lambda c: -c[1])[
                :MOST_FACET_VALUES
            ]
        return found

    def check(self, page: int, hint: int) -> int | None:
        """Pairs can all be on a page whose text lacks the phrase, so the text has the last word.
        Returns the block that holds the first phrase, or None if the page fails."""
        pieces = self._index.pieces(page, hint)
        if not self._has_path(pieces[0].about["url"]):
            return None
        blocks = [self._block_with(terms, page, hint, pieces) for terms in self.phrases]
        return None if None in blocks else next(iter(blocks), hint)

    def _has_path(self, url: str) -> bool:
        host, path = _site_parts(url)
        found = [
            (
                item.is_negative,
                value_matches("", "site", item.value, host) and path.startswith(start),
            )
            for item, start in self._paths
        ]
        wanted = [has for is_negative, has in found if not is_negative]
        return (any(wanted) or not wanted) and (True, True) not in found

    def _block_with(
        self, terms: list[str], page: int, hint: int, pieces: list[Piece]
    ) -> int | None:
        if any(has_phrase(piece, terms) for piece in pieces):
            return hint
        block, unseen = 0, pieces[0].about["pieces"]
        while unseen > 0:
            found = self._index.pieces(page, block)
            if block != hint and any(has_phrase(piece, terms) for piece in found):
                return block
            block, unseen = block + 1, unseen - len(found)
        return None


def facet_names(index: Index) -> list[str]:
    return [field["name"] for field in index.manifest["fields"] if field["facet"]]


def _spans(pages: list[int], runs: Runs) -> list[slice]:
    return [
        slice(bisect_left(pages, runs[n]), bisect_right(pages, runs[n + 1]))
        for n in range(0, len(runs), 2)
    ]


def pages_with(clauses: list[Clause]) -> set[int]:
    return set.intersection(*(set[int]().union(*(p.impacts for p in clause)) for clause in clauses))


def has_phrase(piece: Piece, terms: list[str]) -> bool:
    about = piece.about
    text = "\n".join(
        [about["name"], about.get("title", ""), about.get("description", ""), piece.text]
    )
    longest, wanted = max(terms, key=len), f" {' '.join(terms)} "
    is_character = len(terms) == 1 and len(longest) == 1 and words.is_dense(longest)
    for line, folded in zip(text.split("\n"), words.fold(text).split("\n"), strict=True):
        terms_of_line = words.terms(line.rpartition("\t")[2]) if longest in folded else []
        if terms_of_line and (is_character or wanted in f" {' '.join(terms_of_line)} "):
            return True
    return False
