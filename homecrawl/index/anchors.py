"""What other pages call each page. The texts wait in a file; the table holds where."""

from collections.abc import Iterator
from contextlib import contextmanager
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl.corpus.arrays import bounds, mix, places
from homecrawl.corpus.graph import Links
from homecrawl.corpus.summary import FRAGMENT, MENU, NO_TEXT, NO_VOTE
from homecrawl.index.naming import MANY

UNCACHED = np.uint64(1 << 63)  # set in a target that is a URL's hash, not a page's number
_MOST_TEXTS = 300  # for one page
_ROW = np.dtype(
    [("target", "u8"), ("offset", "u8"), ("label", "u4"), ("pages", "u4"), ("votes", "u4")]
)
_IN_A_MENU = 1 << 31  # in `votes`
ANCHOR = np.dtype([("offset", "u8"), ("pages", "u1"), ("votes", "u1"), ("is_shared", "?")])
VOTE_STEPS = 8  # for each doubling


class AnchorTable(NamedTuple):
    targets: NDArray[np.uint64]  # distinct and in order
    starts: NDArray[np.intp]  # of each target's rows
    marks: NDArray[np.uint64]  # change when its rows do
    rows: NDArray[np.void]  # of ANCHOR, the most used first

    def place(self, target: int) -> int | None:
        n = int(self.targets.searchsorted(np.uint64(target)))
        return n if n < len(self.targets) and self.targets[n] == target else None

    def of(self, place: int | None) -> bytes:
        return (
            b""
            if place is None
            else self.rows[self.starts[place] : self.starts[place + 1]].tobytes()
        )


@contextmanager
def open_texts(path: Path) -> Iterator[mmap]:
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as texts:
        yield texts


def read_anchor(texts: mmap, offset: int) -> tuple[str, str]:
    """A link's text, and its URL if that is not cached."""
    text, _, url = texts[offset : texts.find(b"\n", offset)].decode().partition("\t")
    return text, url


class Anchors:
    def __init__(self, path: Path, kept: NDArray[np.bool_], with_uncached: bool) -> None:
        self._kept, self._with_uncached = kept, with_uncached
        self._path = path
        path.write_bytes(b"\n")  # an empty file cannot be mapped
        self._merged = np.zeros(0, _ROW)
        self._pending: list[NDArray[np.void]] = []

    def add(self, links: Links) -> None:
        is_cached = links.target >= 0
        wanted = np.where(
            is_cached, self._kept[links.target], self._with_uncached & (links.flags & MENU == 0)
        )
        wanted &= (links.target != links.source) & (links.flags & (NO_TEXT | NO_VOTE) == 0)
        rows = np.zeros(np.count_nonzero(wanted), _ROW)
        flags = links.flags[wanted]
        rows["target"] = np.where(
            is_cached, links.target.astype("u8"), links.target_hash | UNCACHED
        )[wanted]
        rows["label"], rows["offset"] = links.label[wanted], np.flatnonzero(wanted)
        rows["pages"] = flags & FRAGMENT == 0
        rows["votes"] = np.where(flags & MENU > 0, _IN_A_MENU, 1)
        rows = _combined(rows)
        labels, urls = links.labels.split(b"\n"), links.target_urls.split(b"\n")
        chosen = rows["offset"].astype(np.intp)
        url_lines = np.where(
            is_cached[chosen], -1, links.url_line[chosen]
        )  # the last line is empty
        lines = [
            b"%b\t%b\n" % (labels[row], urls[line])
            for row, line in zip(chosen.tolist(), url_lines.tolist(), strict=True)
        ]
        with self._path.open("ab") as file:
            rows["offset"] = np.cumsum([file.tell(), *map(len, lines)])[:-1]
            file.writelines(lines)
        self._pending.append(rows)
        if sum(map(len, self._pending)) > max(200_000, len(self._merged) // 3):
            self._merge()

    def _merge(self) -> None:
        parts, self._merged, self._pending = (
            [self._merged, *self._pending],
            self._merged[:0].copy(),
            [],
        )
        rows = np.concatenate(parts)
        del parts
        self._merged = _combined(rows)

    def finish(self) -> AnchorTable:
        self._merge()
        rows, self._merged = self._merged, self._merged[:0].copy()
        _, label, targets_of_label = np.unique(
            rows["label"], return_inverse=True, return_counts=True
        )
        spread = targets_of_label[label]
        # A menu counts once. A text that leads to many pages says little about each.
        votes = (rows["votes"] & (_IN_A_MENU - 1)) + (rows["votes"] >= _IN_A_MENU)
        anchors = np.zeros(len(rows), ANCHOR)
        anchors["offset"], anchors["is_shared"] = rows["offset"], spread >= MANY
        anchors["pages"] = _steps(np.log2(1 + rows["pages"]))
        anchors["votes"] = _steps(np.log2(1 + votes) / (1 + np.floor(np.log2(spread))))
        order = np.lexsort((rows["label"], ~anchors["votes"], ~anchors["pages"], rows["target"]))
        order = order[places(bounds(rows["target"][order])) < _MOST_TEXTS]
        targets, anchors = rows["target"][order], anchors[order]
        starts = bounds(targets)
        marks = mix(rows["label"][order], anchors["pages"], anchors["votes"], anchors["is_shared"])
        return AnchorTable(
            targets[starts[:-1]], starts, np.add.reduceat(marks, starts[:-1]), anchors
        )


def _steps(doublings: NDArray[np.floating]) -> NDArray[np.floating]:
    """Coarse, so that one more link seldom makes a page be scored again."""
    return np.minimum(np.round(VOTE_STEPS * doublings), 255)


def _combined(rows: NDArray[np.void]) -> NDArray[np.void]:
    """One row for each target and text."""
    keys = mix(rows["target"], rows["label"])
    order = np.argsort(keys)
    starts = bounds(keys[order])[:-1]
    result = rows[order[starts]]
    votes = rows["votes"][order]
    result["offset"] = np.minimum.reduceat(rows["offset"][order], starts)
    result["pages"] = np.add.reduceat(rows["pages"][order], starts)
    result["votes"] = np.add.reduceat(votes & (_IN_A_MENU - 1), starts)
    result["votes"] |= np.maximum.reduceat(votes, starts) & _IN_A_MENU
    return result
