"""The steps of a build that has work to do: from parsed pages to data files."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homecrawl import __version__, site_format, words
from homecrawl.corpus.catalog import Catalog, Progress
from homecrawl.corpus.selection import Selection
from homecrawl.index import scoring, verdicts
from homecrawl.index.analysis import acronyms, link_analysis
from homecrawl.index.plan import Plan, indexed_hosts
from homecrawl.index.postings import inversion, merge, runs
from homecrawl.index.postings.shards import Layout, Shard, empty_shard
from homecrawl.index.postings.vocabulary import Vocabulary
from homecrawl.index.scoring import Weights
from homecrawl.index.site.output import Output
from homecrawl.index.site.text_blocks import Blocks
from homecrawl.settings import IndexSettings
from homecrawl.storage.store import signature
from homecrawl.workers.pool import Pool
from homecrawl.workers.process import give_back_memory


class Tuning(NamedTuple):
    """For benchmarks and tests."""

    weights: Weights = Weights()
    layout: Layout = Layout()


class Writer:
    def __init__(
        self,
        catalogs: Sequence[Catalog],
        settings: IndexSettings,
        state: Path,
        scratch: Path,
        pool: Pool,
        progress: Progress,
        tuning: Tuning,
    ) -> None:
        self._catalogs, self._settings = catalogs, settings
        self._pool, self._progress = pool, progress
        self._weights, self._layout = tuning
        self._runs, self._scratch = state / "runs", scratch
        self._runs.mkdir(parents=True, exist_ok=True)
        pool.prepare(merge.merge)  # the workers load numpy while the pages are selected
        selection = Selection(catalogs, scratch)
        give_back_memory()
        self.hosts, self.left_out = indexed_hosts(selection), verdicts.count_left_out(selection)
        context = link_analysis.Context(scratch, len(self.hosts) > 1, self._layout.heap)
        links = pool.submit(link_analysis.study_links, context, selection)
        self.warnings = verdicts.record_verdicts(catalogs, selection)
        self.plan = Plan(catalogs, selection, scratch)
        salt = signature(__version__, site_format.VERSION, settings.language, self._weights)
        self.plan.complete(links.result(), self._weights, int(salt, 16))

    def invert(self) -> None:
        self._pool.prepare(inversion.invert)
        plan = self.plan
        wanted = ~np.isin(plan.signatures, runs.tidy(self._runs, plan.signatures))
        context = inversion.Context(
            [catalog.folder for catalog in self._catalogs],
            [catalog.settings.fields for catalog in self._catalogs],
            self._settings.language,
            self._scratch,
            self._runs,
            self._weights,
        )
        remaining = plan.jobs(wanted)
        jobs = (
            list(islice(remaining, n)) for n in runs.shares(plan.sizes[wanted], self._layout.run)
        )
        done, total = 0, int(wanted.sum())
        give_back_memory()
        for pages in self._pool.each(inversion.invert, context, jobs):
            done += pages
            self._progress("scoring", done, total)

    def write(self, output: Output) -> dict[str, object]:
        """Write the data files, and return what the manifest says of them."""
        self._pool.prepare(merge.merge)
        plan, found = self.plan, list(runs.list_runs(self._runs))
        blocks = Blocks(plan, found, self._layout.text_block)
        placement, path = blocks.placement(), self._scratch / "placement.npz"
        np.savez(path, **placement._asdict())
        mean_length = int(placement.lengths[placement.ids >= 0].sum()) / plan.pages
        context = merge.Context(
            [run.path for run in found],
            blocks.run_starts,
            path,
            len(plan.signatures),
            mean_length,
            self._weights,
            self._layout,
        )
        by_hash = merge.hash_ranges(found, placement.ids, self._layout)
        by_word = list(merge.word_ranges(found, blocks.run_starts, placement.ids, self._layout))
        del placement
        give_back_memory()
        results = self._merge(context, [*by_word, *by_hash], blocks, output)
        vocabulary = Vocabulary()
        for merged in islice(results, len(by_word)):
            for shard, extent in zip(merged.shards, merged.ranges, strict=True):
                _put(output, f"{site_format.WORDS}{vocabulary.add_shard(*extent)}", shard)
            vocabulary.add_words(merged.spellings, merged.endings)
        if vocabulary.is_empty:  # no page has a word
            _put(output, f"{site_format.WORDS}{vocabulary.add_shard('', '', 0)}", empty_shard())
        finishing = self._pool.submit(Vocabulary.finish, vocabulary, self._layout.directory)
        for part, merged in zip(by_hash, results, strict=True):
            for number, shard in zip(part.shards, merged.shards, strict=True):
                _put(output, f"{site_format.SEQUENCES}{number}", shard)
        of_words, files = finishing.result()
        for name, data in files.items():
            output.put(name, data)
        for n, data in enumerate(plan.fields.files(blocks.ids)):
            output.put(f"{site_format.FIELD}{n}", data)
        return {
            "pages": plan.pages,
            "head": self._layout.head,
            "sequenceShards": by_hash[0].of,
            "fields": plan.fields.describe(plan.pages),
            "ranking": self._ranking(),
            "synonyms": self._synonyms(),
            **of_words,
        }

    def _merge(
        self,
        context: merge.Context,
        parts: list[merge.WordRange | merge.HashRange],
        blocks: Blocks,
        output: Output,
    ) -> Iterator[merge.Result]:
        """The text blocks are written in between, while the workers are busy."""
        texts, share = blocks.files(), 3 * blocks.count // len(parts) + 1
        for done, merged in enumerate(self._pool.each(merge.merge, context, parts), 1):
            for name, data in islice(texts, share if done < len(parts) else None):
                output.put(name, data)
            self._progress("writing", done, len(parts))
            yield merged

    def _ranking(self) -> dict[str, int]:
        found = {
            n.removeprefix("query_"): v for n, v in self._weights._asdict().items() if "query_" in n
        }
        return found | {"sequenceStep": scoring.SEQUENCE_STEP, "longestName": scoring.LONGEST_NAME}

    def _synonyms(self) -> list[str]:
        groups = {
            *self._settings.synonyms,
            *(g for c in self._catalogs for g in c.settings.index.synonyms),
        }
        phrases = ([" ".join(words.terms(phrase)) for phrase in group] for group in groups)
        return sorted({key for group in phrases for key in acronyms.equivalents(group)})


def _put(output: Output, name: str, shard: Shard) -> None:
    output.put(name, shard.data)
    for n, tail in enumerate(shard.tails):
        output.put(f"{name}-{n}", tail)
