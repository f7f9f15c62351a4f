"""Which host gets the next request, and whether any is worth waiting for."""

import math
import time

from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.history import Run
from homecrawl.crawl.pipeline import Pipeline
from homecrawl.crawl.politeness.addresses import Addresses
from homecrawl.crawl.politeness.downloader import Downloader
from homecrawl.crawl.politeness.hosts import PATIENCE, Host, Hosts
from homecrawl.crawl.threads import Threads


class Scheduler:
    """Hands queued URLs to the pipeline as hosts, threads and the page budget allow."""

    def __init__(
        self,
        frontier: Frontier,
        hosts: Hosts,
        addresses: Addresses,
        downloader: Downloader,
        pipeline: Pipeline,
        threads: Threads,
        run: Run,
        max_pages: int,
    ) -> None:
        self._frontier, self._hosts, self._addresses = frontier, hosts, addresses
        self._downloader, self._pipeline, self._threads = downloader, pipeline, threads
        self._run, self._max_pages = run, max_pages or math.inf
        self._blocked: list[Host] = []  # hosts whose next request waits for something else
        self._inside: set[str] = set()  # hosts that have pages in scope to fetch now
        self._outside_credit = 0

    @property
    def is_busy(self) -> bool:
        return self.has_requests_under_way or self._pipeline.is_busy

    @property
    def has_requests_under_way(self) -> bool:
        return self._threads.busy > 0

    @property
    def is_budget_spent(self) -> bool:
        return self._run.fetched + self._pipeline.in_flight >= self._max_pages

    def seconds_to_next(self) -> float:
        if not self._threads.has_room:
            return math.inf
        return 0 if self._frontier.woken else self._hosts.seconds_to_next()

    def start_requests(self, seconds: float) -> None:
        """As many as may start now, taking no longer than `seconds` over it."""
        hosts, woken, end = self._hosts, self._frontier.woken, time.monotonic() + seconds
        while self._threads.has_room and time.monotonic() < end:
            while woken:
                hosts.schedule(hosts[woken.pop()])
            if (host := hosts.pop_ready()) is None:
                return
            # A host without room is scheduled again by its next answer.
            if self._downloader.has_room(host) and self._start(host):
                hosts.schedule(host)

    def _start(self, host: Host) -> bool:
        """Whether that got anywhere."""
        if not self._addresses.has_room(host.name):
            self._blocked.append(host)
            return False
        if self._downloader.has_side_requests(host):
            self._downloader.start_side_request(host)
            return True
        return self._start_page(host)

    def _start_page(self, host: Host) -> bool:
        if (record := self._frontier.peek(host.name)) is None:
            self._inside.discard(host.name)
            return False
        may_request = not self.is_budget_spent
        if record.is_outside:  # while there are pages in scope, outside ones get half at most
            self._inside.discard(host.name)
            may_request &= self._outside_credit > 0 or all(
                self._hosts[name].is_resting for name in self._inside
            )
        else:
            self._inside.add(host.name)
        before = self._pipeline.in_flight
        if not self._pipeline.start(host, record, may_request):
            self._blocked.append(host)
            return False
        started = self._pipeline.in_flight - before
        earned = -started if record.is_outside else started
        self._outside_credit = max(0, self._outside_credit + earned)
        return True

    def unblock(self) -> None:
        """Something has happened, so the blocked hosts may be able to go on."""
        for host in self._blocked:
            self._hosts.schedule(host)
        self._blocked.clear()

    def is_worth_waiting(self) -> bool:
        """While nothing is under way: whether some host with work will be ready soon."""
        now = time.monotonic()
        for host in self._hosts.scheduled():
            has_work = self._downloader.has_side_requests(host) or self._frontier.waiting(host.name)
            if has_work and (not host.is_resting or host.ready_at - now <= PATIENCE):
                return True
        # Outside pages that waited for those in scope may go now.
        were_waiting = bool(self._inside and self._blocked)
        self._inside.clear()
        if were_waiting:
            self.unblock()
        return were_waiting or bool(self._frontier.woken)
