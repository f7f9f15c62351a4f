"""Integer scores for the pages, and which tails of long lists are worth their bytes."""

from collections.abc import Iterable

from homecrawl.search.conditions import Conditions, overlaps
from homecrawl.search.index_files import Chunk, Index, Postings
from homecrawl.search.lookup import Clause
from homecrawl.search.matching import Bonus, Reading, Want

Scores = dict[int, int]
_CONTENDERS = 20
_END = 2**32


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


def score(wants: list[Want], found: list[Scores], bonuses: list[Bonus], partial: int) -> Scores:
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
        return {page: total // 100 for page, total in sums.items()}
    full = sum(want.weight for want in wants)
    share = {weight: coverage(weight, full, partial) for weight in set(held.values())}
    return {page: total * share[held[page]] // 10_000 for page, total in sums.items()}


def coverage(held: int, full: int, partial: int) -> int:
    """The percentage of its score that a page keeps."""
    return partial + (100 - partial) * held * held // (full * full)


def read_tails(
    index: Index, wants: list[Want], bonuses: list[Bonus], conditions: Conditions, budget: int
) -> None:
    """Read what fits: first the chunks that could hold the leading pages, the rarest word first."""
    weights = {postings: want.weight for want in wants for postings in want.lists}
    weights |= {bonus.postings: 0 for bonus in bonuses if bonus.postings not in weights}
    chunks = [(p, chunk) for p in weights for chunk in p.chunks if chunk in p.unread]
    if sum(chunk.size for _, chunk in chunks) > budget:
        sums: Scores = {}
        for postings, weight in weights.items():
            sums.update(
                {
                    p: sums.get(p, 0) + weight * n * postings.step
                    for p, n in postings.impacts.items()
                }
            )
        leaders = sorted(conditions.within(sorted(sums)), key=lambda page: -sums[page])[
            :_CONTENDERS
        ]
        places: dict[Chunk | None, int] = {}
        for postings in weights:
            for place, page in enumerate(leaders):
                if page not in postings.impacts:
                    places.setdefault(postings.chunk_for(page), place)
        chunks.sort(
            key=lambda item: (
                not is_relevant(item[0], item[1], conditions),
                item[1] not in places,
                -weights[item[0]],
                places.get(item[1], 0),
            )
        )
    for postings, chunk in chunks:
        if chunk.size <= budget:
            budget -= chunk.size
            index.read_chunk(postings, chunk)


def is_relevant(postings: Postings, chunk: Chunk, conditions: Conditions) -> bool:
    """Whether the filters leave any of the pages that the chunk could hold."""
    last = next((other.first for other in postings.chunks if other.first > chunk.first), _END) - 1
    return all(overlaps(runs, chunk.first, last) for runs in conditions.allowed.values())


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
    return max(found, key=lambda offer: offer[0])[1].block(page) if found else 0
