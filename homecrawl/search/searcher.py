"""A query from start to end."""

import heapq
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from homecrawl.errors import HomecrawlError
from homecrawl.search import ranking
from homecrawl.search.conditions import Conditions, facet_names
from homecrawl.search.index_files import Index, Piece
from homecrawl.search.lookup import Budget, Lookup
from homecrawl.search.matching import Bonus, Want, find_bonuses, find_wants
from homecrawl.search.query import parse
from homecrawl.search.snippets import Marker, make_snippet

_RESULTS_PER_BUDGET = 100  # so that showing more never reorders the first hundred
_NOT_IN_FRAGMENT = re.compile(r"""[^!#-&(-;=?-\[\]_a-z~]""")


class Result(NamedTuple):
    url: str  # with the #anchor of the best section, if it has one
    name: str
    snippet: str
    score: int
    section: str
    marked: list[str]  # the snippet in parts: plain, marked, plain...
    missing: list[str]  # the query's words that the page lacks
    unfetched: bool  # known only by the text of links to it
    fields: dict[str, list[str]]
    explanation: list[str]


class Answer(NamedTuple):
    query: str
    total: int
    total_exact: bool
    corrected: str | None
    results: list[Result]
    facets: dict[str, list[tuple[str, int]]]
    facets_exact: bool
    truncated: bool  # the query was too long, and only its start was used


class Searcher:
    """An open index. It follows a rebuild of its folder."""

    def __init__(self, site: Path, budget: Budget | None = None) -> None:
        self._site, self._budget = site, budget or Budget()
        self._index = Index(site)

    def search(self, query: str, limit: int = 10, explain: bool = False) -> Answer:
        while True:
            if not self._index.is_current():
                self._index = Index(self._site)
            try:
                return _Search(self._index, self._budget, query, limit).answer(explain)
            except (FileNotFoundError, zlib.error, json.JSONDecodeError) as error:
                if self._index.is_current():
                    raise HomecrawlError(
                        f"the index is damaged ({error}): run `homecrawl index`"
                    ) from None


class _Search:
    def __init__(self, index: Index, budget: Budget, typed: str, limit: int) -> None:
        self._index, self._budget, self._typed, self._limit = index, budget, typed, limit
        self._lookup = Lookup(index, budget)
        self._query = parse(typed, [field["name"] for field in index.manifest["fields"]])
        self._wants: list[Want] = find_wants(self._lookup, self._query)
        self._bonuses: list[Bonus] = find_bonuses(self._lookup, self._wants)
        self._conditions = Conditions(self._lookup, self._query)
        # For one word, the heads of its lists already hold the best pages.
        is_simple = len(self._wants) == 1 and all(
            len(r.clauses) == 1 for r in self._wants[0].readings
        )
        is_enough = is_simple and limit <= index.manifest["head"] and not self._conditions.narrows
        if not is_enough or facet_names(index):
            allowance = budget.tail_bytes * max(1, -(-limit // _RESULTS_PER_BUDGET))
            ranking.read_tails(index, self._wants, self._bonuses, self._conditions, allowance)
        self._impacts = [ranking.impacts(want) for want in self._wants]
        if self._wants:
            partial = index.manifest["ranking"]["partial"]
            self._scores = ranking.score(self._wants, self._impacts, self._bonuses, partial)
        else:
            self._scores = dict.fromkeys(self._conditions.everything(), 0)

    def answer(self, explain: bool) -> Answer:
        conditions = self._conditions
        satisfying = conditions.satisfying(self._scores)
        pages = conditions.within(satisfying)
        shown, failed, is_checked = self._choose(pages)
        marker = Marker(self._lookup, self._wants)
        lists = list(dict.fromkeys(postings for want in self._wants for postings in want.lists))
        unread = [(postings, chunk) for postings in lists for chunk in postings.unread]
        total = len(pages) - len(failed)
        is_exact = not any(ranking.is_relevant(*item, conditions) for item in unread)
        if not is_exact and not conditions.narrows:
            whole = (r.clauses[0] for w in self._wants for r in w.readings if len(r.clauses) == 1)
            total = max([total, *(postings.total for clause in whole for postings in clause)])
            is_exact = len(lists) == 1
        is_sure = is_checked and self._lookup.is_complete
        return Answer(
            self._typed,
            total,
            is_exact and is_sure,
            self._corrected(),
            [self._result(page, block, marker, explain) for page, block in shown],
            conditions.facets(
                [page for page in satisfying if page not in failed] if failed else satisfying
            ),
            is_sure and not unread,
            self._query.is_cut,
        )

    def _choose(self, pages: list[int]) -> tuple[list[tuple[int, int]], set[int], bool]:
        """The pages to show with their best blocks, those that failed the check of their text,
        and whether every page that needs the check has had it."""
        scores, needs_text = self._scores, self._conditions.needs_text
        count = self._limit + self._budget.failed_checks * needs_text
        checks_all = len(pages) <= self._budget.failed_checks // 3  # few enough to count exactly
        shown: list[tuple[int, int]] = []
        failed: set[int] = set()
        for page in heapq.nlargest(count, pages, key=scores.__getitem__):  # ties keep their order
            if len(shown) >= self._limit and not checks_all:
                break
            block: int | None = ranking.best_block(page, self._wants, self._bonuses)
            if needs_text:
                block = self._conditions.check(page, block or 0)
            if block is None:
                failed.add(page)
            else:
                shown.append((page, block))
        return (
            shown[: self._limit],
            failed,
            not needs_text or len(shown) + len(failed) == len(pages),
        )

    def _corrected(self) -> str | None:
        text, done = self._typed, 0
        for want in self._wants:
            start = text.find(want.unit.typed, done)
            if start >= 0:
                word = want.corrected or want.unit.typed
                text, done = (
                    text[:start] + word + text[start + len(want.unit.typed) :],
                    start + len(word),
                )
        return text if any(want.corrected for want in self._wants) else None

    def _result(self, page: int, block: int, marker: Marker, explain: bool) -> Result:
        pieces = self._index.pieces(page, block)
        about = pieces[0].about
        text = "\n".join(piece.text for piece in pieces)
        snippet = make_snippet(marker, about["name"], about.get("description", ""), text)
        anchor = _NOT_IN_FRAGMENT.sub(
            lambda m: "%" + m[0].encode().hex("%").upper(), snippet.anchor
        )
        missing = [
            want.corrected or want.unit.typed
            for want, found in zip(self._wants, self._impacts, strict=True)
            if page not in found and not any(p.chunk_for(page) in p.unread for p in want.lists)
        ]
        return Result(
            f"{about['url']}#{anchor}" if anchor else about["url"],
            about["name"],
            "".join(snippet.marked),
            self._scores[page],
            snippet.section,
            snippet.marked,
            missing,
            about.get("unfetched", False),
            about.get("fields", {}),
            list(self._explain(page, pieces[0])) if explain else [],
        )

    def _explain(self, page: int, piece: Piece) -> Iterator[str]:
        held = 0
        for want, found in zip(self._wants, self._impacts, strict=True):
            if page in found:
                held += want.weight
                keys = ", ".join(dict.fromkeys(p.key for p in want.lists if page in p.impacts))
                points = want.weight * found[page] // 100
                product = f"rarity {want.weight} x impact {found[page] / 100:g}"
                yield f"{points:>7} {want.unit.typed}: {product} ({keys})"
        for postings, weight, percent in self._bonuses:
            if page in postings.impacts:
                what = (
                    "is a whole title, heading or link text"
                    if postings.key[0] == "="
                    else "are adjacent"
                )
                points = weight * postings.impacts[page] * postings.step * percent // 100
                yield f'{points:>7} "{postings.key.lstrip("=")}" {what}'
        full = sum(want.weight for want in self._wants)
        if held < full:
            share = ranking.coverage(held, full, self._index.manifest["ranking"]["partial"])
            yield f"{share:>6}% of that is kept, because words are missing"
        yield (
            f"{piece.prior:>6}% prior, already in the impacts: {piece.inbound} pages link here, "
            f"it links to {piece.outbound}"
        )
