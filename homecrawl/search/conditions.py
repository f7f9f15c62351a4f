"""What a page must and must not have: phrases, exclusions and filters."""

from collections.abc import Iterable

from homecrawl import words
from homecrawl.search import id_ranges
from homecrawl.search.constants import DATE_EXAMPLES, NUMBER_EXAMPLES
from homecrawl.search.filters import filtered_pages
from homecrawl.search.id_ranges import Ranges
from homecrawl.search.index import Piece
from homecrawl.search.lookup import Lookup, pages_with
from homecrawl.search.matching import Reading, exact_readings
from homecrawl.search.postings import Chunk
from homecrawl.search.query import Query


class Conditions:
    """The conditions of one query. Their lists are read whole, whatever the budget."""

    def __init__(self, lookup: Lookup, query: Query) -> None:
        self._index, self._phrases = lookup.index, query.phrases
        required = [clause for terms in query.phrases for clause in lookup.sequence(terms) or [[]]]
        unwanted = [
            reading
            for item in query.excluded
            for reading in exact_readings(lookup, item)
            or [Reading([lookup.inflected(item.whole)], 100, [])]
        ]
        clauses = required + [clause for reading in unwanted for clause in reading.clauses]
        self._index.read_whole([postings for clause in clauses for postings in clause])
        self._required = pages_with(required) if required else None
        self._barred = set[int]().union(
            *(pages_with(r.clauses) for r in unwanted if len(r.words) < 3)
        )
        # Whether a page has a longer excluded phrase, only its text can show.
        self._suspects = [(r.words, pages_with(r.clauses)) for r in unwanted if len(r.words) >= 3]
        self._allowed: dict[str, Ranges] = {}  # by field, whose values are alternatives
        self._refused: Ranges = []
        self.problems: list[str] = []
        for item in query.filters:
            if (ranges := filtered_pages(lookup, item)) is None:
                is_date = self._index.fields[item.field]["type"] == "date"
                examples = DATE_EXAMPLES if is_date else NUMBER_EXAMPLES
                wanted = f"{item.field}: takes a value such as {examples}"
                self.problems.append(f'{wanted}, not "{item.value}"')
            if item.is_negative:
                self._refused = id_ranges.united([self._refused, ranges or []])
            else:
                before = self._allowed.get(item.field, [])
                self._allowed[item.field] = id_ranges.united([before, ranges or []])

    def satisfying(self, pages: Iterable[int]) -> list[int]:
        """Those that pass all but the positive filters and the check of their text, in order."""
        found = set(pages) - self._barred
        ordered = sorted(found if self._required is None else found & self._required)
        refused = set(id_ranges.within(ordered, self._refused))
        return [page for page in ordered if page not in refused] if refused else ordered

    def within(self, pages: list[int], ignoring: str = "") -> list[int]:
        """Those that pass the positive filters, but for those on one field."""
        for name, ranges in self._allowed.items():
            if name != ignoring:
                pages = id_ranges.within(pages, ranges)
        return pages

    def may_pass(self, chunk: Chunk) -> bool:
        """Whether the filters leave any of the pages that the chunk could hold."""
        return all(id_ranges.overlaps(r, chunk.first, chunk.last) for r in self._allowed.values())

    def doubtful(self, pages: list[int]) -> set[int]:
        """Those that need `check`."""
        if self._phrases:
            return set(pages)
        return set[int]().union(*(found.intersection(pages) for _, found in self._suspects))

    def check(self, page: int, hint: int) -> int | None:
        """A page can have all of a phrase's pairs and lack the phrase, so its text decides.
        Returns the block that holds the first phrase, else `hint`; None if the page fails."""
        for terms, suspects in self._suspects:
            if page in suspects and self._block_with(terms, page, hint) is not None:
                return None
        blocks = [self._block_with(terms, page, hint) for terms in self._phrases]
        return None if None in blocks else next(iter(blocks), hint)

    def _block_with(self, terms: list[str], page: int, hint: int) -> int | None:
        pieces = self._index.pieces(page, hint)
        if any(_has_phrase(piece, terms) for piece in pieces):
            return hint
        block, unseen = 0, pieces[0].about["pieces"]
        while unseen > 0:
            found = self._index.pieces(page, block)
            if block != hint and any(_has_phrase(piece, terms) for piece in found):
                return block
            block, unseen = block + 1, unseen - len(found)
        return None


def _has_phrase(piece: Piece, terms: list[str]) -> bool:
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
