"""What readers need to find their way among the words: shard bounds, spellings, word endings."""

import heapq
import json
import os
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from homecrawl import site_format
from homecrawl.index.lexicon import stemmer

_MOST_SPELLINGS, _SPELLINGS_PER_FILE = 100_000, 700
_LONGEST_SPELLING = 24
_MOST_ENDINGS, _LONGEST_ENDING = 80, 6
_MOST_GROUPS = 256
# From these the English endings are learnt, however few words the index itself has.
_INFLECTED = (
    "forms taxes formed forming making studies studied study running stopped getting setting "
    "quickly payment payments connection connections create created creates"
)


def head(key: bytes) -> bytes:
    return key.partition(b"\t")[0]


def places_of(wanted: Iterable[bytes], keys: Sequence[bytes]) -> list[int]:
    found = ((bisect_left(keys, word), word) for word in wanted)
    return [n for n, word in found if keys[n : n + 1] == [word]]


def shard_cuts(keys: Sequence[bytes], counts: NDArray[np.integer], size: int) -> list[int]:
    """Where shards of about `size` packed bytes start, and the end. A word's keys stay together."""
    costs = np.cumsum(np.fromiter(map(len, keys), int, len(keys)) * 0.3 + 3 + counts * 1.9)
    cuts = [0]
    while (start := cuts[-1]) < len(keys):
        end = max(start + 1, int(costs.searchsorted(size + (costs[start - 1] if start else 0))))
        cuts.append(bisect_left(keys, head(keys[min(end, len(keys)) - 1]) + b"\n", start))
    return cuts


def spellings(keys: Sequence[bytes], counts: NDArray[np.integer]) -> list[tuple[int, str]]:
    """Words as they are written, each with how many doublings of pages have it."""
    found = []
    for key, count in zip(keys, counts.tolist(), strict=True):
        if count and (word := head(key).decode()).isalpha() and 3 <= len(word) <= _LONGEST_SPELLING:
            found.append((count.bit_length(), word))
    return found


def endings(aliases: Iterable[bytes]) -> Counter[tuple[str, str]]:
    """How written forms become their stems: what to take off, and what to put on."""
    found: Counter[tuple[str, str]] = Counter()
    for alias in aliases:
        form, _, stem = alias.decode().partition("\t")
        shared = len(stem) if form.startswith(stem) else len(os.path.commonprefix([form, stem]))
        if 0 < len(form) - shared <= _LONGEST_ENDING:
            found[form[shared:], stem[shared:]] += 1
    return found


class Vocabulary:
    """Gathers what the word ranges give, in order, and writes it."""

    def __init__(self) -> None:
        self._firsts: list[str] = []
        self._common: list[int] = []
        self._last = ""
        self._spellings: list[tuple[int, str]] = []
        self._endings: Counter[tuple[str, str]] = Counter()

    def add_shard(self, first: str, last: str, longest: int) -> int:
        """Returns its number. The bound is the shortest start of `first` that is past the last."""
        self._firsts.append(first[: len(os.path.commonprefix([self._last, first])) + 1])
        self._common.append(longest.bit_length())
        self._last = last
        return len(self._firsts) - 1

    def add_words(self, spelt: list[tuple[int, str]], ends: Counter[tuple[str, str]]) -> None:
        self._endings += ends
        self._spellings += spelt
        if len(self._spellings) > 2 * _MOST_SPELLINGS:
            self._spellings = self._commonest()

    def _commonest(self) -> list[tuple[int, str]]:
        return heapq.nlargest(_MOST_SPELLINGS, self._spellings, key=lambda s: (s[0], -len(s[1])))

    def write(self, put: Callable[[str, bytes], None], most_listed: int) -> dict[str, object]:
        """Returns its part of the manifest, whose size has a bound."""
        firsts = ["", *self._firsts[1:]]
        size = (
            len(firsts)
            if len(firsts) <= most_listed
            else max(most_listed // 8, -(-len(firsts) // _MOST_GROUPS), 2)
        )
        groups = [
            {"firsts": " ".join(firsts[n : n + size]), "common": self._common[n : n + size]}
            for n in range(0, len(firsts), size)
        ]
        for n, group in enumerate(groups if len(groups) > 1 else ()):
            put(f"{site_format.DIRECTORY}{n}", zlib.compress(json.dumps(group).encode()))
        return {
            "groups": {"firsts": " ".join(firsts[::size]), "size": size},
            "directory": groups[0] if len(groups) == 1 else None,
            "spellingFiles": self._write_spellings(put),
            "endings": self._choose_endings(),
        }

    def _write_spellings(self, put: Callable[[str, bytes], None]) -> int:
        best = {word: count for count, word in sorted(self._commonest())}
        lines: list[list[str]] = [[] for _ in range(len(best) // _SPELLINGS_PER_FILE + 1)]
        for word in sorted(best):
            for n in site_format.spelling_files(word, len(lines)):
                lines[n].append(f"{word} {best[word]}")
        for n, listed in enumerate(lines):
            put(f"{site_format.SPELLING}{n}", zlib.compress("\n".join(listed).encode()))
        return len(lines)

    def _choose_endings(self) -> str:
        """`ending>replacement`, the shortest ending first: so the longest stem is tried first."""
        english = endings(f"{w}\t{stemmer('en').stemWord(w)}".encode() for w in _INFLECTED.split())
        learnt = [pair for pair, count in self._endings.most_common(_MOST_ENDINGS) if count >= 3]
        chosen = sorted({*english, *learnt}, key=lambda pair: (len(pair[0]) - len(pair[1]), pair))
        return " ".join(f"{ending}>{replacement}" for ending, replacement in chosen)
