"""What is known of each language: the lists in languages.toml, spelt as the index spells words."""

import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from homecrawl import words
from homecrawl.site_format import ALSO_A_NOUN

_SAME_AS = {"nb": "no", "nn": "no", "iw": "he", "in": "id"}
# The language to assume for a word in a script that its page's language does not use.
_LANGUAGE_OF_SCRIPT = {
    "LATIN": "en",
    "CYRILLIC": "ru",
    "GREEK": "el",
    "ARABIC": "ar",
    "HEBREW": "he",
    "ETHIOPIC": "am",
    "DEVANAGARI": "hi",
    "BENGALI": "bn",
    "GUJARATI": "gu",
    "GURMUKHI": "pa",
    "TAMIL": "ta",
    "TELUGU": "te",
    "KANNADA": "kn",
    "MALAYALAM": "ml",
}


class Language(NamedTuple):
    """One table of languages.toml, which explains it. The affixes are listed longest first."""

    code: str
    stemmer: str
    fillers: tuple[str, ...]
    endings: tuple[str, ...]
    articles: tuple[str, ...]
    beginnings: tuple[str, ...]
    compounds: bool
    scripts: frozenset[str]  # empty if unknown


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def language(tag: str) -> Language:
    code = tag.lower().replace("_", "-").partition("-")[0].partition(",")[0].strip()
    code = _SAME_AS.get(code, code)
    table = _tables().get(code, {})
    endings, articles, beginnings = (
        tuple(sorted({*map(words.fold, table.get(name, "").split())}, key=lambda a: (-len(a), a)))
        for name in ("endings", "articles", "beginnings")
    )
    fillers = tuple(
        dict.fromkeys(words.fold(words.whole(w)) for w in table.get("fillers", "").split())
    )
    scripts = frozenset(script(word[0]) for word in endings + fillers)
    stemmer, compounds = table.get("stemmer", code), table.get("compounds", False)
    return Language(code, stemmer, fillers, endings, articles, beginnings, compounds, scripts)


@cache
def script(letter: str) -> str:
    return "LATIN" if letter.isascii() else unicodedata.name(letter, "").partition(" ")[0]


@cache
def language_for(letter: str, tag: str) -> Language:
    """For a word that starts with this letter, on a page in the language of this tag."""
    stated, its_script = language(tag), script(letter)
    if its_script in stated.scripts or (its_script == "LATIN" and not stated.scripts):
        return stated
    return language(_LANGUAGE_OF_SCRIPT.get(its_script, tag))


def also_nouns(tag: str) -> set[str]:
    """The filler words that can be a query's subject too."""
    return {word[:-1] for word in language(tag).fillers if word.endswith(ALSO_A_NOUN)}


def describe_languages(tags: Iterable[str], letters: str) -> list[dict[str, object]]:
    """The manifest's list, for pages in these languages whose words start with these letters."""
    found = dict.fromkeys(map(language, tags))
    for letter in letters:
        if not any(script(letter) in known.scripts for known in found):
            found[language_for(letter, "en")] = None
    return [
        {
            "code": known.code,
            "fillers": " ".join(known.fillers),
            "endings": " ".join(reversed(known.endings)),
            "beginnings": " ".join(known.articles + known.beginnings),
            "compounds": known.compounds,
        }
        for known in found
        if known.scripts
    ]
