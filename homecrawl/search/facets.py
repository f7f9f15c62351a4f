"""The counts beside the values that a visitor can filter by."""

from homecrawl.search import id_ranges
from homecrawl.search.conditions import Conditions
from homecrawl.search.constants import MOST_FACET_VALUES
from homecrawl.search.index import Index


def count_facets(
    index: Index, conditions: Conditions, pages: list[int]
) -> dict[str, list[tuple[str, int]]]:
    """How many results each value would give, the most first. A facet's counts ignore its own
    filter, so that they show the other choices."""
    return {
        name: _counts(index, name, conditions.within(pages, name)) for name in index.facet_names
    }


def _counts(index: Index, name: str, pages: list[int]) -> list[tuple[str, int]]:
    groups = index.variants.groups(pages) if index.variants else None
    counts = []
    for value, ranges in index.values(name) if pages else ():
        parts = id_ranges.slices(pages, ranges)
        if groups:
            count = len({group for part in parts for group in groups[part]})
        else:
            count = sum(part.stop - part.start for part in parts)
        if count:
            counts.append((value, count))
    return sorted(counts, key=lambda row: -row[1])[:MOST_FACET_VALUES]
