"""Spill files to shards, one range of keys at a time, so that memory does not grow with the crawl.

The ranges follow from the pages alone, never from the spill files, so the same cache gives the
same bytes.
"""

import math
import operator
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress, count, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl.arrays import Flags, bounds, distinct, offsets, packed
from homecrawl.index import scoring
from homecrawl.index.languages import also_nouns
from homecrawl.index.postings import vocabulary
from homecrawl.index.postings.shards import Ints, Layout, Lists, Shard
from homecrawl.index.postings.spills import (
    FIELD_STEP,
    HASH_RANGE_BITS,
    ROW,
    ROWS_PER_SAMPLE,
    Spill,
    read_span,
    sort_terms,
)
from homecrawl.index.scoring import Weights
from homecrawl.index.site.text_blocks import Placement
from homecrawl.site_format import ACCENTED, ALIAS, BLOCK_BITS, EQUIVALENT

_MOST_PARTITIONS = 300  # each reads from every spill, so a huge crawl gets larger ones
_BYTES_PER_ROW = 2
_ROWS_AT_ONCE = 50_000
_STOP_WORDS = sorted(word.encode() for word in scoring.STOP_WORDS - also_nouns("en"))


class Context(NamedTuple):
    """What is the same for every range of one merge."""

    paths: list[str]
    spill_starts: NDArray[np.int64]
    placement: Path
    documents: int  # that count in a key's rarity
    mean_length: float
    weights: Weights
    layout: Layout


# Where a range's rows and terms lie in one spill file, in bytes.
_SPANS = np.dtype([(name, "i4") for name in ("rows_start", "rows_end", "terms_start", "terms_end")])
Spans = NDArray[np.void]


class WordRange(NamedTuple):
    """Words that follow each other in the alphabet: one job for a worker."""

    spans: Spans  # for each spill file
    shard_bytes: int


class HashRange(NamedTuple):
    """The sequences of some consecutive shards: one job for a worker."""

    spans: Spans
    shards: range
    of: int  # shards in all


class Result(NamedTuple):
    """The shards of one range."""

    shards: list[Shard]
    # The rest is for words alone.
    extents: list[tuple[str, str, int]]  # each shard's first and last word, and its longest list
    spellings: vocabulary.Spellings
    endings: Counter[tuple[str, str]]


def _partition_rows(layout: Layout, rows: int) -> int:
    return max(layout.partition, min(3 * layout.partition, rows // _MOST_PARTITIONS))


def word_ranges(
    spills: Sequence[Spill], spill_starts: Ints, ids: Ints, layout: Layout
) -> Iterator[WordRange]:
    """Cut between prefixes, so that a word's keys stay together."""
    samples = np.concatenate(
        [
            spill.read("sample_prefixes")[ids[start:].take(spill.read("sample_pages")) >= 0]
            for spill, start in zip(spills, spill_starts, strict=False)
        ]
    )
    samples.sort()
    rows = len(samples) * ROWS_PER_SAMPLE
    step = _partition_rows(layout, rows) // ROWS_PER_SAMPLE
    cuts = distinct(samples[step::step])
    table = np.zeros((len(cuts) + 1, len(spills)), _SPANS)
    for spans, spill in zip(table.T, spills, strict=True):
        prefixes = spill.read("term_prefixes")
        terms = np.r_[0, prefixes.searchsorted(cuts), len(prefixes)]
        first_rows = spill.read("term_rows")[terms].astype(np.int64)
        row_edges = spill.spans["words"][0] + ROW.itemsize * first_rows
        term_edges = spill.spans["terms"][0] + spill.read("term_offsets")[terms].astype(np.int64)
        spans["rows_start"], spans["rows_end"] = row_edges[:-1], row_edges[1:]
        spans["terms_start"], spans["terms_end"] = term_edges[:-1], term_edges[1:]
    for spans in table:
        yield WordRange(spans, layout.word_shard.for_total(_BYTES_PER_ROW * rows))


def hash_ranges(spills: Sequence[Spill], ids: Ints, layout: Layout) -> list[HashRange]:
    rows = int(np.concatenate([spill.read("sequence_counts") for spill in spills])[ids >= 0].sum())
    bits = min(HASH_RANGE_BITS, math.ceil(math.log2(max(1, rows / _partition_rows(layout, rows)))))
    each = max(1, round(rows / layout.sequence_shard.for_total(rows) / 2**bits))
    step = 1 << HASH_RANGE_BITS - bits
    table = np.zeros((2**bits, len(spills)), _SPANS)
    for spans, spill in zip(table.T, spills, strict=True):
        first_rows = spill.read("hash_rows")[::step].astype(np.int64)
        edges = spill.spans["sequences"][0] + ROW.itemsize * first_rows
        spans["rows_start"], spans["rows_end"] = edges[:-1], edges[1:]
    return [
        HashRange(spans, range(n * each, (n + 1) * each), each << bits)
        for n, spans in enumerate(table)
    ]


_placement = lru_cache(maxsize=1)(Placement.load)


def _read(context: Context, spans: Spans) -> tuple[NDArray[np.void], Ints, list[bytes]]:
    """The rows in these spans, how many each spill gave, and each spill's terms."""
    sizes, terms = spans["rows_end"] - spans["rows_start"], []
    rows = np.empty(sizes.sum() // ROW.itemsize, ROW)
    space = rows.view(np.uint8).data
    for path, span, at in zip(context.paths, spans.tolist(), offsets(sizes).tolist(), strict=False):
        rows_start, rows_end, terms_start, terms_end = span
        if rows_start < rows_end:
            with open(path, "rb", buffering=0) as file:
                space[at : at + rows_end - rows_start] = read_span(file, rows_start, rows_end)
                terms.append(read_span(file, terms_start, terms_end))
    return rows, sizes // ROW.itemsize, terms


class _Merged:
    """Rows of live pages in order of key and page id, with their impacts."""

    def __init__(self, context: Context, rows: NDArray[np.void], by_spill: Ints, b: float) -> None:
        placement, weights = _placement(context.placement), context.weights
        page = np.repeat(context.spill_starts[:-1].astype(np.int32), by_spill) + rows["page"]
        ids = placement.ids[page]
        order = np.argsort(packed(rows["key"], ids), kind="stable")  # it merges the spills' runs
        order = order[ids[order] >= 0]
        self.ids, self.edges = ids[order], bounds(rows["key"][order])
        self.keys, self.counts = rows["key"][order[self.edges[:-1]]], np.diff(self.edges)
        self.rarity = scoring.rarity(np.minimum(self.counts, context.documents), context.documents)
        self.is_written = rows["is_written"][order]
        self.impacts, self.blocks = (
            np.empty(len(order), np.float32),
            np.empty(len(order), np.uint32),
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
            self.blocks[part] = _blocks(placement, pages, some)


def _blocks(placement: Placement, pages: Ints, rows: NDArray[np.void]) -> NDArray[np.uint32]:
    """The rows' pieces as text blocks, packed as site_format.BLOCK_BITS says."""
    first_piece = placement.first_piece[pages]
    best = placement.block_of_piece[first_piece + rows["piece"]]
    blocks: NDArray[np.uint32] = best.astype(np.uint32)
    for n, pieces in enumerate(rows["headed"].T, 1):
        some = np.flatnonzero(pieces)
        block = placement.block_of_piece[first_piece[some] + pieces[some] - 1].astype(np.uint32)
        blocks[some] |= np.where(block == best[some], 0, block + 1) << BLOCK_BITS * n
    return blocks


def _whole(values: NDArray[np.floating]) -> NDArray[np.uint32]:
    rounded: NDArray[np.uint32] = np.maximum(values + 0.5, 1).astype(np.uint32)
    return rounded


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
    rows, by_spill, texts = _read(context, part.spans)
    number: dict[bytes, int] = defaultdict(count().__next__)
    edges = offsets(by_spill[by_spill > 0]).tolist()
    for text, (start, end) in zip(texts, pairwise(edges), strict=True):
        # A spill's rows count its own terms, from wherever this range starts in it.
        numbers = np.fromiter(map(number.__getitem__, text.split(b"\n")[:-1]), np.uint32)
        keys = rows["key"][start:end]
        keys[:] = numbers[keys - keys[0]]
    terms = sort_terms(rows, list(number))
    del number, texts
    merged = _Merged(context, rows, by_spill, context.weights.b)
    return list(map(terms.__getitem__, merged.keys.tolist())), merged


def _kinds_of_keys(keys: list[bytes]) -> tuple[Flags, Flags, Flags]:
    """Which are stems, which equivalents, and which accented spellings."""
    tab = ALIAS.encode()
    marks = np.array([key.partition(tab)[2][:1] for key in keys], "S1")
    return marks == b"", marks == EQUIVALENT[-1].encode(), marks == ACCENTED[-1].encode()


def _ambiguous_accents(
    keys: list[bytes], counts: Ints, is_accented: Flags, is_equivalent: Flags
) -> Flags:
    """An accented spelling needs a list only if some pages have the word without that spelling."""
    if not is_accented.any():
        return is_accented
    heads = list(map(vocabulary.head, keys))
    word = np.cumsum([False, *map(operator.ne, heads, heads[1:], strict=False)])
    pages = np.bincount(word, counts * ~(is_accented | is_equivalent))
    is_ambiguous: Flags = is_accented & (counts < pages[word])
    return is_ambiguous


def _merge_words(context: Context, part: WordRange) -> Result:
    keys, merged = _read_words(context, part)
    if not keys:
        return Result([], [], {}, Counter())
    is_stem, is_equivalent, is_accented = _kinds_of_keys(keys)
    has_list = is_stem | _ambiguous_accents(keys, merged.counts, is_accented, is_equivalent)
    is_alias = ~(is_stem | is_equivalent | is_accented)
    of_accents = np.repeat(is_accented, merged.counts)  # these say only which pages have them
    merged.impacts[of_accents], merged.blocks[of_accents] = 1, 0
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
    weights, rest = (
        _whole(rarity) * has_list,
        merged.counts * ~is_alias - lists.counts,
    )
    is_written = np.logical_or.reduceat(merged.is_written, merged.edges[:-1]) & is_stem
    result = Result(
        [],
        [],
        vocabulary.spellings(keys, merged.counts * (is_written | is_alias)),
        vocabulary.endings(compress(keys, (is_alias & (merged.counts > 1)).tolist())),
    )
    cuts = vocabulary.shard_cuts(keys, lists.counts, part.shard_bytes)
    for start, end in zip(cuts, cuts[1:], strict=False):
        columns = {"weight": weights[start:end], "rest": rest[start:end]}
        result.shards.append(lists.shard(start, end, columns, b"\n".join(keys[start:end])))
        first, last = (vocabulary.head(keys[n]).decode() for n in (start, end - 1))
        result.extents.append((first, last, int(counts[start:end].max())))
    return result
