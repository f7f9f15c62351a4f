"""The crawl's side of the parser process."""

import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial

from homecrawl.corpus.parsed.parsing import Reading, entry_size
from homecrawl.crawl.head_start import HeadStart
from homecrawl.crawl.rules_in_force import RulesInForce
from homecrawl.crawl.scan import Scan, ScanJob, outline_of, scan, warm_up
from homecrawl.crawl.threads import Events, Threads, all_cores
from homecrawl.errors import Refused
from homecrawl.kinds.outline import Outline
from homecrawl.storage.cache import Entry
from homecrawl.workers.pool import Pool, batched

OnScan = Callable[[Scan | Refused], None]

_BATCH, _GATHERING_SECONDS = 32, 0.02
_BATCH_BYTES = 2_000_000  # since the links of a whole batch are held at once


class Scanner:
    """Feeds the parser's process with whatever has piled up while it was busy."""

    def __init__(self, events: Events, rules: RulesInForce, head_start: HeadStart) -> None:
        self._events, self._rules, self._head_start = events, rules, head_start
        self._pool = Pool(1, rules.settings.limits)
        self._thread = Threads(events, 1, all_cores())
        self._waiting: list[tuple[ScanJob, OnScan]] = []
        self._scanned: deque[tuple[OnScan, Scan | Refused]] = deque()
        self._is_warm, self._last_batch = False, 0.0
        self.backlog = 0

    def warm_up(self) -> None:
        """Start the process, and have it load what no page should be charged for."""
        if not self._is_warm:
            self._is_warm = True
            work = partial(self._pool.run, warm_up, self._rules.reading, [None])
            self._thread.submit(work, lambda _: None)

    def submit(self, job: ScanJob, then: OnScan) -> None:
        self.backlog += 1
        self._waiting.append((job, then))

    def outlines(self, entries: list[Entry]) -> list[Outline]:
        """Of those cached pages that can be read. The caller waits for them."""
        found = self._pool.run(outline_of, self._rules.reading, entries, entry_size)
        return [outline for outline in found if isinstance(outline, Outline)]

    def start_batch(self, may_wait: bool) -> float:
        """Small batches cost more, so while requests are under way it `may_wait` a moment for more
        pages. Returns the seconds after which to call it again, if no event comes first."""
        # A whole batch may queue behind the one at hand, so that the parser need not wait for us.
        if not self._waiting or self._thread.busy > (len(self._waiting) >= _BATCH):
            return math.inf
        left = self._last_batch + _GATHERING_SECONDS - time.monotonic()
        is_due = len(self._waiting) >= _BATCH or any(job.wants_verdict for job, _ in self._waiting)
        if may_wait and left > 0 and not is_due:
            return left
        self._last_batch = time.monotonic()
        self._send()
        return math.inf

    def _send(self) -> None:
        # Requests may be waiting for a verdict.
        self._waiting.sort(key=lambda item: not item[0].wants_verdict)
        taken = next(batched(self._waiting, _BATCH, _BATCH_BYTES, lambda item: _size(item[0])))
        del self._waiting[: len(taken)]
        batch = [(self._with_head_start(job), then) for job, then in taken]
        work = partial(self._scan, self._rules.reading, [job for job, _ in batch])
        self._thread.submit(work, partial(self._receive, [then for _, then in batch]))

    def _with_head_start(self, job: ScanJob) -> ScanJob:
        has_time = self._head_start.has_time_for(job.entry, self.backlog)
        return job._replace(wants_row=True) if has_time and job.is_new else job

    def _scan(self, reading: Reading, jobs: list[ScanJob]) -> list[Scan | Refused]:
        """In the thread. A page that is too much for a full parse may still give its links."""
        results = self._pool.run(scan, reading, jobs, _size)
        for n, job in enumerate(jobs):
            if job.wants_row and isinstance(results[n], Refused):
                [results[n]] = self._pool.run(scan, reading, [job._replace(wants_row=False)], _size)
        return results

    def _receive(self, receivers: list[OnScan], results: list[Scan | Refused]) -> None:
        if any(isinstance(result, Scan) and result.row for result in results):
            self._head_start.note_parsing(time.monotonic() - self._last_batch, self.backlog)
        self.start_batch(may_wait=True)  # the parser goes on while these are handled
        if not self._scanned:
            self._events.put(self._deliver_one)
        self._scanned += zip(receivers, results, strict=True)

    def _deliver_one(self) -> None:
        """Each is an event of its own, since hosts that have answered would wait for them all."""
        then, result = self._scanned.popleft()
        if self._scanned:
            self._events.put(self._deliver_one)
        self.backlog -= 1
        then(result)
        if isinstance(result, Scan) and result.row:
            self._head_start.add(result.row)

    def close(self) -> None:
        self._thread.close()
        self._pool.close()


def _size(job: ScanJob) -> int:
    return sum(map(entry_size, filter(None, (job.entry, job.replaces, job.parent))))
