"""What goes into the index, in order: the selected pages, then those known only by their links.

A *document* is a place in this order. Its *signature* is a hash of all that its postings depend on.
"""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl import urls
from homecrawl.arrays import Flags, Hashes, Numbers, distinct, mix
from homecrawl.corpus.catalog import Catalog
from homecrawl.corpus.selection import DUPLICATE, Selection
from homecrawl.corpus.summary import Summary
from homecrawl.extract.file_types import HTML
from homecrawl.index import scoring
from homecrawl.index.analysis import naming
from homecrawl.index.analysis.document import Job
from homecrawl.index.analysis.link_analysis import Linking
from homecrawl.index.analysis.link_texts import open_anchors
from homecrawl.index.analysis.templates import Template, Templates
from homecrawl.index.scoring import Weights
from homecrawl.index.site.field_files import FieldValues

_NO_TEMPLATE = Template()
_URLS_AT_ONCE = 2000
_SORTED_BYTES = 40
_BYTES_PER_LINK_TEXT, _BYTES_PER_NAME = 33, 200


class Survey(NamedTuple):
    """What the selected pages say of themselves. Each array has a value for each of them."""

    catalogs: Sequence[Catalog]
    selection: Selection
    templates: Templates
    fields: FieldValues
    contents: Hashes  # of the page and its URL
    template_hashes: Hashes
    title_is_shared: Flags
    boosts: NDArray[np.float32]
    text_sizes: NDArray[np.uint32]
    link_shares: NDArray[np.float32]  # how much of the text is link texts


class _Unfetched(NamedTuple):
    """The URLs that are results by the links to them alone. Each array has a value for each."""

    places: NDArray[np.intp]  # among the link analysis's uncached targets
    contents: Hashes
    boosts: NDArray[np.float32]


@dataclass(frozen=True)
class Plan:
    """The documents of an index. Each array but the last has a value for each of them."""

    selection: Selection
    templates: Templates
    scratch: Path
    fields: FieldValues
    pages: int  # how many of the documents were fetched
    contents: Hashes  # changes only when the page itself does
    signatures: Hashes
    sizes: NDArray[np.uint32]  # roughly, in bytes of text
    priors: NDArray[np.int32]  # in percent
    inbound: Numbers
    outbound: Numbers
    groups: Numbers  # variants of one page have the same number; -1 for a page that has none
    preferences: Numbers  # within its group; the lowest is shown first
    title_is_shared: Flags
    anchors: NDArray[np.void]  # link_texts.TARGET rows
    unfetched_urls: NDArray[np.uint64]  # where they are in the file of link texts

    def jobs(self, wanted: Flags) -> Iterator[Job]:
        """What a worker needs to invert each of the wanted documents, in order."""
        documents, selection = iter(np.flatnonzero(wanted).data), self.selection
        pages = compress(selection.indexed(), wanted.data) if wanted.any() else ()
        for page, source, summary in pages:
            url = selection.shown_url(page, source, summary)
            template = _template(self.templates, summary)
            title = naming.own_title(url, summary.title, template.affixes)
            yield self._job(next(documents), source, summary.name, url, title, template)
        for url in _read_urls(self.scratch, self.unfetched_urls[wanted[self.pages :]]):
            yield self._job(next(documents), 0, "", url, "", _NO_TEMPLATE)

    def _job(self, n: int, source: int, name: str, url: str, title: str, template: Template) -> Job:
        anchors = self.anchors["start"].item(n), self.anchors["count"].item(n)
        signature, is_shared = self.signatures.item(n), self.title_is_shared.item(n)
        return Job(
            signature, source, name, url, title, is_shared, template, anchors, self.sizes.item(n)
        )


def indexed_hosts(selection: Selection) -> list[str]:
    return [selection.hosts[n] for n in distinct(selection.host_of[selection.kept]).tolist()]


def survey_pages(catalogs: Sequence[Catalog], selection: Selection) -> Survey:
    """The part of the plan that needs no links."""
    kept = selection.kept
    templates = Templates(summary for _, _, summary in selection.indexed() if summary.kind == HTML)
    _, title, copies = np.unique(
        mix(selection.host_of[kept], selection.titles[kept]),
        return_inverse=True,
        return_counts=True,
    )
    fields = FieldValues(catalogs)
    contents, template_hashes = array("Q"), array("Q")
    boosts, text_sizes, link_shares = array("f"), array("I"), array("f")
    for document, (page, source, summary) in enumerate(selection.indexed()):
        url = selection.shown_url(page, source, summary)
        fields.add(document, source, url, summary.fields)
        contents.append(int(summary.basis, 16) ^ (0 if url == summary.url else urls.number(url)))
        template_hashes.append(_template(templates, summary).mark)
        boosts.append(catalogs[source].settings.boost(url))
        text_sizes.append(summary.text_size)
        link_shares.append(len(summary.labels) / max(summary.text_size, 1))
    for document, source in _copies_in_other_crawlers(selection):
        fields.add_crawler(document, source)
    return Survey(
        catalogs,
        selection,
        templates,
        fields,
        np.array(contents),
        np.array(template_hashes),
        copies[title] >= naming.MANY,
        np.array(boosts),
        np.array(text_sizes),
        np.array(link_shares),
    )


def make_plan(survey: Survey, linking: Linking, scratch: Path, weights: Weights, salt: int) -> Plan:
    """`salt` stands for the settings that every document's postings depend on."""
    targets = linking.targets
    unfetched = _list_unfetched(survey, scratch, targets.urls)
    padding = 0, len(unfetched.places)  # extends a column of the pages to all documents
    anchors = np.concatenate([targets.cached, targets.uncached[unfetched.places]])
    contents = np.concatenate([survey.contents, unfetched.contents])
    title_is_shared = np.pad(survey.title_is_shared, padding)
    template_hashes = np.pad(survey.template_hashes, padding)
    link_text_sizes = np.uint32(_BYTES_PER_LINK_TEXT) * anchors["count"]
    priors = scoring.priors(weights, linking.page_rank, survey.link_shares)
    priors = np.pad(priors, padding, constant_values=weights.unfetched)
    priors *= np.concatenate([survey.boosts, unfetched.boosts])
    return Plan(
        selection=survey.selection,
        templates=survey.templates,
        scratch=scratch,
        fields=survey.fields,
        pages=len(survey.contents),
        contents=contents,
        signatures=mix(
            contents ^ np.uint64(salt), template_hashes, title_is_shared, anchors["mark"]
        ),
        sizes=np.pad(survey.text_sizes, padding) + link_text_sizes + _BYTES_PER_NAME,
        priors=np.maximum(np.round(100 * priors), 1).astype(np.int32),
        inbound=np.pad(linking.inbound, padding),
        outbound=np.pad(linking.outbound, padding),
        groups=np.full(len(contents), -1, np.int32),
        preferences=np.zeros(len(contents), np.int32),
        title_is_shared=title_is_shared,
        anchors=anchors,
        unfetched_urls=targets.urls[unfetched.places],
    )


def _template(templates: Templates, summary: Summary) -> Template:
    return templates.of(summary.url) if summary.kind == HTML else _NO_TEMPLATE


def _copies_in_other_crawlers(selection: Selection) -> Iterator[tuple[int, int]]:
    """A page that two crawlers have is one result, under both names. Yields document and source."""
    copies = np.flatnonzero(selection.verdicts == selection.code(DUPLICATE))
    documents = np.flatnonzero(selection.kept).searchsorted(selection.final[copies])
    sources = np.searchsorted(selection.starts, copies, "right") - 1
    return zip(documents.tolist(), sources.tolist(), strict=True)


def _list_unfetched(survey: Survey, scratch: Path, offsets: NDArray[np.uint64]) -> _Unfetched:
    """Choose among the uncached link targets, and add the chosen to the survey's fields. Each
    belongs to the crawlers whose pages link to it."""
    catalogs = survey.catalogs
    linkers = _linking_sources(survey, scratch, offsets)
    places, contents, boosts = array("q"), array("Q"), array("f")
    # Nearly in order of URL, so that the pages of a site or a folder have neighbouring ids.
    starts = (urls.bare(url).encode() for url in _read_urls(scratch, offsets))
    order = np.argsort(np.fromiter(starts, f"S{_SORTED_BYTES}"), kind="stable")
    for place, url in zip(order.data, _read_urls(scratch, offsets[order]), strict=True):
        if all(catalog.admission.may_list(url) for catalog in catalogs):
            document = len(survey.contents) + len(places)
            source, *other_sources = np.flatnonzero(linkers[place]).tolist()
            survey.fields.add(document, source, url, {})
            for other in other_sources:
                survey.fields.add_crawler(document, other)
            places.append(place)
            contents.append(urls.number(url))
            boosts.append(catalogs[source].settings.boost(url))
    return _Unfetched(np.array(places), np.array(contents), np.array(boosts))


def _linking_sources(survey: Survey, scratch: Path, offsets: NDArray[np.uint64]) -> Flags:
    """A row for each of these URLs, with a column for each source: whether it links there."""
    if len(survey.catalogs) == 1 or not len(offsets):
        return np.ones((len(offsets), 1), bool)
    hashes = np.fromiter(map(urls.number, _read_urls(scratch, offsets)), np.uint64)
    order = np.argsort(hashes)
    in_order = hashes[order]
    linkers = np.zeros((len(hashes), len(survey.catalogs)), bool)
    selection = survey.selection
    is_shown = selection.kept[selection.final]  # itself, or as the page that it is a copy of
    for _, source, summary in compress(selection.pages(), is_shown.data):
        targets = np.frombuffer(summary.targets, "<u8")
        nearest = in_order[:-1].searchsorted(targets)
        linkers[order[nearest[in_order[nearest] == targets]], source] = True
    return linkers


def _read_urls(scratch: Path, offsets: NDArray[np.uint64]) -> Iterator[str]:
    for start in range(0, len(offsets), _URLS_AT_ONCE):
        with open_anchors(scratch) as files:
            yield from map(files.line, offsets[start : start + _URLS_AT_ONCE].tolist())
