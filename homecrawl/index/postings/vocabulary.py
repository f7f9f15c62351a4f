"""What readers need to find their way among the words: shard bounds, spellings, word endings."""

import json
import operator
import zlib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile

import numpy as np
import Stemmer
from numpy.typing import NDArray

from homecrawl import site_format
from homecrawl.index.languages import script
from homecrawl.index.postings.shards import BYTES_PER_POSTING

_MOST_SPELLINGS, _SPELLINGS_PER_FILE = 100_000, 700
_LONGEST_SPELLING = 24
_MOST_ENDINGS, _LONGEST_ENDING = 80, 6
_MOST_DIRECTORIES = 256
# From these the English endings are learnt, however few words the index itself has.
_INFLECTED = (
    "forms taxes formed forming making studies studied study running stopped getting setting "
    "quickly payment payments connection connections create created creates"
)

# Words as they are written, by their rank: how many doublings of pages have them, and how short.
Spellings = dict[tuple[int, int], str]


def head(key: bytes) -> bytes:
    return key.partition(b"\t")[0]


def _common_length(one: str, other: str) -> int:
    """Of the start that they share."""
    return len(list(takewhile(bool, map(operator.eq, one, other, strict=False))))


def places_of(wanted: Iterable[bytes], keys: Sequence[bytes]) -> list[int]:
    found = ((bisect_left(keys, word), word) for word in wanted)
    return [n for n, word in found if keys[n : n + 1] == [word]]


def shard_cuts(keys: Sequence[bytes], counts: NDArray[np.integer], size: int) -> list[int]:
    """Where shards of about `size` packed bytes start, and the end. A word's keys stay together."""
    key_sizes = np.fromiter(map(len, keys), int, len(keys)) * 0.3 + 3
    costs = np.cumsum(key_sizes + counts * BYTES_PER_POSTING)
    cuts = [0]
    while (start := cuts[-1]) < len(keys):
        end = max(start + 1, int(costs.searchsorted(size + (costs[start - 1] if start else 0))))
        cuts.append(bisect_left(keys, head(keys[min(end, len(keys)) - 1]) + b"\n", start))
    return cuts


def spellings(keys: Sequence[bytes], counts: NDArray[np.integer]) -> Spellings:
    found = defaultdict(list)
    for key, count in zip(keys, counts.tolist(), strict=True):
        if count and (word := head(key).decode()).isalpha():
            found[count.bit_length(), -len(word)].append(word)
    return {rank: " ".join(found[rank]) for rank in found if 3 <= -rank[1] <= _LONGEST_SPELLING}


def endings(aliases: Iterable[bytes]) -> Counter[tuple[str, str]]:
    """How written forms become their stems: what to take off, and what to put on."""
    found: Counter[tuple[str, str]] = Counter()
    for alias in aliases:
        form, _, stem = alias.decode().partition("\t")
        shared = len(stem) if form.startswith(stem) else _common_length(form, stem)
        if 0 < len(form) - shared <= _LONGEST_ENDING:
            found[form[shared:], stem[shared:]] += 1
    return found


class Vocabulary:
    """Gathers what the word ranges give, in order."""

    def __init__(self) -> None:
        self._firsts: list[str] = []
        self._common: list[int] = []
        self._last = ""
        self._letters: dict[str, str] = {}  # one of each script
        self._spellings: dict[tuple[int, int], list[str]] = defaultdict(list)
        self._spelling_counts: Counter[tuple[int, int]] = Counter()
        self._endings: Counter[tuple[str, str]] = Counter()

    @property
    def is_empty(self) -> bool:
        return not self._firsts

    def add_shard(self, first: str, last: str, longest: int) -> int:
        """Returns its number. The bound is the shortest start of `first` that is past the last."""
        self._firsts.append(first[: _common_length(self._last, first) + 1])
        self._common.append(longest.bit_length())
        self._last = last
        for letter in filter(str.isalpha, first[:1] + last[:1]):
            self._letters.setdefault(script(letter), letter)
        return len(self._firsts) - 1

    def add_words(self, spelt: Spellings, ends: Counter[tuple[str, str]]) -> None:
        self._endings.update(ends)
        counts = self._spelling_counts
        for rank, words in spelt.items():
            self._spellings[rank].append(words)
            counts[rank] += words.count(" ") + 1
        while counts and counts.total() - counts[lowest := min(counts)] >= _MOST_SPELLINGS:
            del counts[lowest], self._spellings[lowest]

    def finish(self, most_listed: int) -> tuple[dict[str, object], dict[str, bytes]]:
        """Its part of the manifest, whose size has a bound, and its files."""
        firsts = ["", *self._firsts[1:]]
        size = (
            len(firsts)
            if len(firsts) <= most_listed
            else max(most_listed // 8, -(-len(firsts) // _MOST_DIRECTORIES), 2)
        )
        directories = [
            {"firsts": " ".join(firsts[n : n + size]), "common": self._common[n : n + size]}
            for n in range(0, len(firsts), size)
        ]
        spellings = self._spelling_files()
        files = {f"{site_format.SPELLING}{n}": text for n, text in enumerate(spellings)}
        for n, directory in enumerate(directories if len(directories) > 1 else ()):
            files[f"{site_format.DIRECTORY}{n}"] = json.dumps(directory)
        described: dict[str, object] = {
            "directories": {"firsts": " ".join(firsts[::size]), "size": size},
            "directory": directories[0] if len(directories) == 1 else None,
            "letters": "".join(self._letters.values()),
            "spellingFiles": len(spellings),
            "endings": self._choose_endings(),
        }
        return described, {name: zlib.compress(text.encode()) for name, text in files.items()}

    def _spelling_files(self) -> list[str]:
        ranked = (
            (word, rank[0])
            for rank in sorted(self._spellings, reverse=True)
            for words in self._spellings[rank]
            for word in words.split(" ")
        )
        best: dict[str, int] = {}
        for word, doublings in islice(ranked, _MOST_SPELLINGS):
            best.setdefault(word, doublings)
        lines: list[list[str]] = [[] for _ in range(len(best) // _SPELLINGS_PER_FILE + 1)]
        files: dict[tuple[str, str], list[int]] = {}
        for word in sorted(best):
            if (ends := (word[:2], word[-2:])) not in files:
                files[ends] = site_format.spelling_files(word, len(lines))
            line = f"{word} {best[word]}"
            for n in files[ends]:
                lines[n].append(line)
        return list(map("\n".join, lines))

    def _choose_endings(self) -> str:
        """`ending>replacement`, the shortest ending first: so the longest stem is tried first."""
        stemmer = Stemmer.Stemmer("en")
        english = endings(f"{w}\t{stemmer.stemWord(w)}".encode() for w in _INFLECTED.split())
        learnt = [pair for pair, count in self._endings.most_common(_MOST_ENDINGS) if count >= 3]
        chosen = sorted({*english, *learnt}, key=lambda pair: (len(pair[0]) - len(pair[1]), pair))
        return " ".join(f"{ending}>{replacement}" for ending, replacement in chosen)
