"""The threads behind the loop. They do the slow work and post what comes of it back to the loop."""

import os
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

Event = Callable[[], None]  # to be run by the loop
Cores = set[int]
Events = queue.SimpleQueue[Event]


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
    """A pool that grows as needed. Its threads are daemons, so that a stuck DNS lookup cannot
    hold up an exit."""

    def __init__(self, events: Events, most: int, cores: Cores) -> None:
        self._events, self._most, self._cores = events, most, cores
        self._jobs: queue.SimpleQueue[Callable[[], Event] | None] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self.busy = 0

    @property
    def has_room(self) -> bool:
        return self.busy < self._most

    def submit[T](self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """Run `work` in a thread, and `then` with its result in the loop."""
        self.busy += 1
        if len(self._threads) < min(self.busy, self._most):
            self._threads.append(threading.Thread(target=self._serve, daemon=True))
            self._threads[-1].start()
        self._jobs.put(lambda: partial(self._finish, then, work()))

    def _finish[T](self, then: Callable[[T], None], result: T) -> None:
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
