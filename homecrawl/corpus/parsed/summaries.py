"""The summaries of all the catalogs of a build, in scratch files.

A build passes over them several times. The store holds them in the order of the crawl, so each
pass over the store itself would cost a seek for every page.
"""

from collections.abc import Iterable, Iterator
from itertools import compress, repeat
from pathlib import Path
from typing import NamedTuple

import msgspec

from homecrawl.arrays import Flags
from homecrawl.corpus.parsed.summary import Summary
from homecrawl.storage.database import unpack
from homecrawl.workers.pool import batched

_CHUNK_PAGES, _CHUNK_BYTES = 100, 100_000
_decode = msgspec.msgpack.Decoder(list[Summary]).decode

Numbered = tuple[int, int, Summary]  # a page's number, the number of its catalog, its summary


class _Chunk(NamedTuple):
    offset: int
    size: int
    pages: range


class _File(NamedTuple):
    path: Path
    chunks: list[_Chunk]


class Summaries:
    """Pages are numbered in the catalogs' order. It holds no open file, so that it can be sent to
    a worker."""

    def __init__(self, scratch: Path) -> None:
        self.starts = [0]  # the number of each catalog's first page, and then the total
        self._scratch = scratch
        self._files: list[_File] = []

    def add_catalog(self, encoded: Iterable[bytes]) -> Iterator[Summary]:
        """The first pass, which writes the file."""
        self._files.append(file := _File(self._scratch / f"summaries{len(self._files)}", []))
        self.starts.append(self.starts[-1])
        with file.path.open("wb") as stream:
            for rows in batched(encoded, _CHUNK_PAGES, _CHUNK_BYTES, len):
                chunk = msgspec.msgpack.encode(list(map(msgspec.Raw, rows)))
                pages = range(self.starts[-1], self.starts[-1] + len(rows))
                file.chunks.append(_Chunk(stream.tell(), stream.write(chunk), pages))
                self.starts[-1] = pages.stop
                yield from unpack(_decode, chunk)

    def pages(self, source: int | None = None) -> Iterator[Numbered]:
        """Of one catalog, or of all."""
        for number, file in enumerate(self._files):
            if source in (None, number):
                for _, numbered in _read(number, file.path, file.chunks):
                    yield from numbered

    def chosen(self, which: Flags) -> Iterator[Numbered]:
        """Chunks without a chosen page are not read."""
        for number, file in enumerate(self._files):
            wanted = (c for c in file.chunks if which[c.pages.start : c.pages.stop].any())
            for pages, numbered in _read(number, file.path, wanted):
                yield from compress(numbered, which[pages.start : pages.stop].data)


def _read(
    source: int, path: Path, chunks: Iterable[_Chunk]
) -> Iterator[tuple[range, Iterator[Numbered]]]:
    with path.open("rb") as stream:
        for chunk in chunks:
            stream.seek(chunk.offset)
            yield chunk.pages, zip(chunk.pages, repeat(source), _decode(stream.read(chunk.size)))
