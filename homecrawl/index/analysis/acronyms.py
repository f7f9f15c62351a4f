"""Acronyms that a page explains, as "Long Name (LN)" or with <abbr>, and the user's synonyms."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import permutations

from homecrawl import words
from homecrawl.index.scoring import STOP_WORDS
from homecrawl.site_format import EQUIVALENT

_CAPITAL = r"[^\W\d_a-z]"  # or any letter of another alphabet
_SHORT = rf"{_CAPITAL}[a-z&.]?{_CAPITAL}(?:[^\W\d_]|\.){{0,7}}"
_AFTER = re.compile(rf"\([\"“]?({_SHORT})[\"”]?\)")
_BEFORE = re.compile(r"\((?<=[A-Z][A-Z] \()([A-Za-z][A-Za-z '’-]{6,80})\)")
_LONGEST = 8  # words
_MOST_PER_PAGE = 300


def learn(text: str, abbreviations: Mapping[str, str]) -> set[str]:
    """Index keys that make each form of an acronym find the other."""
    found = {(short, " ".join(words.terms(long))) for short, long in abbreviations.items()}
    for match in _AFTER.finditer(text):
        before = text[max(0, match.start() - 120) : match.start()].rpartition("\n")[2]
        if before.endswith(" "):
            found.add((match[1], _spelt_out(match[1], words.terms(before))))
    for match in _BEFORE.finditer(text):
        short = words.tokens(text[max(0, match.start() - 12) : match.start()])[-1]
        long = words.terms(match[1])
        if _spelt_out(short, long) == " ".join(long):
            found.add((short, " ".join(long)))
    keys: set[str] = set()
    for short, phrase in sorted(found)[:_MOST_PER_PAGE]:
        term = words.term(words.whole(short.removesuffix("s")))
        if (
            term.isalnum()
            and len(term) > 1
            and phrase not in ("", term)
            and phrase.count(" ") < _LONGEST
        ):
            forwards, backwards = equivalents([term, phrase])
            # "WHO" can find its long form, but the long form must not find every "who".
            keys.update(
                [forwards] * (len(term) > 2) if term in STOP_WORDS else [forwards, backwards]
            )
    return keys


def _spelt_out(short: str, before: list[str]) -> str:
    """The last words, if their initials are the acronym's capitals. Small words may be skipped."""
    letters = [words.fold(letter) for letter in short if letter.isupper()]
    taken = 0
    for word in reversed(before):
        if not letters:
            break
        if word[0] == letters[-1] and (len(letters) > 1 or word not in STOP_WORDS):
            letters.pop()
        elif not taken or (word not in STOP_WORDS and len(word) > 3):
            return ""
        taken += 1
    return "" if letters or taken < 2 else " ".join(before[-taken:])


def equivalents(phrases: Iterable[str]) -> Iterator[str]:
    """Keys for phrases of terms that all mean the same, each filed under its first word."""
    for phrase, other in permutations(dict.fromkeys(filter(None, phrases)), 2):
        yield f"{phrase.partition(' ')[0]}{EQUIVALENT}{phrase}\t{other}"
