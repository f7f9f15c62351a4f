"""Files for `site:host/path`: the address of every page, in order of id.

That is nearly their alphabetical order. So the first file, which lists the lowest and the highest
address in each of the others, settles most pages, and a reader needs only the files at the edges.
"""

import json
import zlib
from collections.abc import Iterator
from itertools import compress, islice

import numpy as np

from homecrawl import urls
from homecrawl.arrays import Flags, Numbers
from homecrawl.index.postings.shards import Size
from homecrawl.site_format import ADDRESSES

_PACKED_AT_ONCE = 1000


class Addresses:
    """The documents' URLs, kept packed so that a million of them take little memory."""

    def __init__(self) -> None:
        self._packed: list[bytes] = []
        self._latest: list[str] = []

    def add(self, url: str) -> None:
        self._latest.append(url)
        if len(self._latest) == _PACKED_AT_ONCE:
            self._packed.append(zlib.compress("\n".join(self._latest).encode(), 1))
            self._latest = []

    def __len__(self) -> int:
        return len(self._packed) * _PACKED_AT_ONCE + len(self._latest)

    def __iter__(self) -> Iterator[str]:
        for packed in self._packed:
            yield from zlib.decompress(packed).decode().split("\n")
        yield from self._latest

    def files(self, wanted: Flags, ids: Numbers, size: Size) -> Iterator[tuple[str, bytes]]:
        """For the wanted documents, which have these ids. An address ends in an added slash, so
        that `/help/` also finds the page `/help`."""
        addresses = (f"{urls.bare(url).lower()}/" for url in compress(self, wanted.data))
        step, listed = size.for_total(len(ids)), []
        for start in range(0, len(ids), step):
            some, their_ids = list(islice(addresses, step)), ids[start : start + step]
            listed.append([min(some), max(some), their_ids.item(0), their_ids.item(-1)])
            yield f"{ADDRESSES}{len(listed)}", _pack([np.diff(their_ids, prepend=0).tolist(), some])
        yield f"{ADDRESSES}0", _pack(listed)


def _pack(value: object) -> bytes:
    return zlib.compress(json.dumps(value, separators=(",", ":")).encode())
