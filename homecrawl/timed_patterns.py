"""The user's own regular expressions, under a limit on the time that they may take.

A pattern such as `(\\w+-?)+$` can need years for one URL, and `re` cannot be interrupted.
"""

import re
import time
import warnings
from collections.abc import Callable, Sequence

lazy import regex

from homecrawl.errors import UsageError

# Each search earns a little processor time, and up to a second can be saved. So one very slow
# search is stopped, and so is a long series of fairly slow ones.
_SECONDS_PER_SEARCH, _SECONDS_PER_CHARACTER, _MOST_SAVED = 0.002, 1e-6, 1.0
# Flags, named groups and references to groups would mean something else beside other patterns.
_NOT_JOINABLE = re.compile(r"\(\?(?![:=!]|<[=!])|\\[1-9]")


def check_pattern(pattern: str) -> None:
    """Raises ValueError with the cause, unless Python's `re` accepts the pattern."""
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"the regex is not valid: {error}") from None


class TimedPattern:
    """A regular expression that raises UsageError, naming `place`, when it takes too long."""

    def __init__(self, pattern: str, place: str) -> None:
        try:
            self._compiled = regex.compile(pattern)
        except regex.error as error:
            raise UsageError(f"{place}: the regex is not valid: {error}") from None
        self._place, self._saved = place, _MOST_SAVED

    def occurs_in(self, text: str) -> bool:
        return bool(self._timed(text, lambda limit: self._compiled.search(text, timeout=limit)))

    def find_all(self, text: str) -> list[str]:
        """The first group of each match, or the whole match if the pattern has no group."""
        group = 1 if self._compiled.groups else 0
        return self._timed(
            text,
            lambda limit: [m[group] or "" for m in self._compiled.finditer(text, timeout=limit)],
        )

    def _timed[T](self, text: str, search: Callable[[float], T]) -> T:
        limit = self._saved + _SECONDS_PER_SEARCH + _SECONDS_PER_CHARACTER * len(text)
        began = time.thread_time()
        try:
            found = search(limit)
        except TimeoutError:
            pass
        else:
            if (left := limit - (time.thread_time() - began)) > 0:
                self._saved = min(left, _MOST_SAVED)
                return found
        raise UsageError(
            f"{self._place}: this regex takes too long to match. "
            r"Avoid a repeat inside a repeat: write [\w-]+ for (\w+-?)+"
        )


class TimedPatterns:
    """Several patterns, each after its place. One search rules out most texts for all of them."""

    def __init__(self, patterns: Sequence[tuple[str, str]]) -> None:
        self._each = [TimedPattern(pattern, place) for pattern, place in patterns]
        self._loners = [n for n, (text, _) in enumerate(patterns) if _NOT_JOINABLE.search(text)]
        joinable = [text for n, (text, _) in enumerate(patterns) if n not in self._loners]
        joined = "|".join(f"(?:{pattern})" for pattern in joinable)
        self._joined = TimedPattern(joined, "") if len(joinable) > 1 else None

    def first_in(self, text: str) -> int | None:
        """The number of the first that occurs in the text."""
        candidates: Sequence[int] = range(len(self._each))
        try:
            if self._joined and not self._joined.occurs_in(text):
                candidates = self._loners
        except UsageError:  # from now on they are tried one by one, which names the slow one
            self._joined = None
        return next((n for n in candidates if self._each[n].occurs_in(text)), None)
