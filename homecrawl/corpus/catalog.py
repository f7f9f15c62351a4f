"""Parsed pages, kept so that only what changed in the cache is parsed again.

A page's *name* is its bare URL and its key, so names are in the order of the index. Rows:
`t/NAME` is its Page, and `s/NAME IDENTITY` its Summary, so the keys tell which are up to date.
"""

import re
import struct
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import compress, groupby
from pathlib import Path
from typing import NamedTuple

import msgspec

from homecrawl import __version__, urls
from homecrawl.corpus.parsing import Reading, parse_size, to_page
from homecrawl.corpus.summary import Summary
from homecrawl.errors import Refused
from homecrawl.extract import file_types
from homecrawl.extract.fields import check_selectors
from homecrawl.extract.page import Page
from homecrawl.rules.admission import Admission
from homecrawl.storage.cache import Cache, Damaged, Entry
from homecrawl.storage.store import Store, signature
from homecrawl.workers.pool import HTML_AT_ONCE, Pool, batched
from homecrawl.workspace import Workspace

Progress = Callable[[str, int, int], None]  # a step's name, how much is done, of how much

_ROW = struct.Struct("<16sQIIQ")  # key, stamp, size, kind, when it was written
_BATCH_PAGES, _BATCH_BYTES = 100, 2_000_000
_COMMIT_SECONDS = 0.2
_IDENTITY, _IDENTITY_LENGTH = re.compile(" [0-9a-f]{16}"), 17
_decode_summary = msgspec.msgpack.Decoder(Summary).decode
_decode_page = msgspec.msgpack.Decoder(Page).decode


class _Job(NamedTuple):
    key: str
    stamp: int
    size: int
    kind: str


class _Context(NamedTuple):
    reading: Reading
    folder: Path
    settings: str
    is_new: bool


class _Parsed(NamedTuple):
    row: str
    summary: bytes
    page: bytes | None
    old_rows: Sequence[str] = ()  # they go in the same commit, so none outlives its text


class Catalog:
    """One workspace's rules and parsed pages. Hold the workspace's index lock to `sync` it."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.folder = workspace, workspace.state / "parsed"
        self.admission = Admission.read(workspace)
        self.settings = settings = self.admission.settings
        check_selectors(settings)
        if settings.crawl.documents:
            from homecrawl.extract.documents import check_installed

            check_installed()
        selectors = [
            (rule.match, rule.levels, rule.content, rule.excluded) for rule in settings.pages
        ]
        self._settings = signature(
            __version__,
            [rule for rule in selectors if any((*rule[1], *rule[2:]))],
            settings.fields,
            settings.limits,
            settings.crawl.documents,
            self.admission.rewrite,
        )
        self._listing = bytearray()
        self.listed = self.damaged = self.parsed = 0

    @staticmethod
    def prepare(pool: Pool) -> None:
        pool.prepare(_parse)

    def list_files(self) -> int:
        """Look at the cache folder, and return a number that changes when it or the rules do."""
        pages, salt, total = self.admission.cache, int(self._settings[:15], 16), 0
        self._listing.clear()
        for key in pages.keys():  # noqa: SIM118 (not a dict)
            stamp, size, written, kind = pages.stamp(key)
            facts = stamp ^ salt, min(size, 2**32 - 1), file_types.KINDS.index(kind), written
            self._listing += (row := _ROW.pack(bytes.fromhex(key), *facts))
            total += zlib.crc32(row) * (stamp | 1)
        self.listed = len(self._listing) // _ROW.size
        rules = signature(self.admission.sites, self.admission.filters.text, self.settings)
        return (total + int(rules, 16)) % 2**63

    def sync(self, pool: Pool, progress: Progress) -> None:
        """Bring the parsed pages in line with the files that `list_files` saw."""
        import numpy as np

        listing = np.frombuffer(self._listing, "<u8").reshape(-1, 5)
        with Store(self.folder) as store:

            def identities() -> "np.ndarray":
                return np.fromiter(map(_identity, store.names("s/")), "<u8")

            known, present = identities(), listing[:, 0] ^ listing[:, 2]
            changed = np.flatnonzero(~np.isin(present, known))
            # In the order of the crawl: nearly that on the disk, and neighbours share their links.
            # Pages that need the memory to themselves go first, while most of it is free.
            is_ordinary = listing[changed, 3].astype(np.uint32) <= HTML_AT_ONCE
            changed = changed[np.lexsort((listing[changed, 4], is_ordinary))]
            context = _Context(
                Reading.under(self.admission), self.folder, self._settings, not len(known)
            )
            outdated, committed = len(known) + len(changed) - len(present), 0.0
            results = pool.map(_parse, context, self._batches(changed.data), _size, _tree_size)
            for done, (job, parsed) in enumerate(results, 1):
                outdated -= self._keep(store, job, parsed)
                committed = committed or time.monotonic()  # even a short burst gets somewhere
                if done == len(changed) or time.monotonic() - committed > _COMMIT_SECONDS:
                    store.commit()
                    committed = time.monotonic()
                    progress("parsing", done, len(changed))
            if outdated:
                _forget(store, compress(store.names("s/"), ~np.isin(identities(), present)))
        self._listing = bytearray()

    def _batches(self, places: Iterable[int]) -> Iterator[list[_Job]]:
        for batch in batched(map(self._job, places), _BATCH_PAGES, _BATCH_BYTES, _size):
            for job in batch:
                self.admission.cache.read_ahead(job.key, job.kind)
            yield batch

    def _job(self, place: int) -> _Job:
        key, stamp, size, kind, _ = _ROW.unpack_from(self._listing, place * _ROW.size)
        return _Job(key.hex(), stamp, size, file_types.KINDS[kind])

    def _keep(self, store: Store, job: _Job, parsed: _Parsed | Refused | None) -> int:
        """Returns how many rows this one replaces."""
        if isinstance(parsed, Refused) and (entry := self.admission.cache.read_entry(job.key)):
            summary = Summary(
                urls.join(entry.url) or entry.url, job.key, job.stamp, "", problem=str(parsed)
            )
            parsed = _Parsed(_row(summary), msgspec.msgpack.encode(summary), None)
        if not isinstance(parsed, _Parsed):
            self.damaged += 1
            self.admission.cache.flag(job.key)
            return 0
        for row in parsed.old_rows:
            store.put(row, None)
        store.put(parsed.row, parsed.summary)
        if parsed.page is not None:
            self.parsed += 1
            store.put(f"t/{_name_in(parsed.row)}", parsed.page)
        return len(parsed.old_rows)

    def packed_summaries(self) -> Iterator[bytes]:
        """Every cached URL, in order, the pages of a host and of a folder together."""
        with Store(self.folder) as store:
            yield from store.values("s/")


def stored_page(store: Store, name: str) -> Page:
    """The page without the links that are in its summary: all, unless it says nofollow."""
    return _decode_page(store.get(f"t/{name}") or b"")


@cache
def worker_store(folder: Path) -> Store:
    """A worker's connection, open until the worker ends."""
    return Store(folder)


def _forget(store: Store, rows: Iterable[str]) -> None:
    for name, its_rows in groupby(rows, _name_in):
        for row in (outdated := set(its_rows)):
            store.put(row, None)
        if all(row in outdated for row, _ in _rows_of_page(store, name)):
            store.put(f"t/{name}", None)
    store.commit()


def _rows_of_page(store: Store, name: str) -> list[tuple[str, bytes]]:
    """One at most, unless a build was cut off."""
    return store.first(f"s/{name}", 99)


def _row(summary: Summary) -> str:
    identity = int.from_bytes(bytes.fromhex(summary.key[:16]), "little") ^ summary.stamp
    return f"s/{summary.name} {identity:016x}"


def _name_in(row: str) -> str:
    return row[2:-_IDENTITY_LENGTH]


def _identity(row: str) -> int:
    """Of the page's key, its files and the settings."""
    if not _IDENTITY.fullmatch(ending := row[-_IDENTITY_LENGTH:]):
        raise msgspec.DecodeError("a row with a strange name")
    return int(ending, 16)


def _size(job: _Job) -> int:
    return parse_size(job.kind, job.size)


def _tree_size(job: _Job) -> int:
    return job.size if job.kind == file_types.HTML else 1  # so that a very large page waits for it


def _parse(context: _Context, job: _Job) -> _Parsed | None:
    """Runs in a worker. None for a damaged pair."""
    pages = Cache(context.reading.cache)
    try:
        if (entry := pages.read_entry(job.key)) is None:
            return None
        body = pages.body(entry) if entry.has_body else b""
    except Damaged:
        return None
    summary, page = _outline(context, job, entry, body), None
    old = [] if context.is_new else _rows_of_page(worker_store(context.folder), summary.name)
    if old and (known := _decode_summary(old[0][1])).basis == summary.basis:
        summary = msgspec.structs.replace(known, stamp=job.stamp)
    elif entry.body in file_types.DOCUMENTS and not context.reading.settings.crawl.documents:
        summary.problem = summary.problem or "document: documents are turned off"
    elif entry.has_body:
        try:
            page = to_page(context.reading, entry, body)
            summary.describe(page)
            page.link_texts = list(dict.fromkeys([link.text for link in page.links]))
            page.links = page.links if page.nofollow else []
        except Refused as refusal:
            summary.problem = summary.problem or str(refusal)
    encode = msgspec.msgpack.encode
    return _Parsed(
        _row(summary), encode(summary), encode(page) if page else None, [row for row, _ in old]
    )


def _outline(context: _Context, job: _Job, entry: Entry, body: bytes) -> Summary:
    facts = entry.content_type, entry.x_robots_tag, entry.location, entry.problem, entry.login
    basis = signature(context.settings, entry.url, entry.digest or zlib.crc32(body), facts)
    url = entry.url if entry.format else urls.join(entry.url) or entry.url
    return Summary(
        url, job.key, job.stamp, basis, entry.body, entry.problem, entry.location, entry.login
    )
