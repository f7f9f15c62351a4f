"""Runs to shards, one range of keys at a time, so that memory does not grow with the crawl.

The ranges follow from the pages alone, never from the runs: the same cache gives the same bytes.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress, count, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl.arrays import bounds, distinct, offsets, packed
from homecrawl.index import scoring
from homecrawl.index.postings import vocabulary
from homecrawl.index.postings.runs import (
    FIELD_STEP,
    HASH_RANGE_BITS,
    ROW,
    ROWS_PER_SAMPLE,
    Run,
    read_span,
    sort_terms,
)
from homecrawl.index.postings.shards import Ints, Layout, Lists, Shard
from homecrawl.index.scoring import Weights
from homecrawl.index.site.text_blocks import Placement

_MOST_PARTITIONS = 300  # each reads from every run, so a huge crawl gets larger ones
_BYTES_PER_ROW = 2
_ROWS_AT_ONCE = 50_000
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
    return max(layout.partition, min(3 * layout.partition, rows // _MOST_PARTITIONS))


def word_ranges(
    runs: Sequence[Run], run_starts: Ints, ids: Ints, layout: Layout
) -> Iterator[WordRange]:
    """Cut between prefixes, so that a word's keys stay together."""
    samples = np.concatenate(
        [
            run.read("sample_prefixes")[ids[start:].take(run.read("sample_pages")) >= 0]
            for run, start in zip(runs, run_starts, strict=False)
        ]
    )
    samples.sort()
    rows = len(samples) * ROWS_PER_SAMPLE
    step = _partition_rows(layout, rows) // ROWS_PER_SAMPLE
    cuts = distinct(samples[step::step])
    table = np.zeros((len(cuts) + 2, len(runs), 2), np.int64)
    for n, run in enumerate(runs):
        prefixes = run.read("term_prefixes")
        terms = np.r_[0, prefixes.searchsorted(cuts), len(prefixes)]
        first_rows = run.read("term_rows")[terms].astype(np.int64)
        table[:, n, 0] = run.spans["words"][0] + ROW.itemsize * first_rows
        table[:, n, 1] = run.spans["terms"][0] + run.read("term_offsets")[terms].astype(np.int64)
    for start, end in pairwise(table):
        spans = np.stack([start[:, 0], end[:, 0], start[:, 1], end[:, 1]], 1)
        yield WordRange(spans, layout.word_shard.for_total(_BYTES_PER_ROW * rows))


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
    sizes, terms = spans[:, 1] - spans[:, 0], []
    rows = np.empty(sizes.sum() // ROW.itemsize, ROW)
    space = rows.view(np.uint8).data
    for path, span, at in zip(context.paths, spans.tolist(), offsets(sizes).tolist(), strict=False):
        if span[0] < span[1]:
            with open(path, "rb", buffering=0) as file:
                space[at : at + span[1] - span[0]] = read_span(file, *span[:2])
                terms += [read_span(file, *span[2:])] if span[2:] else []
    return rows, sizes // ROW.itemsize, terms


class _Merged:
    """Rows of live pages in order of key and page id, with their impacts."""

    def __init__(self, context: Context, rows: NDArray[np.void], by_run: Ints, b: float) -> None:
        placement, weights = _placement(context.placement), context.weights
        page = np.repeat(context.run_starts[:-1].astype(np.int32), by_run) + rows["page"]
        ids = placement.ids[page]
        order = np.argsort(packed(rows["key"], ids))
        order = order[ids[order] >= 0]
        self.ids, self.edges = ids[order], bounds(rows["key"][order])
        self.keys, self.counts = rows["key"][order[self.edges[:-1]]], np.diff(self.edges)
        self.rarity = scoring.rarity(self.counts, context.documents)
        self.is_written = rows["is_written"][order]
        self.impacts, self.blocks = (
            np.empty(len(order), np.float32),
            np.empty(len(order), np.uint16),
        )
        for start in range(0, len(order), _ROWS_AT_ONCE):  # the sums in between are large
            part = slice(start, start + _ROWS_AT_ONCE)
            some, pages = rows.take(order[part]), page[order[part]].astype(np.intp)
            self.impacts[part] = scoring.impact(
                weights,
                some["frequency"] / np.float32(scoring.UNIT),
                scoring.length_norms(weights, placement.lengths[pages], context.mean_length, b),
                some["fields"] * np.float32(FIELD_STEP),
                placement.priors[pages],
            )
            self.blocks[part] = placement.block_of_piece[
                placement.first_piece[pages] + some["piece"]
            ]


def _whole(values: NDArray[np.floating]) -> NDArray[np.uint32]:
    return np.maximum(values + 0.5, 1).astype(np.uint32)


def merge(context: Context, part: WordRange | HashRange) -> Result:
    if isinstance(part, WordRange):
        return _merge_words(context, part)
    return Result(_merge_sequences(context, part), [], {}, Counter())


def _merge_sequences(context: Context, part: HashRange) -> list[Shard]:
    merged = _Merged(context, *_read(context, part.spans)[:2], context.weights.pair_b)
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


def _read_words(context: Context, part: WordRange) -> tuple[list[bytes], _Merged]:
    """The keys of the live rows, and those rows."""
    rows, by_run, texts = _read(context, part.spans)
    number: dict[bytes, int] = defaultdict(count().__next__)
    edges = offsets(by_run[by_run > 0]).tolist()
    for text, (start, end) in zip(texts, pairwise(edges), strict=True):
        # A run's rows count its own terms, from wherever this range starts in it.
        numbers = np.fromiter(map(number.__getitem__, text.split(b"\n")[:-1]), np.uint32)
        keys = rows["key"][start:end]
        keys[:] = numbers[keys - keys[0]]
    terms = sort_terms(rows, list(number))
    del number, texts
    merged = _Merged(context, rows, by_run, context.weights.b)
    return list(map(terms.__getitem__, merged.keys.tolist())), merged


def _merge_words(context: Context, part: WordRange) -> Result:
    keys, merged = _read_words(context, part)
    if not keys:
        return Result([], [], {}, Counter())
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
