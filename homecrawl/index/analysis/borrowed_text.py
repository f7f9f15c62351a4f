"""Takes out of a listing the text that was written for the pages it lists.

Each line is compared with those pages' own text, so a word goes only if it finds one of them.
"""

import re
from collections.abc import Container, Iterable
from typing import NamedTuple

from homecrawl.extract.line_fates import Fate, apply_fates
from homecrawl.extract.page import Page, Section
from homecrawl.index.analysis import naming
from homecrawl.kinds.entries import LinkTexts
from homecrawl.kinds.volatile import line_hash

_NOT_A_WORD = re.compile(r"[^\w\n]+")
_WORDS_AT_ONCE = 4
_BORROWED_SHARE = 0.6  # of a line
_MOST_OF_AN_OWNER = 30_000  # characters; an excerpt is from the start of a page


class Borrowing(NamedTuple):
    """What a listing may have taken from other pages that are in the index."""

    owners: tuple[int, ...]  # their ids in the store
    link_texts: frozenset[int]  # the hashes of its links' texts, which find those links' targets
    signature: int  # changes when those do


def _plain(text: str) -> str:
    return _NOT_A_WORD.sub(" ", text.lower())


def owners_text(page: Page) -> str:
    """A page's lines as they are compared."""
    text = f"{page.title}\n{page.description}\n{page.text[:_MOST_OF_AN_OWNER]}"
    return "\n".join([line.strip() for line in _plain(text).split("\n")])


def without_borrowed_text(
    sections: list[Section], owners: Iterable[str], template: Container[int], links: Container[str]
) -> list[Section]:
    """`owners` are from `owners_text`. The lines of `template` are not theirs, and the
    links stay so that a snippet can show them. A borrowed line's other words stay as secondary."""
    if not (text := "\n".join(owners)):
        return sections
    whole_lines, running = set(text.split("\n")), f" {' '.join(text.split())} "
    kept: list[Section] = []
    left_over: dict[str, None] = {}
    for section in sections:
        fates = []
        for line in section.lines:
            words = _plain(line).split()
            if line in links or line_hash(line) in template:
                fates.append(Fate.KEEP)
            elif " ".join(words) in whole_lines or _is_excerpt(words, running, section):
                fates.append(Fate.DROP)
                left_over |= dict.fromkeys(_words_not_in(words, running))
            else:
                fates.append(Fate.KEEP)
        kept += apply_fates(section, fates)
    if left_over:
        kept.append(Section(0, "", "", " ".join(left_over), is_secondary=True))
    return kept


def without_links(text: str, links: LinkTexts) -> str:
    """The lines of a listing without the names of its entries."""
    return "\n".join(filter(None, [links.split(line)[1] for line in text.split("\n")]))


def _is_excerpt(words: list[str], running: str, section: Section) -> bool:
    """A few words are in many texts by chance, so a short line counts only if it is secondary,
    as a date or a list of tags is."""
    if sum(map(len, words)) < _WORDS_AT_ONCE**2 and not section.is_secondary:
        return False
    runs = [" ".join(words[n : n + _WORDS_AT_ONCE]) for n in range(0, len(words), _WORDS_AT_ONCE)]
    found = sum(len(run) for run in runs if run in running)
    return found >= _BORROWED_SHARE * sum(map(len, runs))


def _words_not_in(words: list[str], running: str) -> list[str]:
    """An excerpt may be cut within a word, and ends in the likes of "Continue reading"."""
    return [
        word
        for word in words
        if (f" {word}" if word.isascii() else word) not in running and not naming.is_generic(word)
    ]
