"""One worker process, seen from the pool, and the limits that a page in it must keep.

A parser cannot be interrupted, so the watchdog kills its process. Workers are plain
subprocesses: they need no fork, and never import the user's `__main__`.
"""

import operator
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import msgspec
import psutil

from homecrawl.errors import Refused
from homecrawl.reasons import Reason
from homecrawl.settings import MB, Limits
from homecrawl.workers.child import IMPORTING

_MEMORY_PER_BYTE = 40  # what a tree and its text may take beside the page's own size
_USUAL_BODY_MB = Limits().body_mb  # no compressed file counts as larger than the largest page
_LITTLE_MEMORY = 150 * MB
_BOOT = "import sys; sys.path[:] = sys.argv[1:]; import homecrawl.workers.child as w; w.serve()"
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "NUMPY_MADVISE_HUGEPAGE": "0",
    # Otherwise glibc gives each page's memory back to the system, and faults it in for the next.
    "MALLOC_TRIM_THRESHOLD_": str(12 * MB),
    "MALLOC_MMAP_THRESHOLD_": str(4 * MB),
}


def _call(function: Callable[[], None], _: None) -> None:
    function()


class Watch(msgspec.Struct):
    """What the watchdog knows of one page."""

    size: int
    seen: bool = False
    baseline: tuple[float, int] = 0.0, 0  # the worker's seconds and memory
    refusal: Refused | None = None  # set when the page broke a limit


class Process:
    """A worker, with pickled jobs going to its stdin and answers coming from its stdout."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", _BOOT, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
        )
        self.page: Watch | None = None  # the page at hand
        self.was_killed = False
        self._loaded: object = None

    def send(self, function: object, shared: object = None, items: Sequence[object] = ()) -> bool:
        """Tell whether the worker took the job. Without items it only imports the function."""
        assert self.process.stdin
        try:
            pickle.dump((function, shared, items), self.process.stdin, pickle.HIGHEST_PROTOCOL)
            self.process.stdin.flush()
        except OSError, ValueError:
            return False
        return True

    def receive(self) -> tuple[bool, Any] | None:
        """Whether the next item succeeded, and its result or error. None if the worker died."""
        assert self.process.stdout
        try:
            while (message := pickle.load(self.process.stdout)) is IMPORTING:
                self.page = self.page and Watch(self.page.size)
            succeeded, answer = message
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            return None
        return succeeded, answer

    def load(self, function: object) -> bool:
        """Wait until the worker has imported the function, so that no page is charged for that."""
        if function is self._loaded:
            return True
        self._loaded = function
        # Any job that names it will do, since unpickling imports it.
        return self.send(operator.is_, function, [None]) and bool(self.receive())

    def check(self, limits: Limits) -> None:
        """Kill the process if the page at hand has used too much since it was first seen."""
        if (page := self.page) is None:
            return
        if not page.seen:  # most pages are done before the next look
            page.seen = True
            return
        seconds = sum(sum(process.cpu_times()[:2]) for process in self._family())
        memory, size = self.memory(), min(page.size, max(limits.body_mb, _USUAL_BODY_MB) * MB)
        if not page.baseline[1]:
            page.baseline = seconds, memory
        elif seconds - page.baseline[0] > limits.parse_seconds * (1 + page.size / MB):
            self.kill(page, "it takes too long to parse (limits.parse_seconds)")
        elif memory - page.baseline[1] > limits.parse_mb * MB + _MEMORY_PER_BYTE * size:
            self.kill(page, "it takes too much memory to parse (limits.parse_mb)")

    def memory(self) -> int:
        with suppress(psutil.Error):
            return sum(process.memory_info().rss for process in self._family())
        return 0

    def call(self, function: Callable[[], None]) -> None:
        """In an idle worker, and wait for it. The next job finds out if the worker has died."""
        if self.send(_call, function, [None]):
            self.receive()

    def _family(self) -> list[psutil.Process]:
        """On Windows, a virtual environment's python.exe only launches the real one."""
        process = psutil.Process(self.process.pid)
        return [process, *process.children()] if os.name == "nt" else [process]

    def kill(self, page: Watch, cause: str) -> None:
        # Swapping makes any page slow.
        is_memory_short = psutil.virtual_memory().available < _LITTLE_MEMORY
        page.refusal = Refused(Reason.PARSER_LIMIT, cause, may_pass=is_memory_short)
        self.was_killed = True
        self.process.kill()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            with suppress(OSError):
                assert pipe
                pipe.close()
