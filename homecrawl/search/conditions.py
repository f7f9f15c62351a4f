"""What a page must and must not have: phrases, exclusions and filters. Also counts the facets."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from contextlib import suppress

from homecrawl import words
from homecrawl.search.index_files import Index, Piece
from homecrawl.search.lookup import Clause, Lookup
from homecrawl.search.matching import Reading, exact_readings
from homecrawl.search.query import QUOTES, Filter, Query

MOST_FACET_VALUES = 50
_SITE = re.compile(r"=?(?:https?://)?(?:www\.|\*?\.)?([^/]*)(.*)")
Runs = list[int]  # the first and last page of each, in order


def value_matches(kind: str, name: str, wanted: str, value: str) -> bool:
    if name == "site":
        return _site_matches(wanted, value)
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
    """Host and path, both as a URL spells them but in lower case."""
    host, path = _SITE.match(typed.lower()).groups()  # type: ignore[union-attr]  # it matches all
    if not host.isascii():
        with suppress(UnicodeError):
            host = host.encode("idna").decode()
    return host, re.sub(r"[^!-~]+", lambda m: f"%{m[0].encode().hex('%')}", path)


def _site_matches(wanted: str, host: str) -> bool:
    """A domain with its subdomains, or after `=` that host alone."""
    name = _site_parts(wanted)[0]
    if wanted[0] == "=":
        return name == host
    return f".{host if ':' in name else host.partition(':')[0]}".endswith(f".{name}")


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
        self._barred: list[list[Clause]] = []
        self._doubted: list[Reading] = []  # longer excluded phrases, which only the text can show
        for item in query.excluded:
            readings = exact_readings(lookup, item) or [
                Reading([lookup.inflected(item.whole)], 100, [])
            ]
            self._barred += [reading.clauses for reading in readings if len(reading.words) < 3]
            self._doubted += [reading for reading in readings if len(reading.words) >= 3]
        self.allowed: dict[str, Runs] = {}  # by field; its values are alternatives
        self._refused: Runs = []
        self._sites = [item for item in query.filters if item.field == "site"]
        for wanted in query.filters:
            self._add_filter(wanted)
        # These lists are read whole: a budget must not let a wrong page in.
        unwanted = self._barred + [reading.clauses for reading in self._doubted]
        for clause in self._required + [clause for clauses in unwanted for clause in clauses]:
            for postings in clause:
                for chunk in postings.chunks:
                    self._index.read_chunk(postings, chunk)
        self.narrows = bool(query.phrases or query.excluded or query.filters)
        has_path = any(len(_site_parts(item.value)[1]) > 1 for item in self._sites)
        self.needs_text = bool(query.phrases or self._doubted or has_path)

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
        if item.is_negative and item.field == "site" and len(_site_parts(item.value)[1]) > 1:
            return  # only each page's URL can tell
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
        if not self._is_on_site(pieces[0].about["url"]):
            return None
        for clauses, _, terms in self._doubted:
            may_have = all(any(page in postings.impacts for postings in c) for c in clauses)
            if may_have and self._block_with(terms, page, hint, pieces) is not None:
                return None
        blocks = [self._block_with(terms, page, hint, pieces) for terms in self.phrases]
        return None if None in blocks else next(iter(blocks), hint)

    def _is_on_site(self, url: str) -> bool:
        host, path = _site_parts(url)

        def has(typed: str) -> bool:
            return _site_matches(typed, host) and f"{path}/".startswith(_site_parts(typed)[1])

        found = [(item.is_negative, has(item.value)) for item in self._sites]
        wanted = [is_on for is_negative, is_on in found if not is_negative]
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
