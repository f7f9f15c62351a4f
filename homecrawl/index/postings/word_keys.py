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
    language = language_for(term[0], tag)
    if words.is_dense(term) or (term.isascii() and not term.isalpha()):
        return term, []
    stem = _stem(language, written, term)
    if written.isascii() and not language.compounds and not language.beginnings:
        return stem, []  # most words
    further = dict.fromkeys(_further_keys(language, written, term, stem))
    return stem, [key for key in further if key != stem]


def _stem(language: Language, written: str, term: str) -> str:
    if snowball := stemmer(language.stemmer, not language.scripts or language.code == "en"):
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


@cache
def stemmer(code: str, else_english: bool = False) -> "Stemmer.Stemmer | None":
    """Snowball's, if it has one. The Latin words of an unknown language are most likely English."""
    try:
        return Stemmer.Stemmer(code, 0)
    except (KeyError, UnicodeError):
        return Stemmer.Stemmer("en", 0) if else_english else None
