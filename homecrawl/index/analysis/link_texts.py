"""What other pages call each page.

It all waits in scratch files: the texts in one, and in another a row for each target and text.
The rows are gathered in heaps by target, and only one heap is in memory at a time.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl.arrays import Flags, bounds, mix, places
from homecrawl.corpus.graph import Links
from homecrawl.corpus.parsed.page_links import FRAGMENT, MENU, NO_TEXT, NO_VOTE
from homecrawl.index.analysis import naming

VOTE_STEPS = 8  # for each doubling
_UNCACHED = np.uint64(1 << 63)  # set in a target that is a URL's hash, not a page's number
_MOST_TEXTS = 300  # for one page
_ROWS_IN_MEMORY, _LINES_AT_ONCE = 200_000, 2000
_IN_A_MENU = 1 << 31  # in `votes`
_ROW = np.dtype(
    [
        ("target", "u8"),
        ("text", "u8"),  # where it is in the file of texts
        ("url", "u8"),  # the same, for a target that is not cached
        ("label", "u4"),
        ("pages", "u4"),
        ("votes", "u4"),
    ]
)
_ANCHOR = np.dtype([("text", "u8"), ("pages", "u1"), ("votes", "u1"), ("is_shared", "?")])
TARGET = np.dtype([("start", "u4"), ("count", "u2"), ("mark", "u8")])  # the mark is of its rows

Rows = NDArray[np.void]


class Targets(NamedTuple):
    cached: Rows  # a TARGET for each page
    uncached: Rows  # and for each other URL that has a text to be named by
    urls: NDArray[np.uint64]  # where those URLs are among the texts


class AnchorFiles:
    """Open them only for a while: every part that has been read counts as memory."""

    def __init__(self, texts: mmap, rows: mmap) -> None:
        self._texts, self._rows = texts, rows

    def line(self, offset: int) -> str:
        return self._texts[offset : self._texts.find(b"\n", offset)].decode()

    def link_texts(self, start: int, count: int) -> list[naming.LinkText]:
        """The most used first."""
        data = self._rows[start * _ANCHOR.itemsize : (start + count) * _ANCHOR.itemsize]
        rows = np.frombuffer(data, _ANCHOR).tolist()
        return [
            naming.LinkText(self.line(text), pages, votes, bool(is_shared))
            for text, pages, votes, is_shared in rows
        ]


@contextmanager
def open_anchors(folder: Path) -> Iterator[AnchorFiles]:
    with (
        (folder / "texts").open("rb") as texts_file,
        (folder / "anchors").open("rb") as rows_file,
        mmap(texts_file.fileno(), 0, access=ACCESS_READ) as texts,
        mmap(rows_file.fileno(), 0, access=ACCESS_READ) as rows,
    ):
        yield AnchorFiles(texts, rows)


def read_lines(scratch: Path, offsets: NDArray[np.uint64]) -> Iterator[str]:
    for start in range(0, len(offsets), _LINES_AT_ONCE):
        with open_anchors(scratch) as files:
            yield from map(files.line, offsets[start : start + _LINES_AT_ONCE].tolist())


class Anchors:
    def __init__(self, folder: Path, kept: Flags, with_uncached: bool, per_heap: int) -> None:
        self._folder, self._kept, self._with_uncached = folder, kept, with_uncached
        self._per_heap, self._page_heaps = per_heap, len(kept) // per_heap + 1
        self._heaps = [folder / f"heap{n}" for n in range(2 * self._page_heaps)]
        for heap in self._heaps:
            heap.write_bytes(b"")
        (folder / "texts").write_bytes(b"\n")  # an empty file cannot be mapped
        (folder / "anchors").write_bytes(bytes(_ANCHOR.itemsize))
        self._pending = [np.zeros(0, _ROW)]

    def add(self, links: Links) -> None:
        is_cached = links.target >= 0
        wanted = np.where(
            is_cached, self._kept[links.target], self._with_uncached & (links.flags & MENU == 0)
        )
        wanted &= (links.target != links.source) & (links.flags & (NO_TEXT | NO_VOTE) == 0)
        chosen = np.flatnonzero(wanted)
        rows, flags, is_cached = np.zeros(len(chosen), _ROW), links.flags[chosen], is_cached[chosen]
        rows["target"] = np.where(
            is_cached, links.target[chosen].astype("u8"), links.target_hash[chosen] | _UNCACHED
        )
        rows["label"], rows["pages"] = links.label[chosen], flags & FRAGMENT == 0
        rows["votes"] = np.where(flags & MENU > 0, _IN_A_MENU, 1)
        rows["text"] = self._write_lines(links.labels)[chosen]
        if not is_cached.all():
            rows["url"] = self._write_lines(links.target_urls)[links.url_line[chosen]]
        self._pending.append(_combined(rows))
        if sum(map(len, self._pending)) > _ROWS_IN_MEMORY:
            self._spill()

    def _write_lines(self, lines: bytes) -> NDArray[np.intp]:
        """Returns where each one starts."""
        with (self._folder / "texts").open("ab") as file:
            starts = np.flatnonzero(np.frombuffer(b"\n" + lines, np.uint8) == 10) + file.tell()
            file.write(lines)
        return starts

    def _spill(self) -> None:
        """The heaps are in order of target: first the pages, then the hashes."""
        rows, self._pending = np.concatenate(self._pending), [np.zeros(0, _ROW)]
        target, count = rows["target"], self._page_heaps
        by_hash = count + ((target ^ _UNCACHED) >> 32) * count // 2**31
        heap = np.where(target < _UNCACHED, target // self._per_heap, by_hash).astype(np.uint16)
        order = np.argsort(heap, kind="stable")
        edges = bounds(heap[order]).tolist()
        for start, end in pairwise(edges):
            with self._heaps[heap[order[start]]].open("ab") as file:
                file.write(rows.take(order[start:end]).tobytes())

    def finish(self) -> Targets:
        self._spill()
        labels = []
        for heap in self._heaps:
            rows = _combined(np.fromfile(heap, _ROW))
            rows.tofile(heap)
            labels.append(rows["label"].copy())
        shared, spread = _repeated(np.concatenate(labels))
        del labels
        cached, uncached, urls = np.zeros(len(self._kept), TARGET), [], []
        for n, heap in enumerate(self._heaps):
            rows = np.fromfile(heap, _ROW)
            place = shared[:-1].searchsorted(rows["label"])
            firsts, targets = self._rank(
                rows, np.where(shared[place] == rows["label"], spread[place], 1)
            )
            if n < self._page_heaps:
                cached[firsts["target"]] = targets
                continue
            with open_anchors(self._folder) as files:
                is_named = [_is_named(files, *target[:2]) for target in targets.tolist()]
            uncached.append(targets[is_named])
            urls.append(firsts["url"][is_named])
        return Targets(cached, np.concatenate(uncached), np.concatenate(urls))

    def _rank(self, rows: Rows, spread: NDArray[np.intp]) -> tuple[Rows, Rows]:
        """Write a heap's anchors, given how many targets each one's text has. Returns the first
        row of each target, and its TARGET."""
        # A menu counts once. A text that leads to many pages says little about each.
        votes = (rows["votes"] & (_IN_A_MENU - 1)) + (rows["votes"] >= _IN_A_MENU)
        anchors = np.zeros(len(rows), _ANCHOR)
        anchors["text"], anchors["is_shared"] = rows["text"], spread >= naming.MANY
        anchors["pages"] = _steps(np.log2(1 + rows["pages"]))
        anchors["votes"] = _steps(np.log2(1 + votes) / (1 + np.floor(np.log2(spread))))
        rank = (~anchors["pages"]).astype("u8") << 40 | (~anchors["votes"]).astype("u8") << 32
        order = np.argsort(rank | rows["label"])
        order = order[np.argsort(rows["target"][order], kind="stable")]
        order = order[places(bounds(rows["target"][order])) < _MOST_TEXTS]
        anchors, edges = anchors.take(order), bounds(rows["target"][order])
        marks = mix(rows["label"][order], anchors["pages"], anchors["votes"], anchors["is_shared"])
        targets = np.zeros(len(edges) - 1, TARGET)
        targets["count"], targets["mark"] = np.diff(edges), np.add.reduceat(marks, edges[:-1])
        with (self._folder / "anchors").open("ab") as file:
            targets["start"] = edges[:-1] + file.tell() // _ANCHOR.itemsize
            file.write(anchors.tobytes())
        return rows.take(order[edges[:-1]]), targets


def _is_named(files: AnchorFiles, start: int, count: int) -> bool:
    links = files.link_texts(start, min(count, naming.LINK_TEXTS_TRIED))
    return any(
        link.pages and not link.is_shared and not naming.is_generic(link.text) for link in links
    )


def _repeated(labels: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """Those that occur more than once, in order, and how often; then one more, to end on."""
    labels.sort()
    repeats = labels[1:][labels[1:] == labels[:-1]]
    edges = bounds(repeats)
    return np.r_[repeats[edges[:-1]], np.uint32(0)], np.r_[np.diff(edges) + 1, 1]


def _steps(doublings: NDArray[np.floating]) -> NDArray[np.floating]:
    """Coarse, so that one more link seldom makes a page be scored again."""
    return np.minimum(np.round(VOTE_STEPS * doublings), 255)


def _combined(rows: Rows) -> Rows:
    """One row for each target and text."""
    keys = mix(rows["target"], rows["label"])
    order = np.argsort(keys)
    starts = bounds(keys[order])[:-1]
    result, votes = rows.take(order[starts]), rows["votes"][order]
    result["text"] = np.minimum.reduceat(rows["text"][order], starts)
    result["pages"] = np.add.reduceat(rows["pages"][order], starts)
    result["votes"] = np.add.reduceat(votes & (_IN_A_MENU - 1), starts)
    result["votes"] |= np.maximum.reduceat(votes, starts) & _IN_A_MENU
    return result
