"""One key's posting list, put together from every segment."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence, Set
from itertools import accumulate
from typing import NamedTuple

from homecrawl.site_format import BLOCK_BITS, Table


class Chunk(NamedTuple):
    """Part of a long list's tail, with the pages from `first` to `last`."""

    first: int
    last: int
    file: str
    size: int


class Entry(NamedTuple):
    """Where a key stands in one segment."""

    table: Table
    place: int
    file: str
    last_id: int  # of the segment


class Postings:
    """The live pages that have one key. A long list starts as its head, and gains chunks."""

    def __init__(self, key: str, step: int, entries: list[Entry], dead: Set[int]) -> None:
        self.key, self.step, self._dead = key, step, dead
        # The base's weight if it has the key, so that the scores of both segments compare.
        self.weight = entries[0].table.cell("weight", entries[0].place)
        self.total = 0  # with the unread and the dead pages
        self.impacts: dict[int, int] = {}
        self.chunks: list[Chunk] = []
        self._parts: list[tuple[list[int], Sequence[int]]] = []
        for entry in entries:
            table, place = entry.table, entry.place
            start, count = sum(table.column("count", 0, place)), table.cell("count", place)
            self.total += count + table.cell("rest", place)
            self.add(table, table.cell("first", place), start, start + count)
            self.chunks += _chunks(entry)
        self.unread = set(self.chunks)

    def add(self, table: Table, first: int, start: int = 0, end: int | None = None) -> None:
        pages = list(accumulate(table.column("gap", start, end), initial=first))[1:]
        self.impacts.update(zip(pages, table.column("impact", start, end), strict=True))
        self._parts.append((pages, table.column("blocks", start, end)))
        for page in self._dead & set(pages) if self._dead else ():
            del self.impacts[page]

    def blocks(self, page: int) -> list[int]:
        """The page's best text block for this key, then those where a heading has it too. They
        are counted from the page's first block."""
        for pages, packed in self._parts:
            if (n := bisect_left(pages, page)) < len(pages) and pages[n] == page:
                best, *further = (
                    packed[n] >> BLOCK_BITS * k & (1 << BLOCK_BITS) - 1 for k in range(3)
                )
                return [best, *(block - 1 for block in further if block)]
        return []

    def chunk_for(self, page: int) -> Chunk | None:
        n = bisect_right(self.chunks, page, key=lambda chunk: chunk.first)
        return self.chunks[n - 1] if n and page <= self.chunks[n - 1].last else None


def _chunks(entry: Entry) -> list[Chunk]:
    tails = entry.table.header["tails"].get(str(entry.place), [])
    lasts = [first - 1 for first, _, _ in tails[1:]] + [entry.last_id]
    return [
        Chunk(first, last, f"{entry.file}-{number}", size)
        for (first, number, size), last in zip(tails, lasts, strict=False)
    ]
