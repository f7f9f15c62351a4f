"""Posting lists to shard files, in the Table format of site_format.py."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from homecrawl.arrays import offsets

Ints = NDArray[np.integer]
BYTES_PER_POSTING = 1.9  # usually, when packed
_LEVEL = 4
_RECENT_SHARDS = 4  # how many times smaller they are
_OWN_CODE = 400  # bytes of a plane that are worth a Huffman code of their own


class Size(NamedTuple):
    """The bounds of a kind of file's size. Small files make a query cheap, and large ones keep a
    site within its host's limits."""

    least: int
    most: int
    files: int = 1

    def for_total(self, total: float) -> int:
        """The size that makes about this many files, within the bounds."""
        return int(min(self.most, max(self.least, total / self.files)))

    def with_lower_top(self, portion: float) -> Size:
        return self._replace(most=max(self.least, int(self.most * portion)))

    def smaller(self, times: int) -> Size:
        return Size(self.least // times, self.most // times, self.files)


class Layout(NamedTuple):
    """How an index is cut into files. None of this changes which pages match a query."""

    word_shard: Size = Size(4000, 9000, files=700)  # bytes
    sequence_shard: Size = Size(1000, 5000, files=1200)  # postings
    text_block: Size = Size(2750, 6300, files=3520)  # bytes at most
    address_file: Size = Size(400, 4000, files=250)  # addresses
    longest_whole: int = 3000  # postings of the usual size; a larger list has a head and a tail
    head: int = 500
    tail_chunk: int = 8000
    directory: int = 2048  # shards listed in the manifest itself
    spill: Size = Size(300_000, 5_000_000, files=8)  # bytes of text
    partition: int = 350_000  # postings that a worker merges at a time
    heap: int = 20_000  # pages whose link texts are ranked at a time
    recent_share: float = 0.1  # of the base's pages that may change before a compaction

    def for_recent(self) -> Layout:
        """A query reads a shard of each segment for each word, so the recent ones are small."""
        return self._replace(
            word_shard=self.word_shard.smaller(_RECENT_SHARDS),
            sequence_shard=self.sequence_shard.smaller(_RECENT_SHARDS),
        )


class Shard(NamedTuple):
    """The bytes of a shard file, and of the files that hold its lists' tails."""

    data: bytes
    tails: list[bytes]


def encode_table(
    header: dict[str, object],
    columns: Mapping[str, Ints],
    keys: bytes = b"",
    has_repeats: bool = False,
) -> bytes:
    planes, described = [], []
    for name, values in columns.items():
        width = (int(values.max(initial=0)).bit_length() + 7) // 8
        data = values.astype("<u4", copy=False).tobytes()
        planes += [data[plane::4] for plane in range(width)]
        described.append((name, len(values), width))
    # Most columns of numbers pack faster and smaller without the search for repeats.
    strategy = zlib_ng.Z_DEFAULT_STRATEGY if keys or has_repeats else zlib_ng.Z_RLE
    packer = zlib_ng.compressobj(_LEVEL, strategy=strategy)
    packed = [packer.compress(msgspec.json.encode(header | {"columns": described}) + b"\n")]
    for plane in planes:
        packed.append(packer.compress(plane))
        if len(plane) > _OWN_CODE:
            packed.append(packer.flush(zlib_ng.Z_SYNC_FLUSH))
    return b"".join([*packed, packer.compress(keys), packer.flush()])


class Lists:
    """Consecutive posting lists, each in order of page id, split into heads and tails."""

    def __init__(
        self, layout: Layout, counts: Ints, pages: Ints, impacts: Ints, blocks: Ints
    ) -> None:
        self._tails: dict[int, list[tuple[int, bytes]]] = {}
        edges, in_head = offsets(counts), np.ones(len(pages), bool)
        self.counts = counts.copy()
        for n in np.flatnonzero(counts > layout.longest_whole).tolist():
            start, end = edges[n : n + 2]
            size = _size_in_postings(pages[start:end], impacts[start:end], blocks[start:end])
            if size <= layout.longest_whole:
                continue
            order = np.argsort(-impacts[start:end].astype(np.int32), kind="stable")
            tail = start + np.sort(order[layout.head :])
            in_head[tail], self.counts[n] = False, layout.head
            chunks = math.ceil(min(size, len(tail)) / layout.tail_chunk)
            self._tails[n] = [
                (int(pages[chunk[0]]), _encode_chunk(pages[chunk], impacts[chunk], blocks[chunk]))
                for chunk in np.array_split(tail, chunks)
            ]
        self._long = np.array(list(self._tails), np.intp)
        self._edges = offsets(self.counts)
        pages, self._impacts, self._blocks = pages[in_head], impacts[in_head], blocks[in_head]
        starts = self._edges[:-1][self.counts > 0]
        self._firsts, self._gaps = np.zeros(len(counts), np.uint32), np.diff(pages, prepend=0)
        self._firsts[self.counts > 0], self._gaps[starts] = pages[starts], 0

    def shard(self, start: int, end: int, by_key: Mapping[str, Ints], keys: bytes = b"") -> Shard:
        """The lists from `start` to `end`, with further columns that have a value for each."""
        tails: list[bytes] = []
        described: dict[str, list[tuple[int, int, int]]] = {}
        for n in self._long[slice(*self._long.searchsorted((start, end)))].tolist():
            for first_page, data in self._tails[n]:
                described.setdefault(str(n - start), []).append((first_page, len(tails), len(data)))
                tails.append(data)
        rows = slice(self._edges[start], self._edges[end])
        columns = {
            **by_key,
            "count": self.counts[start:end],
            "first": self._firsts[start:end],
            "gap": self._gaps[rows],
            "impact": self._impacts[rows],
            "blocks": self._blocks[rows],
        }
        return Shard(encode_table({"tails": described}, columns, keys), tails)


def _size_in_postings(pages: Ints, impacts: Ints, blocks: Ints) -> float:
    """A list of similar pages packs so well that more files would cost a query only time."""
    return min(len(pages), len(_encode_chunk(pages, impacts, blocks)) / BYTES_PER_POSTING)


def _encode_chunk(pages: Ints, impacts: Ints, blocks: Ints) -> bytes:
    return encode_table(
        {}, {"gap": np.diff(pages, prepend=pages[0]), "impact": impacts, "blocks": blocks}
    )


def empty_shard() -> Shard:
    nothing = np.zeros(0, np.uint32)
    return Shard(encode_table({"tails": {}}, {"count": nothing, "rest": nothing}), [])
