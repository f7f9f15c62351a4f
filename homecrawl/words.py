"""What counts as a word, for pages and queries alike. web/engine/words.js is the page's twin.

A *token* is what stands between spaces and punctuation: `kettle`, `read-only`, `cart.addItem`,
`図書館`. Its *words* take places in the text, one after another, and do not depend on letter
case. Its *extras* are further ways to find it: the compound whole, and camelCase parts.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from functools import cache

LONGEST = 64

# Combining marks and joiners, which are part of a word although they are not letters.
MARKS = (
    "\u00ad\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670"
    "\u0900-\u0963\u0966-\u0dff\u200c\u200d"
)
# Scripts written without spaces. They are indexed as overlapping pairs of characters.
DENSE = (
    "\u0e01-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u309a\u30a1-\u30fa"
    "\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\U00020000-\U0002ffff"
)
ACCENTS = "\u00ad\u0300-\u036f\u0591-\u05c2\u0640\u064b-\u065f\u0670\u200c\u200d"
_ACCENTS = re.compile(f"[{ACCENTS}]")
PLAIN = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ł": "l", "ı": "i", "ς": "σ"}
_SPECIAL = re.compile(f"[{''.join(PLAIN)}]")
JOINERS = "-_.'’:,\u2010\u2011"
_JOINERS = re.compile(f"[{JOINERS}]+")
_NOT_IN_WHOLE = re.compile(rf"[{JOINERS}](?!(?<=[0-9]\.)[0-9])")
THOUSANDS = ",(?<=[0-9],)(?=[0-9]{3}(?![0-9]))"
_QUALIFIERS = re.compile(r"\.|::")
_NUMBERED = re.compile(r"([A-Za-z]{2,})([0-9]+)|([0-9]+)([A-Za-z]{2,})")
_CAMEL = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[A-Z]|[0-9]+")


def _token_pattern(letter: str) -> str:
    joiner = rf"(?:[-.'’\u2010\u2011]|_+|::|{THOUSANDS})(?={letter})"
    return rf"[A-Za-z](?:\+\+|#(?![A-Za-z0-9]))|(?:{letter}+(?:{joiner})?)+"


_ASCII_TOKEN = re.compile(_token_pattern("[A-Za-z0-9]"))


@cache
def _unicode_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Compiled on first use: the large ranges take longer than a whole ASCII search."""
    letter = rf"(?:[^\W_{DENSE}]|[{MARKS}])"
    return re.compile(f"[{DENSE}]+|{_token_pattern(letter)}"), re.compile(f"[{DENSE}]")


def token_pattern(text: str) -> re.Pattern[str]:
    return _ASCII_TOKEN if text.isascii() else _unicode_patterns()[0]


def tokens(text: str) -> list[str]:
    return token_pattern(text).findall(text)


def split_in_slices(data: bytes) -> Iterator[list[bytes]]:
    """`data.split()`, a slice at a time: a list of all of a large text's words is very large."""
    start = 0
    while start < len(data):
        end = data.find(b" ", start + 100_000) % (len(data) + 1)
        yield data[start:end].split()
        start = end


def is_dense(token: str) -> bool:
    return token >= "\u0e01" and bool(_unicode_patterns()[1].match(token))


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).lower())
    return unicodedata.normalize("NFC", _SPECIAL.sub(lambda m: PLAIN[m[0]], text))


def term(word: str) -> str:
    """The word as the index spells it."""
    return fold(word).replace(" ", "")[:LONGEST]


def words(token: str) -> list[str]:
    if is_dense(token):
        folded = fold(token)
        return [folded[i : i + 2] for i in range(max(1, len(folded) - 1))]
    if token.isalpha():
        return [token]
    parts = _JOINERS.split(token)
    if all(map(str.isalpha, parts)):
        return parts
    found: list[str] = []
    for word in parts:
        numbered = not word.isalpha() and _NUMBERED.fullmatch(word)
        found += filter(None, numbered.groups()) if numbered else (word,)
    return found


def whole(token: str) -> str:
    """A compound as one word. The point in `3.14` stays."""
    return _NOT_IN_WHOLE.sub("", token)


def camel_parts(word: str) -> list[str]:
    """`addItem` as `add`, `Item`; nothing for a word without humps."""
    if not word.isascii() or word[1:].islower() or word.isupper():
        return []
    parts = _CAMEL.findall(word)
    return parts if len(parts) > 1 else []


def extras(token: str, its_words: list[str]) -> tuple[list[str], list[str]]:
    """The token's wholes (`os.read_only`: `osreadonly`, `readonly`) and its lesser parts."""
    if is_dense(token):
        return [], list(fold(token)) if len(token) > 1 else []
    parts = [part for word in its_words for part in camel_parts(word)]
    if len(its_words) == 1:
        return [], parts
    names = [whole(token)]
    if "." in token or ":" in token:
        names += [whole(name) for name in _QUALIFIERS.split(token) if name not in its_words]
    return [name for name in dict.fromkeys(names) if name not in its_words], parts


def terms(text: str) -> list[str]:
    """The terms of a text, in order."""
    return [found for token in tokens(text) for word in words(token) if (found := term(word))]


# Sequences of words are indexed under a 32-bit hash. The seed tells the kinds apart.
PAIR_SEED, NAME_SEED, FIELD_SEED = 0x1B873593, 0x5BD1E995, 0x2545F491
MULTIPLIER = 0x9E3779B1


def word_hash(folded: str) -> int:
    """A plural in -s hashes like its singular, so that `key rotations` meets `key rotation`."""
    singular = folded[:-1] if len(folded) > 3 and folded[-1] == "s" else folded
    return zlib.crc32(singular.encode())


def sequence_hash(seed: int, folded: Iterable[str]) -> int:
    for word in folded:
        seed = (seed * MULTIPLIER + word_hash(word)) & 0xFFFFFFFF
    return seed


def field_hash(field: str, folded: str) -> int:
    return sequence_hash(FIELD_SEED, (field, folded))
