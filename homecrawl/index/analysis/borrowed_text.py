"""Takes out of a listing the text that was written for the pages it lists.

Each line is compared with those pages' own text, so a word goes only if it finds one of them.
"""

import string
from collections.abc import Callable, Sequence
from typing import NamedTuple

from homecrawl.extract.line_fates import Fate, apply_fates
from homecrawl.extract.page import Page, Section
from homecrawl.index.analysis import naming
from homecrawl.kinds.entries import LinkTexts
from homecrawl.kinds.volatile import line_hash

_PUNCTUATION_OUT = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_TYPOGRAPHY = "…’‘“”–—«»›→"  # which a system may add to an excerpt
_WORDS_AT_ONCE = 4
_ENTRIES_AHEAD = 5  # an entry's first line may have gone with the template
_SHORTEST_EXCERPT = 16  # letters
_BORROWED_SHARE = 0.6  # of a line
_BEFORE_AN_EXCERPT = _SECONDARY_TEXT = 1500  # characters of an owner that are compared as well


class Owner(NamedTuple):
    """A page whose text stands on a listing too."""

    store_id: int
    size: int  # about how many of its characters do


class Borrowing(NamedTuple):
    """What a listing may have taken from other pages that are in the index."""

    owners: list[tuple[int, Owner]]  # in order, each after the hash of its entry's first line
    first_page: Owner | None  # of its list, if this is a later one
    link_texts: frozenset[int]  # the hashes of its links' texts, which find those links' targets
    signature: int  # changes when any of those do


def _plain(text: str) -> str:
    """Lower-case words with a space on either side, line by line."""
    for mark in () if text.isascii() else _TYPOGRAPHY:
        text = text.replace(mark, " ")
    lines = text.lower().encode().translate(_PUNCTUATION_OUT).split(b"\n")
    return (b" %b " % b" \n ".join([b" ".join(line.split()) for line in lines])).decode()


class OwnersText(NamedTuple):
    """Plain words, in two forms."""

    lines: str  # each between two line ends
    running: str  # an excerpt runs on across the ends of lines


def owners_text(page: Page, size: int) -> OwnersText:
    """The part of a page that an excerpt of this size is from, with its tags and its date."""
    room = {False: _BEFORE_AN_EXCERPT + 2 * size, True: _SECONDARY_TEXT}
    parts = [page.title, page.description]
    for section in page.sections:
        if (left := room[section.is_secondary]) > 0:
            parts += section.heading, section.text[:left]
            room[section.is_secondary] -= len(section.heading) + len(section.text)
    plain = _plain("\n".join(filter(None, parts)))
    return OwnersText(f"\n{plain}\n", plain.replace(" \n ", " "))


def without_borrowed_text(
    sections: list[Section],
    borrowing: Borrowing,
    text_of: Callable[[Owner], OwnersText],
    is_kept: Callable[[str], bool],
) -> list[Section]:
    """A line is compared with the owners of the entries above and below it. The words of a
    borrowed line that its owner lacks stay, as secondary text."""
    starts, owners = [line for line, _ in borrowing.owners], [o for _, o in borrowing.owners]
    first_page = [text_of(borrowing.first_page)] if borrowing.first_page else []
    if not owners and not first_page:
        return sections
    kept: list[Section] = []
    left_over: dict[str, None] = {}
    passed = 0  # entries
    nearby = [*map(text_of, owners[:1]), *first_page]
    for section in sections:
        fates = []
        for line in section.lines:
            if line_hash(line) in starts[passed : passed + _ENTRIES_AHEAD]:
                passed = starts.index(line_hash(line), passed) + 1
                nearby = [*map(text_of, owners[passed - 1 : passed + 1]), *first_page]
            rest = None if is_kept(line) else _unborrowed(line, nearby, section.is_secondary)
            fates.append(Fate.KEEP if rest is None else Fate.DROP)
            if rest:
                left_over |= dict.fromkeys(rest)
        kept += apply_fates(section, fates)
    if left_over:
        kept.append(Section(0, "", "", " ".join(left_over), is_secondary=True))
    return kept


def _unborrowed(line: str, owners: Sequence[OwnersText], is_secondary: bool) -> list[str] | None:
    """The words of a borrowed line that its owner lacks; None for a line that is not borrowed."""
    plain = _plain(line)
    if any(f"\n{plain}\n" in owner.lines for owner in owners):
        return []
    words = plain.split()
    # A few words are in many texts by chance, unless they are a date or a list of tags.
    if sum(map(len, words)) < _SHORTEST_EXCERPT and not is_secondary:
        return None
    runs = [" ".join(words[n : n + _WORDS_AT_ONCE]) for n in range(0, len(words), _WORDS_AT_ONCE)]
    for _, running in owners:
        missing = [run for run in runs if run not in running]
        if sum(map(len, missing)) <= (1 - _BORROWED_SHARE) * sum(map(len, runs)):
            # It may be cut within a word, and end in the likes of "Continue reading".
            rest = (word for run in missing for word in run.split() if f" {word}" not in running)
            return [word for word in rest if not naming.is_generic(word)]
    return None


def without_links(text: str, links: LinkTexts) -> str:
    """The lines of a listing without the names of its entries."""
    return "\n".join(filter(None, [links.split(line)[1] for line in text.split("\n")]))
