"""Takes a site's template out of a page. A line that may say something of the page stays."""

import re
from itertools import compress, groupby

from msgspec import Struct

from homecrawl.corpus.templates import Template
from homecrawl.extract.line_fates import Fate, apply_fates
from homecrawl.extract.page import Section
from homecrawl.kinds.volatile import line_hash

_PROSE = 80  # characters
_SHORTEST_RUN = 3  # lines
_BETWEEN_ITEMS, _LONGEST_ITEM = r"[|·•»›]| [-–/] ", 30


class _Line(Struct, gc=False):
    text: str
    is_heading: bool = False
    is_secondary: bool = False
    is_repeated: bool = False


_MARKED_AS_MAIN = _Line(" " * _PROSE)  # stands for a whole section, as prose that does not repeat


def _is_marked_as_main(section: Section) -> bool:
    return section.in_main and not section.is_secondary


def without_template(
    sections: list[Section], template: Template, link_texts: frozenset[str]
) -> list[Section]:
    """Of the repeated lines around the page's own text, menus and the template's fixed lines are
    dropped, and the rest become secondary. What the page marks as its main text is left alone."""
    if not template.repeated or all(map(_is_marked_as_main, sections)):
        return sections
    by_section = [_lines(section, template) for section in sections]
    lines = [line for its_lines in by_section for line in its_lines]
    around, kept, start = _around_the_text(lines, link_texts), [], 0
    for section, its_lines in zip(sections, by_section, strict=True):
        places = range(start, start := start + len(its_lines))
        if around.isdisjoint(places):
            kept.append(section)
        else:
            fates = [
                _fate(lines[n], template, link_texts) if n in around else Fate.KEEP for n in places
            ]
            kept += apply_fates(section, fates)
    return kept


def _lines(section: Section, template: Template) -> list[_Line]:
    if _is_marked_as_main(section):
        return [_MARKED_AS_MAIN]
    is_secondary, repeated = section.is_secondary, template.repeated
    lines = [
        _Line(text, False, is_secondary, line_hash(text) in repeated) for text in section.lines
    ]
    if section.heading:
        lines[0].is_heading = True
    return lines


def _fate(line: _Line, template: Template, link_texts: frozenset[str]) -> Fate:
    is_fixed = (value := line_hash(line.text)) in template.fixed and value not in template.kept
    return Fate.DROP if is_fixed or _is_menu(line, link_texts) else Fate.DEMOTE


def _is_menu(line: _Line, link_texts: frozenset[str]) -> bool:
    """Links and separators. `link_texts` lacks one item: the link to the page itself."""
    if line.text in link_texts:
        return not line.is_heading
    items = [item for part in re.split(_BETWEEN_ITEMS, line.text) if (item := part.strip())]
    if len(items) > 1 and sum(item not in link_texts for item in items) <= 1:
        return max(map(len, items)) < _LONGEST_ITEM
    unlinked = line.text
    for text in sorted(filter(line.text.__contains__, link_texts), key=len, reverse=True):
        unlinked = unlinked.replace(text, "")
    return not any(map(str.isalnum, unlinked))


def _around_the_text(lines: list[_Line], link_texts: frozenset[str]) -> set[int]:
    """The places of the repeated lines that are secondary, or links, or stand in a run above or
    below the page's own text. A label such as "Fee" repeats too, but stands among that text."""
    everywhere, end = range(len(lines)), len(lines) - 1
    repeated = [line.is_repeated for line in lines]
    around = {
        n
        for n in compress(everywhere, repeated)
        if lines[n].is_secondary or lines[n].text in link_texts
    }
    first, last = _own_text(lines, link_texts)
    for side in (everywhere[:first], everywhere[last + 1 :]):
        for is_repeated, members in groupby(side, repeated.__getitem__):
            run = list(members)
            if is_repeated and (run[0] == 0 or run[-1] == end or len(run) >= _SHORTEST_RUN):
                heads_own_text = run[-1] < end and lines[run[-1]].is_heading
                around.update(run[:-1] if heads_own_text else run)
    return around


def _own_text(lines: list[_Line], link_texts: frozenset[str]) -> tuple[int, int]:
    """The places of its first and its last line: of prose, if it has any."""
    own = [n for n, line in enumerate(lines) if not (line.is_repeated or line.is_secondary)]
    text = [n for n in own if not lines[n].is_heading and lines[n].text not in link_texts]
    if found := [n for n in text if len(lines[n].text) >= _PROSE] or text:
        return found[0], found[-1]
    # It has only headings and links, so what follows its heading is its text.
    return next((n for n in own if lines[n].is_heading), 0), len(lines) - 1
