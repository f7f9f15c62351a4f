"""From a typed word to posting lists: its stems, completions, equivalents and correction."""

from bisect import bisect_left
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from homecrawl import words
from homecrawl.search.constants import (
    COMPLETIONS,
    MOST_EQUIVALENTS,
    PREFIX_SHARDS,
    SHORTEST_CORRECTED,
    TAIL_BYTES,
    TWO_SLIPS_FROM,
)
from homecrawl.search.index import Index
from homecrawl.search.postings import Postings
from homecrawl.search.segment import Segment
from homecrawl.site_format import ACCENTED, ALIAS, EQUIVALENT, SHORTEST_STEM, Table

Clause = list[Postings]  # a page must be in one of these lists
_LAST = "\U0010ffff"  # sorts after every letter


class Budget(NamedTuple):
    """Bounds on one attempt at a query. Where one is reached, the count is a lower bound."""

    tail_bytes: int = TAIL_BYTES
    prefix_shards: int = PREFIX_SHARDS
    completions: int = COMPLETIONS

    def times(self, factor: int) -> Budget:
        return Budget(*(factor * bound for bound in self))


UNLIMITED = Budget(10**12, 10**12, 10**12)


def pages_with(clauses: list[Clause]) -> set[int]:
    return set.intersection(*(set[int]().union(*(p.impacts for p in clause)) for clause in clauses))


def _places(table: Table, start: str, end: str) -> range:
    return range(bisect_left(table.keys, start), bisect_left(table.keys, end))


class Lookup:
    """Finds the lists of one query. It sees each once, and nothing that an earlier query read."""

    def __init__(self, index: Index, budget: Budget) -> None:
        self.index, self.budget = index, budget
        self._lists: dict[str, Postings | None] = {}
        self.is_complete = True

    def _shards(self, word: str) -> list[Table]:
        return [segment.shard(segment.shard_of(word)) for segment in self.index.segments]

    def _keys(self, word: str, start: str, end: str) -> list[str]:
        """Those from `start` to `end` in the shards that hold the word."""
        return [table.keys[n] for table in self._shards(word) for n in _places(table, start, end)]

    def _stem_lists(self, keys: list[str]) -> Clause:
        stems = _stems(keys)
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
        return self.hashed(
            f"{first} {second}", words.sequence_hash(words.PAIR_SEED, (first, second))
        )

    def sequence(self, terms: list[str]) -> list[Clause]:
        """What a page must have for these words to stand in a row; nothing if none can."""
        clauses = [self.pair(*pair) for pair in pairwise(terms)] or [self.word(terms[0])]
        return clauses if all(clauses) else []

    def completions(self, prefix: str) -> Clause:
        """The commonest words that start so, from the shards most likely to hold them."""
        pages: Counter[str] = Counter()
        for segment in self.index.segments:
            shards = _prefix_shards(segment, prefix)
            self.is_complete &= len(shards) <= self.budget.prefix_shards
            for shard in shards[: self.budget.prefix_shards]:
                pages.update(_stems_under(segment.shard(shard), prefix))
        stems = sorted(pages, key=lambda stem: (-pages[stem], len(stem), stem))
        self.is_complete &= len(stems) <= self.budget.completions
        return self._stem_lists(stems[: self.budget.completions])

    def inflected(self, term: str) -> Clause:
        """For an unknown word: the longest stem that it could be a form of, by the endings that the
        stemmer took off the pages' words, or else by those of the pages' languages."""
        for rule in self.index.segments[0].described["endings"].split(" "):
            ending, _, replacement = rule.partition(">")
            is_possible = term.endswith(ending) and len(term) - len(ending) >= SHORTEST_STEM
            if is_possible and (found := self.word(term[: -len(ending)] + replacement)):
                return found
        for language in self.index.manifest["languages"]:
            endings = ["", *language["endings"].split(" ")] if language["endings"] else []
            trunks = (term.removesuffix(ending) for ending in endings if term.endswith(ending))
            for trunk in (trunk for trunk in trunks if len(trunk) >= SHORTEST_STEM):
                keys = self._keys(trunk, trunk, trunk + _LAST)
                forms = [key for key in keys if key.partition(ALIAS)[0][len(trunk) :] in endings]
                if found := self._stem_lists(forms):
                    return found
        return []

    def accented(self, term: str, spelling: str) -> Clause:
        """The pages that have these accents, if some that have the word do not."""
        if (key := f"{term}{ACCENTED}{spelling}") not in self._lists:
            self._lists[key] = self.index.word(key)
        return [found] if (found := self._lists[key]) else []

    def as_written(self, term: str) -> str:
        """With the accents that most of its pages give it."""
        start = term + ACCENTED
        most = max(postings.total for postings in self.word(term))
        for table in self._shards(term):
            for n in _places(table, start, start + _LAST):
                listed = table.cell("count", n)
                if not listed or 2 * (listed + table.cell("rest", n)) > most:
                    return table.keys[n][len(start) :]
        return term

    def near_words(self, term: str) -> list[tuple[int, int, str]]:
        """Each after its slips and minus its commonness, in order. Numbers have none."""
        if len(term) < SHORTEST_CORRECTED or not term.isalpha() or words.is_dense(term):
            return []
        most, letters = 2 if len(term) >= TWO_SLIPS_FROM else 1, set(term)
        found = []
        for line in [line for segment in self.index.segments for line in segment.spellings(term)]:
            word, _, commonness = line.partition(" ")
            is_near = abs(len(word) - len(term)) <= most and len(letters ^ set(word)) <= 2 * most
            if is_near and (slips := distance(term, word)) <= most:
                found.append((slips, -int(commonness), word))
        return sorted(found)

    def equivalents(self, term: str) -> list[tuple[list[str], list[str]]]:
        """Phrases that start with this word, each with one that means the same."""
        start = term + EQUIVALENT
        pages: Counter[str] = Counter()
        for table in self._shards(term):
            for n in _places(table, start, start + _LAST):
                pages[table.keys[n]] += table.cell("rest", n)
        learnt = [key for key, _ in pages.most_common()]
        uses: Counter[str] = Counter()
        found = []
        for key in [k for k in self.index.manifest["synonyms"] if k.startswith(start)] + learnt:
            phrase, other = key[len(start) :].split("\t")
            uses[phrase] += key in learnt
            if uses[phrase] <= MOST_EQUIVALENTS:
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


def _stems(keys: list[str]) -> list[str]:
    plain = (key for key in keys if EQUIVALENT not in key and ACCENTED not in key)
    return list(dict.fromkeys(key.rpartition(ALIAS)[2] for key in plain))


def _prefix_shards(segment: Segment, prefix: str) -> list[int]:
    """All that can hold such words: the first, and then those with the longest lists."""
    first, last = segment.shard_of(prefix), segment.shard_of(prefix + _LAST)
    return [first, *sorted(range(first + 1, last + 1), key=lambda n: -segment.commonness(n))]


def _stems_under(table: Table, prefix: str) -> dict[str, int]:
    """The stems of a shard's words that start so, each with its pages; 0 if it is elsewhere."""
    keys = [table.keys[n] for n in _places(table, prefix, prefix + _LAST)]
    counts, rests, found = table.column("count"), table.column("rest"), {}
    for stem in _stems(keys):
        place = bisect_left(table.keys, stem)
        found[stem] = counts[place] + rests[place] if table.keys[place : place + 1] == [stem] else 0
    return found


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
