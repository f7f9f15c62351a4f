"""What goes into the index, in order: the selected pages, then those known only by their links.

A *document* is a place in this order. Each is signed with all that its postings depend on.
"""

from array import array
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from homecrawl import urls
from homecrawl.arrays import Flags, distinct, mix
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
_BYTES_PER_LINK_TEXT, _BYTES_PER_NAME = 33, 200


def indexed_hosts(selection: Selection) -> list[str]:
    return [selection.hosts[n] for n in distinct(selection.host_of[selection.kept]).tolist()]


class Plan:
    """Made in two steps, so that the links can be studied beside the first."""

    def __init__(self, catalogs: Sequence[Catalog], selection: Selection, scratch: Path) -> None:
        self._catalogs, self._selection, self._scratch = catalogs, selection, scratch
        kept = selection.kept
        self.pages = int(kept.sum())
        self._templates = Templates(s for _, _, s in selection.indexed() if s.kind == HTML)
        _, title, copies = np.unique(
            mix(selection.host_of[kept], selection.titles[kept]),
            return_inverse=True,
            return_counts=True,
        )
        self._title_is_shared = copies[title] >= naming.MANY
        self.fields = FieldValues(catalogs)
        self._marks, self._boosts = array("Q"), array("f")
        self._text_sizes, self._label_sizes = array("I"), array("I")
        for page, source, summary in selection.indexed():
            url = selection.shown_url(page, source, summary)
            mark = int(summary.basis, 16) ^ self._template(summary).mark
            self._add(source, url, mark if url == summary.url else mark ^ urls.number(url), summary)

    def _template(self, summary: Summary) -> Template:
        return self._templates.of(summary.url) if summary.kind == HTML else _NO_TEMPLATE

    def _add(self, source: int, url: str, mark: int, summary: Summary | None) -> None:
        self.fields.add(len(self._marks), source, url, summary.fields if summary else {})
        self._marks.append(mark)
        self._boosts.append(self._catalogs[source].settings.boost(url))
        self._text_sizes.append(summary.text_size if summary else 0)
        self._label_sizes.append(len(summary.labels) if summary else 0)

    def complete(self, linking: Linking, weights: Weights, salt: int) -> None:
        targets, is_listed = linking.targets, array("b")
        for url in self._read_urls(targets.urls):
            is_listed.append(all(catalog.admission.may_list(url) for catalog in self._catalogs))
            if is_listed[-1]:
                owners = (n for n, c in enumerate(self._catalogs) if c.admission.reach(url))
                self._add(next(owners, 0), url, urls.number(url), None)
        listed = np.flatnonzero(is_listed)
        self._urls = targets.urls[listed]
        anchors = np.concatenate([targets.cached, targets.uncached[listed]])
        unfetched = 0, len(listed)  # what to pad the pages' columns by
        self._title_is_shared = np.pad(self._title_is_shared, unfetched)
        self.signatures = mix(
            np.array(self._marks) ^ np.uint64(salt), self._title_is_shared, anchors["mark"]
        )
        self._anchor_starts, self._anchor_counts = anchors["start"].copy(), anchors["count"].copy()
        texts = np.array(self._text_sizes)
        self.sizes = texts + np.uint32(_BYTES_PER_LINK_TEXT) * anchors["count"] + _BYTES_PER_NAME
        self.inbound = np.pad(linking.inbound, unfetched)
        self.outbound = np.pad(linking.outbound, unfetched)
        link_shares = (np.array(self._label_sizes) / np.maximum(texts, 1))[: self.pages]
        priors = scoring.priors(weights, linking.page_rank, link_shares.astype(np.float32))
        priors = np.pad(priors, unfetched, constant_values=weights.unfetched) * self._boosts
        self.priors = np.maximum(np.round(100 * priors), 1).astype(np.int32)  # in percent
        del self._marks, self._boosts, self._text_sizes, self._label_sizes
        self._add_other_crawlers()

    def _read_urls(self, offsets: NDArray[np.uint64]) -> Iterator[str]:
        for start in range(0, len(offsets), _URLS_AT_ONCE):
            with open_anchors(self._scratch) as files:
                yield from map(files.line, offsets[start : start + _URLS_AT_ONCE].tolist())

    def _add_other_crawlers(self) -> None:
        """A page that two crawlers have is one result, under both names."""
        selection = self._selection
        copies = np.flatnonzero(selection.verdicts == selection.code(DUPLICATE))
        documents = np.flatnonzero(selection.kept).searchsorted(selection.final[copies])
        sources = np.searchsorted(selection.starts, copies, "right") - 1
        for document, source in zip(documents.tolist(), sources.tolist(), strict=True):
            self.fields.add_crawler(document, source)

    def jobs(self, wanted: Flags) -> Iterator[Job]:
        documents, selection = iter(np.flatnonzero(wanted).data), self._selection
        pages = compress(selection.indexed(), wanted.data) if wanted.any() else ()
        for page, source, summary in pages:
            url, template = selection.shown_url(page, source, summary), self._template(summary)
            title = naming.own_title(url, summary.title, template.affixes)
            yield self._job(next(documents), source, summary.name, url, title, template)
        for url in self._read_urls(self._urls[wanted[self.pages :]]):
            yield self._job(next(documents), 0, "", url, "", _NO_TEMPLATE)

    def _job(self, n: int, source: int, name: str, url: str, title: str, template: Template) -> Job:
        anchors = self._anchor_starts.item(n), self._anchor_counts.item(n)
        signature, is_shared = self.signatures.item(n), self._title_is_shared.item(n)
        return Job(
            signature, source, name, url, title, is_shared, template, anchors, self.sizes.item(n)
        )
