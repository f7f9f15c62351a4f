"""The summaries of all the catalogs of a build, in scratch files.

A build passes over them several times. The store holds them in the order of the crawl, so each
pass over the store itself would cost a seek for every page.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from homecrawl.arrays import Flags
from homecrawl.corpus.chunk_file import ChunkFile
from homecrawl.corpus.parsed.summary import Summary
from homecrawl.storage.database import unpack
from homecrawl.workers.pool import batched

_CHUNK_PAGES, _CHUNK_BYTES = 100, 100_000
_decoder = msgspec.msgpack.Decoder(list[Summary])

Numbered = tuple[int, int, Summary]  # a page's number, the number of its catalog, its summary


def _decode(chunk: bytes) -> list[Summary]:
    return unpack(_decoder.decode, chunk)


class Summaries:
    """Pages are numbered in the catalogs' order. It can be sent to a worker."""

    def __init__(self, scratch: Path) -> None:
        self.starts = [0]  # the number of each catalog's first page, and then the total
        self._scratch = scratch
        self._files: list[ChunkFile[Summary]] = []

    def add_catalog(self, encoded: Iterable[bytes]) -> Iterator[Summary]:
        """The first pass, which writes the file."""
        file = ChunkFile(self._scratch / f"summaries{len(self._files)}", _decode, self.starts[-1])
        self._files.append(file)
        for rows in batched(encoded, _CHUNK_PAGES, _CHUNK_BYTES, len):
            file.append(chunk := msgspec.msgpack.encode(list(map(msgspec.Raw, rows))), len(rows))
            yield from _decode(chunk)
        self.starts.append(file.end)

    def pages(self, source: int) -> Iterator[Numbered]:
        """Of one catalog."""
        return ((page, source, summary) for page, summary in self._files[source].read())

    def chosen(self, which: Flags) -> Iterator[Numbered]:
        for source, file in enumerate(self._files):
            for page, summary in file.read(which):
                yield page, source, summary
