"""Text blocks: the pieces of consecutive pages, packed into files of a few kilobytes.

A page's id is made of the number of its first block, so a reader finds a result without a table.
"""

import zlib
from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl.arrays import offsets
from homecrawl.index.plan import Plan
from homecrawl.index.postings.runs import Run, read_span
from homecrawl.index.postings.shards import Size
from homecrawl.site_format import SLOT_BITS, SLOTS, TEXT

_OPEN_FILES = 32


class Placement(NamedTuple):
    """For each page of each run, one after another. Outdated pages have the id -1."""

    ids: NDArray[np.int32]
    lengths: NDArray[np.uint32]
    priors: NDArray[np.float32]
    first_piece: NDArray[np.uint32]
    block_of_piece: NDArray[np.uint16]  # counted from its page's first block


class Blocks:
    def __init__(self, plan: Plan, runs: Sequence[Run], size: Size) -> None:
        self._plan, self._runs = plan, runs
        signatures = [run.read("signatures") for run in runs]
        self.run_starts = offsets(np.array(list(map(len, signatures))))
        stored = np.concatenate(signatures)
        order = np.argsort(stored)
        self._page_of = order[np.searchsorted(stored[order], plan.signatures)]  # by document
        self._first_piece = offsets(np.concatenate([run.read("piece_counts") for run in runs]))
        self._sizes = np.concatenate([run.read("piece_sizes") for run in runs])
        self._block_of_piece = np.zeros(len(self._sizes), np.uint16)
        ends = offsets(self._sizes)[self._first_piece]
        self.ids = self._number(size.for_total(int(np.diff(ends)[self._page_of].sum())))
        self.count = (int(self.ids[-1]) >> SLOT_BITS) + 1  # but for the last page's further ones

    def _number(self, most_bytes: int) -> NDArray[np.int32]:
        ids = array("i")
        sizes, edges, blocks = self._sizes.data, self._first_piece.data, self._block_of_piece.data
        block, used, slot = 0, 0, 0
        for page in self._page_of.data:
            for piece in range(edges[page], edges[page + 1]):
                is_first = piece == edges[page]
                if used and (used + sizes[piece] > most_bytes or (is_first and slot >> SLOT_BITS)):
                    block, used, slot = block + 1, 0, 0
                if is_first:
                    ids.append(block << SLOT_BITS | slot)
                    slot += 1
                blocks[piece] = block - (ids[-1] >> SLOT_BITS)
                used += sizes[piece]
        return np.array(ids)

    def placement(self) -> Placement:
        ids, priors = (
            np.full(self.run_starts[-1], -1, np.int32),
            np.zeros(self.run_starts[-1], np.float32),
        )
        ids[self._page_of], priors[self._page_of] = self.ids, self._plan.priors / 100
        lengths = np.concatenate([run.read("lengths") for run in self._runs])
        return Placement(
            ids, lengths, priors, self._first_piece.astype(np.uint32), self._block_of_piece
        )

    def files(self) -> Iterator[tuple[str, bytes]]:
        """A block is a line of JSON, `[id, bytes, prior, inbound, outbound]` for each piece, and
        then the pieces."""
        plan, piece_edges = self._plan, offsets(self._sizes).data
        run_of = np.searchsorted(self.run_starts, self._page_of, "right") - 1
        first_piece, block_of_piece = self._first_piece.data, self._block_of_piece.data
        columns = self._page_of, run_of, self.ids, plan.priors, plan.inbound, plan.outbound
        block, rows, pieces = 0, list[bytes](), list[bytes]()
        with ExitStack() as stack:
            opened: dict[int, tuple[BinaryIO, int]] = {}
            for page, run, page_id, prior, inbound, outbound in zip(
                *(c.data for c in columns), strict=True
            ):
                if run not in opened:
                    if len(opened) == _OPEN_FILES:
                        stack.close()
                        opened.clear()
                    base = (
                        self._runs[run].spans["pieces"][0]
                        - piece_edges[first_piece[self.run_starts[run]]]
                    )
                    opened[run] = stack.enter_context(open(self._runs[run].path, "rb")), base
                file, base = opened[run]
                for piece in range(first_piece[page], first_piece[page + 1]):
                    if (page_id >> SLOT_BITS) + block_of_piece[piece] > block:
                        yield _block(block, rows, pieces)
                        block, rows, pieces = block + 1, [], []
                    pieces.append(
                        read_span(file, base + piece_edges[piece], base + piece_edges[piece + 1])
                    )
                    rows.append(
                        b"[%d,%d,%d,%d,%d]" % (page_id, len(pieces[-1]), prior, inbound, outbound)
                    )
        yield _block(block, rows, pieces)
        slots = np.bincount(self.ids >> SLOT_BITS).astype(np.uint8)
        yield f"{SLOTS}0", zlib.compress(slots.tobytes())


def _block(number: int, rows: list[bytes], pieces: list[bytes]) -> tuple[str, bytes]:
    return f"{TEXT}{number}", b"[%b]\n%b" % (b",".join(rows), b"".join(pieces))
