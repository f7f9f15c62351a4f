"""Worker processes, watched so that no page can take the machine's memory or time.

A parser cannot be interrupted, so the watchdog kills its process. Workers are plain
subprocesses: they need no fork, and never import the user's `__main__`.
"""

import os
import pickle
import queue
import sqlite3
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Self, TypeVar

import msgspec
import psutil

from homecrawl.errors import HomecrawlError, Refused
from homecrawl.settings import MB, Limits

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

PARSER_LIMIT = "parser limit"
_NOT_THE_PAGES_FAULT = HomecrawlError, OSError, sqlite3.Error, msgspec.DecodeError
_TICK = 0.02
_MEMORY_PER_BYTE = 40  # what a tree and its text may take beside the page's own size
_BOOT = "import sys; sys.path[:] = sys.argv[2:]; import homecrawl.corpus.worker as w; w.serve()"
_BLOATED = 110 * MB
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # Otherwise glibc gives each page's memory back to the system, and faults it in for the next.
    "MALLOC_TRIM_THRESHOLD_": str(12 * MB),
    "MALLOC_MMAP_THRESHOLD_": str(4 * MB),
}


class _Worker:
    def __init__(self, module: str) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", _BOOT, module, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
        )
        self.page: list[int] | None = None  # the size of the page at hand; a new list for each
        self.verdict = ""
        self._watched: list[int] | None = None
        self._baseline = 0.0, 0

    def check(self, limits: Limits) -> None:
        """Kill the process if the page at hand has used too much since it was first seen."""
        page, first_sight = self.page, self.page is not self._watched
        self._watched = page
        if page is None or first_sight:
            self._baseline = 0.0, 0
            return
        seconds = sum(sum(process.cpu_times()[:2]) for process in self._family())
        memory = self.memory()
        if not self._baseline[1]:
            self._baseline = seconds, memory
        elif seconds - self._baseline[0] > limits.parse_seconds * (1 + page[0] / MB):
            self.kill("it takes too long to parse (limits.parse_seconds)")
        elif memory - self._baseline[1] > limits.parse_mb * MB + _MEMORY_PER_BYTE * page[0]:
            self.kill("it takes too much memory to parse (limits.parse_mb)")

    def memory(self) -> int:
        with suppress(psutil.Error):
            return sum(process.memory_info().rss for process in self._family())
        return 0

    def _family(self) -> list[psutil.Process]:
        """On Windows, a virtual environment's python.exe only launches the real one."""
        process = psutil.Process(self.process.pid)
        return [process, *process.children()] if os.name == "nt" else [process]

    def kill(self, verdict: str = "") -> None:
        self.verdict = verdict
        self.process.kill()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            with suppress(OSError):
                assert pipe
                pipe.close()


class Pool:
    def __init__(self, size: int, limits: Limits) -> None:
        self.size, self.limits = size, limits
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._workers: set[_Worker] = set()
        self._closed = threading.Event()
        self._lock = threading.Lock()
        threading.Thread(target=self._watch, daemon=True).start()

    def start(self, module: str, count: int | None = None) -> None:
        """Start the workers ahead of their jobs, loading this module. Those of an earlier step
        end, which is the only sure way to give their memory back."""
        while not self._idle.empty():
            self._retire(self._idle.get())
        for _ in range(count or self.size):
            self._idle.put(self._spawn(module))

    def _spawn(self, module: str = "sys") -> _Worker:
        with self._lock:
            if self._closed.is_set():
                raise HomecrawlError("the work was stopped")
            self._workers.add(worker := _Worker(module))
        return worker

    def _retire(self, worker: _Worker) -> None:
        self._workers.discard(worker)
        worker.close()

    def _watch(self) -> None:
        while not self._closed.wait(_TICK):
            for worker in list(self._workers):
                with suppress(psutil.Error):
                    worker.check(self.limits)

    def run(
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
                if not size_of or sum(map(size_of, items)) < MB or worker.memory() < _BLOATED:
                    self._idle.put(worker)
                else:  # it would hold on to a large page's memory
                    self._retire(worker)
                break
            self._retire(worker)
            if worker.verdict:
                results.append(Refused(PARSER_LIMIT, worker.verdict))
            elif last_death != len(results):  # perhaps killed from outside: try once more
                last_death = len(results)
            elif size_of and not self._closed.is_set():
                results.append(Refused(PARSER_LIMIT, "it crashes the parser"))
            else:
                raise HomecrawlError("a worker process died, perhaps out of memory: try --jobs 1")
        return results

    def _feed(
        self,
        worker: _Worker,
        job: tuple[object, object, Sequence[Item]],
        size_of: Callable[[Item], int] | None,
        results: list[Any],
    ) -> bool:
        """Append the job's results, and tell whether the worker lived through it."""
        jobs, answers = worker.process.stdin, worker.process.stdout
        assert jobs and answers
        try:
            pickle.dump(job, jobs, pickle.HIGHEST_PROTOCOL)
            jobs.flush()
        except (OSError, ValueError):
            return False
        for item in job[2]:
            worker.page = [size_of(item)] if size_of else None
            try:
                succeeded, answer = pickle.load(answers)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                return False
            finally:
                worker.page = None
            if not succeeded and (not size_of or isinstance(answer, _NOT_THE_PAGES_FAULT)):
                raise answer
            results.append(answer if succeeded else Refused("unreadable", repr(answer)[:200]))
        return True

    def map(
        self,
        function: Callable[[Shared, Item], Result],
        shared: Shared,
        batches: Iterable[Sequence[Item]],
        size_of: Callable[[Item], int] | None = None,
    ) -> Iterator[tuple[Item, Result | Refused]]:
        """`run` on every worker, in order, with only a few batches in memory."""
        threads = ThreadPoolExecutor(self.size)
        running: deque[tuple[Sequence[Item], Future[list[Result | Refused]]]] = deque()
        try:
            for batch in batches:
                running.append((batch, threads.submit(self.run, function, shared, batch, size_of)))
                while running and (len(running) > 3 * self.size or running[0][1].done()):
                    done, future = running.popleft()
                    yield from zip(done, future.result(), strict=True)
            while running:
                done, future = running.popleft()
                yield from zip(done, future.result(), strict=True)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def each(
        self, function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Result]:
        """`map` for jobs that are large and trusted: one at a time, under no limit."""
        for _, result in self.map(function, shared, ([item] for item in items)):
            assert not isinstance(result, Refused)
            yield result

    def close(self) -> None:
        with self._lock:
            self._closed.set()
        for worker in list(self._workers):
            worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def batched(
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
