"""What goes into the index, in order: the selected pages, then those known only by their links."""

import hashlib
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from homecrawl import urls
from homecrawl.corpus.arrays import mix
from homecrawl.corpus.graph import Graph, link_chunks
from homecrawl.corpus.pool import batched
from homecrawl.corpus.selection import DUPLICATE, Selection
from homecrawl.corpus.summary import Summary
from homecrawl.extract.kinds import HTML
from homecrawl.index import naming, scoring
from homecrawl.index.anchors import ANCHOR, UNCACHED, Anchors, open_texts, read_anchor
from homecrawl.index.document import Job
from homecrawl.index.fields import FieldValues
from homecrawl.index.inversion import MOST_PAGES
from homecrawl.index.scoring import Weights
from homecrawl.index.templates import Template, Templates

BATCH_TEXT = 800_000  # bytes; a worker's memory goes with it


class Plan:
    """A *document* is a place in this order."""

    def __init__(self, selection: Selection, scratch: Path, weights: Weights, salt: str) -> None:
        self._selection, self._salt = selection, salt
        self.anchor_texts = scratch / "anchors"
        kept = selection.kept
        hosts: dict[str, int] = {}
        host_of = array("i")

        def indexed() -> Iterator[Summary]:
            for page, _, summary in selection.pages():
                if kept[page]:
                    host_of.append(
                        hosts.setdefault(urls.host(summary.url).removeprefix("www."), len(hosts))
                    )
                    if summary.kind == HTML:
                        yield summary

        self._templates = Templates(indexed())
        _, title, copies = np.unique(
            mix(np.array(host_of), selection.titles[kept]), return_inverse=True, return_counts=True
        )
        self._title_is_shared = copies[title] >= naming.MANY
        has_several_sites = len(hosts) > 1
        anchors = Anchors(self.anchor_texts, kept, with_uncached=has_several_sites)
        with Graph(selection, scratch) as graph:
            for links in link_chunks(selection):
                graph.add(links)
                anchors.add(links)
            page_rank = graph.page_rank()[kept]
        self._anchors = anchors.finish()
        self.pages = len(page_rank)
        self.fields = FieldValues(selection.catalogs)
        self.local_hosts = sorted(
            host for host in hosts if urls.is_local(urls.hostname(f"http://{host}/"))
        )
        signatures, boosts, link_shares = array("Q"), array("f"), array("f")
        for job, summary in self._jobs():
            self.fields.add(len(signatures), job.source, job.url, summary.fields if summary else {})
            signatures.append(job.signature)
            boosts.append(selection.catalogs[job.source].settings.boost(job.url))
            link_shares.append(len(summary.labels) / summary.text_size if summary else 0)
        self.signatures = np.array(signatures)
        unfetched = (0, len(signatures) - self.pages)
        self.inbound, self.outbound = (
            np.pad(c[kept], unfetched) for c in (graph.inbound, graph.outbound)
        )
        priors = scoring.priors(weights, page_rank, np.array(link_shares[: self.pages]))
        priors = np.pad(priors, unfetched, constant_values=weights.unfetched) * np.array(boosts)
        self.priors = np.maximum(np.round(100 * priors), 1).astype(np.int32)  # in percent
        self._add_other_crawlers()

    def _add_other_crawlers(self) -> None:
        """A page that two crawlers have is one result, under both names."""
        selection = self._selection
        document = np.cumsum(selection.kept) - 1
        for page in np.flatnonzero(selection.verdicts == selection.code(DUPLICATE)).tolist():
            source = int(np.searchsorted(selection.starts, page, "right")) - 1
            self.fields.add_crawler(int(document[selection.final[page]]), source)

    def forget_anchors(self) -> None:
        """Free their memory, once no more batches are wanted."""
        del self._anchors

    def batches(self, wanted: NDArray[np.bool_]) -> Iterator[list[Job]]:
        jobs = (job for job, _ in self._jobs(wanted)) if wanted.any() else ()
        return batched(jobs, MOST_PAGES, BATCH_TEXT, lambda job: job.size)

    def _jobs(
        self, wanted: NDArray[np.bool_] | None = None
    ) -> Iterator[tuple[Job, Summary | None]]:
        selection, document = self._selection, 0
        for page, source, summary in selection.pages():
            if not selection.kept[page]:
                continue
            if wanted is None or wanted[document]:
                url = selection.shown_url(page, source, summary)
                template = self._templates.of(summary.url) if summary.kind == HTML else Template()
                title = naming.own_title(url, summary.title, template.affixes)
                is_shared = bool(self._title_is_shared[document])
                job = Job(
                    0, source, summary.key, url, title, is_shared, template, b"", summary.text_size
                )
                yield self._signed(job, summary.basis, self._anchors.place(page)), summary
            document += 1
        for place, source, url in self._unfetched():
            if wanted is None or wanted[document]:
                yield (
                    self._signed(Job(0, source, "", url, "", False, Template(), b"", 0), "", place),
                    None,
                )
            document += 1

    def _signed(self, job: Job, basis: str, place: int | None) -> Job:
        anchors = self._anchors.of(place)
        mark = 0 if place is None else int(self._anchors.marks[place])
        facts = f"{self._salt} {basis} {job.url} {job.title_is_shared} {job.template.mark} {mark}"
        signature = hashlib.md5(facts.encode(), usedforsecurity=False).digest()[:8]
        size = job.size + 3 * len(anchors) + 200
        return job._replace(signature=int.from_bytes(signature), anchors=anchors, size=size)

    def _unfetched(self) -> Iterator[tuple[int, int, str]]:
        """URLs with a link text that can name them, and that no rule keeps out."""
        table, catalogs = self._anchors, self._selection.catalogs
        with open_texts(self.anchor_texts) as texts:
            for place in range(int(table.targets.searchsorted(UNCACHED)), len(table.targets)):
                for offset, pages, _, is_shared in np.frombuffer(table.of(place), ANCHOR)[
                    :8
                ].tolist():
                    text, url = read_anchor(texts, offset)
                    if pages and not is_shared and not naming.is_generic(text):
                        if all(catalog.admission.may_list(url) for catalog in catalogs):
                            owners = (n for n, c in enumerate(catalogs) if c.admission.reach(url))
                            yield place, next(owners, 0), url
                        break
