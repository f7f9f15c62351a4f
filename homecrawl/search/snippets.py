"""The sections that answer the query best, and a few lines with the words marked."""

import re
from typing import NamedTuple

from homecrawl.search.constants import (
    BREAK_ROOM,
    LAST_WORD_ROOM,
    LEAD_IN,
    LINES_TRIED,
    MOST_SECTIONS,
    PROSE,
    SECTION_PERCENT,
    SNIPPET_LENGTH,
    SPANS_TRIED,
)
from homecrawl.search.marker import Likely, Marker
from homecrawl.site_format import DEFINED_NAME, SECONDARY_MARK

_NAMED_HEADING = re.compile(f"({DEFINED_NAME})\t")


class Heading(NamedTuple):
    """The start of a section."""

    anchor: str
    text: str


_NO_HEADING = Heading("", "")


class Snippet(NamedTuple):
    """What a result shows of its page's text."""

    heading: Heading  # above the snippet; empty if the page as a whole is the answer
    marked: list[str]  # plain, marked, plain...
    sections: list[Heading]


def _with_its_name(stored: str, line: str) -> str:
    """The heading `get(key)` also answers to its anchor `dict.get`."""
    found = _NAMED_HEADING.match(stored) if len(stored) > len(line) else None
    return f"{found[1]} {line}" if found and "." in found[1] else line


class _Text:
    """Stored text in lines, and which of them have the query's words."""

    def __init__(self, marker: Marker, text: str) -> None:
        stored = text.split("\n") if text else []
        self.marker = marker
        self.is_secondary = [line.startswith(SECONDARY_MARK) for line in stored]
        self.stored = [line.removeprefix(SECONDARY_MARK) for line in stored]
        self.lines = [line.rpartition("\t")[2] for line in self.stored]
        self.is_heading = ["\t" in line for line in stored]
        self.searched = list(map(_with_its_name, self.stored, self.lines, strict=False))
        likely = marker.likely_lines(self.searched)
        likely.sort(key=lambda c: (-c.most, not self.is_heading[c.place], not c.leads))
        self.likely = [line for line in likely if not self.is_secondary[line.place]]
        self.likely_secondary = [line for line in likely if self.is_secondary[line.place]]

    def best_of(self, candidates: list[Likely]) -> tuple[int, int]:
        """The first line that covers the most weight, and that weight; -1 if none covers any."""
        best = -1, 0
        for place, most, _ in candidates[:LINES_TRIED]:
            if most > best[1] and (cover := self.marker.cover(self.searched[place])) > best[1]:
                best = place, cover
        return best

    def heading_above(self, place: int) -> Heading:
        opening = next((self.stored[n] for n in range(place, -1, -1) if self.is_heading[n]), "\t")
        anchor, _, text = opening.partition("\t")
        return Heading(anchor, text)

    def run_on(self, start: int) -> str:
        """A line and the main text after it, until there is enough."""
        text = ""
        for n in range(start, len(self.lines)):
            if len(text) >= SNIPPET_LENGTH or (self.is_heading[n] and len(text) >= PROSE):
                break
            if self.lines[n] and not self.is_secondary[n]:
                if text:
                    text += " " if text[-1] in ".:!?,;。" else " · "
                text += self.lines[n]
        return text


def make_snippet(marker: Marker, name: str, description: str, stored: str) -> Snippet:
    text = _Text(marker, stored)
    place, cover = text.best_of(text.likely)
    secondary_place, secondary_cover = text.best_of(text.likely_secondary)
    name_cover, description_cover = marker.cover(name), marker.cover(description)
    heading, sections = _NO_HEADING, text.likely
    if secondary_cover > max(cover, name_cover, description_cover):
        heading, shown = text.heading_above(secondary_place), text.lines[secondary_place]
    elif name_cover >= cover or (place == 0 and text.stored[0].startswith("\t")):
        shown = _about_the_page(text, description, description_cover)
        sections = [line for line in sections if text.is_heading[line.place]]
    elif description_cover > cover:
        shown = description
    else:
        heading = text.heading_above(place)
        shown = text.run_on(place + 1) if text.is_heading[place] else ""
        shown = shown or text.run_on(place)
    if heading.text in name:
        heading = heading._replace(text="")
    least = max(cover, secondary_cover, 1) * SECTION_PERCENT
    return Snippet(heading, _window(marker, shown), _sections(text, name, heading, sections, least))


def _about_the_page(text: _Text, description: str, description_cover: int) -> str:
    """The text to show when the page as a whole is the answer."""
    in_body = sorted(line for line in text.likely if not text.is_heading[line.place])
    prose = [line for line in in_body if len(text.lines[line.place]) >= PROSE]
    place, cover = text.best_of(sorted(prose, key=lambda line: -line.most))
    if description and (description_cover or not cover):
        return description
    if not cover:
        place = text.best_of(in_body)[0]
    if place < 0:
        body = [
            n for n in range(len(text.lines)) if not (text.is_heading[n] or text.is_secondary[n])
        ]
        place = next((n for n in body if len(text.lines[n]) >= PROSE), body[0] if body else 0)
        return text.run_on(place) if body else ""
    return text.run_on(place)


def _sections(
    text: _Text, name: str, first: Heading, candidates: list[Likely], least: int
) -> list[Heading]:
    """`first`, and others with a line that covers at least `least` hundredths of weight."""
    found = {first.anchor: first} if first.anchor and first.text else {}
    for place, most, _ in candidates[:LINES_TRIED]:
        if len(found) == MOST_SECTIONS or 100 * most < least:
            break
        heading = text.heading_above(place)
        is_new = heading.anchor and heading.anchor not in found and heading.text not in name
        if is_new and 100 * text.marker.cover(text.searched[place]) >= least:
            found[heading.anchor] = heading
    return list(found.values())


def _window(marker: Marker, text: str) -> list[str]:
    """The stretch that has most of the query's words."""
    start = _window_start(marker, text) if len(text) > SNIPPET_LENGTH else 0
    end = start + SNIPPET_LENGTH
    if end < len(text):
        end = max(text.rfind(" ", end - BREAK_ROOM, end + 1), 0) or end
    shown = text[start:end].removesuffix(" ·")
    return marker.mark(f"{'… ' if start else ''}{shown}{' …' if end < len(text) else ''}")


def _window_start(marker: Marker, text: str) -> int:
    spans, reach = marker.spans(text)[:SPANS_TRIED], SNIPPET_LENGTH - LEAD_IN
    counts = [len({s.want for s in spans if 0 <= s.start - first.start < reach}) for first in spans]
    at_the_top = {span.want for span in spans if span.end < SNIPPET_LENGTH - LAST_WORD_ROOM}
    if len(at_the_top) >= max(counts, default=0):
        return 0
    first = spans[counts.index(max(counts))].start
    if first <= LEAD_IN:
        return 0
    before = text[first - LEAD_IN : first]
    breaks = [found.end() for found in re.finditer(r"[.!?] |。", before)]
    return first - LEAD_IN + (breaks[-1] if breaks else before.find(" ") + 1)
