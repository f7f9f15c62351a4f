"""When each host may next be asked."""

import heapq
import math
import time
from collections.abc import Callable, Iterator
from email.utils import mktime_tz, parsedate_tz
from enum import Enum
from typing import NamedTuple

from homecrawl.storage.key_values import KeyValues

DEFAULT_DELAY = 0.5
PATIENCE = 60  # a run does not stay open for a host that is resting longer than this
_REST_SECONDS = 300
_SLOW_SECONDS, _LONGEST_SLOW_PAUSE = 1, 30
_UNREADABLE_RETRY_AFTER, _LONGEST_RETRY_AFTER = 5, 24 * 3600
_CLOCK_SLACK = 60


class Trouble(Enum):
    """A failure that may pass. The value is its weight; a host rests when those of its failures
    in a row add up to HOPELESS."""

    NONE = 0
    PAGE_BROKEN = 1
    HOST_DOWN = 6
    HOST_BUSY = 7
    HOPELESS = 30


class Wait(NamedTuple):
    """What a host has asked of us, which holds across a restart."""

    since: float = 0
    seconds: float = 0
    crawl_delay: float = 0


def save_wait(values: KeyValues, host: str, wait: Wait) -> None:
    values.save(f"wait {host}", wait)


class Host:
    """One host and port, in one run."""

    def __init__(self, name: str, delay: float) -> None:
        self.name, self.delay = name, delay
        self.crawl_delay = 0.0
        self.active = 0  # requests
        self.ready_at = 0.0  # on the monotonic clock
        self.trouble = 0  # the weight of its failures in a row
        self.is_resting = False  # held back by more than its usual pace
        self.is_scheduled = False

    @property
    def pause(self) -> float:
        return max(self.delay, self.crawl_delay)

    @property
    def is_failing(self) -> bool:
        return self.trouble >= Trouble.HOST_DOWN.value

    def hold(self, seconds: float) -> None:
        self.ready_at = max(self.ready_at, time.monotonic() + seconds)

    def back_off(self, trouble: int) -> None:
        self.is_resting = True
        is_hopeless = trouble >= Trouble.HOPELESS.value
        self.hold(_REST_SECONDS if is_hopeless else 0.1 * 2 ** (trouble // Trouble.HOST_DOWN.value))


def retry_after(value: str, now: float) -> float:
    """The seconds that a Retry-After header asks for; 0 without one."""
    if not value:
        return 0
    try:
        date = parsedate_tz(value)
        seconds = mktime_tz(date) - now + 1 if date else float(value)
    except ValueError, OverflowError:
        seconds = math.nan
    return _UNREADABLE_RETRY_AFTER if math.isnan(seconds) else min(seconds, _LONGEST_RETRY_AFTER)


class Hosts:
    """Every host of a run, and those with work in the order in which they will be ready."""

    def __init__(
        self,
        values: KeyValues,
        clock: Callable[[], float],
        delay_for: Callable[[str], float],
        last_request: float,
    ) -> None:
        """`last_request` is the latest time at which an earlier run can have asked any host."""
        self._values, self._clock, self._delay_for = values, clock, delay_for
        self._last_request = last_request
        self._hosts: dict[str, Host] = {}
        self._heap: list[tuple[float, str]] = []

    def __getitem__(self, name: str) -> Host:
        if name not in self._hosts:
            host = self._hosts[name] = Host(name, self._delay_for(name))
            wait, now = self._values.load(f"wait {name}", Wait) or Wait(), self._clock()
            host.crawl_delay = wait.crawl_delay
            if wait.since <= now + _CLOCK_SLACK:  # else a wrong clock wrote it
                host.is_resting = wait.since + wait.seconds > now
                host.hold(wait.since + wait.seconds - now)
            host.hold(min(self._last_request - now, 0) + host.pause)
        return self._hosts[name]

    def schedule(self, host: Host) -> None:
        if not host.is_scheduled:
            host.is_scheduled = True
            heapq.heappush(self._heap, (host.ready_at, host.name))

    def pop_ready(self) -> Host | None:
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

    def scheduled(self) -> Iterator[Host]:
        return (self._hosts[name] for _, name in self._heap)

    def set_crawl_delay(self, host: Host, seconds: float) -> None:
        if seconds != host.crawl_delay:
            host.crawl_delay = seconds
            host.hold(host.pause)
            self._remember(host, 0)

    def started(self, host: Host) -> None:
        host.active += 1
        host.hold(host.pause)

    def finished(self, host: Host, took: float, trouble: Trouble, asked_for: float) -> None:
        """The pause runs from the end of an answer. A slow or failing host gets a longer one."""
        host.active -= 1
        host.trouble = 0 if trouble is Trouble.NONE else host.trouble + trouble.value
        host.hold(host.pause)
        if took > _SLOW_SECONDS:
            host.hold(min(took / 2, _LONGEST_SLOW_PAUSE))
        if trouble is Trouble.HOST_BUSY:
            seconds = max(asked_for, 2 ** min(host.trouble // trouble.value - 1, 4))
            host.hold(seconds)
            self._remember(host, seconds)
        if host.trouble:
            host.back_off(host.trouble)

    def _remember(self, host: Host, seconds: float) -> None:
        save_wait(self._values, host.name, Wait(self._clock(), seconds, host.crawl_delay))
