"""Text to arrays of word numbers. Each distinct chunk between spaces is analysed only once."""

import re
import struct
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl import words
from homecrawl.arrays import WHOLE_ROW, BitField, group_numbers, offsets
from homecrawl.index.postings.word_keys import word_keys
from homecrawl.site_format import ALIAS

_PASSAGE_END = " \1 "
_LINE, _PASSAGE = 0, 1
_SLICE_BYTES = 20_000
_as_bytes = struct.Struct("<i").pack
_JOINERS = b"-_.':"
_OPERATOR_MARK = b"\2"  # starts a chunk that spells an operator in hexadecimal
_IN_TOKENS = b"\0\1\n+#" + _OPERATOR_MARK + _JOINERS
_SPACE_OUT = bytes(b if b > 127 or chr(b).isalnum() or b in _IN_TOKENS else 32 for b in range(256))
_THOUSANDS = re.compile(words.THOUSANDS.encode())  # the one comma that is within a token
_OPERATOR = re.compile(words.OPERATOR.encode())
_IS_SIGN = bytes(_OPERATOR.match(bytes([b, b])) is not None for b in range(256))
_SPECIAL_NAME = re.compile(words.SPECIAL_NAME)
# A code is a form's number, and in its lowest bits the role that the form has in its token.
_WORD, _WHOLE, _PART = range(3)
_ROLE = BitField(shift=0, width=2)
# The numbers of a form's keys: of its stem, of itself, and where its further ones are listed.
KEYS = np.dtype([(name, "i4") for name in ("stem", "written", "first_further", "further_count")])


class Occurrences(NamedTuple):
    """A row for each word of a text, and for each further way to find one."""

    form: NDArray[np.intp]
    line: NDArray[np.intp]
    place: NDArray[np.intp]  # of its token in the line
    is_word: NDArray[np.bool_]  # it has a place of its own in the text
    is_part: NDArray[np.bool_]
    passage_of_line: NDArray[np.int64]
    tokens_in_line: NDArray[np.intp]
    is_inner: NDArray[np.bool_]  # a word of a compound


def _with_operator_chunks(data: bytes) -> bytes:
    """The regex is tried only where two signs meet, since its own search is slow."""
    signs, parts, done = data.translate(_IS_SIGN), list[bytes](), 0
    while (start := signs.find(b"\1\1", done)) >= 0 and (operator := _OPERATOR.match(data, start)):
        parts += data[done:start], _with_its_chunk(operator)
        done = operator.end()
    return b"".join([*parts, data[done:]])


def _with_its_chunk(operator: re.Match[bytes]) -> bytes:
    if operator[0] == b"::" and operator.string[operator.end() : operator.end() + 1].isalnum():
        return operator[0]  # it joins a token
    return b"%b %b%b " % (operator[0], _OPERATOR_MARK, operator[0].hex().encode())


def _split_in_slices(data: bytes) -> Iterator[list[bytes]]:
    """`data.split()`, a slice at a time, so that the words stay in the processor's cache."""
    start = 0
    while start < len(data):
        end = data.find(b" ", start + _SLICE_BYTES) % (len(data) + 1)
        yield data[start:end].split()
        start = end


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


class Lexicon(dict[bytes, bytes]):
    """Numbers chunks of text as they are met. The numbers are bytes, to be joined into an array."""

    def __init__(self) -> None:
        super().__init__({b"\0": _as_bytes(_LINE), b"\1": _as_bytes(_PASSAGE)})
        self._starts, self._codes = array("i", [0, 0, 0]), array("i")  # each chunk's forms
        self.forms = Forms()
        self.keys_met: dict[str, int] = defaultdict(count().__next__)  # numbers the index's keys
        self._keys_of_forms: dict[str, NDArray[np.void]] = {}  # by language
        self.further_keys = array("i")

    def __missing__(self, chunk: bytes) -> bytes:
        if (bare := chunk.strip(_JOINERS)) != chunk and bare and b"__" not in chunk:
            # The end of a sentence, mostly.
            number = self[chunk] = self[bare]
            return number
        text, codes, forms = chunk.decode(), self._codes, self.forms
        if chunk.isdigit() or (chunk.isalpha() and chunk[1:].islower()):
            codes.append(forms[text.lower()])
        elif chunk.startswith(_OPERATOR_MARK):
            codes.append(forms[bytes.fromhex(text[1:]).decode()] | _WHOLE)
        else:
            for name in _SPECIAL_NAME.findall(text) if "__" in text else ():
                codes.append(forms[name.lower()] | _WHOLE)
            for token in [text] if chunk.isalnum() else words.tokens(text):
                its_words = words.words(token)
                for role, found in enumerate((its_words, *words.extras(token, its_words))):
                    for word in found:
                        if (form := forms[word.lower()]) >= 0:
                            codes.append(form | role)
        number = self[chunk] = _as_bytes(len(self._starts) - 1)
        self._starts.append(len(codes))
        return number

    def read(self, passages: list[str]) -> Occurrences:
        """Each passage has one line or more."""
        text = _PASSAGE_END.join([*passages, ""])
        data = _THOUSANDS.sub(b"_", text.encode().replace(_OPERATOR_MARK, b" "))
        data = _with_operator_chunks(data).translate(_SPACE_OUT).replace(b"\n", b" \0 ")
        found = [b"".join(map(self.__getitem__, part)) for part in _split_in_slices(data)]
        chunks = np.frombuffer(b"".join(found), "<i4").astype(np.intp)
        is_break = chunks <= _PASSAGE
        starts = np.frombuffer(self._starts, np.int32)
        first, counts = starts.take(chunks), np.diff(starts).take(chunks)
        tokens = np.flatnonzero(counts > 0)  # the chunks that have a form
        first, counts = first.take(tokens), counts.take(tokens)
        line = is_break.cumsum().take(tokens)
        tokens_in_line = np.bincount(line, minlength=np.count_nonzero(is_break))
        edges = offsets(counts)
        token = group_numbers(edges)  # of each occurrence
        line = line.take(token)
        places_of_codes = (first - edges[:-1]).take(token) + np.arange(len(token))
        codes = np.frombuffer(self._codes, np.int32).take(places_of_codes)
        roles = _ROLE.read(codes)
        return Occurrences(
            (codes >> _ROLE.width).astype(np.intp),
            line,
            token - offsets(tokens_in_line).take(line),
            roles == _WORD,
            roles == _PART,
            offsets(chunks[is_break])[:-1],
            tokens_in_line,
            (roles == _WORD) & (counts > 1).take(token),
        )

    def keys_of(self, language: str, forms: NDArray[np.intp]) -> NDArray[np.void]:
        """A row of KEYS for each form."""
        written, terms, number = self.forms.written, self.forms.terms, self.keys_met.__getitem__
        known = self._keys_of_forms.get(language, np.zeros(0, KEYS))
        known = np.concatenate([known, np.full(len(terms) - len(known), -1, KEYS)])
        self._keys_of_forms[language] = known
        is_met = np.zeros(len(known), bool)
        is_met[forms] = True
        new, rows = np.flatnonzero(is_met & (known["stem"] < 0)).tolist(), []
        for n in new:
            stem, further = word_keys(language, written[n], term := terms[n])
            own = term if stem == term else f"{term}{ALIAS}{stem}"
            rows.append((number(stem), number(own), len(self.further_keys), len(further)))
            if further:
                self.further_keys.extend(map(number, further))
        known[new] = np.array(rows, KEYS)
        return known.view(WHOLE_ROW).take(forms).view(KEYS)
