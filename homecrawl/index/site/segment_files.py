"""The merge step: from spill files to the folder of one segment."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from homecrawl import site_format
from homecrawl.arrays import Flags, Numbers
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
from homecrawl.workers.process import give_back_memory

_BYTES_PER_WORD = 7


class Segment(NamedTuple):
    """A segment that has been written."""

    described: dict[str, Any]  # its entry in the manifest
    ids: Numbers  # of its documents
    mean_length: float  # by which they were scored


def write_segment(
    work: Work,
    plan: Plan,
    division: Division,
    spills: Sequence[Spill],
    output: Output,
    tuning: Tuning,
) -> Segment:
    """A recent segment numbers its text blocks on from the base's, so no two pages share an id."""
    base, wanted, folder = division.base, division.to_write, output.start_folder()
    layout = tuning.layout.for_recent() if base else tuning.layout
    work.get_ready_for(merge.merge)
    first_block = base.described["blocks"] if base else 0
    signatures = plan.jobs.signatures[wanted]
    blocks = text_blocks.lay_out(signatures, spills, layout.text_block, first_block)
    context, by_word, by_hash = _plan_merge(
        work, plan, division, blocks, tuning._replace(layout=layout)
    )
    give_back_memory()

    texts = blocks.files(plan.priors[wanted], plan.inbound[wanted], plan.outbound[wanted])
    results = _merge_and_write_texts(
        work, context, [*by_word, *by_hash], texts, blocks.count, folder
    )
    vocabulary = _write_word_shards(islice(results, len(by_word)), folder)
    finishing = work.pool.submit(Vocabulary.finish, vocabulary, layout.directory)
    for part, merged in zip(by_hash, results, strict=True):
        for number, shard in zip(part.shards, merged.shards, strict=True):
            _put_shard(folder, f"{site_format.SEQUENCES}{number}", shard)
    fields = _write_filter_files(plan, wanted, blocks.ids, layout, folder)
    about_words, vocabulary_files = finishing.result()
    for name, data in vocabulary_files.items():
        folder.put(name, data)
    if base:
        del about_words["endings"]  # the readers use the base's
    described = {
        "folder": output.finish_folder(folder),
        "firstBlock": first_block,
        "blocks": blocks.count,
        "sequenceShards": by_hash[0].of,
        "fields": fields,
        **about_words,
    }
    return Segment(described, blocks.ids, context.mean_length)


def _plan_merge(
    work: Work, plan: Plan, division: Division, blocks: text_blocks.Blocks, tuning: Tuning
) -> tuple[merge.Context, list[merge.WordRange], list[merge.HashRange]]:
    placement, path = (
        blocks.placement(plan.priors[division.to_write]),
        work.scratch / "placement.npz",
    )
    # A listing has lost the text that it borrows. The rest must not score as on a short page.
    listings = np.flatnonzero(~plan.is_counted[division.to_write])
    words_before = plan.jobs.sizes[division.to_write][listings] // _BYTES_PER_WORD
    np.maximum.at(placement.lengths, blocks.page_of[listings], words_before.astype(np.uint32))
    np.savez(path, **placement._asdict())
    if division.base:  # so that the scores of both segments compare
        mean_length = division.base.mean_length
    else:
        lengths = placement.lengths[blocks.page_of[: plan.pages]]
        mean_length = float(lengths[plan.is_counted[: plan.pages]].mean())
    spills, starts = blocks.spills, blocks.spill_starts
    paths = [spill.path for spill in spills]
    return (
        merge.Context(paths, starts, path, int(plan.is_counted.sum()), mean_length, *tuning),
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
    for done, merged in enumerate(work.pool.each(merge.merge, context, parts, merge.memory_for), 1):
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
