"""What a search returns."""

from typing import Any, NamedTuple


class Section(NamedTuple):
    """A part of a page that matches the query."""

    name: str
    url: str


class Variant(NamedTuple):
    """A copy, translation or version of a result."""

    name: str
    url: str
    lang: str
    date: str
    site_name: str


class Result(NamedTuple):
    """One page, which stands for its variants too."""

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
    date: str
    site_name: str  # only if the index has several hosts
    filetype: str  # only for a document
    lang: str
    sections: list[Section]
    pinned: bool
    variant_count: int
    variants: list[Variant]  # only on request


class Answer(NamedTuple):
    """The results of one query."""

    query: str
    total: int
    total_exact: bool  # otherwise there are at least so many
    corrected: str | None
    results: list[Result]
    facets: dict[str, list[tuple[str, int]]]
    facets_exact: bool
    truncated: bool  # the query was too long, and only its start was used
    problems: list[str]  # with the query's filters and its sort
    suggestion: str | None  # a query that may have been meant, although this one has results
    exact_query: str | None  # after a correction, the query that searches for just what was typed

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"results": list(map(_as_json, self.results))}


def _as_json(result: Result) -> dict[str, Any]:
    described = result._asdict() | {
        "sections": [section._asdict() for section in result.sections],
        "variants": [variant._asdict() for variant in result.variants],
    }
    if not result.explanation:
        del described["explanation"]
    return described
