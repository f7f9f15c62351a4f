"""Sets of pages as ranges of ids, which is how fields and paths list their pages."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

Ranges = list[int]  # the first and the last id of each range, in order


def pairs(ranges: Ranges) -> Iterator[tuple[int, int]]:
    return zip(ranges[::2], ranges[1::2], strict=True)


def united(many: Iterable[Ranges]) -> Ranges:
    union: Ranges = []
    for first, last in sorted(pair for ranges in many for pair in pairs(ranges)):
        if union and first <= union[-1]:
            union[-1] = max(union[-1], last)
        else:
            union += first, last
    return union


def overlaps(ranges: Ranges, first: int, last: int) -> bool:
    n = bisect_left(ranges, first)
    return n % 2 == 1 or (n < len(ranges) and ranges[n] <= last)


def slices(pages: list[int], ranges: Ranges) -> list[slice]:
    """The parts of a sorted list of pages that lie within the ranges."""
    return [slice(bisect_left(pages, a), bisect_right(pages, b)) for a, b in pairs(ranges)]


def within(pages: list[int], ranges: Ranges) -> list[int]:
    return [page for part in slices(pages, ranges) for page in pages[part]]
