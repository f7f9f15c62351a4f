"""What a site repeats on its pages: lines of text, and a prefix or suffix in the titles.

Pages are compared within their host and within each of its upper folders, since a language or a
sub-site often has a template of its own. A fixed sample of each group keeps this cheap.
"""

import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, compress, groupby
from typing import NamedTuple

import numpy as np

from homecrawl import urls
from homecrawl.corpus.summary import EDGE_LINES, Summary, line_hashes, section_lines
from homecrawl.extract.page import Section
from homecrawl.index.analysis import naming

_SAMPLE = 60
_SHARE = 0.5
_FEWEST_FOR_A_HOST, _FEWEST_FOR_A_FOLDER = 3, 8  # pages that must have the line
_FOLDER_LEVELS = 3
_PROSE = 80  # characters
_SHORTEST_RUN = 3
_MAIN_TEXT = "\t" * _PROSE  # stands for a main section: prose, and in no template


class Template(NamedTuple):
    lines: frozenset[int] = frozenset()
    affixes: tuple[str, ...] = ()
    mark: int = 0
    kept: frozenset[int] = (
        frozenset()
    )  # lines that stay on this one page, so that they can be found


class _Sampled(NamedTuple):
    key: str
    url: str
    edges: bytes
    title: str


class _Repeated(NamedTuple):
    lines: "array[int]"
    affixes: list[str]


def _plainness(page: _Sampled) -> tuple[int, str]:
    return len(page.url), page.url


def _sample(pages: list[_Sampled]) -> list[_Sampled]:
    """Some at random, and the page with the plainest URL."""
    if len(pages) <= _SAMPLE:
        return pages
    sample, plainest = sorted(pages)[:_SAMPLE], min(pages, key=_plainness)
    return sample if plainest in sample else [*sample, plainest]


def _groups(url: str) -> list[str]:
    return _groups_of_folder(url.partition("?")[0].rpartition("/")[0])


@lru_cache(maxsize=16)
def _groups_of_folder(folder: str) -> list[str]:
    parts = urls.bare(folder).split("/")[: 1 + _FOLDER_LEVELS]
    return ["/".join(parts[: n + 1]) for n in range(len(parts))]


class Templates:
    def __init__(self, pages: Iterable[Summary]) -> None:
        """`pages` are in the catalog's order, so each group's are together."""
        self._found: dict[str, _Repeated] = {}
        self._last: tuple[list[str], Template] = [], Template()
        self._kept: dict[str, dict[int, array[int]]] = defaultdict(dict)  # by URL and level
        self._open: list[tuple[str, list[_Sampled]]] = []  # the widest group first
        for groups, members in groupby(pages, lambda page: _groups(page.url)):
            while self._open and self._open[-1][0] not in groups:
                self._close_group()
            self._open += [(group, []) for group in groups[len(self._open) :]]
            for page in members:
                self._add([_Sampled(page.key, page.url, page.edges, page.title)])
        while self._open:
            self._close_group()

    def _add(self, pages: list[_Sampled]) -> None:
        sample = self._open[-1][1]
        sample += pages
        if len(sample) > 10 * _SAMPLE:
            sample[:] = _sample(sample)

    def _close_group(self) -> None:
        group, pages = self._open.pop()
        self._learn(group, sample := _sample(pages))
        if self._open:
            self._add(sample)

    def _learn(self, group: str, sample: list[_Sampled]) -> None:
        is_host = "/" not in group
        if len(sample) < (2 if is_host else _FEWEST_FOR_A_FOLDER):
            return
        enough = max(_FEWEST_FOR_A_HOST if is_host else _FEWEST_FOR_A_FOLDER, _SHARE * len(sample))
        sample = sorted(sample, key=_plainness)
        hashes = np.frombuffer(b"".join([page.edges for page in sample]), np.uint32)
        lines, first, counts = np.unique(hashes, return_index=True, return_counts=True)
        repeated = array("I", lines[counts >= enough].tolist())
        ends = np.cumsum([len(page.edges) // 4 for page in sample])
        owners = ends.searchsorted(first[counts >= enough], "right").tolist()
        for line, owner in zip(repeated, owners, strict=True):
            self._kept[sample[owner].url].setdefault(group.count("/"), array("I")).append(line)
        titles = Counter(chain.from_iterable(map(naming.affixes, {page.title for page in sample})))
        shared = [
            affix
            for affix, count in titles.items()
            if count > 1 and _is_site_name(affix, count, len(sample), is_host)
        ]
        if repeated or shared:
            self._found[group] = _Repeated(repeated, shared)

    def _lines(self, groups: list[str]) -> frozenset[int]:
        return frozenset[int]().union(*(self._found[g].lines for g in groups if g in self._found))

    def of(self, url: str) -> Template:
        if (groups := _groups(url)) != self._last[0]:
            lines = self._lines(groups)
            affixes = {a for g in groups if g in self._found for a in self._found[g].affixes}
            shared = sorted(affixes, key=lambda affix: (-len(affix), affix))
            mark = sum(lines) + zlib.crc32("\n".join(shared).encode())
            self._last = groups, Template(lines, tuple(shared), mark)
        template = self._last[1]
        if url not in self._kept:
            return template
        kept = frozenset[
            int
        ]().union(  # only the widest group that has a line keeps it
            *(set(lines) - self._lines(groups[:level]) for level, lines in self._kept[url].items())
        )
        return template._replace(kept=kept, mark=template.mark + (sum(kept) << 8))


def _is_site_name(affix: str, count: int, pages: int, is_host: bool) -> bool:
    if affix[0] == "*" or (is_host and not affix.endswith(": *")):
        return count >= max(2 if pages <= 3 else _FEWEST_FOR_A_HOST, _SHARE * pages)
    # "Passports: " is more often a topic, unless nearly the whole host has it.
    return is_host and count >= max(_FEWEST_FOR_A_HOST, 0.8 * pages)


def without_template(
    sections: list[Section], template: Template, link_texts: frozenset[str]
) -> list[Section]:
    """Take out the runs of repeated lines above and below the page's own text.

    A label such as "Fee" repeats too, but it stands alone, or among the page's own prose.
    What the page itself marks as its main text is never taken.
    """
    if not template.lines or all(section.in_main for section in sections):
        return sections
    by_section = [[_MAIN_TEXT] if s.in_main else section_lines(s) for s in sections]
    lines = [line for its_lines in by_section for line in its_lines]
    middle = max(0, len(lines) - 2 * EDGE_LINES)
    edges = lines[:EDGE_LINES] + lines[EDGE_LINES + middle :]
    repeated = [
        value in template.lines and (value not in template.kept or _is_links(line, link_texts))
        for line, value in zip(edges, line_hashes(edges), strict=True)
    ]
    repeated[EDGE_LINES:EDGE_LINES] = [False] * middle
    if not (dropped := _dropped(lines, repeated, link_texts)):
        return sections
    kept, start = [], 0
    for section, its_lines in zip(sections, by_section, strict=True):
        places = range(start, start + len(its_lines))
        start = places.stop
        if dropped.isdisjoint(places):
            kept.append(section)
            continue
        has_heading = bool(section.heading) and places[0] not in dropped
        text = "\n".join(lines[n] for n in places[bool(section.heading) :] if n not in dropped)
        if has_heading:
            kept.append(Section(section.level, section.anchor, section.heading, text))
        elif text:
            kept.append(Section(0, "", "", text))
    return kept


def _is_links(line: str, link_texts: frozenset[str]) -> bool:
    """Generous, because a menu's link to the page itself is not among its link texts."""
    return 4 * sum(len(text) for text in link_texts if text in line) > len(line)


def _dropped(lines: list[str], repeated: list[bool], link_texts: frozenset[str]) -> set[int]:
    def own(places: range, shortest: int) -> int | None:
        found = (n for n in places if not repeated[n] and len(lines[n]) >= shortest)
        return next(
            (n for n in found if lines[n][:2] != "#\t" and lines[n] not in link_texts), None
        )

    everywhere, end = range(len(lines)), len(lines) - 1
    first, last = own(everywhere, _PROSE), own(everywhere[::-1], _PROSE)
    if first is None or last is None:
        first, last = own(everywhere, 0), own(everywhere[::-1], 0)
    if first is None or last is None:  # it has only headings and links: what follows is its text
        first, last = (
            next((n for n in everywhere if not repeated[n] and lines[n][:2] == "#\t"), 0),
            end,
        )
    dropped = {n for n in compress(everywhere, repeated) if lines[n] in link_texts}
    for side in (everywhere[:first], everywhere[last + 1 :]):
        for is_repeated, members in groupby(side, repeated.__getitem__):
            run = list(members)
            if is_repeated and (run[0] == 0 or run[-1] == end or len(run) >= _SHORTEST_RUN):
                heads_own_text = run[-1] < end and lines[run[-1]][:2] == "#\t"
                dropped.update(run[:-1] if heads_own_text else run)
    return dropped
