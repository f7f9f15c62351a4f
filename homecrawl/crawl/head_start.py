"""Spares the next build its parsing: a polite crawl mostly waits, so it parses pages in full."""

import time
from contextlib import suppress

from homecrawl.corpus.parsed.page_store import PageStore, Row
from homecrawl.errors import HomecrawlError
from homecrawl.settings import MB
from homecrawl.storage.cache import Entry
from homecrawl.workers.pool import HTML_AT_ONCE
from homecrawl.workspace import Workspace

_MEASURED_SECONDS = 0.5
_BUSY_SHARE = 0.2  # of a core, for fetching; parsing in full takes about twice as much again
_LONGEST_BACKLOG = 128  # pages that wait for the parser; at twice that, requests wait too
_SAVED_AT_ONCE = 1 * MB


class HeadStart:
    """Says when there is time to parse a page for the build, and saves the rows. A row that is
    lost, to a kill or for any other cause, is only made again by the build."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._rows: list[Row] = []
        self._size = 0
        self._since = time.monotonic(), time.process_time()
        self._is_idle = False

    def has_time_for(self, entry: Entry, backlog: int) -> bool:
        now = time.monotonic(), time.process_time()
        if (seconds := now[0] - self._since[0]) >= _MEASURED_SECONDS:
            self._is_idle = now[1] - self._since[1] < _BUSY_SHARE * seconds
            self._since = now
        is_suitable = entry.is_live_page and 0 <= entry.length <= HTML_AT_ONCE
        return self._is_idle and is_suitable and backlog < _LONGEST_BACKLOG

    def add(self, row: Row) -> None:
        self._rows.append(row)
        self._size += len(row.summary) + len(row.page or b"")
        if self._size >= _SAVED_AT_ONCE:
            self.save()

    def save(self) -> None:
        """Not while a build or an export is reading the store, nor if it is damaged."""
        rows, self._rows, self._size = self._rows, [], 0
        if not rows:
            return
        with (
            suppress(HomecrawlError, OSError),
            self._workspace.lock("parsing", wait=0),
            PageStore(self._workspace.parsed) as store,
        ):
            for row in rows:
                store.put(row)
            store.commit()
