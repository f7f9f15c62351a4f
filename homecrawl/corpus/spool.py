"""A catalog's summaries in one scratch file.

A build passes over them several times. The store holds them in the order of the crawl, so each
pass over the store itself would cost a seek for every page.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from homecrawl.corpus.summary import Summary
from homecrawl.workers.pool import batched

_CHUNK_PAGES, _CHUNK_BYTES = 200, 500_000
_decode = msgspec.msgpack.Decoder(list[Summary]).decode


class Spool:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._sizes: list[int] = []

    def fill(self, packed: Iterable[bytes]) -> Iterator[Summary]:
        """The first pass, which writes the file."""
        with self._path.open("wb") as file:
            for rows in batched(packed, _CHUNK_PAGES, _CHUNK_BYTES, len):
                chunk = msgspec.msgpack.encode(list(map(msgspec.Raw, rows)))
                self._sizes.append(file.write(chunk))
                yield from _decode(chunk)

    def __iter__(self) -> Iterator[Summary]:
        with self._path.open("rb") as file:
            for size in self._sizes:
                yield from _decode(file.read(size))
