"""What was typed, taken apart: words, "phrases", -exclusions, field:value and sort:field."""

import re
from collections.abc import Container
from typing import NamedTuple

from homecrawl import words
from homecrawl.search.constants import LONGEST_DENSE_WORD, MOST_CHARACTERS, MOST_WORDS

_PART = re.compile(r'(-?)(?:([A-Za-z][A-Za-z0-9_]*):(?!:))?(?:"([^"]*)"?|([^ "]+))')
QUOTES = re.compile('["“”„«»]')
_SPACES = re.compile("[\x00-\x1f\xa0\u2000-\u200b\u3000]")


class Unit(NamedTuple):
    """One typed token: `kettle`, `read-only`."""

    typed: str
    whole: str
    words: list[str]
    is_quoted: bool = False
    offset: int = 0  # in the query, of the part that holds it
    is_literal: bool = False  # quoted or after +, and so neither corrected nor a filler word
    is_filler: bool = False
    is_piece: bool = False  # two characters cut from a text without spaces, and perhaps no word


class Filter(NamedTuple):
    """`field:value` or `-field:value`."""

    field: str
    value: str
    is_negative: bool


class Sort(NamedTuple):
    """`sort:field` or `sort:-field`."""

    field: str
    is_descending: bool


class Query(NamedTuple):
    """All the parts of what was typed."""

    units: list[Unit]
    phrases: list[list[str]]
    excluded: list[Unit]
    filters: list[Filter]
    sort: Sort | None
    is_open: bool  # the last word may be unfinished
    is_cut: bool  # it was too long, and only its start counts

    @property
    def narrows(self) -> bool:
        return bool(self.phrases or self.excluded or self.filters)


def unit(token: str, is_quoted: bool = False, offset: int = 0) -> Unit:
    terms = words.terms(token)
    whole = terms[0] if len(terms) == 1 else words.term(words.whole(token))
    return Unit(token, whole, terms, is_quoted, offset, is_quoted)


def _units(text: str, is_quoted: bool, offset: int) -> list[Unit]:
    found = []
    for match in words.token_pattern(text).finditer(text):
        token = match[0]
        if text.endswith("__", 0, match.start()) and text.startswith("__", match.end()):
            name = f"__{token}__"
            found.append(unit(token, is_quoted, offset)._replace(typed=name, whole=name.lower()))
            continue
        is_sentence = words.is_dense(token) and len(token) > LONGEST_DENSE_WORD
        parts = words.words(token) if is_sentence else [token]
        found += [unit(part, is_quoted, offset)._replace(is_piece=is_sentence) for part in parts]
    return [item for item in found if item.words]


def parse(typed: str, fields: Container[str]) -> Query:
    text = _SPACES.sub(" ", QUOTES.sub('"', typed[:MOST_CHARACTERS]))
    query = Query([], [], [], [], None, False, len(typed) > MOST_CHARACTERS)
    room, is_open = MOST_WORDS, False
    for part in _PART.finditer(text):
        minus, field, quoted, bare = part[1], part[2] or "", part[3], part[4] or ""
        is_open = False
        symbols = part[0] if quoted is None else quoted
        if symbols != "--" and re.fullmatch(words.OPERATOR, symbols):
            if (room := room - 1) >= 0:
                query.units.append(Unit(symbols, symbols, [symbols], True, part.start(), True))
            continue
        if field.lower() in fields:
            if value := (quoted or bare).strip():
                query.filters.append(Filter(field.lower(), value, bool(minus)))
            continue
        if field.lower() == "sort" and (name := (quoted or bare).strip().lower()):
            is_descending = bool(minus) or name.startswith("-")
            query = query._replace(sort=Sort(name.lstrip("-+"), is_descending))
            continue
        is_option = bare.startswith("-") or (len(bare) == 1 and bare.isascii())  # --verbose, -j
        is_negative = bool(minus) and not is_option
        content = f"{field} {quoted or bare}"
        kept = []
        for item in _units(content, quoted is not None, part.start()):
            room -= len(item.words)
            if room >= 0:
                kept.append(item._replace(is_literal=True) if bare.startswith("+") else item)
        terms = [word for item in kept for word in item.words]
        if is_negative and kept:
            query.excluded.append(kept[0] if len(kept) == 1 else Unit(content, "", terms))
        elif kept:
            query.units.extend(kept)
            if quoted is not None:
                query.phrases.append(terms)
            is_open = quoted is None and part.end() == len(text) and room >= 0
    return query._replace(is_open=is_open, is_cut=query.is_cut or room < 0)
