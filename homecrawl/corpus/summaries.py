"""The summaries of all the catalogs of a build, in scratch files.

A build passes over them several times. The store holds them in the order of the crawl, so each
pass over the store itself would cost a seek for every page.
"""

from collections.abc import Iterable, Iterator
from itertools import compress, count, repeat
from pathlib import Path
from typing import NamedTuple

import msgspec

from homecrawl.arrays import Flags
from homecrawl.corpus.summary import Summary
from homecrawl.storage.database import unpack
from homecrawl.workers.pool import batched

_CHUNK_PAGES, _CHUNK_BYTES = 200, 500_000
_decode = msgspec.msgpack.Decoder(list[Summary]).decode

Numbered = tuple[int, int, Summary]  # a page's number, the number of its catalog, its summary


class _File(NamedTuple):
    path: Path
    chunk_sizes: list[int]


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
                file.chunk_sizes.append(stream.write(chunk))
                self.starts[-1] += len(rows)
                yield from unpack(_decode, chunk)

    def pages(self, source: int | None = None) -> Iterator[Numbered]:
        """Of one catalog, or of all."""
        for number, file in enumerate(self._files):
            if source in (None, number):
                yield from zip(count(self.starts[number]), repeat(number), _read(file))

    def chosen(self, which: Flags) -> Iterator[Numbered]:
        return compress(self.pages(), which.data)


def _read(file: _File) -> Iterator[Summary]:
    with file.path.open("rb") as stream:
        for size in file.chunk_sizes:
            yield from _decode(stream.read(size))
