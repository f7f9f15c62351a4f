"""Spill files: batches of inverted pages on disk, which the merge reads.

A page whose signature is found in one is not inverted again, so a rebuild, or a build that was
killed, inverts only what is new. The index does not depend on how its pages fall into spill files.
"""

import os
import struct
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, AnyStr, BinaryIO

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from homecrawl import files
from homecrawl.arrays import WHOLE_ROW, mix, offsets, sort_order
from homecrawl.index.postings.shards import Size

# What one page says of one key.
ROW = np.dtype(
    [
        ("key", "<u4"),  # a word's place among the file's terms, or a sequence's hash
        ("page", "<u2"),  # within the file
        ("piece", "<u2"),  # of the page's text: the one that says most about the key
        ("headed", "<u2", 2),  # two more, each plus one, where a heading has the key; 0 for none
        ("frequency", "<u2"),  # in the body, in units of evidence
        ("fields", "u1"),  # the points from the other channels
        ("is_written", "?"),  # the page spells the word just as the key does
    ]
)
FIELD_STEP = 1.5  # points for each unit of a row's `fields`, so that they fit in a byte
HASH_RANGE_BITS = 12
ROWS_PER_SAMPLE = 256
_PARTS: dict[str, Any] = {
    "signatures": "<u8",
    "lengths": "<u4",  # words, by page
    "piece_counts": "<u4",
    "piece_sizes": "<u4",
    "sequence_counts": "<u4",  # rows, by page
    "sample_prefixes": "<u8",  # of some rows of words, from which the merge plans its ranges
    "sample_pages": "<u2",
    "term_prefixes": "<u8",
    "term_offsets": "<u4",
    "term_rows": "<u4",
    "hash_rows": "<u4",
    "terms": "u1",
    "words": ROW,
    "sequences": ROW,
    "pieces": "u1",
}
_HEADER = struct.Struct(f"<{len(_PARTS) + 1}Q")  # where each part starts, and the last one ends
_CHECKSUM = struct.Struct("<I")  # ends the file
_MOST_PAGES = 2**16
_SMALL_BYTES, _SMALL_PAGES, _MOST_SMALL_FILES = 1_000_000, 100, 12
_READ_BYTES = 1 << 20


class Inverted:
    """The pages of a spill file that is not yet written."""

    def __init__(self) -> None:
        self.signatures: list[int] = []
        self.lengths: list[int] = []
        self.pieces: list[list[bytes]] = []
        self.words, self.sequences = bytearray(), bytearray()

    def add(
        self,
        signatures: list[int],
        lengths: list[int],
        pieces: list[list[bytes]],
        words: NDArray[np.void],
        sequences: NDArray[np.void],
    ) -> None:
        """A batch of pages, which its rows number from 0."""
        for rows, kept in ((words, self.words), (sequences, self.sequences)):
            rows["page"] += len(self.signatures)
            kept += rows.view(np.uint8).data
        self.signatures += signatures
        self.lengths += lengths
        self.pieces += pieces

    def word_rows(self) -> NDArray[np.void]:
        return np.frombuffer(self.words, ROW)


def shares(sizes: NDArray[np.integer], size: Size) -> Iterator[int]:
    """How many of these pages go into each file. Large files are the cheapest to merge, and smaller
    ones towards the end let the workers finish together."""
    edges, start = offsets(sizes), 0
    while start < len(sizes):
        end = int(edges[:-1].searchsorted(edges[start] + size.for_total(edges[-1] - edges[start])))
        yield (count := min(end - start, _MOST_PAGES))
        start += count


def sort_terms[AnyStr: (bytes, str)](words: NDArray[np.void], keys: list[AnyStr]) -> list[AnyStr]:
    """Make each row's key a place in the sorted list of the keys in use, and return that."""
    is_used = np.zeros(len(keys), bool)
    is_used[words["key"]] = True
    used = sorted(np.flatnonzero(is_used).tolist(), key=keys.__getitem__)
    place = np.zeros(len(keys), np.uint32)
    place[used] = np.arange(len(used))
    words["key"] = place[words["key"]]
    return list(map(keys.__getitem__, used))


def pack_terms(words: NDArray[np.void], keys: list[str]) -> bytes:
    """`sort_terms`, with a line for each."""
    return "\n".join([*sort_terms(words, keys), ""]).encode()


def write_spill(folder: Path, pages: Inverted, terms: bytes) -> None:
    """The keys of the words' rows are places in `terms`, which `pack_terms` gives."""
    words, sequences, pieces = (
        pages.word_rows(),
        np.frombuffer(pages.sequences, ROW),
        pages.pieces,
    )
    for rows in (words, sequences):
        rows.view(WHOLE_ROW)[:] = rows.view(WHOLE_ROW).take(sort_order(rows["key"]))
    text = np.frombuffer(terms, np.uint8)
    term_offsets = np.r_[0, np.flatnonzero(text == 10) + 1]
    ranges = np.arange((1 << HASH_RANGE_BITS) + 1) << 32 - HASH_RANGE_BITS
    prefixes, signatures = _prefixes(text, term_offsets[:-1]), np.array(pages.signatures, np.uint64)
    lots = mix(prefixes).astype(np.uint16).take(words["key"])
    lots += signatures.astype(np.uint16).take(words["page"])
    sample = words[lots % ROWS_PER_SAMPLE == 0]  # the same rows, whichever file a page is in
    parts = {
        "signatures": signatures,
        "lengths": pages.lengths,
        "piece_counts": list(map(len, pieces)),
        "piece_sizes": [len(piece) for page in pieces for piece in page],
        "sequence_counts": np.bincount(sequences["page"], minlength=len(pieces)),
        "sample_prefixes": prefixes[sample["key"]],
        "sample_pages": sample["page"],
        "term_prefixes": prefixes,
        "term_offsets": term_offsets,
        "term_rows": offsets(np.bincount(words["key"], minlength=len(prefixes))),
        "hash_rows": np.searchsorted(sequences["key"], ranges),
        "terms": text,
        "words": words,
        "sequences": sequences,
        "pieces": np.frombuffer(b"".join(piece for page in pieces for piece in page), np.uint8),
    }
    arrays = [np.ascontiguousarray(parts[name], kind) for name, kind in _PARTS.items()]
    header = _HEADER.pack(*np.cumsum([_HEADER.size, *(array.nbytes for array in arrays)]))
    path, checksum = folder / f"{uuid.uuid4().hex}.tmp", 0
    with path.open("wb") as file:
        for data in (memoryview(header), *(array.view(np.uint8).data for array in arrays)):
            file.write(data)
            checksum = zlib_ng.crc32(data, checksum)
        file.write(_CHECKSUM.pack(checksum))
    files.replace(path, path.with_suffix(".spill"))


def _prefixes(text: NDArray[np.uint8], starts: NDArray[np.intp]) -> NDArray[np.uint64]:
    """The first eight bytes of each key's first word, as a number that sorts as they do."""
    padded: NDArray[np.uint8] = np.append(text, np.zeros(8, np.uint8))
    first = np.lib.stride_tricks.sliding_window_view(padded, 8)[starts]
    first[np.logical_or.accumulate(first <= 10, axis=1)] = 0  # from a tab or a line's end on
    return np.frombuffer(first.tobytes(), ">u8").astype(np.uint64)


class Spill:
    """A spill file, whose parts are read one at a time."""

    def __init__(self, path: Path) -> None:
        self.path = os.fspath(path)
        with open(path, "rb") as file:
            edges = _HEADER.unpack(file.read(_HEADER.size))
        self.size = edges[-1]
        self.spans = dict(zip(_PARTS, zip(edges, edges[1:], strict=False), strict=True))

    def read(self, part: str) -> NDArray[Any]:
        with open(self.path, "rb", buffering=0) as file:
            return np.frombuffer(read_span(file, *self.spans[part]), _PARTS[part])


def read_span(file: BinaryIO, start: int, end: int) -> bytes:
    file.seek(start)
    return file.read(end - start)


def list_spills(folder: Path) -> list[Spill]:
    return [Spill(path) for path in sorted(folder.glob("*.spill"))]


def _is_intact(path: Path) -> bool:
    """A power cut can leave a file short, or full of zeros at its right size."""
    left, checksum = path.stat().st_size - _CHECKSUM.size, 0
    with path.open("rb") as file:
        while left > 0 and (data := file.read(min(left, _READ_BYTES))):
            left, checksum = left - len(data), zlib_ng.crc32(data, checksum)
        return file.tell() > _HEADER.size and file.read() == _CHECKSUM.pack(checksum)


def tidy(folder: Path, wanted: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Delete the files that are damaged or mostly outdated, and the small ones once there are many
    of them. Returns the signatures in the rest."""
    wanted = np.r_[np.sort(wanted), np.uint64(0)]
    kept, small = {}, []
    for spill in map(Spill, filter(_is_intact, folder.glob("*.spill"))):
        signatures = spill.read("signatures")
        is_wanted = wanted[np.searchsorted(wanted[:-1], signatures)] == signatures
        if 2 * is_wanted.sum() > len(signatures):
            kept[spill.path] = signatures
            if spill.size < _SMALL_BYTES and len(signatures) < _SMALL_PAGES:
                small.append(spill.path)
    for path in small if len(small) > _MOST_SMALL_FILES else ():
        del kept[path]
    for file in folder.iterdir():
        if os.fspath(file) not in kept:
            file.unlink()
    return np.concatenate([wanted[:0], *kept.values()])
