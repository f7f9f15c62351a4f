"""From matching pages to a list of results: one page for each group, sorted or ranked."""

import heapq
from collections import Counter, defaultdict
from typing import NamedTuple

from homecrawl.search import id_ranges
from homecrawl.search.constants import (
    FOREIGN_PERCENT,
    HOST_PERCENTS,
    HOST_PLACES,
    VARIANT_SCORE,
    VARIANT_WORDS,
)
from homecrawl.search.index import Index
from homecrawl.search.query import Sort
from homecrawl.search.ranking import Scored, Scores
from homecrawl.site_format import SITE_FIELD


class Order(NamedTuple):
    """What decides the order, beside the scores."""

    languages: tuple[str, ...]  # the most wanted first
    sort: Sort | None
    pinned: int | None
    spreads_hosts: bool


def first_results(
    index: Index, order: Order, scored: Scored, pages: list[int], count: int
) -> list[int]:
    """`pages` are in order of id, and ties keep that order."""
    scores = scored.scores
    leaders = _leaders(index, order, scored, pages) if index.variants else pages
    if order.sort:
        places = _sorted_places(index, order.sort, leaders)
        return heapq.nsmallest(count, leaders, key=lambda page: (places[page], -scores[page]))
    if index.variants:
        scores = _lower_foreign(index, order, scored, leaders)
    ranked = heapq.nlargest(max(count, HOST_PLACES), leaders, key=scores.__getitem__)
    if order.spreads_hosts and ranked:
        ranked = _spread_hosts(index, scores, leaders, ranked[:HOST_PLACES][-1]) + ranked
    if order.pinned is not None and order.pinned in leaders:
        ranked.insert(0, order.pinned)
    return list(dict.fromkeys(ranked))[:count]


def _leaders(index: Index, order: Order, scored: Scored, pages: list[int]) -> list[int]:
    """The page that stands for each group."""
    alone, members = [], defaultdict(list)
    for page, group in zip(pages, index.variants.groups(pages), strict=True):
        if group < 0:
            alone.append(page)
        else:
            members[group].append(page)
    return sorted(alone + [_leader(index, order, scored, found) for found in members.values()])


def _leader(index: Index, order: Order, scored: Scored, members: list[int]) -> int:
    """Of those that match about as well as any, the one that the visitor would prefer."""
    if order.pinned in members:
        return order.pinned
    scores, held = scored
    most_held = max(held.get(page, 0) for page in members)
    members = [page for page in members if 100 * held.get(page, 0) >= VARIANT_WORDS * most_held]
    best_score = max(scores[page] for page in members)
    members = [page for page in members if 100 * scores[page] >= VARIANT_SCORE * best_score]
    preference = index.variants.preference
    return min(members, key=lambda page: (preference(page, order.languages), -scores[page]))


def _lower_foreign(index: Index, order: Order, scored: Scored, pages: list[int]) -> Scores:
    """A word that only one translation of a page has is often another word of that language. So
    such a match counts for less, unless it has more of the query than any in a wanted language."""
    scores, held = scored
    is_foreign = {page: index.variants.is_foreign(page, order.languages) for page in pages}
    most_held = max((held.get(p, 0) for p in pages if is_foreign[p] is False), default=-1)
    lowered = {page for page in pages if is_foreign[page] and held.get(page, 0) <= most_held}
    return {p: scores[p] * FOREIGN_PERCENT // 100 if p in lowered else scores[p] for p in pages}


def _sorted_places(index: Index, sort: Sort, pages: list[int]) -> dict[int, int]:
    """The place of each page's value among the field's values. Pages without one come last."""
    is_date = index.fields[sort.field]["type"] == "date"
    rows = sorted(
        index.values(sort.field),
        key=lambda row: row[0] if is_date else float(row[0]),
        reverse=sort.is_descending,
    )
    places = dict.fromkeys(pages, len(rows))
    for place, (_, ranges) in enumerate(rows):
        places.update(dict.fromkeys(id_ranges.within(pages, ranges), place))
    return places


def _spread_hosts(index: Index, scores: Scores, pages: list[int], last: int) -> list[int]:
    """The first places, where each result lowers the claim of its host's next one. `last` is the
    page that would have had the last of them."""
    lowest = scores[last] * HOST_PERCENTS[-1]
    contenders = [page for page in pages if 100 * scores[page] >= lowest]
    queues = [
        heapq.nlargest(HOST_PLACES, id_ranges.within(contenders, ranges), key=scores.__getitem__)
        for _, ranges in index.values(SITE_FIELD)
    ]
    queues = [queue for queue in queues if queue]
    taken: Counter[int] = Counter()

    def claim(host: int) -> tuple[int, int]:
        page = queues[host][taken[host]]
        return scores[page] * HOST_PERCENTS[min(taken[host], len(HOST_PERCENTS) - 1)], -page

    chosen = []
    for _ in range(min(HOST_PLACES, len(contenders))):
        host = max((n for n, queue in enumerate(queues) if taken[n] < len(queue)), key=claim)
        chosen.append(queues[host][taken[host]])
        taken[host] += 1
    return chosen
