"""The part of the plan that inverting and merging need. A large build sets the rest aside."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl.arrays import Flags, Hashes, Numbers
from homecrawl.corpus.chunk_file import ChunkFile
from homecrawl.index.analysis.document import Job
from homecrawl.index.analysis.link_texts import read_lines
from homecrawl.index.analysis.page_context import PageContext
from homecrawl.index.analysis.survey import SurveyedPage


class Documents(NamedTuple):
    """Each array but the last has a value for each document."""

    scratch: Path
    pages: ChunkFile[SurveyedPage]
    signatures: Hashes
    sizes: NDArray[np.uint32]  # roughly, in bytes of text
    is_counted: Flags  # in the statistics of the ranking: listings, which have little text, are not
    priors: Numbers  # in percent
    inbound: Numbers
    outbound: Numbers
    anchors: NDArray[np.void]  # link_texts.TARGET rows
    unfetched_urls: NDArray[np.uint64]  # where they are in the file of link texts

    def jobs(self, wanted: Flags) -> Iterator[Job]:
        """What a worker needs to invert each of the wanted documents, in order."""
        for document, page in self.pages.read(wanted):
            yield self._job(document, *page)
        unfetched = np.flatnonzero(wanted[self.pages.end :])
        addresses = read_lines(self.scratch, self.unfetched_urls[unfetched])
        for place, url in zip(unfetched.data, addresses, strict=True):
            yield self._job(self.pages.end + place, 0, None, url, PageContext())

    def _job(
        self, n: int, source: int, store_id: int | None, url: str, context: PageContext
    ) -> Job:
        anchors = self.anchors["start"].item(n), self.anchors["count"].item(n)
        return Job(
            self.signatures.item(n), source, store_id, url, context, anchors, self.sizes.item(n)
        )
