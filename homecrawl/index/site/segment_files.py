"""The merge step: from spill files to the folder of one segment."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from homecrawl import site_format
from homecrawl.arrays import Flags, Numbers
from homecrawl.index.documents import Documents
from homecrawl.index.plan import Plan
from homecrawl.index.postings import merge
from homecrawl.index.postings.shards import Layout, Shard, empty_shard
from homecrawl.index.postings.spills import Spill
from homecrawl.index.postings.vocabulary import Vocabulary
from homecrawl.index.request import Work
from homecrawl.index.segments import Division
from homecrawl.index.site import text_blocks
from homecrawl.index.site.data_folders import DataFolder
from homecrawl.index.site.output import Output
from homecrawl.index.tuning import Tuning
from homecrawl.workers.memory import give_back_memory
from homecrawl.workers.pool import Pool

_BYTES_PER_WORD = 7
_WORKERS_FOR_LARGE_RANGES = 2


class Segment(NamedTuple):
    """A segment that has been written."""

    described: dict[str, Any]  # its entry in the manifest
    ids: Numbers  # of its documents
    mean_length: float  # by which they were scored


class Merged(NamedTuple):
    """A segment that lacks only its files for filters."""

    folder: DataFolder
    layout: Layout
    segment: Segment


def merge_segment(
    work: Work,
    documents: Documents,
    division: Division,
    spills: Sequence[Spill],
    folder: DataFolder,
    tuning: Tuning,
) -> Merged:
    """A recent segment numbers its text blocks on from the base's, so no two pages share an id."""
    base, wanted = division.base, division.to_write
    layout = tuning.layout.for_recent() if base else tuning.layout
    work.get_ready_for(merge.merge)
    first_block = base.described["blocks"] if base else 0
    signatures = documents.signatures[wanted]
    blocks = text_blocks.lay_out(signatures, spills, layout.text_block, first_block)
    context, by_word, by_hash = _plan_merge(
        work, documents, division, blocks, tuning._replace(layout=layout)
    )
    texts = blocks.files(
        documents.priors[wanted], documents.inbound[wanted], documents.outbound[wanted]
    )
    del documents, signatures
    give_back_memory()
    with _pool_for_merging(work) as pool:
        results = _merge_and_write_texts(
            work._replace(pool=pool), context, [*by_word, *by_hash], texts, blocks.count, folder
        )
        vocabulary = _write_word_shards(islice(results, len(by_word)), folder)
        finishing = pool.submit(Vocabulary.finish, vocabulary, layout.directory)
        for part, merged in zip(by_hash, results, strict=True):
            for number, shard in zip(part.shards, merged.shards, strict=True):
                _put_shard(folder, f"{site_format.SEQUENCES}{number}", shard)
        about_words, vocabulary_files = finishing.result()
    for name, data in vocabulary_files.items():
        folder.put(name, data)
    if base:
        del about_words["endings"]  # the readers use the base's
    described = {
        "firstBlock": first_block,
        "blocks": blocks.count,
        "sequenceShards": by_hash[0].of,
        **about_words,
    }
    return Merged(folder, layout, Segment(described, blocks.ids, context.mean_length))


def finish_segment(plan: Plan, wanted: Flags, merged: Merged, output: Output) -> Segment:
    folder, layout, segment = merged
    fields = _write_filter_files(plan, wanted, segment.ids, layout, folder)
    described = {"folder": output.finish_folder(folder), "fields": fields, **segment.described}
    return segment._replace(described=described)


def _pool_for_merging(work: Work) -> AbstractContextManager[Pool]:
    """The ranges of a large index are large, and their number must not depend on the workers'."""
    if work.is_large:
        return Pool(min(work.pool.size, _WORKERS_FOR_LARGE_RANGES), work.pool.limits)
    return nullcontext(work.pool)


def _plan_merge(
    work: Work, documents: Documents, division: Division, blocks: text_blocks.Blocks, tuning: Tuning
) -> tuple[merge.Context, list[merge.WordRange], list[merge.HashRange]]:
    placement, path = (
        blocks.placement(documents.priors[division.to_write]),
        work.scratch / "placement",
    )
    # A listing has lost the text that it borrows. The rest must not score as on a short page.
    listings = np.flatnonzero(~documents.is_counted[division.to_write])
    words_before = documents.sizes[division.to_write][listings] // _BYTES_PER_WORD
    np.maximum.at(placement.lengths, blocks.page_of[listings], words_before.astype(np.uint32))
    placement.save(path)
    if division.base:  # so that the scores of both segments compare
        mean_length = division.base.mean_length
    else:
        lengths = placement.lengths[blocks.page_of[: documents.pages.end]]
        mean_length = float(lengths[documents.is_counted[: documents.pages.end]].mean())
    spills, starts = blocks.spills, blocks.spill_starts
    paths = [spill.path for spill in spills]
    return (
        merge.Context(paths, starts, path, int(documents.is_counted.sum()), mean_length, *tuning),
        list(merge.word_ranges(spills, starts, placement.ids, tuning.layout)),
        merge.hash_ranges(spills, placement.ids, tuning.layout),
    )


def _write_filter_files(
    plan: Plan, wanted: Flags, ids: Numbers, layout: Layout, folder: DataFolder
) -> list[str]:
    """Returns the names of the fields that have a file, in the order of the files' numbers."""
    for name, data in plan.fields.addresses.files(wanted, ids, layout.address_file):
        folder.put(name, data)
    fields = []
    for number, (field, data) in enumerate(plan.fields.files(np.flatnonzero(wanted), ids)):
        folder.put(f"{site_format.FIELD}{number}", data)
        fields.append(field)
    return fields


def _merge_and_write_texts(
    work: Work,
    context: merge.Context,
    parts: list[merge.WordRange | merge.HashRange],
    texts: Iterator[tuple[str, bytes]],
    text_count: int,
    folder: DataFolder,
) -> Iterator[merge.Result]:
    """The text blocks are written early in the merge, while the workers are busy."""
    share = 3 * text_count // len(parts) + 1
    for done, merged in enumerate(work.pool.each(merge.merge, context, parts), 1):
        for name, data in islice(texts, share if done < len(parts) else None):
            folder.put(name, data)
        work.request.progress("writing", done, len(parts))
        yield merged


def _write_word_shards(results: Iterator[merge.Result], folder: DataFolder) -> Vocabulary:
    vocabulary = Vocabulary()
    for merged in results:
        for shard, extent in zip(merged.shards, merged.extents, strict=True):
            _put_shard(folder, f"{site_format.WORDS}{vocabulary.add_shard(*extent)}", shard)
        vocabulary.add_words(merged.spellings, merged.endings)
    if vocabulary.is_empty:  # no page has a word
        _put_shard(folder, f"{site_format.WORDS}{vocabulary.add_shard('', '', 0)}", empty_shard())
    return vocabulary


def _put_shard(folder: DataFolder, name: str, shard: Shard) -> None:
    folder.put(name, shard.data)
    for n, tail in enumerate(shard.tails):
        folder.put(f"{name}-{n}", tail)
