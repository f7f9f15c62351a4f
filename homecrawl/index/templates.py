"""What a site repeats on its pages: lines of text, and a prefix or suffix in the titles.

Pages are compared within their host and within each of its upper folders, since a language or a
sub-site often has a template of its own. A fixed sample of each group keeps this cheap.
"""

import heapq
import zlib
from collections import Counter
from collections.abc import Iterable
from itertools import compress, groupby
from typing import NamedTuple

import numpy as np

from homecrawl import urls
from homecrawl.corpus.summary import EDGE_LINES, Summary, line_hashes, section_lines
from homecrawl.extract.page import Section
from homecrawl.index import naming

_SAMPLE = 60
_SHARE = 0.5
_FEWEST_FOR_A_HOST, _FEWEST_FOR_A_FOLDER = 3, 8  # pages that must have the line
_FOLDER_LEVELS = 3
_PROSE = 80  # characters
_SHORTEST_RUN = 3


class Template(NamedTuple):
    lines: frozenset[int] = frozenset()
    affixes: tuple[str, ...] = ()
    mark: int = 0


def _groups(url: str) -> list[str]:
    parts = urls.bare(url).partition("?")[0].split("/")[:-1][: 1 + _FOLDER_LEVELS]
    return ["/".join(parts[: n + 1]) for n in range(len(parts))]


class Templates:
    def __init__(self, pages: Iterable[Summary]) -> None:
        """`pages` are in the catalog's order, so each group's are together."""
        self._found: dict[str, Template] = {}
        self._last: tuple[list[str], Template] = [], Template()
        samples: dict[str, list[tuple[str, bytes, str]]] = {}
        for groups, members in groupby(pages, lambda page: _groups(page.url)):
            for group in samples.keys() - groups:
                self._learn(group, samples.pop(group))
            rows = heapq.nsmallest(_SAMPLE, ((p.key, p.edges, p.title) for p in members))
            for group in groups:
                samples[group] = sorted(samples.get(group, []) + rows)[:_SAMPLE]
        for group, sample in samples.items():
            self._learn(group, sample)

    def _learn(self, group: str, sample: list[tuple[str, bytes, str]]) -> None:
        is_host = "/" not in group
        enough = max(_FEWEST_FOR_A_HOST if is_host else _FEWEST_FOR_A_FOLDER, _SHARE * len(sample))
        # Two pages are enough to show a site's name, if they are all there is.
        enough_titles = 2 if is_host and len(sample) <= 3 else enough
        if len(sample) < enough_titles:
            return
        hashes = np.frombuffer(b"".join(edges for _, edges, _ in sample), np.uint32)
        lines, counts = np.unique(hashes, return_counts=True)
        titles = Counter(a for title in {row[2] for row in sample} for a in naming.affixes(title))
        # Within a folder, "Passports: " is the topic and not the site's name.
        shared = [a for a, n in titles.items() if n >= enough_titles and (is_host or a[0] == "*")]
        if (repeated := lines[counts >= enough].tolist()) or shared:
            self._found[group] = Template(frozenset(repeated), tuple(shared))

    def of(self, url: str) -> Template:
        if (groups := _groups(url)) != self._last[0]:
            found = [self._found[group] for group in groups if group in self._found]
            lines = frozenset[int]().union(*(template.lines for template in found))
            shared = sorted({a for t in found for a in t.affixes}, key=lambda a: (-len(a), a))
            mark = sum(lines) + zlib.crc32("\n".join(shared).encode())
            self._last = groups, Template(lines, tuple(shared), mark)
        return self._last[1]


def without_template(
    sections: list[Section], template: frozenset[int], link_texts: frozenset[str]
) -> list[Section]:
    """Take out the runs of repeated lines above and below the page's own text.

    A label such as "Fee" repeats too, but it stands alone, or among the page's own prose.
    What the page itself marks as its main text goes only if it is a longer run.
    """
    if not template:
        return sections
    by_section = list(map(section_lines, sections))
    lines = [line for its_lines in by_section for line in its_lines]
    middle = max(0, len(lines) - 2 * EDGE_LINES)
    edges = lines[:EDGE_LINES] + lines[EDGE_LINES + middle :]
    repeated = [value in template for value in line_hashes(edges)]
    repeated[EDGE_LINES:EDGE_LINES] = [False] * middle
    in_main = [s.in_main for s, its in zip(sections, by_section, strict=True) for _ in its]
    if not (dropped := _dropped(lines, repeated, in_main, link_texts)):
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


def _dropped(
    lines: list[str], repeated: list[bool], in_main: list[bool], link_texts: frozenset[str]
) -> set[int]:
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
    dropped = {
        n for n in compress(everywhere, repeated) if not in_main[n] and lines[n] in link_texts
    }
    has_main = any(in_main)
    for side in (everywhere[:first], everywhere[last + 1 :]):
        for (is_repeated, is_main), members in groupby(side, lambda n: (repeated[n], in_main[n])):
            run = list(members)
            is_outermost = not is_main and (run[0] == 0 or run[-1] == end or has_main)
            if is_repeated and (is_outermost or len(run) >= _SHORTEST_RUN):
                heads_own_text = run[-1] < end and lines[run[-1]][:2] == "#\t"
                dropped.update(run[:-1] if heads_own_text else run)
    return dropped
