"""What a site repeats on its pages: lines of text, and a prefix or suffix in the titles.

Pages are compared within their host and within each of its upper folders, since a language or a
sub-site often has a template of its own. A fixed sample of each keeps this cheap.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, groupby
from typing import NamedTuple

from homecrawl import urls
from homecrawl.corpus.parsed.summary import Summary
from homecrawl.extract import titles
from homecrawl.kinds.host_profile import FEWEST_FOR_REPETITION, REPEATED_SHARE, repeated_lines
from homecrawl.kinds.outline import Outline, Role

_SAMPLE = 60
_FEWEST_FOR_A_FOLDER = 8  # pages that must have the line
_FOLDER_LEVELS = 3
_NEARLY_EVERY_PAGE = 0.9
_MOST_PAGES = 0.8
_PAGE_EDGE = 0  # stands for the line before the first and after the last
_SHORT_VALUE, _SIMILAR_SIZE = 60, 3


class Template(NamedTuple):
    """What one page has in common with its site. Lines are given by their hashes."""

    repeated: frozenset[int] = frozenset()  # on half of the pages of its host or folder
    fixed: frozenset[int] = frozenset()  # those of them that say nothing of any one page
    affixes: tuple[str, ...] = ()  # of the title, the longest first
    signature: int = 0
    kept: frozenset[int] = frozenset()  # fixed lines that stay on this one page, to be found there


class _Sampled(NamedTuple):
    key: str
    outline: Outline
    title: str


class _Place(NamedTuple):
    """Where a line stands. A neighbour is None if it differs from page to page."""

    before: int | None
    after: int | None
    size: int


class _Shared(NamedTuple):
    lines: set[int]
    affixes: list[str]


def _areas(url: str) -> list[str]:
    """The URL's host, and then its upper folders."""
    return _areas_of_folder(url.partition("?")[0].rpartition("/")[0])


@lru_cache(maxsize=16)
def _areas_of_folder(folder: str) -> list[str]:
    parts = urls.bare(folder).split("/")[: 1 + _FOLDER_LEVELS]
    return ["/".join(parts[: n + 1]) for n in range(len(parts))]


def _sample(pages: list[_Sampled]) -> list[_Sampled]:
    """The keys are hashes, so the lowest are a random sample that is the same in every build."""
    return sorted(pages, key=lambda page: page.key)[:_SAMPLE]


class Templates:
    """Made by `learn_templates`. Show it every indexed page with `check` before using `of`."""

    def __init__(self, shared: dict[str, _Shared], places: dict[str, dict[int, _Place]]) -> None:
        self._shared = shared  # by area
        self._fixed = places  # by host
        self._keepers: dict[str, dict[int, tuple[int, str]]] = defaultdict(dict)  # by host and line
        self._last: tuple[list[str], Template] = [], Template()

    def check(self, url: str, page: Outline) -> None:
        """A line is not fixed if any page has another in its place, as "Licence: revoked" may
        stand for "Licence: valid". And each fixed line stays on the page with the plainest URL,
        so that an address in a footer can still be found."""
        if not (fixed := self._fixed.get(host := _areas(url)[0])):
            return
        present = set(filter(fixed.__contains__, memoryview(page.hashes).cast("I")))
        for line in fixed.keys() - present:
            if _has_rival(page, fixed[line], self._shared[host].lines):
                del fixed[line]
                self._last = [], Template()
        keepers, plainness = self._keepers[host], (len(url), url)
        for line in present:
            if line not in keepers or plainness < keepers[line]:
                keepers[line] = plainness

    def of(self, url: str) -> Template:
        template, keepers = self.of_folder(url), self._keepers.get(_areas(url)[0], {})
        if kept := {line for line, (_, keeper) in keepers.items() if keeper == url}:
            signature = template.signature + sum(kept)
            return template._replace(kept=frozenset(kept), signature=signature)
        return template

    def of_folder(self, url: str) -> Template:
        """Without the exceptions that `of` makes for one page."""
        if (areas := _areas(url)) != self._last[0]:
            found = [self._shared[area] for area in areas if area in self._shared]
            repeated = frozenset[int]().union(*(shared.lines for shared in found))
            fixed = frozenset(self._fixed.get(areas[0], ()))
            affixes = sorted({a for shared in found for a in shared.affixes}, key=_longest_first)
            signature = sum(repeated) + (sum(fixed) << 8) + zlib.crc32("\n".join(affixes).encode())
            self._last = areas, Template(repeated, fixed, tuple(affixes), signature)
        return self._last[1]


def _longest_first(affix: str) -> tuple[int, str]:
    return -len(affix), affix


def learn_templates(pages: Iterable[Summary]) -> Templates:
    """`pages` are in order of URL, so those of each host and folder are together."""
    shared: dict[str, _Shared] = {}
    places: dict[str, dict[int, _Place]] = {}
    unfinished: list[tuple[str, list[_Sampled]]] = []  # the host first

    def add(sampled: list[_Sampled]) -> None:
        sample = unfinished[-1][1]
        sample += sampled
        if len(sample) > 10 * _SAMPLE:
            sample[:] = _sample(sample)

    def finish_area() -> None:
        area, sampled = unfinished.pop()
        sample, is_host = _sample(sampled), not unfinished
        if found := _find_shared(sample, is_host):
            shared[area] = found
            if is_host:
                places[area] = _places_of_fixed_lines(sample, found.lines)
        if unfinished:
            add(sample)

    for areas, members in groupby(pages, lambda page: _areas(page.url)):
        while unfinished and unfinished[-1][0] not in areas:
            finish_area()
        unfinished += [(area, []) for area in areas[len(unfinished) :]]
        for page in members:
            add([_Sampled(page.key, page.outline, page.title)])
    while unfinished:
        finish_area()
    return Templates(shared, places)


def _find_shared(sample: list[_Sampled], is_host: bool) -> _Shared | None:
    if len(sample) < (2 if is_host else _FEWEST_FOR_A_FOLDER):
        return None
    fewest = FEWEST_FOR_REPETITION if is_host else _FEWEST_FOR_A_FOLDER
    lines = repeated_lines([page.outline.hashes for page in sample], fewest)
    distinct_titles = {page.title for page in sample}
    counts = Counter(chain.from_iterable(map(titles.affixes, distinct_titles)))
    affixes = [
        affix
        for affix, count in counts.items()
        if count > 1 and _is_site_name(affix, count, len(distinct_titles), is_host)
    ]
    return _Shared(lines, affixes) if lines or affixes else None


def _is_site_name(affix: str, count: int, pages: int, is_host: bool) -> bool:
    if affix[0] == "*" or (is_host and not affix.endswith(": *")):
        return count >= max(2 if pages <= 3 else FEWEST_FOR_REPETITION, REPEATED_SHARE * pages)
    # "Passports: " is more often a topic, unless nearly the whole host has it.
    return is_host and count >= max(FEWEST_FOR_REPETITION, _MOST_PAGES * pages)


def _places_of_fixed_lines(sample: list[_Sampled], repeated: set[int]) -> dict[int, _Place]:
    """The lines that nearly every page has, each with its usual neighbours."""
    seen: dict[int, list[_Place]] = defaultdict(list)
    for page in sample:
        lines = list(page.outline.lines())
        around = [_PAGE_EDGE, *(n.hash if n.hash in repeated else None for n in lines), _PAGE_EDGE]
        on_page = {
            line.hash: _Place(around[n], around[n + 2], line.size)
            for n, line in enumerate(lines)
            if line.hash in repeated
        }
        for line_hash, place in on_page.items():
            seen[line_hash].append(place)
    return {
        line: Counter(places).most_common(1)[0][0]
        for line, places in seen.items()
        if len(places) >= _NEARLY_EVERY_PAGE * len(sample)
    }


def _has_rival(page: Outline, place: _Place, repeated: set[int]) -> bool:
    """Whether a page that lacks a line has one of its own there."""
    if place.before is None and place.after is None:
        return not page.is_home
    lines = list(page.lines())
    around = [_PAGE_EDGE, *(line.hash for line in lines), _PAGE_EDGE]
    return any(
        (around[n] == place.before or around[n + 2] == place.after)
        and line.role in (Role.TEXT, Role.SECONDARY)
        and line.hash not in repeated
        and max(line.size, place.size)
        <= max(_SHORT_VALUE, _SIMILAR_SIZE * min(line.size, place.size))
        for n, line in enumerate(lines)
    )
