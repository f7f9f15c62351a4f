"""From a typed word to posting lists: its stems, completions, equivalents and correction."""

from bisect import bisect_left
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from homecrawl import words
from homecrawl.search.index_files import Index, Postings
from homecrawl.site_format import ALIAS, EQUIVALENT, SHORTEST_CORRECTED

Clause = list[Postings]  # a page must be in one of these lists
_MOST_EQUIVALENTS, _SHORTEST_STEM, _TWO_SLIPS_FROM = 3, 3, 8
_LAST = "\uffff"


class Budget(NamedTuple):
    """Bounds on one query's work. Where one of them bites, the count is marked as an estimate."""

    tail_bytes: int = 32_000
    prefix_shards: int = 2
    completions: int = 40
    failed_checks: int = 60  # pages read in vain for a phrase


UNLIMITED = Budget(*[10**9] * 4)


class Lookup:
    """For one query: it sees each list once, and never what an earlier query happened to load."""

    def __init__(self, index: Index, budget: Budget) -> None:
        self.index, self.budget = index, budget
        self._lists: dict[str, Postings | None] = {}
        self.is_complete = True

    def _places(
        self, word: str, start: str, end: str, shard: int | None = None
    ) -> tuple[int, range]:
        shard = self.index.shard_of(word) if shard is None else shard
        keys = self.index.shard(shard).keys
        return shard, range(bisect_left(keys, start), bisect_left(keys, end))

    def _keys(self, word: str, start: str, end: str, shard: int | None = None) -> list[str]:
        shard, places = self._places(word, start, end, shard)
        return self.index.shard(shard).keys[places.start : places.stop]

    def _stem_lists(self, keys: list[str]) -> Clause:
        stems = dict.fromkeys(key.rpartition(ALIAS)[2] for key in keys if EQUIVALENT not in key)
        for stem in stems:
            if stem not in self._lists:
                self._lists[stem] = self.index.word(stem)
        return [found for stem in stems if (found := self._lists[stem])]

    def word(self, term: str) -> Clause:
        """The lists of a written form: one for each stem that it has in the index's languages."""
        return self._stem_lists(self._keys(term, term, f"{term}\n"))

    def hashed(self, label: str, value: int) -> Clause:
        if label not in self._lists:
            self._lists[label] = self.index.sequence(label, value)
        return [found] if (found := self._lists[label]) else []

    def pair(self, first: str, second: str) -> Clause:
        return self.hashed(f"{first} {second}", words.sequence_hash(words.PAIR, (first, second)))

    def sequence(self, terms: list[str]) -> list[Clause]:
        """What a page must have for these words to stand in a row; nothing if none can."""
        clauses = [self.pair(*pair) for pair in pairwise(terms)] or [self.word(terms[0])]
        return clauses if all(clauses) else []

    def completions(self, prefix: str) -> Clause:
        """The commonest words that start so, from the shards most likely to hold them."""
        index, budget = self.index, self.budget
        first, last = index.shard_of(prefix), index.shard_of(prefix + _LAST)
        others = sorted(range(first + 1, last + 1), key=lambda n: -index.commonness(n))
        found: list[tuple[int, int, str]] = []
        for shard in [first, *others][: budget.prefix_shards]:
            table, keys = index.shard(shard), self._keys(prefix, prefix, prefix + _LAST, shard)
            counts, rests = table.column("count"), table.column("rest")
            for key in keys:
                place = bisect_left(table.keys, stem := key.rpartition(ALIAS)[2])
                is_here = table.keys[place : place + 1] == [stem]
                if EQUIVALENT not in key:
                    found.append(
                        (-(counts[place] + rests[place]) if is_here else 0, len(stem), stem)
                    )
        stems = list(dict.fromkeys(stem for _, _, stem in sorted(found)))
        self.is_complete &= len(others) < budget.prefix_shards and len(stems) <= budget.completions
        return self._stem_lists(stems[: budget.completions])

    def inflected(self, term: str) -> Clause:
        """For an unknown word: the longest stem that it could be a form of."""
        for rule in self.index.manifest["endings"].split(" "):
            ending, _, replacement = rule.partition(">")
            is_possible = term.endswith(ending) and len(term) - len(ending) >= _SHORTEST_STEM
            if is_possible and (found := self.word(term[: -len(ending)] + replacement)):
                return found
        return []

    def correction(self, term: str) -> str:
        """The commonest of the nearest words; "" if none is near. Numbers are never corrected."""
        if len(term) < SHORTEST_CORRECTED or not term.isalpha() or words.is_dense(term):
            return ""
        most, letters = 2 if len(term) >= _TWO_SLIPS_FROM else 1, set(term)
        found = []
        for line in self.index.spellings(term):
            word, _, commonness = line.partition(" ")
            is_near = abs(len(word) - len(term)) <= most and len(letters ^ set(word)) <= 2 * most
            if is_near and (slips := distance(term, word)) <= most:
                found.append((slips, -int(commonness), word))
        return min(found)[2] if found else ""

    def equivalents(self, term: str) -> list[tuple[list[str], list[str]]]:
        """Phrases that start with this word, each with one that means the same."""
        start = term + EQUIVALENT
        shard, places = self._places(term, start, start + _LAST)
        table = self.index.shard(shard)
        pages = table.column("rest", places.start, places.stop)
        learnt = [table.keys[n] for n in sorted(places, key=lambda n: -pages[n - places.start])]
        uses: Counter[str] = Counter()
        found = []
        for key in [k for k in self.index.manifest["synonyms"] if k.startswith(start)] + learnt:
            phrase, other = key[len(start) :].split("\t")
            uses[phrase] += key in learnt
            if uses[phrase] <= _MOST_EQUIVALENTS:
                found.append((phrase.split(" "), other.split(" ")))
        return found

    def forms(self, stem: str) -> list[str]:
        """How a stem is written, as far as its own shard knows."""
        ending = ALIAS + stem
        keys = self._keys(stem, stem[:-1], stem[:-1] + _LAST)
        return [
            stem,
            *(k[: -len(ending)] for k in keys if k.endswith(ending) and EQUIVALENT not in k),
        ]


def distance(one: str, other: str) -> int:
    """Letters to add, drop, change or swap (optimal string alignment)."""
    before: list[int] = []
    last = list(range(len(other) + 1))
    for i, a in enumerate(one):
        row = [i + 1]
        for j, b in enumerate(other):
            best = min(last[j + 1] + 1, row[j] + 1, last[j] + (a != b))
            if i and j and a == other[j - 1] and b == one[i - 1]:
                best = min(best, before[j - 1] + 1)
            row.append(best)
        before, last = last, row
    return last[-1]
