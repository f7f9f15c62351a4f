"""The merge step: from spill files to the data files of an index."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from homecrawl import site_format, words
from homecrawl.index import scoring
from homecrawl.index.analysis import acronyms
from homecrawl.index.plan import Plan
from homecrawl.index.postings import merge
from homecrawl.index.postings.shards import Shard, empty_shard
from homecrawl.index.postings.spills import Spill
from homecrawl.index.postings.vocabulary import Vocabulary
from homecrawl.index.request import Work
from homecrawl.index.scoring import Weights
from homecrawl.index.site import text_blocks
from homecrawl.index.site.output import Output
from homecrawl.index.tuning import Tuning
from homecrawl.workers.process import give_back_memory


def write_data_files(
    work: Work, plan: Plan, spills: Sequence[Spill], output: Output, tuning: Tuning
) -> dict[str, object]:
    """Returns what the manifest says of the files."""
    weights, layout = tuning
    work.pool.prepare(merge.merge)
    blocks = text_blocks.lay_out(plan.signatures, spills, layout.text_block)
    placement, path = blocks.placement(plan.priors), work.scratch / "placement.npz"
    np.savez(path, **placement._asdict())
    mean_length = int(placement.lengths[placement.ids >= 0].sum()) / plan.pages
    paths = [spill.path for spill in spills]
    context = merge.Context(
        paths, blocks.spill_starts, path, len(plan.signatures), mean_length, weights, layout
    )
    by_hash = merge.hash_ranges(spills, placement.ids, layout)
    by_word = list(merge.word_ranges(spills, blocks.spill_starts, placement.ids, layout))
    del placement
    give_back_memory()

    texts = blocks.files(plan.priors, plan.inbound, plan.outbound)
    results = _merge_and_write_texts(
        work, context, [*by_word, *by_hash], texts, blocks.count, output
    )
    vocabulary = _write_word_shards(islice(results, len(by_word)), output)
    finishing = work.pool.submit(Vocabulary.finish, vocabulary, layout.directory)
    for part, merged in zip(by_hash, results, strict=True):
        for number, shard in zip(part.shards, merged.shards, strict=True):
            _put_shard(output, f"{site_format.SEQUENCES}{number}", shard)
    about_words, vocabulary_files = finishing.result()
    for name, data in vocabulary_files.items():
        output.put(name, data)
    for n, data in enumerate(plan.fields.files(blocks.ids)):
        output.put(f"{site_format.FIELD}{n}", data)
    return {
        "pages": plan.pages,
        "head": layout.head,
        "sequenceShards": by_hash[0].of,
        "fields": plan.fields.describe(plan.pages),
        "ranking": _ranking(weights),
        "synonyms": _synonyms(work),
        **about_words,
    }


def _merge_and_write_texts(
    work: Work,
    context: merge.Context,
    parts: list[merge.WordRange | merge.HashRange],
    texts: Iterator[tuple[str, bytes]],
    text_count: int,
    output: Output,
) -> Iterator[merge.Result]:
    """The text blocks are written early in the merge, while the workers are busy."""
    share = 3 * text_count // len(parts) + 1
    for done, merged in enumerate(work.pool.each(merge.merge, context, parts), 1):
        for name, data in islice(texts, share if done < len(parts) else None):
            output.put(name, data)
        work.request.progress("writing", done, len(parts))
        yield merged


def _write_word_shards(results: Iterator[merge.Result], output: Output) -> Vocabulary:
    vocabulary = Vocabulary()
    for merged in results:
        for shard, extent in zip(merged.shards, merged.extents, strict=True):
            _put_shard(output, f"{site_format.WORDS}{vocabulary.add_shard(*extent)}", shard)
        vocabulary.add_words(merged.spellings, merged.endings)
    if vocabulary.is_empty:  # no page has a word
        _put_shard(output, f"{site_format.WORDS}{vocabulary.add_shard('', '', 0)}", empty_shard())
    return vocabulary


def _put_shard(output: Output, name: str, shard: Shard) -> None:
    output.put(name, shard.data)
    for n, tail in enumerate(shard.tails):
        output.put(f"{name}-{n}", tail)


def _ranking(weights: Weights) -> dict[str, int]:
    found = {n.removeprefix("query_"): v for n, v in weights._asdict().items() if "query_" in n}
    return found | {"sequenceStep": scoring.SEQUENCE_STEP, "longestName": scoring.LONGEST_NAME}


def _synonyms(work: Work) -> list[str]:
    groups = {
        *work.request.settings.synonyms,
        *(group for catalog in work.catalogs for group in catalog.settings.index.synonyms),
    }
    phrases = ([" ".join(words.terms(phrase)) for phrase in group] for group in groups)
    return sorted({key for group in phrases for key in acronyms.equivalents(group)})
