"""Integer scores for the pages, and which tails of long lists are worth their bytes."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from homecrawl.search.conditions import Conditions
from homecrawl.search.constants import CONTENDERS, MOST_SECTIONS, SECTION_PERCENT
from homecrawl.search.lookup import Clause
from homecrawl.search.matching import Bonus, Reading, Want
from homecrawl.search.postings import Chunk, Postings

Scores = dict[int, int]


class Scored(NamedTuple):
    """The pages that have a word of the query."""

    scores: Scores
    held: Scores  # the weight of the words that each has; empty for a query of one word


def _best(found: Iterable[Scores]) -> Scores:
    ordered = sorted(found, key=len)
    if len(ordered) < 2:
        return ordered[0] if ordered else {}
    best = dict(ordered.pop())
    for scores in ordered:
        best.update([(page, score) for page, score in scores.items() if score > best.get(page, 0)])
    return best


def _clause_impacts(clause: Clause, percent: int) -> Scores:
    return _best({page: n * p.step * percent for page, n in p.impacts.items()} for p in clause)


def _reading_impacts(reading: Reading) -> Scores:
    """A sequence is as strong as its weakest pair."""
    first, *others = (_clause_impacts(clause, reading.percent) for clause in reading.clauses)
    for other in others:
        first = {page: min(impact, other[page]) for page, impact in first.items() if page in other}
    return first


def impacts(want: Want) -> Scores:
    """In hundredths."""
    return _best(map(_reading_impacts, want.readings))


def score(wants: list[Want], found: list[Scores], bonuses: list[Bonus], partial: int) -> Scored:
    """The sum of weight times impact, scaled down by the weight of the words that a page lacks."""
    sums: Scores = {}
    held: Scores = {}
    for want, by_page in zip(wants, found, strict=True):
        weight = want.weight
        sums.update({page: sums.get(page, 0) + weight * n for page, n in by_page.items()})
        if len(wants) > 1:
            held.update({page: held.get(page, 0) + weight for page in by_page})
    for postings, weight, percent in bonuses:
        for page in postings.impacts.keys() & sums.keys():
            sums[page] += weight * postings.impacts[page] * postings.step * percent
    if len(wants) == 1:
        return Scored({page: total // 100 for page, total in sums.items()}, held)
    full = sum(want.weight for want in wants)
    share = {weight: coverage(weight, full, partial) for weight in set(held.values())}
    return Scored({page: n * share[held[page]] // 10_000 for page, n in sums.items()}, held)


def coverage(held: int, full: int, partial: int) -> int:
    """The percentage of its score that a page keeps."""
    return partial + (100 - partial) * held * held // (full * full)


def choose_tails(
    wants: list[Want], bonuses: list[Bonus], conditions: Conditions, budget: int
) -> list[tuple[Postings, Chunk]]:
    """The chunks that fit: first those that could hold the leading pages, the rarest word first."""
    weights = {postings: want.weight for want in wants for postings in want.lists}
    weights |= {bonus.postings: 0 for bonus in bonuses if bonus.postings not in weights}
    chunks = [(p, chunk) for p in weights for chunk in p.chunks if chunk in p.unread]
    if 0 < budget < sum(chunk.size for _, chunk in chunks):
        sums: Scores = {}
        for postings, weight in weights.items():
            sums.update(
                {
                    p: sums.get(p, 0) + weight * n * postings.step
                    for p, n in postings.impacts.items()
                }
            )
        leaders = sorted(conditions.within(sorted(sums)), key=lambda page: -sums[page])[:CONTENDERS]
        places: dict[Chunk | None, int] = {}
        for postings in weights:
            for place, page in enumerate(leaders):
                if page not in postings.impacts:
                    places.setdefault(postings.chunk_for(page), place)
        chunks.sort(
            key=lambda item: (
                not conditions.may_pass(item[1]),
                item[1] not in places,
                -weights[item[0]],
                places.get(item[1], 0),
            )
        )
    chosen = []
    for postings, chunk in chunks:
        if chunk.size <= budget:
            budget -= chunk.size
            chosen.append((postings, chunk))
    return chosen


def best_block(page: int, wants: list[Want], bonuses: list[Bonus]) -> int:
    """The block named by the list that says most for the page. Words together say the most."""
    offers = [(2 * b.weight, b.postings) for b in bonuses]
    offers += [
        (w.weight, p)
        for w in wants
        for r in w.readings
        if r.percent == 100
        for c in r.clauses
        for p in c
    ]
    offers += [(1, postings) for want in wants for postings in want.lists]
    found = [(weight * p.step * p.impacts[page], p) for weight, p in offers if page in p.impacts]
    return max(found, key=lambda offer: offer[0])[1].blocks(page)[0] if found else 0


def heading_blocks(page: int, wants: list[Want]) -> list[int]:
    """The blocks that are worth fetching for further sections: those in which headings have most
    of the query's words."""
    weights: Counter[int] = Counter()
    headed: list[int] = []
    for want in wants:
        lists = (p for r in want.readings if r.percent == 100 for c in r.clauses for p in c)
        named = [postings.blocks(page) for postings in lists]
        weights.update({block: want.weight for blocks in named for block in blocks})
        headed += [block for blocks in named for block in blocks[1:]]
    least = SECTION_PERCENT * sum(want.weight for want in wants)
    found = [block for block in dict.fromkeys(headed) if 100 * weights[block] >= least]
    return found[: MOST_SECTIONS - 1]
