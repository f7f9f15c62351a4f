"""A page's language: the one that it declares, else that of its URL, else that of its text."""

import re
import unicodedata
from collections import Counter, defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

lazy import stopwordsiso

from homecrawl import urls

# ISO 639-1
_CODES = frozenset(
    """af am ar az be bg bn bs ca cs cy da de el en eo es et eu fa fi fr ga gl gu ha he hi hr ht hu
    hy id is it ja ka kk km kn ko ku ky lb lo lt lv mi mk ml mn mr ms mt my nb ne nl nn no pa pl ps
    pt ro ru rw si sk sl so sq sr sv sw ta te tg th tk tl tr uk ur uz vi yo zh zu
    """.split()  # noqa: SIM905
)
_TAG = re.compile(r"([a-z]{2})(?:[-_]([a-z]{2}|han[st]|latn|cyrl|419))?", re.IGNORECASE)
_PARAMETER = re.compile(r"(?<=[?&])(?:lang|language|locale|hl)=([\w-]+)&?", re.IGNORECASE)
_FOLDERS_SEARCHED = 3
_SAMPLE = 1000  # characters
_WORD = re.compile(r"[^\W\d_]+")
_COMMONEST_IN_ENGLISH, _BETWEEN_THOSE = (" the ", " and ", " that ", " this "), 200  # characters
_LEAST_FUNCTION_WORDS, _LEAST_SHARE, _LEAST_LEAD = 3, 0.15, 1.3
# By the first word of a letter's name in Unicode. Each of these scripts has one main language.
_LANGUAGE_OF_SCRIPT = {
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "HANGUL": "ko",
    "CJK": "zh",
    "THAI": "th",
    "GREEK": "el",
    "HEBREW": "he",
    "ARMENIAN": "hy",
    "GEORGIAN": "ka",
    "TAMIL": "ta",
    "TELUGU": "te",
    "KANNADA": "kn",
    "MALAYALAM": "ml",
    "GUJARATI": "gu",
    "BENGALI": "bn",
    "DEVANAGARI": "hi",
    "SINHALA": "si",
    "KHMER": "km",
    "LAO": "lo",
    "MYANMAR": "my",
    "ETHIOPIC": "am",
}
# Lists of function words that are too short or too noisy to tell a language by.
_UNRELIABLE_LISTS = {"br", "eo", "la", "so", "st", "yo", "zu", "ha", "ku", "gl", "af"}


class UrlLanguage(NamedTuple):
    """A language that a URL seems to name, and the URL without that part."""

    tag: str
    rest: str
    is_certain: bool  # /de-DE/ is, but /it/ or /hr/ may be a department


@lru_cache(maxsize=100)
def language_tag(written: str) -> str:
    """`pt-br` for `pt_BR`. Of several, the first."""
    return re.split(r"[,;\s]", written.strip().lower().replace("_", "-"), maxsplit=1)[0]


def primary_code(written: str) -> str:
    """`pt` for `pt_BR`."""
    return language_tag(written).partition("-")[0]


def _is_tag(text: str) -> bool:
    found = _TAG.fullmatch(text)
    return found is not None and found[1].lower() in _CODES


@lru_cache(maxsize=1)  # several steps ask about the page at hand
def language_in_url(url: str) -> UrlLanguage | None:
    """From a parameter, one of the first folders, or a subdomain."""
    bare = urls.bare(url)
    if (found := _PARAMETER.search(bare)) and _is_tag(found[1]):
        return UrlLanguage(
            found[1], (bare[: found.start()] + bare[found.end() :]).rstrip("?&"), True
        )
    parts = bare.split("/")
    for n, folder in enumerate(parts[1:-1][:_FOLDERS_SEARCHED], 1):
        if _is_tag(folder):
            rest = "/".join(parts[:n] + parts[n + 1 :])
            return UrlLanguage(folder.replace("_", "-"), rest, len(folder) > 2)
    subdomain, _, rest = bare.partition(".")
    if _is_tag(subdomain) and "." in rest.partition("/")[0]:
        return UrlLanguage(subdomain, rest, False)
    return None


def undeclared_language(url: str, text: str) -> str:
    """Empty if neither the URL nor the text shows it."""
    named = language_in_url(url)
    if named and named.is_certain:
        return named.tag
    return language_of_text(text) or (named.tag if named else "")


@cache
def _languages_of_word() -> dict[str, list[str]]:
    found = defaultdict(list)
    for code in sorted(stopwordsiso.langs() - _UNRELIABLE_LISTS):
        for word in stopwordsiso.stopwords(code):
            found[word].append(code)
    return dict(found)


def language_of_text(text: str) -> str:
    """By its script, or else by its function words. Empty if that is not clear."""
    sample = text[:_SAMPLE].lower()
    if sum(map(sample.count, _COMMONEST_IN_ENGLISH)) >= max(2, len(sample) / _BETWEEN_THOSE):
        return "en"  # the usual case, at little cost
    if not sample.isascii() and (by_script := _language_of_script(sample)):
        return by_script
    words, languages_of = set(_WORD.findall(sample)), _languages_of_word()
    hits: Counter[str] = Counter()
    scores: dict[str, float] = defaultdict(float)
    # A single Latin letter is on many lists, and is more often an initial or a variable.
    known = [languages_of[word] for word in words & languages_of.keys() if len(word) > 1]
    if len(known) < max(_LEAST_FUNCTION_WORDS, _LEAST_SHARE * len(words)):
        return ""
    for codes in known:
        for code in codes:
            hits[code] += 1
            scores[code] += len(codes) ** -0.5
    best, second = [*sorted(scores, key=lambda code: (-scores[code], code)), "", ""][:2]
    is_enough = hits[best] >= max(_LEAST_FUNCTION_WORDS, _LEAST_SHARE * len(words))
    # Of two related languages either stems well enough, but English is often just mixed in.
    is_clear = second != "en" or scores[best] >= _LEAST_LEAD * scores[second]
    return best if is_enough and is_clear else ""


def _language_of_script(sample: str) -> str:
    if len(sample.encode()) < (1 + _LEAST_SHARE) * len(sample):
        return ""  # a few accents or quotes
    letters = Counter(filter(str.isalpha, sample))
    counts: Counter[str] = Counter()
    for letter, count in letters.items():
        script = unicodedata.name(letter, "").partition(" ")[0]
        counts[_LANGUAGE_OF_SCRIPT.get(script, "")] += count
    del counts[""]
    if counts.total() < _LEAST_SHARE * letters.total():
        return ""
    # Japanese is written in Chinese characters as well as its own.
    is_japanese = counts["ja"] > _LEAST_SHARE * counts["zh"]
    return "ja" if is_japanese else next((code for code, _ in counts.most_common(1)), "")
