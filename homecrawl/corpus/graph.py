"""The link graph of the selected pages: links in bulk, counts and PageRank."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from homecrawl.arrays import Flags, Hashes, Numbers, distinct, mix
from homecrawl.corpus.parsed.page_links import (
    LINK_BYTES,
    LINK_COLUMNS,
    MENU,
    NO_VOTE,
    TARGET_BYTES,
    PageLinks,
)
from homecrawl.corpus.parsed.summaries import Summaries
from homecrawl.corpus.selection import Selection
from homecrawl.corpus.url_table import NOT_CACHED, UrlTable
from homecrawl.workers.pool import batched

_CHUNK_PAGES, _CHUNK_BYTES = 1000, 600_000
_MENU_SHARE, _MENU_PAGES = 0.5, 4
_DAMPING, _ITERATIONS, _MENU_JUMPS = 0.85, 20, 3.0
_EDGES_AT_ONCE = 1 << 19
_ONE = np.int32(1)  # with a plain 1, `np.add.at` converts for each row


class Links(NamedTuple):
    """The links of some consecutive pages, a row for each."""

    source: Numbers
    target: Numbers  # after redirects and duplicates; or url_table.NOT_CACHED
    target_hash: Hashes
    label: NDArray[np.uint32]
    flags: NDArray[np.uint32]
    labels: bytes  # a line for each row
    target_urls: bytes
    url_line: NDArray[np.intp]  # each row's line in target_urls


class LinkedPages(NamedTuple):
    """The part of a Selection that the graph needs, which is small enough to send to a worker."""

    summaries: Summaries
    table: UrlTable
    kept: Flags
    host_of: Numbers
    is_archive: Flags

    @classmethod
    def of(cls, selection: Selection) -> LinkedPages:
        is_archive = np.array([verdict.is_archive for verdict in selection.distinct_verdicts])
        columns = selection.kept, selection.host_of, is_archive[selection.verdict_of]
        return cls(selection.summaries, selection.table, *columns)


def link_chunks(linked: LinkedPages) -> Iterator[Links]:
    """The links of every indexed page. Those of any other could give its text away."""
    pages = ((page, summary.links()) for page, _, summary in linked.summaries.chosen(linked.kept))
    for chunk in batched(pages, _CHUNK_PAGES, _CHUNK_BYTES, lambda item: len(item[1].rows)):
        yield _links(linked, chunk)


def _links(linked: LinkedPages, chunk: list[tuple[int, PageLinks]]) -> Links:
    pages = [links for _, links in chunk]
    rows = np.frombuffer(b"".join(page.rows for page in pages), LINK_COLUMNS)
    label, flags = rows["label"], rows["flags"]
    place = np.repeat(np.arange(len(pages)), [len(page.rows) // LINK_BYTES for page in pages])
    first_target = np.cumsum([0] + [len(page.targets) // TARGET_BYTES for page in pages])
    url_line = rows["target"] + first_target[place]
    hashes = np.frombuffer(b"".join(page.targets for page in pages), "<u8")
    # A link that most of a host's pages carry is part of a menu, whatever its markup.
    numbers = np.array([page for page, _ in chunk], np.int32)
    _, host = np.unique(linked.host_of[numbers], return_inverse=True)
    _, same, copies = np.unique(
        mix(hashes[url_line], label, host[place]), return_inverse=True, return_counts=True
    )
    enough = np.maximum(_MENU_PAGES, _MENU_SHARE * np.bincount(host))[host[place]]
    targets = linked.table.resolve(hashes)[url_line]
    # So are the entries of archives: a system files each article in several, and that is no praise.
    is_archive = linked.is_archive[numbers]
    is_menu = (copies[same] >= enough) | (is_archive[place] & (targets != NOT_CACHED))
    return Links(
        numbers[place],
        targets,
        hashes[url_line],
        label,
        np.where(is_menu, flags | MENU, flags),
        b"".join(page.labels for page in pages),
        b"".join(page.target_urls for page in pages),
        url_line,
    )


class Graph:
    """The links between indexed pages. It takes them chunk by chunk, and keeps them on disk."""

    def __init__(self, kept: Flags, scratch: Path) -> None:
        self._kept = kept
        size = len(self._kept)
        self.inbound, self.outbound = np.zeros(size, np.int32), np.zeros(size, np.int32)
        self._votes = np.zeros(size, np.int32)
        self._in_a_menu = np.zeros(size, bool)
        self._edges = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115 (closed in __exit__)

    def add(self, links: Links) -> None:
        inside = (links.target >= 0) & self._kept[links.target] & (links.target != links.source)
        edges = links.source.astype(np.int64) << 32 | links.target
        unique = distinct(edges[inside])
        np.add.at(self.outbound, unique >> 32, _ONE)
        np.add.at(self.inbound, unique & 0xFFFFFFFF, _ONE)
        votes = inside & (links.flags & NO_VOTE == 0)
        self._in_a_menu[links.target[votes & (links.flags & MENU > 0)]] = True
        unique = distinct(edges[votes & (links.flags & MENU == 0)])
        np.add.at(self._votes, unique >> 32, _ONE)
        self._edges.write(unique.tobytes())

    def page_rank(self) -> NDArray[np.float64]:
        """PageRank (Brin and Page, 1998), scaled to a mean of 1 over the indexed pages.

        A menu is one recommendation however many pages show it: it raises the chance of a
        random jump to its targets, and is otherwise left out of the graph.
        """
        jump = self._kept + _MENU_JUMPS * self._in_a_menu
        rank: NDArray[np.float64] = jump.copy()
        for _ in range(_ITERATIONS):
            share = _DAMPING * rank / np.maximum(self._votes, 1)
            rank = (1 - _DAMPING) * jump
            self._edges.seek(0)
            while data := self._edges.read(8 * _EDGES_AT_ONCE):
                target, source = np.frombuffer(data, "<i4").reshape(-1, 2).T
                np.add.at(rank, target, share[source])
        return rank / (float(rank[self._kept].mean()) if self._kept.any() else 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._edges.close()
