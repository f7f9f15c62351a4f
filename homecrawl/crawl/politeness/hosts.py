"""Politeness: when each host may next be asked."""

import heapq
import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from email.utils import mktime_tz, parsedate_tz
from typing import Generic, TypeVar

from homecrawl.storage.store import Store

Errand = TypeVar("Errand")

DEFAULT_DELAY = 0.5
PATIENCE = 60  # a run does not stay open for a host that is resting longer than this
_REST = 300
_SLOW_SECONDS, _LONGEST_SLOW_PAUSE = 1, 30
_UNREADABLE_RETRY_AFTER, _LONGEST_RETRY_AFTER = 5, 24 * 3600
_TROUBLE_TO_REST = 30
# How much of that one failure is worth.
HOST_DOWN, HOST_BUSY, PAGE_BROKEN, HOPELESS = 6, 7, 1, _TROUBLE_TO_REST


class Host(Generic[Errand]):
    def __init__(self, name: str, delay: float) -> None:
        self.name, self.delay = name, delay
        self.crawl_delay = 0.0
        self.active = 0
        self.ready_at = 0.0  # on the monotonic clock
        self.trouble = 0  # grows with each failure in a row
        self.is_resting = False  # held back by more than its usual pace
        self.is_scheduled = False
        self.errands: deque[Errand] = deque()  # requests that go ahead of its queue

    @property
    def pause(self) -> float:
        return max(self.delay, self.crawl_delay)

    def hold(self, seconds: float) -> None:
        self.ready_at = max(self.ready_at, time.monotonic() + seconds)


def retry_after(value: str, now: float) -> float:
    """The seconds that a Retry-After header asks for; 0 without one."""
    if not value:
        return 0
    try:
        date = parsedate_tz(value)
        seconds = mktime_tz(date) - now + 1 if date else float(value)
    except (ValueError, OverflowError):
        seconds = math.nan
    return _UNREADABLE_RETRY_AFTER if math.isnan(seconds) else min(seconds, _LONGEST_RETRY_AFTER)


class Hosts(Generic[Errand]):
    def __init__(
        self,
        store: Store,
        clock: Callable[[], float],
        delay_for: Callable[[str], float],
        last_request: float,
    ) -> None:
        """`last_request` is the latest time at which an earlier run can have asked any host."""
        self._store, self._clock, self._delay_for = store, clock, delay_for
        self._last_request = last_request
        self._hosts: dict[str, Host[Errand]] = {}
        self._heap: list[tuple[float, str]] = []

    def __getitem__(self, name: str) -> Host[Errand]:
        if name not in self._hosts:
            host = self._hosts[name] = Host(name, self._delay_for(name))
            until, host.crawl_delay = self._store.load(f"w/{name}", tuple[float, float]) or (0, 0)
            host.is_resting = until > self._clock()
            host.hold(min(until - self._clock(), _LONGEST_RETRY_AFTER))
            host.hold(min(self._last_request - self._clock(), 0) + host.pause)
        return self._hosts[name]

    def schedule(self, host: Host[Errand]) -> None:
        if not host.is_scheduled:
            host.is_scheduled = True
            heapq.heappush(self._heap, (host.ready_at, host.name))

    def pop_ready(self) -> Host[Errand] | None:
        while self._heap and self._heap[0][0] <= (now := time.monotonic()):
            host = self._hosts[heapq.heappop(self._heap)[1]]
            host.is_scheduled = False
            if host.ready_at <= now:
                host.is_resting = False
                return host
            self.schedule(host)
        return None

    def seconds_to_next(self) -> float:
        return self._heap[0][0] - time.monotonic() if self._heap else math.inf

    def scheduled(self) -> Iterator[Host[Errand]]:
        return (self._hosts[name] for _, name in self._heap)

    def set_crawl_delay(self, host: Host[Errand], seconds: float) -> None:
        if seconds != host.crawl_delay:
            host.crawl_delay = seconds
            host.hold(host.pause)
            self._remember(host, 0)

    def started(self, host: Host[Errand]) -> None:
        host.active += 1
        host.hold(host.pause)

    def finished(self, host: Host[Errand], took: float, trouble: int, asked_for: float) -> None:
        """The pause runs from the end of an answer. A slow or failing host gets a longer one."""
        host.active -= 1
        host.trouble = host.trouble + trouble if trouble else 0
        host.hold(host.pause)
        if took > _SLOW_SECONDS:
            host.hold(min(took / 2, _LONGEST_SLOW_PAUSE))
        if trouble == HOST_BUSY:
            seconds = max(asked_for, 2 ** min(host.trouble // HOST_BUSY - 1, 4))
            host.hold(seconds)
            self._remember(host, seconds)
        if trouble:
            self.back_off(host, host.trouble)

    def back_off(self, host: Host[Errand], trouble: int) -> None:
        host.is_resting = True
        host.hold(_REST if trouble >= _TROUBLE_TO_REST else 0.1 * 2 ** (trouble // HOST_DOWN))

    def _remember(self, host: Host[Errand], seconds: float) -> None:
        self._store.save(f"w/{host.name}", (self._clock() + seconds, host.crawl_delay))
