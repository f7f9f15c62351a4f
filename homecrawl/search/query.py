"""What was typed, taken apart: words, "phrases", -exclusions and field:value filters."""

import re
from collections.abc import Container
from typing import NamedTuple

from homecrawl import words

MOST_CHARACTERS, MOST_WORDS = 1000, 32
_LONGEST_DENSE_WORD = 4  # a longer run of CJK is a sentence, not a word
_PART = re.compile(r'(-?)(?:([A-Za-z][A-Za-z0-9_]*):(?!:))?(?:"([^"]*)"?|([^ "]+))')
QUOTES = re.compile('["“”„«»]')
_SPACES = re.compile("[\x00-\x1f\xa0\u2000-\u200b\u3000]")


class Unit(NamedTuple):
    """One typed token: `kettle`, `read-only`."""

    typed: str
    whole: str
    words: list[str]
    is_quoted: bool = False


class Filter(NamedTuple):
    field: str
    value: str
    is_negative: bool


class Query(NamedTuple):
    units: list[Unit]
    phrases: list[list[str]]
    excluded: list[Unit]
    filters: list[Filter]
    is_open: bool  # the last word may be unfinished
    is_cut: bool  # it was too long, and only its start counts


def unit(token: str, is_quoted: bool = False) -> Unit:
    terms = words.terms(token)
    return Unit(
        token, words.term(words.whole(token)) if len(terms) != 1 else terms[0], terms, is_quoted
    )


def units(text: str, is_quoted: bool = False) -> list[Unit]:
    found = []
    for token in words.tokens(text):
        is_sentence = words.is_dense(token) and len(token) > _LONGEST_DENSE_WORD
        found += [
            unit(part, is_quoted) for part in (words.words(token) if is_sentence else [token])
        ]
    return [item for item in found if item.words]


def parse(typed: str, fields: Container[str]) -> Query:
    text = _SPACES.sub(" ", QUOTES.sub('"', typed[:MOST_CHARACTERS]))
    query = Query([], [], [], [], False, len(typed) > MOST_CHARACTERS)
    room, is_open = MOST_WORDS, False
    for part in _PART.finditer(text):
        minus, field, quoted, bare = part[1], part[2] or "", part[3], part[4] or ""
        is_open = False
        if field.lower() in fields:
            if value := (quoted or bare).strip():
                query.filters.append(Filter(field.lower(), value, bool(minus)))
            continue
        is_option = bare.startswith("-") or (len(bare) == 1 and bare.isascii())  # --verbose, -j
        is_negative = bool(minus) and not is_option
        content = f"{field} {quoted or bare}"
        kept = []
        for item in units(content, quoted is not None):
            room -= len(item.words)
            kept += [item] if room >= 0 else []
        terms = [word for item in kept for word in item.words]
        if is_negative and kept:
            query.excluded.append(kept[0] if len(kept) == 1 else Unit(content, "", terms))
        elif kept:
            query.units.extend(kept)
            query.phrases.extend([terms] if quoted is not None else [])
            is_open = quoted is None and part.end() == len(text) and room >= 0
    return query._replace(is_open=is_open, is_cut=query.is_cut or room < 0)
