"""What each pattern of URL has yielded, and so whether its other URLs are worth a request.

A page is useful if it has text of its own, or leads to a page that has. A pattern is barren after
a run of pages that were not, and then its URLs are put off, apart from a thinning sample. One
useful page ends that.
"""

from collections.abc import Container
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import msgspec

from homecrawl import urls
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.records import Priority, Record, Yield
from homecrawl.crawl.frontier.tables import url_id
from homecrawl.crawl.learning.patterns import (
    ANY,
    Family,
    Pattern,
    family_id,
    shown,
    stable_id,
    take_apart,
)
from homecrawl.storage.database import Database, unpack

# How many pages of each kind, one after another, make a pattern barren that was never useful.
# The less sure the evidence, the more it takes.
_TRIAL_PAGES = {
    Yield.NOINDEX: 8,
    Yield.LISTING: 12,
    Yield.EMPTY: 16,
    Yield.NOT_FOUND: 16,
    Yield.OBSTACLE: 16,
    Yield.REDIRECT: 24,
    Yield.FAILURE: 24,
    Yield.DUPLICATE: 32,
    Yield.NEAR_DUPLICATE: 64,
    Yield.COPY: 200,
}
_SURE = (Yield.NOINDEX, Yield.LISTING)
_USEFUL_FOR_ANOTHER_TRIAL, _MOST_EXTRA_TRIALS, _USUAL_GAPS = 20, 2, 5
_FEATURE_TRIAL = 0.25  # of a pattern's trial, for each feature that is new to a barren family
_SAMPLE_SPACING, _SURE_SAMPLE_SPACING = 2, 12  # sample n comes after this times n² URLs
_MISSES_TO_DOUBT, _HITS_TO_TRUST, _SPOT_CHECK_EVERY = 3, 3, 128
_UNREAD_ON_CREDIT = 8
_MOST_ADVISED = 2000
_ANCESTORS_CREDITED = 4


class Yields(msgspec.Struct, array_like=True):
    """The record of one pattern."""

    pattern: Pattern
    fetched: int = 0
    judged: int = 0  # by their text
    useful: int = 0
    hits: int = 0  # pages in a row with text of their own
    misses: int = 0  # pages in a row that were not useful
    doubt: float = 0  # the weight of those misses; 1 is a whole trial
    is_sure: bool = True  # each of those misses was of a kind that is hard to mistake
    put_off: int = 0
    samples: int = 0
    passed_over: int = 0  # by the sampling

    @property
    def id(self) -> int:
        return stable_id(repr(tuple(self.pattern)))

    @property
    def is_barren(self) -> bool:
        """A pattern that has often been useful, or only now and then, gets a longer trial."""
        trials = 1 + min(self.useful / _USEFUL_FOR_ANOTHER_TRIAL, _MOST_EXTRA_TRIALS)
        usual_gap = (self.fetched - self.misses) / self.useful if self.useful else 0
        return round(self.doubt, 6) >= trials and self.misses >= _USUAL_GAPS * usual_gap

    @property
    def is_mostly_useful(self) -> bool:
        return self.useful * 2 >= self.fetched > 0

    @property
    def is_untried(self) -> bool:
        return not self.useful and self.doubt < _FEATURE_TRIAL


class Advice(Enum):
    """What to do with a queued URL."""

    FETCH = auto()
    SPOT_CHECK = auto()  # fetch it and judge its text, in case its pattern has turned barren
    TRY = auto()  # fetch it and judge its text, since its pattern is on trial
    DEMOTE = auto()
    PUT_OFF = auto()


class _Patterns(NamedTuple):
    """Those of one URL."""

    family: Yields
    features: list[Yields]
    exact: Yields
    distinct: list[Yields]  # all of them, each once
    new_host: Yields | None = None


decode_yields = msgspec.msgpack.Decoder(Yields).decode
decode_family = msgspec.msgpack.Decoder(Family).decode


class Learner:
    """Keeps the yields of all patterns, and advises the crawl from them."""

    def __init__(self, database: Database, frontier: Frontier) -> None:
        self._database, self._frontier = database, frontier
        self._families: dict[int, Family] = {}
        self._yields: dict[str, dict[Pattern, Yields]] = {}  # by host
        self._changed_families: dict[int, str] = {}  # with their hosts
        self._changed_yields: dict[int, Yields] = {}
        self._advised: dict[str, _Patterns] = {}  # of the URLs that are being fetched
        self._patterns_of = lru_cache(maxsize=2000)(self._look_up_patterns)
        frontier.before_commit(self._write)

    def _family(self, number: int, skeleton: str) -> Family:
        if number not in self._families:
            data = self._database.value("SELECT family FROM families WHERE id = ?", (number,))
            self._families[number] = unpack(decode_family, data) if data else Family(skeleton)
        return self._families[number]

    def _of_host(self, host: str) -> dict[Pattern, Yields]:
        if host not in self._yields:
            rows = self._database.all("SELECT yields FROM patterns WHERE host = ?", (host,))
            found = (unpack(decode_yields, data) for (data,) in rows)
            self._yields[host] = {yields.pattern: yields for yields in found}
        return self._yields[host]

    def _of(self, pattern: Pattern) -> Yields:
        return self._of_host(pattern.host).setdefault(pattern, Yields(pattern))

    def _save(self, yields: Yields) -> None:
        self._changed_yields[id(yields)] = yields

    def meet(self, record: Record) -> None:
        """Count a URL that is queued for the first time."""
        parts = take_apart(record.url)
        record.family = parts.family_id
        family = self._family(record.family, parts.skeleton)
        family.add(parts)
        self._changed_families[record.family] = parts.host
        record.pattern = shown(Pattern(parts.host, parts.skeleton, family.features(parts)))

    def _patterns(self, record: Record) -> _Patterns:
        parts = take_apart(record.url)
        features = self._family(parts.family_id, parts.skeleton).features(parts)
        found = self._patterns_of(Pattern(parts.host, parts.skeleton, features))
        if new_host := self._new_host_pattern(record):
            return found._replace(new_host=new_host, distinct=[*found.distinct, new_host])
        return found

    def _look_up_patterns(self, exact: Pattern) -> _Patterns:
        family_only = exact._replace(features=())
        wider = [family_only, *(family_only.narrowed([one]) for one in exact.features)]
        family, *singles = map(self._of, wider)
        distinct = [self._of(pattern) for pattern in dict.fromkeys([*wider, exact])]
        return _Patterns(family, singles, self._of(exact), distinct)

    def _new_host_pattern(self, record: Record) -> Yields | None:
        """Host names can be endless too: pages without text that lead to sibling hosts."""
        if not record.parent or urls.host(record.parent) == urls.host(record.url):
            return None
        pattern, parent = Pattern.of_new_hosts(record.url), self._frontier.get(record.parent)
        if not parent or parent.was_useful:
            return None
        return self._of(pattern) if pattern == Pattern.of_new_hosts(parent.url) else None

    def advise(self, record: Record, may_put_off: bool) -> Advice:
        """For the next URL of a queue. Notes on the record which pattern puts it off."""
        patterns = self._patterns(record)
        exact = patterns.exact
        record.pattern = shown(exact.pattern)
        self._advised[record.url] = patterns
        is_doubtful = exact.misses >= _MISSES_TO_DOUBT and not exact.is_mostly_useful
        barren = _barren(patterns)
        if (is_doubtful or barren) and record.priority is Priority.NORMAL:
            del self._advised[record.url]
            return Advice.DEMOTE
        if barren and may_put_off and not record.is_sample:
            # A URL has several features, so those share their family's sample.
            is_feature = barren is not exact and barren is not patterns.new_host
            record.is_sample = self._is_sample(patterns.family if is_feature else barren, barren)
            if not record.is_sample:
                barren.put_off += 1
                self._save(barren)
                record.put_off_by, record.pattern = barren.id, self._plainly(barren.pattern)
                del self._advised[record.url]
                return Advice.PUT_OFF
        if not self._is_trusted(record, patterns):
            return Advice.TRY
        return Advice.SPOT_CHECK if url_id(record.url) % _SPOT_CHECK_EVERY == 0 else Advice.FETCH

    def _is_trusted(self, record: Record, patterns: _Patterns) -> bool:
        """Whether the page may be taken for content unread, which makes a fast crawl faster."""
        exact = patterns.exact
        if exact.hits < min(exact.fetched, _HITS_TO_TRUST):  # one of its last pages was a miss
            return False
        if min(exact.hits, exact.judged) >= _HITS_TO_TRUST:
            return True
        # A folder is believed on its family's record for a while. Queries and pages that lead to
        # their like are not, since that is what calendars are.
        has_credit = exact.judged or exact.fetched < _UNREAD_ON_CREDIT
        if patterns.family.hits < _HITS_TO_TRUST or not has_credit or "?" in record.url:
            return False
        parent = self._frontier.get(record.parent) if record.parent else None
        return parent is None or parent.pattern != record.pattern

    def _plainly(self, pattern: Pattern) -> str:
        """With the folders in which its whole family agrees."""
        family = self._family(family_id(pattern.host, pattern.skeleton), pattern.skeleton)
        return shown(pattern.narrowed(family.constants()))

    def _is_sample(self, counter: Yields, barren: Yields) -> bool:
        spacing = _SURE_SAMPLE_SPACING if barren.is_sure else _SAMPLE_SPACING
        is_sample = counter.passed_over >= spacing * counter.samples**2
        counter.samples += is_sample
        counter.passed_over += not is_sample
        self._save(counter)
        return is_sample

    def observe(
        self, record: Record, brought: Yield, credits_parent: bool = True, is_judged: bool = True
    ) -> None:
        """Count what a URL brought. Only its first answer counts, unless a later one has text."""
        is_first, record.brought = record.brought is None, brought
        self._frontier.save(record)
        patterns = self._advised.pop(record.url, None)
        if is_first:
            for yields in (patterns or self._patterns(record)).distinct:
                yields.fetched += 1
                yields.judged += is_judged
                yields.hits = yields.hits + 1 if brought is Yield.CONTENT else 0
                if brought is Yield.CONTENT:
                    self._count_useful(yields)
                else:
                    yields.misses += 1
                    yields.doubt += 1 / _TRIAL_PAGES[brought]
                    yields.is_sure &= brought in _SURE
                self._save(yields)
        if brought is Yield.CONTENT and not record.was_useful:
            if not is_first:
                self.credit(record)
            record.was_useful = True
            if credits_parent:
                self._credit_ancestors(record)

    def _credit_ancestors(self, record: Record) -> None:
        for _ in range(_ANCESTORS_CREDITED):
            parent = self._frontier.get(record.parent) if record.parent else None
            if parent is None or parent.was_useful:
                return
            self.credit(record := parent)

    def credit(self, record: Record) -> None:
        """The page has led to pages with text of their own."""
        if not record.was_useful:
            record.was_useful = True
            self._frontier.save(record)
            for yields in self._patterns(record).distinct:
                self._count_useful(yields)
                self._save(yields)

    def _count_useful(self, yields: Yields) -> None:
        for record in self._frontier.put_off_by(yields.id) if yields.put_off else ():
            self._frontier.enqueue(record, Priority.LOW)
        yields.useful += 1
        yields.misses = yields.put_off = yields.samples = yields.passed_over = 0
        yields.doubt, yields.is_sure = 0, True

    def sample_again(self, apart_from: Container[str]) -> None:
        """One more URL of each pattern that is put off, in case its site has changed."""
        for record in self._frontier.one_put_off_by_each():
            if urls.host(record.url) not in apart_from:
                record.is_sample = True
                self._frontier.enqueue(record, Priority.LOW)

    def _write(self) -> None:
        encode = msgspec.msgpack.encode
        self._database.write_many(
            "INSERT OR REPLACE INTO families VALUES (?, ?, ?)",
            [(n, host, encode(self._families[n])) for n, host in self._changed_families.items()],
        )
        self._database.write_many(
            "INSERT OR REPLACE INTO patterns VALUES (?, ?, ?)",
            [(y.id, y.pattern.host, encode(y)) for y in self._changed_yields.values()],
        )
        if len(self._advised) > _MOST_ADVISED:  # some never come back, such as dead links
            self._advised.clear()
        self._changed_families.clear()
        self._changed_yields.clear()


def _barren(patterns: _Patterns) -> Yields | None:
    """The widest of a URL's patterns that speaks against it."""
    if patterns.new_host and patterns.new_host.is_barren:
        return patterns.new_host
    exact, features = patterns.exact, patterns.features
    if not exact.useful and not any(feature.is_untried for feature in features):
        has_good_feature = any(
            feature.is_mostly_useful and feature.pattern.features[0][1] != ANY
            for feature in features
        )
        wider = features if has_good_feature else [patterns.family, *features]
        barren = [one for one in wider if one.is_barren and one.useful * 5 <= one.fetched]
        if barren:
            return max(barren, key=lambda one: one.fetched)
    return exact if exact.is_barren else None
