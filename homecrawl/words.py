"""What counts as a word, for pages and queries alike. web/engine/words.js is the page's twin.

A *token* is what stands between spaces and punctuation: `kettle`, `read-only`, `cart.addItem`,
`図書館`. Its *words* take places in the text, one after another, and do not depend on letter
case. Its *extras* are further ways to find it: the compound whole, and camelCase parts.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterable
from functools import cache

LONGEST = 64

# Combining marks and joiners, which are part of a word although they are not letters.
MARKS = (
    "\u00ad\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u05f3\u05f4"
    "\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed\u0900-\u0963"
    "\u0966-\u0dff\u0f71-\u0fbc\u1dc0-\u1dff\u200c\u200d\u2060\ufe00-\ufe0d"
)
# Scripts written without spaces. They are indexed as overlapping pairs of characters.
DENSE = (
    "\u0e01-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u309a\u30a1-\u30fa"
    "\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\U00020000-\U0002ffff"
)
# What `fold` drops: accents, vowel points, the Indic nukta, and letters that are apostrophes.
ACCENTS = (
    "\u00ad\u02bb\u02bc\u0300-\u036f\u0591-\u05c7\u05f3\u05f4\u0610-\u061a\u0640\u064b-\u065f\u0670"
    "\u06d6-\u06ed\u093c\u09bc\u0a3c\u0abc\u0b3c\u0cbc\u1dc0-\u1dff\u200c\u200d\u2060\ufe00-\ufe0d"
)
_ACCENTS = re.compile(f"[{ACCENTS}]")
# Letters that keyboards, or places in a word, give in more than one form.
PLAIN = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ł": "l", "ı": "i", "ς": "σ"}
PLAIN |= {"ð": "d", "þ": "th", "ħ": "h", "ґ": "г", "\u0901": "\u0902"}
PLAIN |= dict(zip("\u05da\u05dd\u05df\u05e3\u05e5", "\u05db\u05de\u05e0\u05e4\u05e6", strict=True))
PLAIN |= dict.fromkeys("\u0649\u06cc\u06d0\u06d2", "\u064a")  # yeh
PLAIN |= dict.fromkeys("\u0629\u06be\u06c1\u06c3\u06d5", "\u0647")  # heh and teh marbuta
PLAIN |= {"\u06a9": "\u0643", "\u06aa": "\u0643", "\u0671": "\u0627"}  # kaf and alef
KATAKANA, KANA_DISTANCE = "\u30a1-\u30f6", 0x60  # from the hiragana with the same sound
DIGRAPHS = {"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"}
_DIGRAPHS = str.maketrans(DIGRAPHS)
_SPECIAL = re.compile(rf"[{''.join(PLAIN)}{KATAKANA}]|[^\D0-9]")
# Operators and names such as __init__, which are found although they are not words.
_SIGN = "[-+*/<>=~!@#%^&|?:]"  # written twice below, because `re` finds a plain start faster
OPERATOR, SPECIAL_NAME = f"{_SIGN}{_SIGN}{{1,3}}", "__[A-Za-z][A-Za-z0-9_]*?__"
# Seven digits or more, in groups or not.
LONG_NUMBER, SHORTEST_NUMBER = r"\d(?:[-–\u2010\u2011./ ()]{0,3}\d){6,}", 7
MOST_GROUPS, LONGEST_LOCAL_NUMBER = 7, 10
JOINERS = "-_.'’:,\u2010\u2011"
_JOINERS = re.compile(f"[{JOINERS}]+")
_NOT_IN_WHOLE = re.compile(rf"[{JOINERS}](?!(?<=[0-9]\.)[0-9])")
THOUSANDS = ",(?<=[0-9],)(?=[0-9]{3}(?![0-9]))"
_QUALIFIERS = re.compile(r"\.|::")
_NUMBERED = re.compile(r"([A-Za-z]{2,})([0-9]+)|([0-9]+)([A-Za-z]{2,})")
_LETTERS_OR_DIGITS = re.compile("[A-Za-z]+|[0-9][0-9.]*")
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


def is_dense(token: str) -> bool:
    return token >= "\u0e01" and bool(_unicode_patterns()[1].match(token))


def fold(text: str) -> str:
    """Lower case, without accents, and with one form of each letter and digit."""
    if text.isascii():
        return text.lower()
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).lower())
    return unicodedata.normalize("NFC", _SPECIAL.sub(lambda found: _plain(found[0]), text))


def _plain(letter: str) -> str:
    if letter.isdecimal():
        return str(int(letter))
    return PLAIN.get(letter) or chr(ord(letter) - KANA_DISTANCE)


def accented(lower: str) -> str:
    """A word of an alphabet with accents, in one Unicode form; "" if it has none."""
    word = unicodedata.normalize("NFKC", lower.replace("\u00ad", ""))
    is_alphabet = word < "\u0530" or "\u1e00" <= word < "\u2000"  # Latin, Greek or Cyrillic
    return (
        word
        if is_alphabet and word.isalpha() and len(word) <= LONGEST and fold(word) != word
        else ""
    )


def with_digraphs(lower: str) -> str:
    """The term as it is typed without such letters: `koeln` for `köln`."""
    return term(unicodedata.normalize("NFC", lower).translate(_DIGRAPHS))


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


def letters_and_digits(word: str) -> list[str]:
    """`TX6630b` as `TX`, `6630`, `b`; nothing for a word without both, or one like a hash."""
    parts = _LETTERS_OR_DIGITS.findall(word) if word.isascii() and not word.isalpha() else []
    return parts if 2 <= len(parts) <= 4 else []


def _code_parts(code: str) -> list[str]:
    """`TX6630b` without its start or its end, and its number."""
    parts = letters_and_digits(code)
    ends = ["".join(some) for n in range(1, len(parts)) for some in (parts[:n], parts[n:])]
    return [part for part in dict.fromkeys(ends + parts) if len(part) > 2 and not part.isalpha()]


def number_forms(number: str) -> list[str]:
    """A LONG_NUMBER's digits, and then the same without each prefix, such as a country's code."""
    groups = re.findall("[0-9]+", fold(number))
    if len(groups) > MOST_GROUPS:  # a row of a table
        return []
    forms = ["".join(groups[n:]) for n in range(len(groups))]
    if len(groups) == 1 and len(forms[0]) > LONGEST_LOCAL_NUMBER:
        forms += [forms[0][n:] for n in (1, 2, 3)]
    forms += [form.lstrip("0") for form in forms]
    return [form for form in dict.fromkeys(forms) if SHORTEST_NUMBER <= len(form) <= LONGEST]


def extras(token: str, its_words: list[str]) -> tuple[list[str], list[str]]:
    """The token's wholes (`os.read_only`: `osreadonly`, `readonly`) and its lesser parts."""
    if is_dense(token):
        return [], list(fold(token)) if len(token) > 1 else []
    parts = [part for word in its_words for part in camel_parts(word)]
    names = [whole(token) if len(its_words) > 1 else token]
    if not names[0].isalpha():
        parts += [part for part in _code_parts(names[0]) if part not in its_words]
    if len(its_words) == 1:
        return [], parts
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
