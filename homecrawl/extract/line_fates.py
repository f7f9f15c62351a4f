"""Rebuilds a section after some of its lines have been dropped or made secondary."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import groupby

from homecrawl.extract.page import Section


class Fate(Enum):
    """What becomes of one line."""

    KEEP = auto()
    DEMOTE = auto()
    DROP = auto()


def apply_fates(section: Section, fates: Sequence[Fate]) -> Iterator[Section]:
    """`fates` has a value for each of `section.lines`."""
    lines = zip(section.lines, fates, strict=True)
    left = [(n, line, fate) for n, (line, fate) in enumerate(lines) if fate is not Fate.DROP]
    for fate, members in groupby(left, lambda item: item[2]):
        places, texts, _ = zip(*members, strict=True)
        marks = section.in_main, section.is_secondary or fate is Fate.DEMOTE
        if section.heading and places[0] == 0:
            yield Section(section.level, section.anchor, texts[0], "\n".join(texts[1:]), *marks)
        else:
            yield Section(0, "", "", "\n".join(texts), *marks)
