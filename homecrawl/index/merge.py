"""Runs to shards, one range of keys at a time, so that memory does not grow with the crawl.

The ranges follow from the pages alone, never from the runs: the same cache gives the same bytes.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl.corpus.arrays import bounds, offsets
from homecrawl.index import scoring, vocabulary
from homecrawl.index.blocks import Placement
from homecrawl.index.runs import FIELD_STEP, HASH_RANGE_BITS, ROW, Run, read_span
from homecrawl.index.scoring import Weights
from homecrawl.index.shards import Ints, Layout, Lists, Shard

_MOST_PARTITIONS = 300  # each reads from every run, so a huge crawl gets larger ones
_BYTES_PER_ROW = 2
_STOP_WORDS = sorted(word.encode() for word in scoring.STOP_WORDS)


class Context(NamedTuple):
    paths: list[str]
    run_starts: NDArray[np.int64]
    placement: Path
    documents: int
    mean_length: float
    weights: Weights
    layout: Layout


class WordRange(NamedTuple):
    spans: NDArray[np.int64]  # for each run: its rows, then its terms, as start and end bytes
    shard_bytes: int


class HashRange(NamedTuple):
    spans: NDArray[np.int64]
    shards: range
    of: int  # shards in all


class Result(NamedTuple):
    shards: list[Shard]
    # The rest is for words alone.
    ranges: list[tuple[str, str, int]]  # each shard's first and last word, and its longest list
    spellings: vocabulary.Spellings
    endings: Counter[tuple[str, str]]


def _partition_rows(layout: Layout, rows: int) -> int:
    return max(layout.partition, min(4 * layout.partition, rows // _MOST_PARTITIONS))


def word_ranges(
    runs: Sequence[Run], run_starts: Ints, ids: Ints, layout: Layout
) -> Iterator[WordRange]:
    """Cut between four-byte prefixes, so that a word's keys stay together."""
    prefixes, counts = np.zeros(0, np.uint32), np.zeros(0, np.int64)
    found: list[tuple[Ints, Ints]] = []
    for n, run in enumerate(runs):
        is_live = ids[run_starts[n] : run_starts[n + 1]] >= 0
        edges = run.read("term_rows")
        if not is_live.all():
            edges = offsets(is_live[run.read("words")["page"]])[edges]
        its_prefixes = run.read("term_prefixes")
        starts = bounds(its_prefixes)
        found.append((its_prefixes[starts[:-1]], np.diff(edges[starts])))
        if len(found) == 50 or n == len(runs) - 1:
            prefixes, which = np.unique(
                np.concatenate([prefixes, *(p for p, _ in found)]), return_inverse=True
            )
            sums = np.bincount(which, np.concatenate([counts, *(c for _, c in found)]))
            counts, found = sums.astype(np.int64), []
    before = offsets(counts[counts > 0])
    firsts = bounds(before[:-1] // _partition_rows(layout, before[-1]))[:-1]
    cuts = np.array([*prefixes[counts > 0][firsts].tolist(), 1 << 32])
    table = np.zeros((len(cuts), len(runs), 2), np.int64)
    for n, run in enumerate(runs):
        terms = run.read("term_prefixes").astype(np.int64).searchsorted(cuts)
        table[:, n, 0] = run.spans["words"][0] + ROW.itemsize * run.read("term_rows")[terms].astype(
            np.int64
        )
        table[:, n, 1] = run.spans["terms"][0] + run.read("term_offsets")[terms].astype(np.int64)
    for start, end in zip(table, table[1:], strict=False):
        spans = np.stack([start[:, 0], end[:, 0], start[:, 1], end[:, 1]], 1)
        yield WordRange(spans, layout.word_shard.for_total(_BYTES_PER_ROW * before[-1]))


def hash_ranges(runs: Sequence[Run], ids: Ints, layout: Layout) -> list[HashRange]:
    rows = int(np.concatenate([run.read("sequence_counts") for run in runs])[ids >= 0].sum())
    bits = min(HASH_RANGE_BITS, math.ceil(math.log2(max(1, rows / _partition_rows(layout, rows)))))
    each = max(1, round(rows / layout.sequence_shard.for_total(rows) / 2**bits))
    step = 1 << HASH_RANGE_BITS - bits
    table = np.stack(
        [
            r.spans["sequences"][0] + ROW.itemsize * r.read("hash_rows")[::step].astype(np.int64)
            for r in runs
        ]
    )
    return [
        HashRange(table[:, n : n + 2], range(n * each, (n + 1) * each), each << bits)
        for n in range(2**bits)
    ]


@lru_cache(maxsize=1)
def _placement(path: Path) -> Placement:
    with np.load(path) as arrays:
        return Placement(**arrays)


def _read(context: Context, spans: NDArray[np.int64]) -> tuple[NDArray[np.void], Ints, list[bytes]]:
    """The rows in these spans, how many each run gave, and each run's terms."""
    rows, terms = bytearray(), []
    for path, span in zip(context.paths, spans.tolist(), strict=True):
        if span[0] < span[1]:
            with open(path, "rb", buffering=0) as file:
                rows += read_span(file, *span[:2])
                terms += [read_span(file, *span[2:])] if span[2:] else []
    return np.frombuffer(rows, ROW), (spans[:, 1] - spans[:, 0]) // ROW.itemsize, terms


class _Merged:
    """Rows of live pages in order of key and page id, with their impacts."""

    def __init__(
        self, context: Context, rows: NDArray[np.void], by_run: Ints, keys: Ints, b: float
    ) -> None:
        placement, weights = _placement(context.placement), context.weights
        page = np.repeat(context.run_starts[:-1].astype(np.int32), by_run) + rows["page"]
        ids = placement.ids[page]
        order = np.argsort(keys.astype(np.uint64) << 32 | ids.astype(np.uint32))
        order = order[ids[order] >= 0]
        rows, page, self.ids = rows.take(order), page[order], ids[order]
        self.edges = bounds(keys := keys[order])
        self.keys, self.counts = keys[self.edges[:-1]], np.diff(self.edges)
        norms = scoring.length_norms(weights, placement.lengths[page], context.mean_length, b)
        frequency = rows["frequency"] / np.float32(scoring.UNIT)
        self.impacts = scoring.impact(
            weights,
            frequency,
            norms,
            rows["fields"] * np.float32(FIELD_STEP),
            placement.priors[page],
        )
        self.blocks = placement.block_of_piece[placement.first_piece[page] + rows["piece"]]
        self.is_written = rows["is_written"]
        self.rarity = scoring.rarity(self.counts, context.documents)


def _whole(values: NDArray[np.floating]) -> NDArray[np.uint32]:
    return np.maximum(values + 0.5, 1).astype(np.uint32)


def merge(context: Context, part: WordRange | HashRange) -> Result:
    if isinstance(part, WordRange):
        return _merge_words(context, part)
    return Result(_merge_sequences(context, part), [], {}, Counter())


def _merge_sequences(context: Context, part: HashRange) -> list[Shard]:
    rows, by_run, _ = _read(context, part.spans)
    merged = _Merged(context, rows, by_run, rows["key"], context.weights.pair_b)
    impacts = _whole(merged.impacts / scoring.SEQUENCE_STEP)
    lists = Lists(context.layout, merged.counts, merged.ids, impacts, merged.blocks)
    weights, rest = _whole(merged.rarity), merged.counts - lists.counts
    numbers = merged.keys.astype(np.int64) * part.of >> 32
    cuts = numbers.searchsorted([*part.shards, part.shards.stop]).tolist()
    shards = []
    for start, end in zip(cuts, cuts[1:], strict=False):
        keys = merged.keys[start:end]
        columns = {
            "hash": np.diff(keys, prepend=keys[:1]),
            "weight": weights[start:end],
            "rest": rest[start:end],
        }
        shards.append(lists.shard(start, end, {"base": keys[:1], **columns}))
    return shards


def _merge_words(context: Context, part: WordRange) -> Result:
    rows, by_run, texts = _read(context, part.spans)
    by_run_terms = [text.split(b"\n")[:-1] for text in texts]
    terms = sorted(set().union(*by_run_terms))
    number = dict(zip(terms, range(len(terms)), strict=True)).__getitem__
    numbers = np.concatenate([np.fromiter(map(number, found), np.uint32) for found in by_run_terms])
    del by_run_terms
    # A run's rows count its own terms, from wherever this range starts in it.
    sizes = by_run[by_run > 0]
    shifts = (
        offsets(np.array([text.count(b"\n") for text in texts]))[:-1]
        - rows["key"][offsets(sizes)[:-1]]
    )
    merged = _Merged(
        context, rows, by_run, numbers[rows["key"] + np.repeat(shifts, sizes)], context.weights.b
    )
    keys = list(map(terms.__getitem__, merged.keys.tolist()))
    has_list = np.array([b"\t" not in key for key in keys], bool)
    listed = np.repeat(has_list, merged.counts)
    counts = merged.counts * has_list
    lists = Lists(
        context.layout,
        counts,
        merged.ids[listed],
        _whole(merged.impacts[listed]),
        merged.blocks[listed],
    )
    rarity = merged.rarity
    rarity[vocabulary.places_of(_STOP_WORDS, keys)] *= context.weights.stop_word
    is_equivalent = np.array([b"\t=" in key for key in keys], bool)
    weights, rest = (
        _whole(rarity) * has_list,
        merged.counts * (has_list | is_equivalent) - lists.counts,
    )
    is_written = np.logical_or.reduceat(merged.is_written, merged.edges[:-1]) | ~has_list
    result = Result(
        [],
        [],
        vocabulary.spellings(keys, merged.counts * (is_written & ~is_equivalent)),
        vocabulary.endings(
            compress(keys, (~has_list & ~is_equivalent & (merged.counts > 1)).tolist())
        ),
    )
    cuts = vocabulary.shard_cuts(keys, lists.counts, part.shard_bytes)
    for start, end in zip(cuts, cuts[1:], strict=False):
        columns = {"weight": weights[start:end], "rest": rest[start:end]}
        result.shards.append(lists.shard(start, end, columns, b"\n".join(keys[start:end])))
        first, last = (vocabulary.head(keys[n]).decode() for n in (start, end - 1))
        result.ranges.append((first, last, int(counts[start:end].max())))
    return result
