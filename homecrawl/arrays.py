"""Small numpy idioms for grouping rows without a loop."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Flags = NDArray[np.bool_]
Numbers = NDArray[np.int32]  # of pages
# For rows of 16 bytes: numpy copies a plain type of that size much faster.
WHOLE_ROW = np.dtype("c16")


class BitField(NamedTuple):
    """Some adjacent bits of a packed integer."""

    shift: int
    width: int

    @property
    def most(self) -> int:
        return (1 << self.width) - 1

    def read[Int: np.integer](self, values: NDArray[Int]) -> NDArray[Int]:
        return (values >> self.shift if self.shift else values) & self.most  # type: ignore[return-value]


def mix(*columns: NDArray[np.integer] | Flags) -> NDArray[np.uint64]:
    """One hash for each row of several columns."""
    mixed = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        mixed = (mixed ^ column.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return mixed


def bounds(values: NDArray[np.integer]) -> NDArray[np.intp]:
    """Where each group of equal values starts, and then the end."""
    changes = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:-1])
    return np.flatnonzero(changes)


def places(edges: NDArray[np.integer]) -> NDArray[np.intp]:
    """For groups with these `bounds`, each row's place within its group."""
    return np.arange(edges[-1]) - np.repeat(edges[:-1], np.diff(edges))


def offsets(sizes: NDArray[np.integer] | NDArray[np.bool_]) -> NDArray[np.int64]:
    """The `bounds` of groups of these sizes."""
    edges = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=edges[1:])
    return edges


def sums(values: NDArray[np.integer] | Flags, edges: NDArray[np.integer]) -> NDArray[np.uint32]:
    """Of the groups with these `bounds`. `np.add.reduceat` is slower where they are short."""
    running = np.zeros(len(values) + 1, np.uint32)  # it may wrap around, which a difference undoes
    np.cumsum(values, dtype=np.uint32, out=running[1:])
    totals: NDArray[np.uint32] = np.diff(running.take(edges))
    return totals


def group_numbers(edges: NDArray[np.integer]) -> NDArray[np.intp]:
    """For groups with these `bounds`, of which none is empty, each row's group."""
    steps = np.zeros(edges[-1], np.intp)
    steps[edges[1:-1]] = 1
    return steps.cumsum()


def packed(high: NDArray[np.integer], low: NDArray[np.integer]) -> NDArray[np.uint64]:
    """Two columns of 32 bits as one, which sorts by both."""
    pairs = np.empty((len(high), 2), "<u4")
    pairs[:, 0], pairs[:, 1] = low, high
    return pairs.view("<u8").ravel()


def sort_order(keys: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """A stable `np.argsort`, by one plain sort of integers."""
    pairs = packed(keys, np.arange(len(keys), dtype=np.uint32))
    pairs.sort()
    return pairs.view("<u4")[::2]


def distinct[Int: np.integer](values: NDArray[Int]) -> NDArray[Int]:
    """`np.unique`, several times faster on large arrays."""
    values = np.sort(values)
    firsts: NDArray[Int] = values[bounds(values)[:-1]]
    return firsts
