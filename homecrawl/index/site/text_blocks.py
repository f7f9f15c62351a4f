"""Text blocks: the pieces of consecutive pages, packed into files of a few kilobytes.

A page's id is made of the number of its first block, so a reader finds a result without a table.
"""

import zlib
from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from homecrawl.arrays import Hashes, Numbers, offsets
from homecrawl.index.postings.shards import Size
from homecrawl.index.postings.spills import Spill, read_span
from homecrawl.site_format import SLOT_BITS, SLOTS, text_block_name

_OPEN_FILES = 32


class Placement(NamedTuple):
    """For each page of each spill file, one after another. Outdated pages have the id -1."""

    ids: NDArray[np.int32]
    lengths: NDArray[np.uint32]
    priors: NDArray[np.float32]
    first_piece: NDArray[np.uint32]
    block_of_piece: NDArray[np.uint16]  # counted from its page's first block

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for name, column in self._asdict().items():
            np.save(folder / f"{name}.npy", column)

    @classmethod
    def load(cls, folder: Path) -> Placement:
        """The files are mapped, so that all the workers share one copy."""
        return cls(*(np.asarray(np.load(folder / f"{name}.npy", "r")) for name in cls._fields))


@dataclass(frozen=True)
class Blocks:
    """Which block each piece of text goes into. The pages of all spill files are numbered in one
    sequence, and so are their pieces."""

    spills: Sequence[Spill]
    spill_starts: NDArray[np.int64]  # the first page of each
    page_of: NDArray[np.intp]  # by document
    ids: Numbers  # by document
    first_piece: NDArray[np.int64]  # by page
    piece_sizes: NDArray[np.uint32]
    block_of_piece: NDArray[np.uint16]  # counted from its page's first block
    first_block: int
    count: int

    def placement(self, priors: Numbers) -> Placement:
        ids = np.full(self.spill_starts[-1], -1, np.int32)
        factors = np.zeros(self.spill_starts[-1], np.float32)
        ids[self.page_of], factors[self.page_of] = self.ids, priors / 100
        lengths = np.concatenate([spill.read("lengths") for spill in self.spills])
        return Placement(
            ids, lengths, factors, self.first_piece.astype(np.uint32), self.block_of_piece
        )

    def files(
        self, priors: Numbers, inbound: Numbers, outbound: Numbers
    ) -> Iterator[tuple[str, bytes]]:
        """The blocks, and then the file that says how many pages start in each."""
        for block, members in groupby(self._pieces(), lambda piece: piece[1]):
            pieces = [
                (
                    [
                        self.ids.item(n),
                        len(piece),
                        priors.item(n),
                        inbound.item(n),
                        outbound.item(n),
                    ],
                    piece,
                )
                for n, _, piece in members
            ]
            yield text_block_name(block), join_block(pieces)
        slots = np.bincount((self.ids >> SLOT_BITS) - self.first_block).astype(np.uint8)
        yield f"{SLOTS}0", zlib.compress(slots.tobytes())

    def _pieces(self) -> Iterator[tuple[int, int, bytes]]:
        """Each piece in order, after its document and its block."""
        edges, first_piece = offsets(self.piece_sizes).data, self.first_piece.data
        spill_of = np.searchsorted(self.spill_starts, self.page_of, "right") - 1
        columns = zip(self.page_of.data, spill_of.data, self.ids.data, strict=True)
        with ExitStack() as stack:
            opened: dict[int, tuple[BinaryIO, int]] = {}
            for document, (page, n, page_id) in enumerate(columns):
                if n not in opened:
                    if len(opened) == _OPEN_FILES:
                        stack.close()
                        opened.clear()
                    spill = self.spills[n]
                    shift = spill.spans["pieces"][0] - edges[first_piece[self.spill_starts[n]]]
                    opened[n] = stack.enter_context(open(spill.path, "rb")), shift
                file, shift = opened[n]
                for piece in range(first_piece[page], first_piece[page + 1]):
                    block = (page_id >> SLOT_BITS) + self.block_of_piece.item(piece)
                    yield (
                        document,
                        block,
                        read_span(file, shift + edges[piece], shift + edges[piece + 1]),
                    )


def lay_out(signatures: Hashes, spills: Sequence[Spill], size: Size, first_block: int) -> Blocks:
    """Fill blocks with the pieces of the documents that have these signatures, in that order."""
    by_spill = [spill.read("signatures") for spill in spills]
    stored = np.concatenate(by_spill)
    order = np.argsort(stored)
    page_of = order[np.searchsorted(stored[order], signatures)]
    first_piece = offsets(np.concatenate([spill.read("piece_counts") for spill in spills]))
    piece_sizes = np.concatenate([spill.read("piece_sizes") for spill in spills])
    most_bytes = size.for_total(int(np.diff(offsets(piece_sizes)[first_piece])[page_of].sum()))

    ids, block_of_piece = array("i"), np.zeros(len(piece_sizes), np.uint16)
    sizes, edges, blocks = piece_sizes.data, first_piece.data, block_of_piece.data
    block, used, slot = first_block, 0, 0
    for page in page_of.data:
        for piece in range(edges[page], edges[page + 1]):
            is_first = piece == edges[page]
            if used and (used + sizes[piece] > most_bytes or (is_first and slot >> SLOT_BITS)):
                block, used, slot = block + 1, 0, 0
            if is_first:
                ids.append(block << SLOT_BITS | slot)
                slot += 1
            blocks[piece] = block - (ids[-1] >> SLOT_BITS)
            used += sizes[piece]
    spill_starts = offsets(np.array(list(map(len, by_spill))))
    return Blocks(
        spills,
        spill_starts,
        page_of,
        np.array(ids),
        first_piece,
        piece_sizes,
        block_of_piece,
        first_block,
        block + 1 - first_block,
    )


def join_block(pieces: list[tuple[list[int], bytes]]) -> bytes:
    """The reverse of `site_format.split_block`."""
    rows = msgspec.json.encode([row for row, _ in pieces])
    return b"".join([rows, b"\n", *(piece for _, piece in pieces)])
