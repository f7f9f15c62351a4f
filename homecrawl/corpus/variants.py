"""Groups of variants: copies, near-copies on other hosts, translations, versions, and the pages
and views of one list. Every member stays in the index, and a search shows one of them."""

from array import array
from collections.abc import Set
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl.arrays import Flags, Hashes, Numbers, bounds, distinct, mix
from homecrawl.corpus.parsed.summary import Summary
from homecrawl.kinds.outline import Role
from homecrawl.kinds.volatile import line_hash

ALONE = -1
_SHORTEST_COPY = 200  # characters; shorter texts are often the same by chance
_LARGEST_SIGN_OFF = 0.25  # of the text
_ROW = np.dtype(
    [
        (name, "u8")
        for name in (
            *("page", "host", "exact_copy", "copy", "near_copy", "shortened_copy", "address"),
            *("translations", "path", "has_edition", "series", "view", "is_later_page", "demerit"),
        )
    ]
)
_MOST_VERSION = 2**30


class Groups(NamedTuple):
    """Each array has a value for each page."""

    group: Numbers  # the number of the group's first page, or ALONE
    preference: Numbers  # 0 for the members that are shown first
    first_page: Numbers  # for a later page of a list; otherwise ALONE


class GroupFinder:
    """Takes the indexed pages one by one."""

    def __init__(self) -> None:
        self._rows = array("Q")

    def add(
        self, page: int, host: int, summary: Summary, repeated: Set[int], is_listing: bool
    ) -> None:
        keys = summary.variant_keys
        is_later_page = is_listing and keys.is_later_page
        names_another = summary.canonical not in ("", summary.url)
        age = _MOST_VERSION - keys.version if keys.version else 0
        self._rows.extend(
            (
                *(page, host, summary.text_hash),
                *((0, 0, 0) if is_listing else _copy_keys(summary, repeated)),
                *(keys.address, keys.translations, keys.path, keys.edition != 0),
                *((keys.series, keys.view) if is_listing else (0, 0)),
                is_later_page,
                4 * age + 2 * keys.is_print_view + names_another,
            )
        )

    def groups(self, pages: int) -> Groups:
        rows = np.frombuffer(self._rows, _ROW)
        first_page = _first_pages(rows)
        path = _where_among(rows["path"], rows["path"][rows["has_edition"] > 0])
        series = _where_among(rows["series"], rows["series"][first_page >= 0])
        links = [
            _members(key)
            for key in (
                *(rows[name] for name in ("exact_copy", "copy", "address", "translations")),
                *(path, series, rows["view"]),
            )
        ]
        label = _connected(len(rows), [*links, _near_copies(rows)])
        found = Groups(*(np.full(pages, value, np.int32) for value in (ALONE, 0, ALONE)))
        grouped = np.flatnonzero(np.bincount(label, minlength=len(rows))[label] > 1)
        numbers = rows["page"].astype(np.int32)
        found.group[numbers[grouped]] = numbers[label[grouped]]
        demerit = np.where(first_page >= 0, np.uint64(2**63), rows["demerit"])
        found.preference[numbers[grouped]] = _ranks(label[grouped], demerit[grouped])
        found.first_page[numbers] = np.where(first_page >= 0, numbers[first_page], ALONE)
        return found


def _where_among(keys: Hashes, wanted: Hashes) -> Hashes:
    """0 in place of the other keys. `np.isin` would take several times the memory."""
    if not len(wanted := distinct(wanted)):
        return np.zeros_like(keys)
    nearest = wanted.take(wanted.searchsorted(keys), mode="clip")
    return np.where(nearest == keys, keys, np.uint64(0))


def _copy_keys(summary: Summary, repeated: Set[int]) -> tuple[int, int, int]:
    """Sums of the hashes of a page's own lines: all but counters; without its contact lines and
    dates too; and without its last sentence as well. Any other difference may be one of fact."""
    keys, outline = summary.variant_keys, summary.outline
    own = outline.own_lines(Role.TEXT, repeated).without(set(keys.counters))
    body = own.without(set(keys.sign_offs))
    size = outline.middle_size + sum(body.sizes)
    if size < _SHORTEST_COPY:
        return 0, 0, 0
    copy = outline.middle_hash + sum(own.hashes) + (keys.heading << 31)
    # A reprint may have another headline and another day, but not other figures or another year.
    facts = keys.figures + line_hash(str(summary.fields.get("date", [""])[0])[:4])
    near = outline.middle_hash + sum(body.hashes) + (facts << 29)
    can_shorten = bool(body.hashes) and body.hashes[-1] in keys.closing_sentences
    if can_shorten and body.sizes[-1] <= _LARGEST_SIGN_OFF * size:
        return copy, near, near - body.hashes[-1]
    return copy, near, 0


class _Members(NamedTuple):
    """Rows in an order that puts those with an equal key together, and where each key starts."""

    rows: Numbers
    edges: Numbers


def _members(keys: Hashes, rows: Numbers | None = None) -> _Members:
    order = np.flatnonzero(keys)
    order = order[np.argsort(keys[order], kind="stable")]
    sizes = np.diff(bounds(keys[order]))
    order = order[np.repeat(sizes > 1, sizes)]
    members = order if rows is None else rows[order]
    return _Members(members.astype(np.int32), bounds(keys[order]).astype(np.int32))


def _near_copies(rows: NDArray[np.void]) -> _Members:
    """Where one host has two such texts, they are records made from one form, and not reprints."""
    keys = np.concatenate([rows["near_copy"], rows["shortened_copy"]])
    shared = _members(keys).rows  # few, so that what follows takes little memory
    keys, numbers = keys[shared], shared % np.int32(max(len(rows), 1))
    on_host, texts = mix(keys, rows["host"][numbers]), rows["copy"][numbers]
    order = np.lexsort((texts, on_host))
    is_other_text: Flags = (np.diff(on_host[order]) == 0) & (np.diff(texts[order]) != 0)
    keys[np.isin(keys, keys[order[1:][is_other_text]])] = 0
    return _members(keys, numbers)


def _first_pages(rows: NDArray[np.void]) -> Numbers:
    """For each later page of a list, the row of its first page; otherwise -1."""
    firsts = np.flatnonzero((rows["series"] > 0) & (rows["is_later_page"] == 0))
    if not len(firsts):
        return np.full(len(rows), -1, np.int32)
    firsts = firsts[np.argsort(rows["series"][firsts], kind="stable")]
    nearest = firsts[rows["series"][firsts[:-1]].searchsorted(rows["series"])]
    is_later = (rows["is_later_page"] > 0) & (rows["series"][nearest] == rows["series"])
    first_pages: Numbers = np.where(is_later, nearest, -1).astype(np.int32)
    return first_pages


def _connected(count: int, links: list[_Members]) -> Numbers:
    """For each row, the lowest row that some chain of equal keys joins it to."""
    label, before = np.arange(count, dtype=np.int32), None
    while before is None or not np.array_equal(label, before):
        before = label.copy()
        for rows, edges in links:
            if len(rows):
                lowest = np.minimum.reduceat(label[rows], edges[:-1])
                np.minimum.at(label, label[rows], np.repeat(lowest, np.diff(edges)))
                np.minimum.at(label, rows, np.repeat(lowest, np.diff(edges)))
        label = label[label]
    return label


def _ranks(groups: Numbers, demerits: Hashes) -> Numbers:
    """For each row, how many lower demerits its group has."""
    order = np.lexsort((demerits, groups))
    steps = np.cumsum(np.diff(demerits[order], prepend=demerits[order][:1]) != 0)
    edges, ranks = bounds(groups[order]), np.zeros(len(order), np.int32)
    ranks[order] = steps - np.repeat(steps[edges[:-1]], np.diff(edges))
    return ranks
