"""The steps of a build that has work to do: from parsed pages to data files."""

import shutil
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homecrawl import files, site_format, words
from homecrawl.corpus.catalog import Catalog, Progress
from homecrawl.corpus.pool import Pool
from homecrawl.corpus.selection import DUPLICATE, Selection
from homecrawl.corpus.store import signature
from homecrawl.index import acronyms, inversion, merge, runs, scoring
from homecrawl.index.blocks import Blocks
from homecrawl.index.output import Output
from homecrawl.index.plan import Plan
from homecrawl.index.scoring import Weights
from homecrawl.index.shards import Layout, Shard, empty_shard
from homecrawl.index.vocabulary import Vocabulary
from homecrawl.settings import IndexSettings

_WARNINGS_SHOWN = 5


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
        pool: Pool,
        progress: Progress,
        tuning: Tuning,
    ) -> None:
        self._catalogs, self._settings, self._pool, self._progress = (
            catalogs,
            settings,
            pool,
            progress,
        )
        self._weights, self._layout = tuning
        self._runs, self._scratch = state / "runs", state / "scratch"
        shutil.rmtree(self._scratch, ignore_errors=True)
        for folder in (self._runs, self._scratch):
            folder.mkdir(parents=True, exist_ok=True)
        pool.start(inversion.__name__)
        self.selection = Selection(catalogs)
        salt = signature(site_format.VERSION, settings.language, self._weights)
        self.plan = Plan(self.selection, self._scratch, self._weights, salt)

    def invert(self) -> None:
        plan = self.plan
        wanted = ~np.isin(plan.signatures, runs.tidy(self._runs, plan.signatures))
        context = inversion.Context(
            [catalog.folder for catalog in self._catalogs],
            [catalog.settings.fields for catalog in self._catalogs],
            self._settings.language,
            plan.anchor_texts,
            self._runs,
            self._weights,
        )
        done, total = 0, int(wanted.sum())
        for pages in self._pool.each(inversion.invert, context, plan.batches(wanted)):
            done += pages
            self._progress("scoring", done, total)
        plan.forget_anchors()

    def write(self, output: Output) -> dict[str, object]:
        """Write the data files, and return what the manifest says of them."""
        self._pool.start(merge.__name__)
        plan, found = self.plan, list(runs.list_runs(self._runs))
        blocks = Blocks(plan, found, self._layout.text_block)
        placement, path = blocks.placement(), self._scratch / f"{uuid.uuid4().hex}.npz"
        np.savez(path, **placement._asdict())
        mean_length = int(placement.lengths[placement.ids >= 0].sum()) / plan.pages
        paths, starts, documents = (
            [run.path for run in found],
            blocks.run_starts,
            len(plan.signatures),
        )
        context = merge.Context(
            paths, starts, path, documents, mean_length, self._weights, self._layout
        )
        by_hash = merge.hash_ranges(found, placement.ids, self._layout)
        by_word = list(merge.word_ranges(found, starts, placement.ids, self._layout))
        del placement
        vocabulary, steps = Vocabulary(), len(by_hash) + len(by_word)
        for n, merged in enumerate(self._pool.each(merge.merge_words, context, by_word)):
            for shard, extent in zip(merged.shards, merged.ranges, strict=True):
                _put(output, f"{site_format.WORDS}{vocabulary.add_shard(*extent)}", shard)
            vocabulary.add_words(merged.spellings, merged.endings)
            self._progress("writing", n + 1, steps)
        if not by_word:  # no page has a word
            _put(output, f"{site_format.WORDS}{vocabulary.add_shard('', '', 0)}", empty_shard())
        for n, shards in enumerate(self._pool.each(merge.merge_sequences, context, by_hash)):
            for number, shard in zip(by_hash[n].shards, shards, strict=True):
                _put(output, f"{site_format.SEQUENCES}{number}", shard)
            self._progress("writing", len(by_word) + n + 1, steps)
        blocks.write(output.put)
        for n, data in enumerate(plan.fields.files(blocks.ids)):
            output.put(f"{site_format.FIELD}{n}", data)
        shutil.rmtree(self._scratch, ignore_errors=True)
        return {
            "pages": plan.pages,
            "head": self._layout.head,
            "sequenceShards": by_hash[0].of,
            "fields": plan.fields.describe(plan.pages),
            "ranking": self._ranking(),
            "synonyms": self._synonyms(),
            **vocabulary.write(output.put, self._layout.directory),
        }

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

    def record_verdicts(self) -> tuple[Counter[str], list[str]]:
        """Save why each cached URL is in the index or not, for `why`. Returns how many were left
        out for each reason, and some warnings about fields and selectors."""
        selection, warnings = self.selection, list[str]()
        originals = set(selection.final[selection.verdicts == selection.code(DUPLICATE)].tolist())
        shown = {
            n: summary.url
            for n, _, summary in (selection.pages() if originals else ())
            if n in originals
        }

        def lines(source: int) -> Iterator[str]:
            for page, _, summary in selection.pages(source):
                verdict = selection.reasons[selection.verdicts[page]]
                if verdict == DUPLICATE:
                    verdict += f": it is shown as {shown.get(int(selection.final[page]))}"
                if summary.warnings and not verdict and len(warnings) <= _WARNINGS_SHOWN:
                    warnings.append(f"{summary.url}: {summary.warnings[0]}")
                yield f"{summary.url}\t{verdict}\n"

        for source, catalog in enumerate(self._catalogs):
            temporary = catalog.workspace.verdicts.with_suffix(".tmp")
            with temporary.open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(lines(source))
            files.replace(temporary, catalog.workspace.verdicts)
        if len(warnings) > _WARNINGS_SHOWN:
            warnings[-1] = "More pages have such problems: `inspect URL` shows a page's."
        left_out: Counter[str] = Counter()
        for reason, count in zip(
            selection.reasons[1:], np.bincount(selection.verdicts)[1:].tolist(), strict=False
        ):
            left_out[reason.partition(":")[0]] += count
        return +left_out, warnings


def _put(output: Output, name: str, shard: Shard) -> None:
    output.put(name, shard.data)
    for n, tail in enumerate(shard.tails):
        output.put(f"{name}-{n}", tail)
