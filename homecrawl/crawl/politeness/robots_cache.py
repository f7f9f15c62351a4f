"""Each origin's robots.txt, kept for a day."""

from collections.abc import Callable
from typing import NamedTuple

from homecrawl.crawl.politeness.robots import Rules
from homecrawl.storage.key_values import KeyValues

_LIFETIME = 24 * 3600
_CLOCK_SLACK = 60
_PREFIX = "robots "


class SavedRobots(NamedTuple):
    """A robots.txt, and when it was read."""

    text: str
    time: float


def save_robots(values: KeyValues, origin: str, saved: SavedRobots) -> None:
    values.save(_PREFIX + origin, saved)


class RobotsCache:
    """Rules from before `not_before` are out of date, so that a refresh reads them afresh."""

    def __init__(self, values: KeyValues, clock: Callable[[], float], not_before: float) -> None:
        self._values, self._clock, self._not_before = values, clock, not_before
        self._rules: dict[str, tuple[Rules, float]] = {}

    def known(self, origin: str) -> Rules | None:
        """The last rules seen, however old."""
        if origin not in self._rules:
            if (saved := self._values.load(_PREFIX + origin, SavedRobots)) is None:
                return None
            self._rules[origin] = Rules(origin, saved.text), saved.time
        return self._rules[origin][0]

    def current(self, origin: str) -> Rules | None:
        """A time in the future comes from a clock that was wrong, and is not believed."""
        if (rules := self.known(origin)) is None:
            return None
        now = max(self._clock(), self._not_before)
        oldest = max(self._not_before, now - _LIFETIME)
        return rules if oldest <= self._rules[origin][1] <= now + _CLOCK_SLACK else None

    def learn(self, origin: str, text: str) -> Rules:
        now = max(self._clock(), self._not_before)
        save_robots(self._values, origin, SavedRobots(text, now))
        self._rules[origin] = Rules(origin, text), now
        return self._rules[origin][0]

    def all_known(self) -> list[Rules]:
        return list(filter(None, map(self.known, self._values.names(_PREFIX))))
