"""Text to arrays of word numbers. Each distinct chunk between spaces is analysed only once."""

import re
from array import array
from collections import defaultdict
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np
import Stemmer
from numpy.typing import NDArray

from homecrawl import words
from homecrawl.arrays import BitField, distinct, offsets
from homecrawl.site_format import ALIAS

PASSAGE_BREAK = " \1 "
_LINE, _PASSAGE = 0, 1
_MOST_CHUNKS = 70_000
_JOINERS = b"-_.':"
_IN_TOKENS = b"\0\1\n+#" + _JOINERS
_SPACE_OUT = bytes(b if b > 127 or chr(b).isalnum() or b in _IN_TOKENS else 32 for b in range(256))
_THOUSANDS = re.compile(words.THOUSANDS.encode())  # the one comma that is within a token
# A code is a form's number, and in its lowest bits the role that the form has in its token.
_WORD, _WHOLE, _PART = range(3)
_ROLE = BitField(shift=0, width=2)


class Occurrences(NamedTuple):
    """A row for each word of a text, and for each further way to find one."""

    form: NDArray[np.int32]
    line: NDArray[np.int32]
    place: NDArray[np.int32]  # of its token in the line
    is_word: NDArray[np.bool_]  # it has a place of its own in the text
    is_part: NDArray[np.bool_]
    passage_of_line: NDArray[np.int32]
    tokens_in_line: NDArray[np.intp]
    is_inner: NDArray[np.bool_]  # a word of a compound


def _term(lower: str) -> str:
    return lower if lower.isascii() and len(lower) <= words.LONGEST else words.term(lower)


class Forms(dict[str, int]):
    """Numbers words in lower case as they are met, leaving room for the role."""

    def __init__(self) -> None:
        self.written: list[str] = []
        self.terms: list[str] = []
        self.hashes = array("I")
        self.is_number = array("b")

    def __missing__(self, form: str) -> int:
        term = _term(form)
        number = self[form] = len(self.terms) << _ROLE.width if term else -1
        if term:
            self.written.append(form)
            self.terms.append(term)
            self.hashes.append(words.word_hash(term))
            self.is_number.append(term.isdigit())
        return number


class Lexicon(dict[bytes, int]):
    """Numbers chunks of text as they are met."""

    def __init__(self) -> None:
        super().__init__({b"\0": _LINE, b"\1": _PASSAGE})
        self._starts, self._codes = array("i", [0, 0, 0]), array("i")  # each chunk's forms
        self.forms = Forms()
        self.keys_met: dict[str, int] = defaultdict(count().__next__)  # numbers the index's keys
        self._keys_of_forms: dict[str, NDArray[np.int32]] = {}  # by language

    @property
    def is_full(self) -> bool:
        return len(self) > _MOST_CHUNKS

    def __missing__(self, chunk: bytes) -> int:
        if (bare := chunk.strip(_JOINERS)) != chunk and bare:  # the end of a sentence, mostly
            number = self[chunk] = self[bare]
            return number
        text, codes, forms = chunk.decode(), self._codes, self.forms
        if chunk.isdigit() or (chunk.isalpha() and chunk[1:].islower()):
            codes.append(forms[text.lower()])
        else:
            for token in words.tokens(text):
                its_words = words.words(token)
                for role, found in enumerate((its_words, *words.extras(token, its_words))):
                    for word in found:
                        if (number := forms[word.lower()]) >= 0:
                            codes.append(number | role)
        number = self[chunk] = len(self._starts) - 1
        self._starts.append(len(codes))
        return number

    def read(self, text: str) -> Occurrences:
        """`text` is passages joined by PASSAGE_BREAK, each of one line or more."""
        data = _THOUSANDS.sub(b"_", text.encode()).translate(_SPACE_OUT).replace(b"\n", b" \0 ")
        found = [
            np.fromiter(map(self.__getitem__, part), np.int32)
            for part in words.split_in_slices(data)
        ]
        chunks = np.concatenate([np.zeros(0, np.int32), *found])
        starts = np.array(self._starts)
        first = starts[chunks]
        counts = starts[chunks + 1] - first
        edges = offsets(counts)
        codes = np.array(self._codes)[np.repeat(first - edges[:-1], counts) + np.arange(edges[-1])]
        is_break = chunks <= _PASSAGE
        line = np.cumsum(is_break, dtype=np.int32)
        tokens = np.bincount(line[counts > 0], minlength=np.count_nonzero(is_break) + 1)
        place = np.cumsum(counts > 0, dtype=np.int32) - 1 - offsets(tokens).astype(np.int32)[line]
        roles = _ROLE.read(codes)
        return Occurrences(
            codes >> _ROLE.width,
            np.repeat(line, counts),
            np.repeat(place, counts),
            roles == _WORD,
            roles == _PART,
            offsets(chunks[is_break]).astype(np.int32),
            tokens,
            (roles == _WORD) & (np.repeat(counts, counts) > 1),
        )

    def keys_of(self, language: str, forms: NDArray[np.int32]) -> NDArray[np.int32]:
        """For each form, the numbers of its stem's key and of its own."""
        written, terms, number = self.forms.written, self.forms.terms, self.keys_met.__getitem__
        known = self._keys_of_forms.get(language, np.zeros((0, 2), np.int32))
        known = np.concatenate([known, np.full((len(terms) - len(known), 2), -1, np.int32)])
        self._keys_of_forms[language] = known
        new = distinct(forms[known[:, 0].take(forms) < 0]).tolist()
        keys: list[str] = []
        for n, stem in zip(
            new, stemmer(language).stemWords([written[n] for n in new]), strict=True
        ):
            term = terms[n]
            is_same = stem == written[n] or (stem.isascii() and not written[n].isalpha())
            stem = term if is_same else _term(stem) or term
            keys += stem, term if stem == term else f"{term}{ALIAS}{stem}"
        known[new] = np.fromiter(map(number, keys), np.int32, len(keys)).reshape(-1, 2)
        return known.take(forms, axis=0)


@cache
def stemmer(language: str) -> "Stemmer.Stemmer":
    """For a language without one, English: its Latin words are most likely that."""
    code = language.lower().replace("_", "-").partition("-")[0].partition(",")[0].strip()
    try:
        return Stemmer.Stemmer({"nb": "no", "nn": "no"}.get(code, code), 0)
    except (KeyError, UnicodeError):
        return Stemmer.Stemmer("en", 0)
