"""A query from start to end."""

import zlib
from itertools import count
from pathlib import Path
from typing import NamedTuple

from homecrawl.errors import HomecrawlError
from homecrawl.search import corrections, ranking, results
from homecrawl.search.constants import BUDGET_GROWTH, RESULTS_PER_BUDGET, SECTION_PLACES
from homecrawl.search.facets import count_facets
from homecrawl.search.fillers import mark_fillers
from homecrawl.search.filters import language_tag
from homecrawl.search.index import Index
from homecrawl.search.lookup import UNLIMITED, Budget, Lookup
from homecrawl.search.marker import Marker
from homecrawl.search.matches import find_matches, gather
from homecrawl.search.matching import Want, find_wants
from homecrawl.search.ordering import Order
from homecrawl.search.query import Query, parse
from homecrawl.search.result_types import Answer
from homecrawl.site_format import SITE_FIELD


class _Options(NamedTuple):
    limit: int
    explain: bool
    language: str
    variants: bool
    budget: Budget


class Searcher:
    """An open index. It follows a rebuild of its folder."""

    def __init__(self, site: Path, budget: Budget | None = None) -> None:
        self._site, self._budget = site, budget or Budget()
        self._index = Index(site)

    def search(
        self,
        query: str,
        limit: int = 10,
        explain: bool = False,
        *,
        language: str = "",
        variants: bool = False,
    ) -> Answer:
        """Of a page's translations, the one in `language` is shown, else the one in the index's
        language. With `variants`, each result lists the others."""
        options = _Options(limit, explain, language, variants, self._budget)
        while True:
            if not self._index.is_current():
                self._index = Index(self._site)
            try:
                return _answer(self._index, query, options, may_correct=True)
            except (FileNotFoundError, zlib.error, ValueError, IndexError) as error:
                if self._index.is_current():
                    raise HomecrawlError(
                        f"the index is damaged ({error}): run `homecrawl index`"
                    ) from error


def _answer(index: Index, typed: str, options: _Options, may_correct: bool) -> Answer:
    query = parse(typed, index.fields)
    order, problems = _order(index, query, options.language)
    units = mark_fillers(query.units, index.manifest["languages"], order.languages)
    query = query._replace(units=units)
    for attempt in count():
        budget = UNLIMITED if order.sort else options.budget.times(BUDGET_GROWTH**attempt)
        lookup = Lookup(index, budget)
        wants = find_wants(lookup, query, may_correct and order.pinned is None)
        if corrected := corrections.with_words(typed, [(w.unit, w.corrected) for w in wants]):
            answer = _answer(index, corrected, options, may_correct=False)
            exact = corrections.without_corrections(typed, [w.unit for w in wants if w.corrected])
            return answer._replace(
                query=typed, corrected=corrected, exact_query=exact, suggestion=None
            )
        tail_bytes = budget.tail_bytes * max(1, -(-options.limit // RESULTS_PER_BUDGET))
        if not attempt and _heads_suffice(index, query, wants, options.limit):
            tail_bytes = 0
        evidence = gather(lookup, query, wants, order, tail_bytes)
        matches = find_matches(evidence, query, order, options.limit)
        if matches.is_settled:
            break
    wants = evidence.wants
    likelier = [(want.unit, corrections.suggestion(lookup, want.unit)) for want in wants]
    marker, found = Marker(lookup, wants, query.phrases), []
    for place, (page, block) in enumerate(matches.shown):
        further = ranking.heading_blocks(page, wants) if place < SECTION_PLACES else []
        result = results.describe(evidence, marker, page, [block, *further], page == order.pinned)
        if options.explain:
            result.explanation.extend(results.explain(evidence, page, block))
        if options.variants:
            result.variants.extend(results.list_variants(index, page, order.languages))
        found.append(result)
    return Answer(
        query=typed,
        total=matches.total,
        total_exact=matches.is_exact,
        corrected=None,
        results=found,
        facets=count_facets(index, evidence.conditions, matches.facet_pages),
        facets_exact=matches.facets_exact,
        truncated=query.is_cut,
        problems=evidence.conditions.problems + problems,
        suggestion=corrections.with_words(typed, likelier),
        exact_query=None,
    )


def _order(index: Index, query: Query, language: str) -> tuple[Order, list[str]]:
    """Also says so if the query's sort cannot be used."""
    sort, problems = query.sort, []
    sortable = [name for name, field in index.fields.items() if field["sortable"]]
    if sort and sort.field not in sortable:
        choices = ", ".join(sortable) or "none"
        problems.append(f'sort: takes a number or date field ({choices}), not "{sort.field}"')
        sort = None
    typed_words = " ".join(word for item in query.units for word in item.words)
    pinned = None if sort else dict(index.manifest["pins"]).get(typed_words)
    has_site = any(item.field == SITE_FIELD and not item.is_negative for item in query.filters)
    spreads_hosts = index.has_several_hosts and bool(query.units) and not has_site
    languages = tuple(language_tag(tag) for tag in (language, index.manifest["language"]) if tag)
    return Order(languages, sort, pinned, spreads_hosts), problems


def _heads_suffice(index: Index, query: Query, wants: list[Want], limit: int) -> bool:
    """For one plain word, the heads of its lists hold the best pages."""
    is_one_word = len(wants) == 1 and all(len(r.clauses) == 1 for r in wants[0].readings)
    needs_more = query.narrows or query.sort or index.facet_names or index.manifest["variants"]
    return is_one_word and limit < index.manifest["head"] and not needs_more
