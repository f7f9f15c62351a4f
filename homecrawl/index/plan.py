"""What goes into the index, in order: the selected pages, then those known only by their links.

A *document* is a place in this order. Its *signature* is a hash of all that its postings depend on.
"""

from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl import urls
from homecrawl.arrays import Flags, Hashes, Numbers, mix
from homecrawl.corpus.url_table import UrlTable
from homecrawl.corpus.variants import ALONE
from homecrawl.index import scoring
from homecrawl.index.analysis.link_analysis import Linking
from homecrawl.index.analysis.link_texts import read_lines
from homecrawl.index.analysis.survey import Survey
from homecrawl.index.documents import Documents
from homecrawl.index.scoring import Weights
from homecrawl.index.site.field_files import FieldValues
from homecrawl.kinds.verdict import PageKind
from homecrawl.rules.publication import may_list

_SORTED_BYTES = 40
_BYTES_PER_LINK_TEXT, _BYTES_PER_NAME = 33, 200


class _Unfetched(NamedTuple):
    """The URLs that are results by the links to them alone. Each array has a value for each."""

    places: NDArray[np.intp]  # among the link analysis's uncached targets
    contents: Hashes
    boosts: NDArray[np.float32]


@dataclass(frozen=True)
class Plan:
    """The documents of an index. From `contents` on, each array has a value for each."""

    table: UrlTable  # of the cached pages
    kept: Flags  # which of those are documents
    documents: Documents
    fields: FieldValues
    contents: Hashes  # changes only when the page itself does
    groups: Numbers  # variants of one page have the same number; ALONE for a page that has none
    preferences: Numbers  # within its group; the lowest is shown first

    @property
    def pages(self) -> int:
        """How many of the documents were fetched."""
        return self.documents.pages.end


def make_plan(survey: Survey, linking: Linking, scratch: Path, weights: Weights, salt: int) -> Plan:
    """`salt` stands for the settings that every document's postings depend on."""
    targets = linking.targets
    unfetched = _list_unfetched(survey, scratch, targets.urls)
    padding = 0, len(unfetched.places)  # extends a column of the pages to all documents
    anchors = np.concatenate([targets.cached, targets.uncached[unfetched.places]])
    contents = np.concatenate([survey.contents, unfetched.contents])
    context_hashes = np.pad(survey.context_hashes, padding)
    groups, kept = survey.selection.groups, survey.selection.kept
    is_listing = survey.selection.is_of_kind(PageKind.LISTING)[kept]
    link_text_sizes = np.uint32(_BYTES_PER_LINK_TEXT) * anchors["count"]
    priors = scoring.priors(weights, linking.page_rank, survey.standing)
    priors = np.pad(priors, padding, constant_values=weights.unfetched)
    priors *= np.concatenate([survey.boosts, unfetched.boosts])
    return Plan(
        table=survey.selection.table,
        kept=kept,
        documents=Documents(
            scratch,
            survey.pages,
            signatures=mix(contents ^ np.uint64(salt), context_hashes, anchors["mark"]),
            sizes=np.pad(survey.text_sizes, padding) + link_text_sizes + _BYTES_PER_NAME,
            is_counted=np.pad(~is_listing | is_listing.all(), padding, constant_values=True),
            priors=np.maximum(np.round(100 * priors), 1).astype(np.int32),
            inbound=np.pad(linking.inbound, padding),
            outbound=np.pad(linking.outbound, padding),
            anchors=anchors,
            unfetched_urls=targets.urls[unfetched.places],
        ),
        fields=survey.fields,
        contents=contents,
        groups=np.pad(groups.group[kept], padding, constant_values=ALONE),
        preferences=np.pad(groups.preference[kept], padding),
    )


def _list_unfetched(survey: Survey, scratch: Path, offsets: NDArray[np.uint64]) -> _Unfetched:
    """Choose among the uncached link targets, and add the chosen to the survey's fields. Each
    belongs to the crawlers whose pages link to it."""
    catalogs = survey.catalogs
    linkers = _linking_sources(survey, scratch, offsets)
    places, contents, boosts = array("q"), array("Q"), array("f")
    # Nearly in order of URL, so that the pages of a site or a folder have neighbouring ids.
    starts = (urls.bare(url).encode() for url in read_lines(scratch, offsets))
    order = np.argsort(np.fromiter(starts, f"S{_SORTED_BYTES}"), kind="stable")
    for place, url in zip(order.data, read_lines(scratch, offsets[order]), strict=True):
        if all(may_list(catalog.admission, url) for catalog in catalogs):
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
    hashes = np.fromiter(map(urls.number, read_lines(scratch, offsets)), np.uint64)
    order = np.argsort(hashes)
    in_order = hashes[order]
    linkers = np.zeros((len(hashes), len(survey.catalogs)), bool)
    selection = survey.selection
    is_shown = selection.kept[selection.table.final]  # itself, or as the page that it is a copy of
    for _, source, summary in selection.summaries.chosen(is_shown):
        targets = np.frombuffer(summary.links().targets, "<u8")
        nearest = in_order[:-1].searchsorted(targets)
        linkers[order[nearest[in_order[nearest] == targets]], source] = True
    return linkers
