"""Worker processes, watched so that no page can take the machine's memory or time."""

import operator
import os
import queue
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, Self, cast

import msgspec
import psutil

from homecrawl.errors import HomecrawlError, Refused
from homecrawl.reasons import Reason
from homecrawl.settings import MB, Limits
from homecrawl.workers.memory import give_back_memory
from homecrawl.workers.process import Process, Watch

_NOT_THE_PAGES_FAULT = HomecrawlError, OSError, sqlite3.Error, msgspec.DecodeError
_TICK = 0.02  # seconds between the watchdog's checks
# An idle worker that is larger than this is replaced by a new one.
_BLOATED, _BLOATED_BETWEEN_STEPS = 110 * MB, 95 * MB
HTML_AT_ONCE = 7 * MB  # in all the workers, whose trees take twenty times that


class Pool:
    """Up to `size` worker processes, started when they are first needed."""

    def __init__(self, size: int, limits: Limits) -> None:
        self.size, self.limits = size, limits
        self._idle: queue.SimpleQueue[Process] = queue.SimpleQueue()
        self._workers: set[Process] = set()
        self._closed = threading.Event()
        self._lock = threading.Condition()
        self._parsing = 0  # bytes, of each busy worker's largest page
        self._threads = ThreadPoolExecutor(size)
        threading.Thread(target=self._watch, daemon=True).start()

    def prepare(self, function: Callable[..., object]) -> None:
        """Have every worker import this function ahead of its jobs. Call it while none is busy.
        Workers that have grown are replaced, which is the only sure way to free their memory."""
        for worker in [self._idle.get() for _ in range(self._idle.qsize())]:
            self._release(worker, _BLOATED_BETWEEN_STEPS)
        for _ in range(self.size - len(self._workers)):
            self._idle.put(self._spawn())
        for worker in self._workers:
            worker.send(function)

    def call_in_each_worker(self, function: Callable[[], None]) -> None:
        """While none is busy."""
        for worker in self._workers:
            worker.call(function)

    def retire_idle_workers(self) -> None:
        with suppress(queue.Empty):
            while True:
                self._retire(self._idle.get_nowait())

    def _spawn(self) -> Process:
        with self._lock:
            if self._closed.is_set():
                raise HomecrawlError("the work was stopped")
            self._workers.add(worker := Process())
        return worker

    def _retire(self, worker: Process) -> None:
        self._workers.discard(worker)
        worker.close()

    def _release(self, worker: Process, most_memory: int) -> None:
        if (memory := worker.memory()) >= most_memory:
            worker.call(give_back_memory)
            memory = worker.memory()
        if memory < most_memory:
            self._idle.put(worker)
        else:
            self._retire(worker)

    @contextmanager
    def _room_for(self, size: int) -> Iterator[None]:
        """Large pages take turns, and a very large one has the memory to itself."""
        with self._lock:
            self._lock.wait_for(lambda: self._parsing <= max(0, HTML_AT_ONCE - size))
            self._parsing += size
            if size > HTML_AT_ONCE:
                self.retire_idle_workers()
        try:
            yield
        finally:
            with self._lock:
                self._parsing -= size
                self._lock.notify_all()

    def _watch(self) -> None:
        while not self._closed.wait(_TICK):
            for worker in list(self._workers):
                with suppress(psutil.Error):
                    worker.check(self.limits)

    def run[Shared, Item, Result](
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        items: Sequence[Item],
        size_of: Callable[[Item], int] | None = None,
    ) -> list[Result | Refused]:
        """`function(shared, item)` for each item, in one worker. With `size_of`, the items are
        pages under the parser limits, and one that breaks them gives a Refused."""
        results: list[Result | Refused] = []
        last_death = -1
        while len(results) < len(items):
            try:
                worker = self._idle.get_nowait()
            except queue.Empty:
                worker = self._spawn()
            if self._feed(worker, (function, shared, items[len(results) :]), size_of, results):
                if size_of and sum(map(size_of, items)) > MB:
                    self._release(worker, _BLOATED)  # it may hold on to a large page's memory
                else:
                    self._idle.put(worker)
                break
            self._retire(worker)
            if worker.page and worker.page.refusal:
                results.append(worker.page.refusal)
            elif worker.was_killed:  # for a page that ended just in time
                continue
            elif last_death != len(results):  # perhaps killed from outside: try once more
                last_death = len(results)
            elif size_of and not self._closed.is_set():
                cause = "the parser crashed, perhaps for lack of memory"
                results.append(Refused(Reason.PARSER_LIMIT, cause, may_pass=True))
            else:
                raise HomecrawlError("a worker process died, perhaps out of memory: try --jobs 1")
        return results

    def _feed[Item](
        self,
        worker: Process,
        job: tuple[object, object, Sequence[Item]],
        size_of: Callable[[Item], int] | None,
        results: list[Any],
    ) -> bool:
        """Append the job's results, and tell whether the worker lived through it."""
        if (size_of and not worker.load(job[0])) or not worker.send(*job):
            return False
        for item in job[2]:
            worker.page = Watch(size_of(item)) if size_of else None
            if not (received := worker.receive()):
                return False
            worker.page = None
            succeeded, answer = received
            if not succeeded and (not size_of or isinstance(answer, _NOT_THE_PAGES_FAULT)):
                raise answer
            if not succeeded:  # parsers in C report a lack of memory as all kinds of error
                answer = Refused(Reason.UNREADABLE, repr(answer)[:200], may_pass=True)
            results.append(answer)
        return True

    def map[Shared, Item, Result](
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        batches: Iterable[Sequence[Item]],
        size_of: Callable[[Item], int] | None = None,
        html_size_of: Callable[[Item], int] = lambda _: 0,
    ) -> Iterator[tuple[Item, Result | Refused]]:
        """`run` on every worker, in order, with only a few batches in memory."""

        def run(batch: Sequence[Item]) -> list[Result | Refused]:
            with self._room_for(max(map(html_size_of, batch))):
                return self.run(function, shared, batch, size_of)

        running: deque[tuple[Sequence[Item], Future[list[Result | Refused]]]] = deque()
        for batch in batches:
            future = self._threads.submit(run, batch)
            running.append((batch, future))
            while running and (len(running) > 3 * self.size or running[0][1].done()):
                done, future = running.popleft()
                yield from zip(done, future.result(), strict=True)
        while running:
            done, future = running.popleft()
            yield from zip(done, future.result(), strict=True)

    def submit[Shared, Item, Result](
        self, function: Callable[[Shared, Item], Result], shared: Shared, item: Item
    ) -> Future[Result]:
        """One job that is large and trusted, under no limit."""
        return self._threads.submit(lambda: cast(Result, self.run(function, shared, [item])[0]))

    def call[Item, Result](self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        """`submit`, for a function of one argument."""
        return self.submit(operator.call, function, item)

    def each[Shared, Item, Result](
        self, function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Result]:
        """`map` for jobs that are large and trusted, under no limit."""
        results = self.map(function, shared, ([item] for item in items))
        return (cast(Result, result) for _, result in results)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in list(self._workers):
            worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def batched[Item](
    items: Iterable[Item], most: int, most_size: int, size_of: Callable[[Item], int]
) -> Iterator[list[Item]]:
    """Lists within both bounds. An item that is too large by itself gets a list of its own."""
    batch, size = list[Item](), 0
    for item in items:
        if len(batch) == most or (batch and size + size_of(item) > most_size):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += size_of(item)
    if batch:
        yield batch


def default_jobs() -> int:
    return min(4, os.cpu_count() or 1)
