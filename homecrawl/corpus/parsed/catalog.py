"""Keeps the parsed pages in step with the cache, parsing only the pairs that have changed."""

import struct
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
lazy import numpy as np

from homecrawl.corpus.parsed.jobs import (
    Context,
    Job,
    NotParsed,
    Outcome,
    make_rows,
    size_of,
    tree_size_of,
)
from homecrawl.corpus.parsed.page_store import PageStore, Row, page_id
from homecrawl.corpus.parsed.parsing import Reading
from homecrawl.corpus.parsed.rows import (
    row_stamp,
    row_without_page,
    summary_of_sidecar,
)
from homecrawl.errors import Refused
from homecrawl.extract import file_types
from homecrawl.extract.fields import check_selectors
from homecrawl.extract.page import MarkedField
from homecrawl.rules.admission import Admission
from homecrawl.settings import Field
from homecrawl.storage.database import signature
from homecrawl.workers.pool import HTML_AT_ONCE, Pool, batched
from homecrawl.workspace import Workspace
lazy from homecrawl.extract.documents import check_installed

Progress = Callable[[str, int, int], None]  # a step's name, how much is done, of how much

# A pair in the cache, for `struct` and for numpy, which a build with nothing to do never loads.
_PAIR = struct.Struct("<16sqIIQ")
_PAIR_COLUMNS = [
    ("id", "<i8"),
    ("rest_of_key", "<i8"),
    ("stamp", "<i8"),
    ("size", "<u4"),
    ("file_type", "<u4"),
    ("written", "<u8"),
]
_LARGEST_SIZE = 2**32 - 1
_TRY_AGAIN = 0  # a stamp that no files have
_BATCH_PAGES, _BATCH_BYTES = 100, 2_000_000
_GROUP_PAGES, _GROUP_BYTES = 25, 500_000
_FEWEST_BATCHES = 8  # for each worker, so that they finish together
_COMMIT_SECONDS = 0.2


class Synced(NamedTuple):
    """What bringing a catalog up to date took and found, in pages."""

    parsed: int
    damaged: int
    to_retry: int  # they failed for a cause that may pass, such as a shortage of memory


class Catalog:
    """One workspace's rules and parsed pages. `sync` it within `Workspace.indexing`."""

    def __init__(
        self, workspace: Workspace, folder: Path | None = None, admission: Admission | None = None
    ) -> None:
        self.workspace, self.folder = workspace, folder or workspace.parsed
        self.admission = admission or Admission.read(workspace)
        self.settings = settings = self.admission.settings
        check_selectors(settings)
        if settings.crawl.documents:
            check_installed()
        self._reading = Reading.under(self.admission)
        self._listing = bytearray()
        self.listed = 0

    @staticmethod
    def prepare(pool: Pool) -> None:
        pool.prepare(make_rows)

    def list_files(self) -> int:
        """Look at the cache folder, and return a number that changes when it or the rules do."""
        cache, total = self.admission.cache, 0
        self._listing = bytearray()
        for key in cache.keys():  # noqa: SIM118 (not a dict)
            stamp = cache.stamp(key)
            pair = _PAIR.pack(
                bytes.fromhex(key),
                row_stamp(self._reading, stamp),
                min(stamp.size, _LARGEST_SIZE),
                file_types.KINDS.index(stamp.file_type),
                stamp.written,
            )
            self._listing += pair
            total += zlib.crc32(pair) * (stamp.signature | 1)
        self.listed = len(self._listing) // _PAIR.size
        rules = signature(
            self.admission.sites, self.admission.filters.text, self.admission.settings
        )
        return (total + int(rules, 16)) % 2**63

    def sync(self, pool: Pool, progress: Progress) -> Synced:
        """Bring the parsed pages in line with the files that `list_files` saw."""
        listing = np.frombuffer(self._listing, _PAIR_COLUMNS)
        with PageStore(self.folder) as store:
            known = np.fromiter(store.stamps(), [("id", "<i8"), ("stamp", "<i8")])
            store.delete(known["id"][~np.isin(known["id"], listing["id"])].tolist())
            store.commit()
            is_known = np.isin(listing["id"] ^ listing["stamp"], known["id"] ^ known["stamp"])
            changed = np.flatnonzero(~is_known)
            # In the order of the crawl: nearly that on the disk, and neighbours share their links.
            # Pages that need the memory to themselves go first, while most of it is free.
            is_ordinary = listing["size"][changed] <= HTML_AT_ONCE
            changed = changed[np.lexsort((listing["written"][changed], is_ordinary))]
            context = Context(self._reading, self.admission.cache, self.folder, not len(known))
            results = _outcomes(pool, context, self._batches(changed.data, pool.size))
            synced = self._keep(store, results, len(changed), progress)
        self._listing = bytearray()
        return synced

    def _batches(self, places: Sequence[int], workers: int) -> Iterator[list[list[Job]]]:
        """A worker takes a batch, and parses the pages of each group in it together."""
        pages = min(_BATCH_PAGES, len(places) // (_FEWEST_BATCHES * workers) + 1)
        for batch in batched(map(self._job, places), pages, _BATCH_BYTES, _size):
            for job in batch:
                self.admission.cache.read_ahead(job.key, job.file_type)
            yield list(batched(batch, _GROUP_PAGES, _GROUP_BYTES, _size))

    def _job(self, place: int) -> Job:
        key, stamp, size, file_type, _ = _PAIR.unpack_from(self._listing, place * _PAIR.size)
        return Job(key.hex(), stamp, size, file_types.KINDS[file_type])

    def _keep(
        self,
        store: PageStore,
        results: Iterable[tuple[Job, Outcome]],
        total: int,
        progress: Progress,
    ) -> Synced:
        cache, committed = self.admission.cache, 0.0
        parsed = damaged = to_retry = 0
        for done, (job, result) in enumerate(results, 1):
            if isinstance(result, Refused) and (entry := cache.read_entry(job.key)):
                summary = summary_of_sidecar(entry, basis="")
                summary.refusal = summary.refusal or result.refusal
                to_retry += result.may_pass
                result = row_without_page(summary, _TRY_AGAIN if result.may_pass else job.stamp)
            if isinstance(result, Row):
                store.put(result)
                parsed += result.page is not None
            elif result is NotParsed.SAME_CONTENT:
                store.restamp(page_id(job.key), job.stamp)
            else:
                store.delete([page_id(job.key)])
                cache.flag(job.key)
                damaged += 1
            committed = committed or time.monotonic()  # even a short burst gets somewhere
            if done == total or time.monotonic() - committed > _COMMIT_SECONDS:
                store.commit()
                committed = time.monotonic()
                progress("parsing", done, total)
        return Synced(parsed, damaged, to_retry)

    def declare(self, marked: Mapping[str, MarkedField]) -> None:
        """Add to `settings` the fields that the pages' own markup declares."""
        fields = {
            name: Field(
                meta=name,
                multiple=True,
                label=field.label,
                facet=field.is_facet,
                show=field.is_shown,
            )
            for name, field in marked.items()
        }
        own = self.admission.settings
        self.settings = msgspec.structs.replace(
            own, fields=dict(sorted(fields.items())) | own.fields
        )

    def encoded_summaries(self) -> Iterator[bytes]:
        with PageStore(self.folder) as store:
            yield from store.encoded_summaries()


def _size(job: Job) -> int:
    return size_of([job])


def _outcomes(
    pool: Pool, context: Context, batches: Iterable[list[list[Job]]]
) -> Iterator[tuple[Job, Outcome]]:
    """The parser limits apply to each group. If it breaks them, its pages are tried one by one."""
    for jobs, found in pool.map(make_rows, context, batches, size_of, tree_size_of):
        if not isinstance(found, Refused):
            yield from zip(jobs, found, strict=True)
        elif len(jobs) == 1:
            yield jobs[0], found
        else:
            yield from _outcomes(pool, context, [[[job] for job in jobs]])
