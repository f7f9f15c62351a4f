"""The workers' side of the catalog: a few cached pairs at a time become rows."""

from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from homecrawl.corpus.parsed.page_store import Row, page_id, worker_store
from homecrawl.corpus.parsed.parsing import Reading, parse_size, to_page
from homecrawl.corpus.parsed.rows import (
    basis_of,
    row_with_page,
    row_without_page,
    summary_of_sidecar,
)
from homecrawl.corpus.parsed.summary import Summary
from homecrawl.errors import Refused
from homecrawl.extract import file_types
from homecrawl.extract.page import Page
from homecrawl.reasons import Reason, Refusal
from homecrawl.storage.cache import Cache, Damaged


class Job(NamedTuple):
    """A pair whose files or settings have changed."""

    key: str
    stamp: int
    size: int
    file_type: str


class Context(NamedTuple):
    """What is the same for every pair of one catalog."""

    reading: Reading
    cache: Cache
    folder: Path
    is_new: bool


class NotParsed(Enum):
    """Why a pair gives no row."""

    DAMAGED = auto()
    SAME_CONTENT = auto()  # the files were touched, and hold what they held


class _Parsed(NamedTuple):
    summary: Summary
    page: Page


type Outcome = Row | NotParsed | Refused


def size_of(jobs: list[Job]) -> int:
    """By which the parser limits are scaled."""
    return sum(parse_size(job.file_type, job.size) for job in jobs)


def tree_size_of(jobs: list[Job]) -> int:
    """A document builds no tree. It counts as one byte, so that a very large page waits for it."""
    return max(job.size if job.file_type == file_types.HTML else 1 for job in jobs)


def make_rows(context: Context, jobs: list[Job]) -> list[Outcome]:
    """All are parsed before any is summarised. The code of one step then stays in the processor's
    cache, which that of both does not fit into."""
    parsed = [_parse(context, job) for job in jobs]
    return [
        row_with_page(context.reading, found.summary, job.stamp, found.page)
        if isinstance(found, _Parsed)
        else found
        for job, found in zip(jobs, parsed, strict=True)
    ]


def _parse(context: Context, job: Job) -> _Parsed | Outcome:
    cache = context.cache
    try:
        if (entry := cache.read_entry(job.key)) is None:
            return NotParsed.DAMAGED
        body = cache.body(entry) if entry.has_body else b""
    except Damaged:
        return NotParsed.DAMAGED
    basis = basis_of(context.reading, entry, body)
    known = None if context.is_new else worker_store(context.folder).summary(page_id(job.key))
    if known and known.basis == basis:
        return NotParsed.SAME_CONTENT
    summary = summary_of_sidecar(entry, basis)
    if entry.body in file_types.DOCUMENTS and not context.reading.settings.crawl.documents:
        summary.refusal = summary.refusal or Refusal(Reason.DOCUMENTS_OFF, "they are turned off")
    elif entry.is_live or entry.probe:
        try:
            return _Parsed(summary, to_page(context.reading, entry, body))
        except Refused as refusal:
            return refusal
    return row_without_page(summary, job.stamp)
