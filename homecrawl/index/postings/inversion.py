"""The invert step: pages to spill files of postings, in the pool's workers."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from zlib_ng import zlib_ng

from homecrawl.arrays import Flags
from homecrawl.corpus.parsed.page_store import worker_store
from homecrawl.extract.page import Page
from homecrawl.index.analysis.document import Document, Job, make_document
from homecrawl.index.analysis.link_texts import open_anchors
from homecrawl.index.postings import large_pages, occurrences, spills
from homecrawl.index.postings.lexicon import Lexicon
from homecrawl.index.request import Work
from homecrawl.index.scoring import Weights
from homecrawl.index.tuning import Tuning
from homecrawl.settings import Field
from homecrawl.workers.memory import give_back_memory
from homecrawl.workers.pool import batched
lazy from homecrawl.index.documents import Documents

_BATCH_BYTES, _MOST_CHUNKS = 300_000, 90_000
_PORTION_OF_WORKERS = {1: 1, 2: 1, 3: 0.6}  # of the usual spill and lexicon, to share the memory
_SMALLEST_PORTION = 0.4
_TEXT_LEVEL = 5  # of compression
_lexicon = Lexicon()  # a worker keeps it from one job to the next


class _Context(NamedTuple):
    stores: Sequence[Path]
    fields: Sequence[Mapping[str, Field]]
    language: str
    scratch: Path
    folder: Path
    weights: Weights
    most_chunks: int  # in a worker's lexicon


def invert_documents(
    work: Work, documents: Documents, wanted: Flags, tuning: Tuning
) -> list[spills.Spill]:
    """Returns spill files that hold the wanted documents. An earlier build's are used again."""
    if wanted.any():
        work.get_ready_for(_invert)
    folder = work.state / "spills"
    folder.mkdir(parents=True, exist_ok=True)
    inverted_before = spills.tidy(folder, documents.signatures[wanted])
    missing = wanted & ~np.isin(documents.signatures, inverted_before)
    portion = _PORTION_OF_WORKERS.get(work.pool.size, _SMALLEST_PORTION)
    context = _Context(
        [catalog.folder for catalog in work.catalogs],
        [catalog.settings.fields for catalog in work.catalogs],
        work.request.settings.language,
        work.scratch,
        folder,
        tuning.weights,
        int(_MOST_CHUNKS * portion),
    )
    jobs = documents.jobs(missing)
    shares = spills.shares(documents.sizes[missing], tuning.layout.spill.with_lower_top(portion))
    done, total = 0, int(missing.sum())
    give_back_memory()
    for count in work.pool.each(_invert, context, (list(islice(jobs, n)) for n in shares)):
        done += count
        work.request.progress("scoring", done, total)
    if total:
        work.pool.call_in_each_worker(_forget_words)
    return spills.list_spills(folder)


def _forget_words() -> None:
    global _lexicon
    _lexicon = Lexicon()


def _invert(context: _Context, jobs: list[Job]) -> int:
    """Write the pages as one spill file, or as several if their words fill the lexicon. A very
    large page gets one of its own. Returns how many the pages are."""
    for job in jobs:
        if job.size > large_pages.LARGE_BYTES:
            _forget_words()  # it needs the memory
            _invert_large_page(context, job)
    others, inverted = (
        [job for job in jobs if job.size <= large_pages.LARGE_BYTES],
        spills.Inverted(),
    )
    for batch in batched(others, occurrences.MOST_PAGES, _BATCH_BYTES, lambda job: job.size):
        documents = _documents(context, batch)
        postings = occurrences.invert(documents, _lexicon, context.language, context.weights)
        _add(inverted, batch, documents, postings)
        del documents, postings
        is_full = len(_lexicon) > context.most_chunks
        if is_full or batch[-1] is others[-1]:
            terms = spills.pack_terms(inverted.word_rows(), list(_lexicon.keys_met))
            if is_full:
                _forget_words()
            spills.write_spill(context.folder, inverted, terms)
            inverted = spills.Inverted()
            give_back_memory()
    return len(jobs)


def _invert_large_page(context: _Context, job: Job) -> None:
    documents, inverted = _documents(context, [job]), spills.Inverted()
    postings, terms = large_pages.invert(documents[0], context.language, context.weights)
    _add(inverted, [job], documents, postings)
    del documents, postings
    spills.write_spill(context.folder, inverted, terms)


def _documents(context: _Context, jobs: list[Job]) -> list[Document]:
    """Each step takes all the pages, so that its code and tables stay in the processor's cache."""
    stores = [worker_store(context.stores[job.source]) for job in jobs]
    pages = [
        Page(job.url) if job.store_id is None else store.page(job.store_id)
        for job, store in zip(jobs, stores, strict=True)
    ]
    with open_anchors(context.scratch) as anchors:
        return [
            make_document(job, page, store, context.fields[job.source], anchors)
            for job, page, store in zip(jobs, pages, stores, strict=True)
        ]


def _add(
    inverted: spills.Inverted,
    jobs: list[Job],
    documents: list[Document],
    postings: occurrences.Postings,
) -> None:
    signatures = [job.signature for job in jobs]
    pieces = [[zlib_ng.compress(piece, _TEXT_LEVEL) for piece in d.pieces] for d in documents]
    inverted.add(signatures, postings.lengths, pieces, postings.words, postings.sequences)
