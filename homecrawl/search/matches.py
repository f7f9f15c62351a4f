"""The pages that match a query and their order, as far as one budget can tell."""

from typing import NamedTuple

from homecrawl.search import ranking
from homecrawl.search.conditions import Conditions
from homecrawl.search.constants import ALWAYS_CHECKED
from homecrawl.search.lookup import Lookup
from homecrawl.search.matching import Bonus, Want, find_bonuses
from homecrawl.search.ordering import Order, first_results
from homecrawl.search.query import Query
from homecrawl.search.ranking import Scored, Scores


class Evidence(NamedTuple):
    """What the posting lists say."""

    lookup: Lookup
    wants: list[Want]
    bonuses: list[Bonus]
    conditions: Conditions
    impacts: list[Scores]  # for each want
    scored: Scored


class Matches(NamedTuple):
    """The outcome of one attempt at a query."""

    shown: list[tuple[int, int]]  # each result's page and best text block
    total: int  # of groups; a lower bound unless it is exact
    is_exact: bool
    is_settled: bool  # more results follow the shown ones, or no budget could find any
    facet_pages: list[int]  # those that surely match, but for the positive filters
    facets_exact: bool


def gather(
    lookup: Lookup, query: Query, wants: list[Want], order: Order, tail_bytes: int
) -> Evidence:
    index = lookup.index
    bonuses, conditions = find_bonuses(lookup, wants), Conditions(lookup, query)
    wants = [want for want in wants if not want.unit.is_filler]
    for postings, chunk in ranking.choose_tails(wants, bonuses, conditions, tail_bytes):
        index.read_chunk(postings, chunk)
    impacts = [ranking.impacts(want) for want in wants]
    if wants:
        scored = ranking.score(wants, impacts, bonuses, index.manifest["ranking"]["partial"])
    else:
        scored = Scored(dict.fromkeys(index.pages() if query.narrows or query.sort else (), 0), {})
    if order.pinned is not None:
        scored.scores.setdefault(order.pinned, 0)
    return Evidence(lookup, wants, bonuses, conditions, impacts, scored)


def find_matches(evidence: Evidence, query: Query, order: Order, limit: int) -> Matches:
    lookup, conditions = evidence.lookup, evidence.conditions
    variants = lookup.index.variants
    candidates = conditions.satisfying(evidence.scored.scores)
    doubtful = conditions.doubtful(candidates)
    # One more than the limit, to know whether the list goes on.
    first, checked = _first_confirmed(evidence, order, candidates, doubtful, limit + 1)
    unchecked = doubtful - checked.keys()
    possible = (
        [page for page in candidates if checked.get(page, 0) is not None] if checked else candidates
    )
    sure = [page for page in possible if page not in unchecked] if unchecked else possible
    total = variants.count_groups(conditions.within(sure))
    is_checked = not unchecked or total == variants.count_groups(conditions.within(possible))

    lists = list(dict.fromkeys(postings for want in evidence.wants for postings in want.lists))
    unread = [chunk for postings in lists for chunk in postings.unread]
    has_read_all = lookup.is_complete and not any(map(conditions.may_pass, unread))
    is_exact = has_read_all and is_checked
    if unread and not query.narrows:  # a list states its length
        surplus = len(lookup.index.changes.dead) + variants.surplus
        total = max(total, _longest_list(evidence.wants) - surplus)
        is_exact = lookup.is_complete and len(lists) == 1 and not surplus and order.pinned is None
    shown = [
        (page, _best_block(evidence, page) if (block := checked.get(page)) is None else block)
        for page in first[:limit]
    ]
    facets_exact = lookup.is_complete and not unread and not unchecked
    return Matches(shown, total, is_exact, has_read_all or len(first) > limit, sure, facets_exact)


def _first_confirmed(
    evidence: Evidence, order: Order, candidates: list[int], doubtful: set[int], count: int
) -> tuple[list[int], dict[int, int | None]]:
    """The first results, and what `Conditions.check` said of each page that was read for them."""
    conditions, index = evidence.conditions, evidence.lookup.index
    pages = conditions.within(candidates)
    checked: dict[int, int | None] = {}
    batch = sorted(doubtful) if len(doubtful) <= ALWAYS_CHECKED else []
    while True:
        checked |= {page: conditions.check(page, _best_block(evidence, page)) for page in batch}
        failed = {page for page, block in checked.items() if block is None}
        pages = [page for page in pages if page not in failed] if failed else pages
        # The more have failed, the further ahead it looks, so that there are few rounds.
        first = first_results(index, order, evidence.scored, pages, count + len(failed) // 2)
        batch = [page for page in first if page in doubtful and page not in checked]
        if set(batch).isdisjoint(first[:count]):
            return first[:count], checked


def _best_block(evidence: Evidence, page: int) -> int:
    return ranking.best_block(page, evidence.wants, evidence.bonuses)


def _longest_list(wants: list[Want]) -> int:
    """Of those that make a page match by themselves."""
    clauses = (r.clauses[0] for want in wants for r in want.readings if len(r.clauses) == 1)
    return max((postings.total for clause in clauses for postings in clause), default=0)
