"""Passages that spell a page's numbers and the names that it defines as people type them."""

import re
import string
from collections.abc import Iterator
from itertools import groupby, pairwise

from homecrawl import words
from homecrawl.index.analysis.stored_text import Passage
from homecrawl.index.scoring import LineKind
from homecrawl.site_format import DEFINED_NAME

_LONG_NUMBER = re.compile(words.LONG_NUMBER)
_ASCII, _OTHER_DIGIT = bytes(range(128)), re.compile(r"\d")
# With only its digits, as 0, and its letters left, a text shows each long number as a run of 0s.
_DIGITS_AND_LETTERS = bytes.maketrans(string.digits.encode(), b"0" * len(string.digits))
_OTHER_BYTES = bytes(b for b in range(256) if not bytes([b]).isalnum())
_SEVEN_DIGITS = b"0" * words.SHORTEST_NUMBER
_WORD, _NAME = re.compile(r"\w+"), re.compile(DEFINED_NAME)
_CALL = re.compile(r"(?<![\w.])([A-Za-z_][\w.]*)\((?!s\))")


def joined_numbers(passages: list[Passage]) -> Iterator[Passage]:
    """`(876) 555-0142` as `8765550142` and `5550142`."""
    for piece, members in groupby(passages, lambda passage: passage.piece):
        text = "\n".join([passage.text for passage in members])
        numbers = _LONG_NUMBER.findall(text) if _may_have_a_number(text) else ()
        forms = [form for found in numbers for form in words.number_forms(found) if form != found]
        if forms:
            yield Passage("\n".join(forms), LineKind.RESPELT, piece)


def _may_have_a_number(text: str) -> bool:
    """Many times faster than the search."""
    if not text.isascii() and _OTHER_DIGIT.search(text.encode().translate(None, _ASCII).decode()):
        return True
    return _SEVEN_DIGITS in text.encode().translate(_DIGITS_AND_LETTERS, _OTHER_BYTES)


def defined_names(pieces: list[str]) -> Iterator[Passage]:
    """What the headings of the stored text define. `get(key[, default])` with the id `dict.get`
    defines `dict.get`. Without such an id it defines `get`."""
    for number, piece in enumerate(pieces):
        names = []
        for before, after in pairwise(piece.split("\t")):
            anchor, heading = before[before.rfind("\n") + 1 :], after.partition("\n")[0]
            if _NAME.fullmatch(anchor) and _has_word(heading, anchor.rpartition(".")[2]):
                names.append(anchor)
            elif "(" in heading and (call := _CALL.search(heading)):
                names.append(call[1])
        if names:
            yield Passage("\n".join(dict.fromkeys(names)), LineKind.DEFINITION, number)


def _has_word(text: str, word: str) -> bool:
    return word in text and word in _WORD.findall(text)
