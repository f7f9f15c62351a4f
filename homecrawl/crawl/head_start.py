"""Spares the next build its parsing: a polite crawl mostly waits, so it parses pages in full."""

import time
from contextlib import suppress

from homecrawl.corpus.parsed.page_store import PageStore, Row
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.records import State
from homecrawl.errors import HomecrawlError
from homecrawl.settings import MB
from homecrawl.storage.cache import Entry
from homecrawl.storage.database import healing
from homecrawl.workspace import Workspace

_MEASURED_SECONDS = 0.5
_BUSY_SHARE = 0.2  # of a core, for fetching; parsing in full takes about twice as much again
_LONGEST_BACKLOG = 128  # pages that wait for the parser; at twice that, requests wait too
_HOLD_UP_SHARE = 0.05  # of the run's time, for which requests may wait for links
_LARGEST_BODY = 7 * MB  # a larger one is left to the build, which has the memory for it
_SAVED_AT_ONCE = 1 * MB


class HeadStart:
    """Says when there is time to parse a page for the build, and saves the rows. A row that is
    lost, to a kill or for any other cause, is only made again by the build."""

    def __init__(self, workspace: Workspace, frontier: Frontier) -> None:
        self._workspace, self._frontier = workspace, frontier
        self._rows: list[Row] = []
        self._size = 0
        self._began = self._measured_at = time.monotonic()
        self._processor_seconds = time.process_time()  # at that time
        self._is_idle = False
        self._held_up_seconds = 0.0

    def has_time_for(self, entry: Entry, backlog: int) -> bool:
        """`backlog` is the number of pages that the parser has yet to answer for."""
        now = time.monotonic()
        if (seconds := now - self._measured_at) >= _MEASURED_SECONDS:
            self._is_idle = time.process_time() - self._processor_seconds < _BUSY_SHARE * seconds
            self._measured_at, self._processor_seconds = now, time.process_time()
        is_in_the_way = self._held_up_seconds > _HOLD_UP_SHARE * (now - self._began)
        is_suitable = entry.is_live_page and 0 <= entry.length <= _LARGEST_BODY
        return self._is_idle and not is_in_the_way and is_suitable and backlog < _LONGEST_BACKLOG

    def note_parsing(self, seconds: float, backlog: int) -> None:
        """Along a chain of pages, the next request waits for the links of the last."""
        if self._frontier.count(State.QUEUED) <= backlog:
            self._held_up_seconds += seconds

    def add(self, row: Row) -> None:
        self._rows.append(row)
        self._size += len(row.summary) + len(row.page or b"")
        if self._size >= _SAVED_AT_ONCE:
            self.save()

    def save(self) -> None:
        """Not while a build or an export is reading the store."""
        if self._rows:
            with suppress(HomecrawlError, OSError), self._workspace.lock("parser", wait=0):
                healing([self._workspace.parsed], self._write)
        self._rows, self._size = [], 0

    def _write(self) -> None:
        with PageStore(self._workspace.parsed) as store:
            for row in self._rows:
                store.put(row)
            store.commit()
