"""Pages to runs of postings, a small batch at a time. Runs in the pool's workers.

Every occurrence of a term is packed into one integer, so a single sort groups them by term, page
and piece, and no Python loop ever sees a word:

    key (32 bits) | page (9) | piece (10) | channel (3) | written as the key (1) | evidence (9)
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl import words
from homecrawl.arrays import bounds, offsets, packed, places
from homecrawl.corpus.catalog import stored_page, worker_store
from homecrawl.extract.page import Page
from homecrawl.index import scoring
from homecrawl.index.analysis.document import Document, Job
from homecrawl.index.analysis.link_texts import VOTE_STEPS, open_anchors
from homecrawl.index.postings import runs
from homecrawl.index.postings.lexicon import SEGMENT_BREAK, Lexicon, Occurrences
from homecrawl.index.scoring import UNIT, Weights
from homecrawl.settings import Field
from homecrawl.workers.pool import batched

_MOST_PAGES, _BATCH_BYTES = 512, 400_000
_LEAD_WORDS = 3
_TRUE_HEADINGS = scoring.H1, scoring.LINKED_TERM
_KEY, _PAGE, _PIECE, _CHANNEL, _WRITTEN = 32, 23, 13, 10, 9
_PIECE_PULL = np.array([1, 2, 8, 16, 0, 0, 0], np.uint32)  # by channel: what makes a piece best
_lexicon = Lexicon()

Packed = NDArray[np.uint64]


class Context(NamedTuple):
    stores: Sequence[Path]
    fields: Sequence[Mapping[str, Field]]
    language: str
    scratch: Path
    runs: Path
    weights: Weights


def invert(context: Context, jobs: list[Job]) -> int:
    """Write the pages as one run, or as several if their words fill the lexicon. Returns how
    many they are."""
    global _lexicon
    run = runs.Inverted()
    for batch in batched(jobs, _MOST_PAGES, _BATCH_BYTES, lambda job: job.size):
        _invert_batch(context, batch, run)
        if _lexicon.is_full or batch[-1] is jobs[-1]:
            keys = list(_lexicon.keys_met)
            if _lexicon.is_full:
                _lexicon = Lexicon()
            runs.write_run(context.runs, run, keys)
            run, keys = runs.Inverted(), []
    return len(jobs)


def _invert_batch(context: Context, jobs: list[Job], run: runs.Inverted) -> None:
    with open_anchors(context.scratch) as anchors:
        documents = [
            Document(job, _page(context, job), context.fields[job.source], anchors) for job in jobs
        ]
    segments = [segment for document in documents for segment in document.segments]
    batch = _Batch(context, documents, _lexicon.read(SEGMENT_BREAK.join(segments)))
    signatures, pieces = [job.signature for job in jobs], [d.pieces for d in documents]
    run.add(signatures, batch.lengths.tolist(), pieces, batch.word_rows(), batch.sequence_rows())


def _page(context: Context, job: Job) -> Page:
    if not job.name:
        return Page(job.url)
    return stored_page(worker_store(context.stores[job.source]), job.name)


def _evidence_bits(evidence: NDArray[np.floating]) -> NDArray[np.uint32]:
    return np.clip(evidence * UNIT + 0.5, 1, scoring.MOST_EVIDENCE).astype(np.uint32)


class _Batch:
    def __init__(self, context: Context, documents: list[Document], found: Occurrences) -> None:
        self._context, self._documents, self._found = context, documents, found
        weights = context.weights
        segment = found.segment_of_line
        labels = np.array([label for d in documents for label in d.labels], np.uint32)[segment]
        counts = [len(document.labels) for document in documents]
        # Each of these has a value for each line.
        self._page = np.repeat(np.arange(len(documents), dtype=np.uint32), counts)[segment]
        self._kind, self._votes = labels & 15, (labels >> 4 & 255) / np.float32(VOTE_STEPS)
        length = np.bincount(found.line, found.is_word, len(segment))
        self._where = self._page << _PAGE | labels >> 12 << _PIECE
        is_text = self._kind < scoring.LISTED
        is_listed = np.frombuffer(b"".join(document.is_listed for document in documents), bool)
        listed = np.flatnonzero(is_text)[is_listed]
        self._kind[listed[~np.isin(self._kind[listed], _TRUE_HEADINGS)]] = scoring.LISTED
        self.lengths = np.bincount(self._page, length * is_text, len(documents)).astype(np.uint32)
        worth = scoring.evidence(
            weights, self._kind, self._votes, np.maximum(found.tokens_in_line, 1)
        )
        self._rest = self._where[found.line] | self._weigh(worth)

    def _weigh(self, worth: NDArray[np.floating]) -> NDArray[np.uint32]:
        """Each occurrence's channel and evidence, given what its line is worth. The first words
        of a block often name what it is about."""
        found, weights = self._found, self._context.weights
        place = found.place
        channel = scoring.CHANNEL[self._kind][found.line]
        kind = self._kind.astype(np.uint8)[found.line]
        channel[(kind == scoring.TEXT) & (place < _LEAD_WORDS) & ~found.is_part] = scoring.LEAD
        special = np.flatnonzero(channel)
        evidence = np.where(kind == scoring.LISTED, np.float32(weights.listed), np.float32(1))
        fall = np.where(channel[special] == scoring.LEAD, weights.lead_position, weights.position)
        evidence[special] = worth[found.line[special]] / (1 + fall * place[special])
        evidence[special] *= np.where(found.is_inner[special], weights.inner, 1)
        evidence[found.is_part] *= weights.part
        bits: NDArray[np.uint32] = channel.astype(np.uint32) << _CHANNEL
        return bits | _evidence_bits(evidence)

    def word_rows(self) -> NDArray[np.void]:
        """Their keys are the lexicon's numbers."""
        found, documents = self._found, self._documents
        languages = [d.language or self._context.language for d in documents]
        first, *others = dict.fromkeys(languages)
        if others:  # a form has a stem in each language
            keys = np.empty((len(found.form), 2), np.int32)
            for language in (first, *others):
                is_its = np.array([its == language for its in languages])[self._page][found.line]
                keys[is_its] = _lexicon.keys_of(language, found.form[is_its])
        else:
            keys = _lexicon.keys_of(first, found.form)
        stem, alias, number = keys[:, 0], keys[:, 1], _lexicon.keys_met.__getitem__
        is_same = stem == alias
        inflected = np.flatnonzero(~is_same)
        extra = [
            number(k) << _KEY | n << _PAGE for n, d in enumerate(documents) for k in d.equivalents
        ]
        return self._rows(
            packed(stem, self._rest | (is_same & found.is_word).astype(np.uint32) << _WRITTEN),
            packed(alias[inflected], self._rest[inflected] >> _PAGE << _PAGE),
            np.array(extra, np.uint64),
        )

    def sequence_rows(self) -> NDArray[np.void]:
        """Adjacent words, whole names, and the words of text fields, by their hashes."""
        found = self._found
        in_text = np.flatnonzero(found.is_word)
        form, line, rest = (column.take(in_text) for column in (found.form, found.line, self._rest))
        hashes, multiplier = np.array(_lexicon.forms.hashes)[form], np.uint32(words.MULTIPLIER)
        first = np.flatnonzero(line[1:] == line[:-1])
        seed = np.uint32(words.PAIR * words.MULTIPLIER & 0xFFFFFFFF)
        pairs = (seed + hashes[first]) * multiplier + hashes[first + 1]
        fields = [
            h << _KEY | n << _PAGE for n, d in enumerate(self._documents) for h in d.field_hashes
        ]
        named = np.flatnonzero(
            ~np.isin(self._kind, (scoring.TEXT, scoring.LISTED, scoring.META))[line]
        )
        return self._rows(
            packed(pairs, rest[first]),
            self._names(
                line[named], hashes[named], np.array(_lexicon.forms.is_number, bool)[form[named]]
            ),
            np.array(fields, np.uint64),
        )

    def _names(
        self, line: NDArray[np.int32], hashes: NDArray[np.uint32], is_number: NDArray[np.bool_]
    ) -> Packed:
        """Each short title, heading or link text as one term, without its section number."""
        edges = bounds(line)
        words_before = offsets(~is_number)
        is_named = words_before[1:] > np.repeat(words_before[edges[:-1]], np.diff(edges))
        line, hashes = line[is_named], hashes[is_named]
        edges = bounds(line)
        lines, length, place = line[edges[:-1]], np.diff(edges), places(edges)
        names, of_line = (
            np.full(len(lines), words.NAME, np.uint32),
            np.repeat(np.arange(len(lines)), length),
        )
        for n in range(scoring.LONGEST_NAME):
            at = np.flatnonzero(place == n)
            names[of_line[at]] = names[of_line[at]] * np.uint32(words.MULTIPLIER) + hashes[at]
        names, lines = names[length <= scoring.LONGEST_NAME], lines[length <= scoring.LONGEST_NAME]
        kind = self._kind[lines]
        worth = scoring.evidence(
            self._context.weights, kind, self._votes[lines], np.ones_like(kind)
        )
        channel = scoring.CHANNEL[kind].astype(np.uint32)
        return packed(names, self._where[lines] | channel << _CHANNEL | _evidence_bits(worth))

    def _rows(self, *parts: Packed) -> NDArray[np.void]:
        """Sum the occurrences into one row for each key and page."""
        found = np.concatenate(parts)
        found.sort()
        rest, keys = found.view("<u4").reshape(-1, 2).T
        # First by channel within each piece, then by piece, then by page.
        starts = bounds(found >> _CHANNEL)
        evidence = np.add.reduceat(rest & scoring.MOST_EVIDENCE, starts[:-1]).astype(np.uint32)
        count, last = np.diff(starts).astype(np.uint32), found[starts[1:] - 1]
        channel = (last >> _CHANNEL & 7).astype(np.uint8)
        edges = bounds(last >> _PAGE)
        first = edges[:-1]
        rows = np.zeros(len(first), runs.ROW)
        rows["key"], rows["page"] = keys[starts[first]], last[first] >> _PAGE & _MOST_PAGES - 1
        rows["is_written"] = np.bitwise_or.reduceat(last, first) >> _WRITTEN & 1
        frequency = np.where(
            channel == scoring.BODY, evidence, count * UNIT * (channel <= scoring.NAMES)
        )
        rows["frequency"] = np.minimum(np.add.reduceat(frequency, first), 0xFFFF)
        pieces = bounds(last >> _PIECE)[:-1]
        pull = np.add.reduceat(evidence * _PIECE_PULL[channel], pieces).astype(np.uint64)
        ranked = pull << 10 | ~last[pieces] >> _PIECE & 1023
        rows["piece"] = ~np.maximum.reduceat(ranked, bounds(last[pieces] >> _PAGE)[:-1]) & 1023
        special = np.flatnonzero(channel)
        cell = np.repeat(np.arange(len(rows)), np.diff(edges))[special] << 3 | channel[special]
        cells, which = np.unique(cell, return_inverse=True)
        scores = scoring.saturate(
            self._context.weights, cells & 7, np.bincount(which, evidence[special]) / UNIT
        )
        rows["fields"] = np.minimum(
            np.bincount(cells >> 3, scores, len(rows)) / runs.FIELD_STEP + 0.5, 255
        )
        return rows
