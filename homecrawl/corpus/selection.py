"""Which cached pages belong in an index, and the reason for each one that does not.

Everything kept for each page is in numpy arrays, so that a million pages fit in a small memory.
"""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl import urls
from homecrawl.arrays import Flags, Numbers, bounds
from homecrawl.corpus import distance
from homecrawl.corpus.numbering import Numbering
from homecrawl.corpus.page_kinds import OPENING_COLUMNS, HostEvidence, Judge
from homecrawl.corpus.parsed.catalog import Catalog
from homecrawl.corpus.parsed.page_store import page_id
from homecrawl.corpus.parsed.summaries import Numbered, Summaries
from homecrawl.corpus.parsed.summary import Summary
from homecrawl.corpus.templates import Templates, learn_templates
from homecrawl.corpus.url_table import UrlTable
from homecrawl.corpus.variants import GroupFinder, Groups
from homecrawl.extract.file_types import HTML, SITEMAP
from homecrawl.extract.page import MarkedField
from homecrawl.kinds.verdict import CONTENT, PageKind, Verdict
from homecrawl.kinds.volatile import line_hash
from homecrawl.reasons import Reason, Refusal
from homecrawl.rules.admission import Admission
from homecrawl.rules.publication import refuse_to_publish

INDEXED = 0  # the number of the refusal None
_REASON_OF_KIND = {
    PageKind.EMPTY: Reason.EMPTY,
    PageKind.NOT_FOUND: Reason.NOT_FOUND,
    PageKind.OBSTACLE: Reason.OBSTACLE,
}
_COLUMNS = np.dtype(
    [
        (name, "u8")
        for name in ("url", "redirect", "copy", "plainness", "text", "title", "description")
    ]
)

_UNMARKED = Refusal(
    Reason.UNMARKED,
    "other pages of its host have data-homecrawl-body or data-pagefind-body, and it has not",
)


class Refusals:
    """Each page's Refusal, or None."""

    def __init__(self, distinct: Numbering[Refusal | None], numbers: Numbers) -> None:
        self._distinct, self._numbers = distinct, numbers

    def __getitem__(self, page: int) -> Refusal | None:
        return self._distinct.values[self._numbers.item(page)]

    def __setitem__(self, pages: int | Flags | Numbers, refusal: Refusal | None) -> None:
        self._numbers[pages] = self._distinct.number(refusal)

    def none(self) -> Flags:
        is_indexed: Flags = self._numbers == INDEXED
        return is_indexed

    def because(self, reason: Reason) -> Flags:
        matches = [bool(refusal and refusal.reason is reason) for refusal in self._distinct.values]
        return np.array(matches)[self._numbers]

    def counts(self) -> Counter[str]:
        """By the label that reports use."""
        counts: Counter[str] = Counter()
        for refusal, count in zip(self._distinct.values, np.bincount(self._numbers), strict=False):
            if refusal and refusal.reason is not Reason.PROBE:
                counts[refusal.label] += int(count)
        return +counts


@dataclass(frozen=True)
class Selection:
    """The outcome for every cached page."""

    summaries: Summaries
    table: UrlTable
    refusals: Refusals
    kept: Flags
    hosts: list[str]  # without www.
    host_of: Numbers
    store_ids: NDArray[np.int64]
    text_hashes: NDArray[np.uint64]
    titles: NDArray[np.uint32]  # their hashes
    descriptions: NDArray[np.uint32]
    openings: NDArray[np.uint32]  # a row of `Summary.openings` for each
    templates: Templates
    distinct_verdicts: list[Verdict]
    verdict_of: Numbers
    groups: Groups

    def pages(self, source: int = 0) -> Iterator[Numbered]:
        """All those of one catalog."""
        return self.summaries.pages(source)

    def indexed(self) -> Iterator[Numbered]:
        return self.summaries.chosen(self.kept)

    def refusal(self, page: int) -> Refusal | None:
        """None for a page that is indexed."""
        return self.refusals[page]

    def verdict(self, page: int) -> Verdict:
        """Content, for a page that was left out before its kind was judged."""
        return self.distinct_verdicts[self.verdict_of.item(page)]

    def is_of_kind(self, kind: PageKind) -> Flags:
        return np.array([v.kind is kind for v in self.distinct_verdicts])[self.verdict_of]


class _FirstPass(NamedTuple):
    """What can be told from each page alone."""

    summaries: Summaries
    refusals: Refusals
    hosts: list[str]
    host_of: Numbers
    store_ids: NDArray[np.int64]
    is_outside: Flags  # of the scope, and so indexed only if it is within the hops
    columns: NDArray[np.void]
    openings: NDArray[np.uint32]
    evidence: HostEvidence


def select_pages(catalogs: Sequence[Catalog], scratch: Path) -> Selection:
    found = _apply_rules(catalogs, scratch)
    summaries, refusals, columns = found.summaries, found.refusals, found.columns
    table = UrlTable(columns["url"].copy())
    _follow_redirects(table, found)
    for source, catalog in enumerate(catalogs):
        if catalog.admission.limits_depth or catalog.admission.widest.hops:
            _apply_distances(table, found, source, catalog.admission)
            _follow_redirects(table, found)
    _fold_duplicates(table, refusals, columns)
    text_hashes, titles = columns["text"].copy(), columns["title"].astype(np.uint32)
    descriptions = columns["description"].astype(np.uint32)
    found = found._replace(columns=(columns := columns[:0].copy()))  # the grouping needs the memory
    html = (s for _, _, s in summaries.chosen(refusals.none()) if s.file_type == HTML)
    templates = learn_templates(html)
    verdicts, verdict_of, groups = _judge_and_group(catalogs, found, table, templates)
    return Selection(
        summaries,
        table,
        refusals,
        refusals.none(),
        found.hosts,
        found.host_of,
        found.store_ids,
        text_hashes,
        titles,
        descriptions,
        found.openings,
        templates,
        verdicts,
        verdict_of,
        groups,
    )


def _apply_rules(catalogs: Sequence[Catalog], scratch: Path) -> _FirstPass:
    summaries, evidence = Summaries(scratch), HostEvidence()
    distinct, hosts = Numbering[Refusal | None](None), Numbering[str]()
    refusals, host_of, ids, is_outside = array("i"), array("i"), array("q"), array("b")
    columns, openings = array("Q"), bytearray()
    marking_hosts, unmarked = set[str](), array("i")
    for catalog in catalogs:
        admission, marked = catalog.admission, dict[str, MarkedField]()
        for summary in summaries.add_catalog(catalog.encoded_summaries()):
            is_outside.append(admission.reach(summary.url) is None)
            refusal = _refuse(summary, admission, bool(is_outside[-1]))
            if refusal is None:
                evidence.add_page(summary)
                for name, field in summary.marked_fields.items():
                    marked[name] = field.merged_with(marked.get(name))
                if summary.has_marked_body:
                    marking_hosts.add(urls.bare_host(summary.url))
                elif summary.file_type == HTML and not admission.filters.keep.match(summary.url):
                    unmarked.append(len(refusals))
            elif refusal.reason is Reason.PROBE:
                evidence.add_made_up_answer(summary)
            refusals.append(distinct.number(refusal))
            host_of.append(hosts.number(urls.bare_host(summary.url)))
            ids.append(page_id(summary.key))
            columns.extend(_columns(summary, host_of[-1]))
            openings += summary.openings.ljust(4 * OPENING_COLUMNS, b"\0")
        catalog.declare(marked)
    for page in unmarked if marking_hosts else ():
        if hosts.values[host_of[page]] in marking_hosts:
            refusals[page] = distinct.number(_UNMARKED)
    return _FirstPass(
        summaries,
        Refusals(distinct, np.array(refusals, np.int32)),
        hosts.values,
        np.array(host_of, np.int32),
        np.array(ids, np.int64),
        np.array(is_outside, bool),
        np.frombuffer(columns, _COLUMNS),
        np.frombuffer(openings, np.uint32).reshape(-1, OPENING_COLUMNS),
        evidence,
    )


def _refuse(summary: Summary, admission: Admission, is_outside: bool) -> Refusal | None:
    if summary.refusal or summary.redirect:
        return summary.refusal or Refusal(Reason.REDIRECT)
    if summary.file_type == SITEMAP:
        return Refusal(Reason.SITEMAP)
    if is_outside and not admission.widest.hops:
        return admission.refuse_to_index(summary.url) or Refusal(Reason.OUT_OF_SCOPE)
    return refuse_to_publish(
        admission, summary.url, login=summary.login, noindex=summary.noindex, title=summary.title
    )


def _columns(summary: Summary, host: int) -> tuple[int, ...]:
    """A row of _COLUMNS. A copy on another host, or in another language's or version's folder, is
    not folded: a filter must find it."""
    url = summary.url
    is_canonical = summary.canonical == url
    return (
        urls.number(url),
        urls.number(summary.redirect) if summary.redirect else 0,
        summary.text_hash ^ (host << 32 | summary.variant_keys.edition),
        (0 if is_canonical else 2**32) + len(url) + (2 if url.startswith("http:") else 0),
        summary.text_hash,
        line_hash(summary.title),
        summary.description_hash,
    )


def _follow_redirects(table: UrlTable, found: _FirstPass) -> None:
    table.search_among(np.argsort(~found.refusals.none(), kind="stable").astype(np.int32))
    redirects = found.columns["redirect"]
    table.lead(redirects > 0, table.find(redirects))


def _apply_distances(table: UrlTable, found: _FirstPass, source: int, admission: Admission) -> None:
    """Depth and hops follow from the links as the cached pages now stand."""
    first, end = found.summaries.starts[source : source + 2]
    own = np.arange(first, end, dtype=np.int32)
    table.search_among(own)  # links lead to this crawler's own copies
    roots = table.resolve(np.array([urls.number(url) for url in admission.starts], np.uint64))
    pages = (
        (summary, table.resolve(np.frombuffer(summary.links().targets, "<u8")))
        for _, _, summary in found.summaries.pages(source)
    )
    too_deep, within_hops = distance.measure(admission, pages, roots, first, end - first)
    is_kept = found.refusals.none()[own]
    found.refusals[own[is_kept & too_deep]] = Refusal(Reason.TOO_DEEP)
    too_far = is_kept & found.is_outside[own] & ~within_hops
    found.refusals[own[too_far]] = Refusal(Reason.OUT_OF_SCOPE)


def _fold_duplicates(table: UrlTable, refusals: Refusals, columns: NDArray[np.void]) -> None:
    """Only pages with no word of their own: one URL in two crawlers, and exact copies. The one
    that names itself as canonical stands for them all, or else the one with the plainest URL."""

    def fold(into: Numbers) -> None:
        which = refusals.none() & (into != np.arange(len(into)))
        refusals[which] = Refusal(Reason.DUPLICATE)
        table.lead(which, into)

    fold(table.find(table.hashes))
    pages, copy = np.flatnonzero(refusals.none()), columns["copy"]
    pages = pages[np.lexsort((table.hashes[pages], columns["plainness"][pages], copy[pages]))]
    edges, original = bounds(copy[pages]), np.arange(len(copy), dtype=np.int32)
    original[pages] = np.repeat(pages[edges[:-1]], np.diff(edges))
    fold(original)


def _judge_and_group(
    catalogs: Sequence[Catalog], found: _FirstPass, table: UrlTable, templates: Templates
) -> tuple[list[Verdict], Numbers, Groups]:
    """Leave out the pages of some kinds. Returns the distinct verdicts, and each page's."""
    refusals, finder = found.refusals, GroupFinder()
    judge = Judge(found.evidence.profiles(), table, found.openings)
    verdicts, verdict_of = Numbering(CONTENT), np.zeros(len(table.hashes), np.int32)
    pages_of_host = np.bincount(found.host_of[refusals.none()])
    for page, source, summary in found.summaries.chosen(refusals.none()):
        repeated = templates.of_folder(summary.url).repeated
        verdict = judge.verdict(summary, repeated)
        keep = catalogs[source].admission.filters.keep
        if verdict is not CONTENT and (rule := keep.match(summary.url)):
            verdict = Verdict(PageKind.CONTENT, f"by {rule}. Without that it is {verdict}")
        verdict_of[page] = verdicts.number(verdict)
        # A site that shows nothing without scripts can still be found by its name.
        stands_for_host = summary.outline.is_home or pages_of_host[found.host_of[page]] == 1
        reason = _REASON_OF_KIND.get(verdict.kind)
        if reason and not (reason is Reason.EMPTY and stands_for_host):
            refusals[page] = Refusal(reason, verdict.evidence)
            continue
        if summary.file_type == HTML:
            templates.check(summary.url, summary.outline)
        is_listing = verdict.kind is PageKind.LISTING
        finder.add(page, found.host_of.item(page), summary, repeated, is_listing)
    for page in np.flatnonzero(refusals.because(Reason.DUPLICATE)).tolist():
        original = table.final.item(page)
        verdict_of[page] = verdict_of[original]
        refusals[page] = refusals[original] or refusals[page]  # a copy of an error page is one too
    return verdicts.values, verdict_of, finder.groups(len(table.hashes))
