"""The threads behind the loop. They do the slow work and post what comes of it back to the loop."""

import os
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from homecrawl.corpus.parsing import Reading, entry_size
from homecrawl.crawl.scan import Scan, ScanJob, scan
from homecrawl.errors import Refused
from homecrawl.workers.pool import Pool

T = TypeVar("T")
Event = Callable[[], None]  # to be run by the loop
Cores = set[int]
Events = queue.SimpleQueue[Event]
OnScan = Callable[[Scan | Refused], None]

_BATCH = 32


def all_cores() -> Cores:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()


def one_core(cores: Cores) -> Cores:
    """Python runs one thread at a time, and changing threads is much cheaper within a core: a
    crawl of a fast site takes a third less time. The parser's process gets the other cores."""
    return {sorted(cores)[os.getpid() % len(cores)]} if cores else cores


def run_on(cores: Cores) -> None:
    """For this thread alone, and where the system allows it."""
    if hasattr(os, "sched_setaffinity"):
        with suppress(OSError):
            os.sched_setaffinity(0, cores)


def _raise(error: BaseException) -> None:
    raise error


class Threads:
    """Started as needed. They are daemons, so that a stuck DNS lookup cannot hold up an exit."""

    def __init__(self, events: Events, most: int, cores: Cores) -> None:
        self._events, self.most, self._cores = events, most, cores
        self._jobs: queue.SimpleQueue[Callable[[], Event] | None] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self.busy = 0

    def submit(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """Run `work` in a thread, and `then` with its result in the loop."""
        self.busy += 1
        if len(self._threads) < min(self.busy, self.most):
            self._threads.append(threading.Thread(target=self._serve, daemon=True))
            self._threads[-1].start()
        self._jobs.put(lambda: partial(self._finish, then, work()))

    def _finish(self, then: Callable[[T], None], result: T) -> None:
        self.busy -= 1
        then(result)

    def _serve(self) -> None:
        run_on(self._cores)
        while job := self._jobs.get():
            try:
                self._events.put(job())
            except BaseException as error:
                self._events.put(partial(_raise, error))

    def close(self, wait: float = 0) -> None:
        for _ in self._threads:
            self._jobs.put(None)
        for thread in self._threads if wait else ():
            thread.join(wait)


class Scanner:
    """Feeds the parser's process with whatever has piled up while it was busy."""

    def __init__(self, events: Events, reading: Reading) -> None:
        self.reading = reading
        self._pool = Pool(1, reading.settings.limits)
        self._thread = Threads(events, 1, all_cores())
        self._waiting: list[tuple[ScanJob, OnScan]] = []
        self.backlog = 0

    def warm_up(self) -> None:
        self._pool.prepare(scan)

    def submit(self, job: ScanJob, then: OnScan) -> None:
        self.backlog += 1
        self._waiting.append((job, then))
        self._send()

    def _send(self) -> None:
        if self._waiting and not self._thread.busy:
            batch, self._waiting = self._waiting[:_BATCH], self._waiting[_BATCH:]
            jobs = [job for job, _ in batch]
            work = partial(self._pool.run, scan, self.reading, jobs, _size)
            self._thread.submit(work, partial(self._deliver, [then for _, then in batch]))

    def _deliver(self, receivers: list[OnScan], results: list[Scan | Refused]) -> None:
        self._send()
        for then, result in zip(receivers, results, strict=True):
            self.backlog -= 1
            then(result)

    def close(self) -> None:
        self._thread.close()
        self._pool.close()


def _size(job: ScanJob) -> int:
    return entry_size(job.entry)
