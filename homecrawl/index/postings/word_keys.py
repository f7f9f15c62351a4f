"""The keys under which a word is filed: its stem, and further ways to find it."""

from collections.abc import Iterator
from functools import cache

import Stemmer

from homecrawl import words
from homecrawl.index.languages import Language, language_for
from homecrawl.site_format import ACCENTED, ALIAS, REVERSED, SHORTEST_COMPOUND, SHORTEST_STEM

_MOST_BEGINNINGS = 2
_WITHOUT_DIGRAPHS = "tr", "fi", "hu", "et"  # their ö is never typed as oe


def word_keys(tag: str, written: str, term: str) -> tuple[str, list[str]]:
    """`written` is in lower case, and `term` is that as the index spells it."""
    if term.isascii() and not term.isalpha():
        return term, []
    if written.isascii() and (snowball := _only_stemmer(tag)):  # most words
        stem = snowball.stemWord(term)
        return (stem if stem.isascii() else words.term(stem)) or term, []
    if words.is_dense(term):
        return term, []
    language = language_for(term[0], tag)
    stem = _stem(language, written, term)
    further = dict.fromkeys(_further_keys(language, written, term, stem))
    return stem, [key for key in further if key != stem]


@cache
def _only_stemmer(tag: str) -> Stemmer.Stemmer | None:
    """The stemmer for a page's words in ASCII, if their stems are all that they are filed under."""
    language = language_for("a", tag)
    return None if language.compounds or language.beginnings else _snowball(language)


def _stem(language: Language, written: str, term: str) -> str:
    if snowball := _snowball(language):
        return words.term(snowball.stemWord(written)) or term
    return _without_ending(next(_without_starts(term, language.articles), term), language)


def _without_ending(term: str, language: Language) -> str:
    cuts = (len(term) - len(ending) for ending in language.endings if term.endswith(ending))
    return term[: next((cut for cut in cuts if cut >= SHORTEST_STEM), None)]


def _without_starts(term: str, starts: tuple[str, ...]) -> Iterator[str]:
    for start in starts:
        if term.startswith(start) and len(term) - len(start) >= SHORTEST_STEM:
            yield term[len(start) :]


def _further_keys(language: Language, written: str, term: str, stem: str) -> Iterator[str]:
    if accented := words.accented(written):
        yield f"{term}{ACCENTED}{accented}"
        spelt_out = words.with_digraphs(written)
        if spelt_out not in (term, stem) and language.code not in _WITHOUT_DIGRAPHS:
            yield from (f"{spelt_out}{ALIAS}{stem}", f"{spelt_out}{ACCENTED}{accented}")
    if not term.startswith(language.articles):
        for rest in list(_without_starts(term, language.beginnings))[-_MOST_BEGINNINGS:]:
            yield _stem(language, rest, rest)
    if language.compounds and len(term) >= SHORTEST_COMPOUND and term.isalpha():
        # Backwards, the words that end alike stand together, as completions do.
        yield from (REVERSED + form[::-1] for form in (term, _without_ending(term, language)))


def _snowball(language: Language) -> Stemmer.Stemmer | None:
    """The Latin words of a language that is not known at all are most likely English."""
    return _stemmer(language.stemmer) or (None if language.scripts else _stemmer("en"))


@cache
def _stemmer(code: str) -> Stemmer.Stemmer | None:
    try:
        return Stemmer.Stemmer(code, 0)
    except KeyError, UnicodeError:
        return None
