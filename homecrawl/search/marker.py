"""Finds a query's words in a text, to choose lines and to mark them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from homecrawl import words
from homecrawl.search.constants import MINOR_WORD
from homecrawl.search.lookup import Lookup
from homecrawl.search.matching import Want
from homecrawl.site_format import REVERSED


class Likely(NamedTuple):
    """A line that may have words of the query."""

    place: int
    most: int  # the weight that it covers at most
    leads: bool  # it starts with one of the words


class Span(NamedTuple):
    """Where a text has one of the query's words."""

    start: int
    end: int
    want: int


class Marker:
    """Finds a query's words, in any of their forms, in a text."""

    def __init__(self, lookup: Lookup, wants: list[Want], phrases: list[list[str]]) -> None:
        heaviest = max(want.weight for want in wants) if len(wants) > 2 else 0
        wants = [
            want for want in wants if want.unit.is_quoted or want.weight * MINOR_WORD >= heaviest
        ]
        self._weights = [want.weight for want in wants]
        self._forms: dict[str, int] = {}
        self._sequences: list[tuple[list[str], int]] = []
        self._needles: list[list[str]] = []
        self._parts: list[tuple[str, int]] = []  # to be found within longer words
        self._operators: list[tuple[str, int]] = []
        for n, want in enumerate(wants):
            stems = [p.key for p in want.lists if p.step == 1 and not p.key.startswith(REVERSED)]
            forms = [want.unit.whole, *(form for stem in stems for form in lookup.forms(stem))]
            if want.is_part:
                self._parts += [(part, n) for part in [want.unit.whole, *stems[:1]]]
            if re.fullmatch(words.OPERATOR, want.unit.whole):
                self._operators.append((want.unit.whole, n))
            sequences = [reading.words for reading in want.readings if len(reading.words) > 1]
            for form in forms:
                self._forms.setdefault(form, n)
            self._sequences += [(terms, n) for terms in sequences]
            needles: list[str] = []
            for needle in sorted(
                {_squeeze(form) for form in forms + [max(t, key=len) for t in sequences]}
            ):
                if not needles or not needle.startswith(needles[-1]):
                    needles.append(needle)
            self._needles.append(needles)
        self._has_numbers = any(re.fullmatch(words.LONG_NUMBER, form) for form in self._forms)
        for terms in (terms for terms in phrases if len(terms) > 1):
            # A phrase counts as much again as all the words, so a line that has it is chosen.
            self._sequences.append((terms, len(self._weights)))
            self._weights.append(sum(want.weight for want in wants))
            self._needles.append([_squeeze(" ".join(terms))])

    def spans(self, text: str) -> list[Span]:
        met = list(_words_of(text))
        found = [Span(*place, self._forms[term]) for place, term, _ in met if term in self._forms]
        found += [Span(*at, n) for part, n in self._parts for at, term, _ in met if part in term]
        for operator, want in self._operators:
            found += [
                Span(*m.span(), want) for m in re.finditer(words.OPERATOR, text) if m[0] == operator
            ]
        for number in re.finditer(words.LONG_NUMBER, text) if self._has_numbers else ():
            forms = words.number_forms(number[0])
            found += [Span(*number.span(), self._forms[f]) for f in forms if f in self._forms]
        if self._sequences:
            places = [place for place, _, has_place in met if has_place]
            terms = [term for _, term, has_place in met if has_place]
            found += [
                Span(places[n][0], places[n + len(sequence) - 1][1], want)
                for sequence, want in self._sequences
                for n, term in enumerate(terms)
                if term == sequence[0] and terms[n : n + len(sequence)] == sequence
            ]
        return sorted(found)

    def cover(self, text: str) -> int:
        """The weight of the query's words that are in the text."""
        return sum(self._weights[want] for want in {span.want for span in self.spans(text)})

    def likely_lines(self, lines: list[str]) -> list[Likely]:
        """A quick, generous test."""
        found: dict[int, tuple[int, bool]] = {}
        text = _squeeze(words.fold("\n".join(lines)))
        if self._has_numbers:
            text = re.sub("([0-9])[–/ ()]+(?=[0-9])", r"\1", text)
        squeezed = text.split("\n")
        for weight, needles in zip(self._weights, self._needles, strict=True):
            starts = tuple(needles)
            for n in {n for needle in needles for n, line in enumerate(squeezed) if needle in line}:
                most, leads = found.get(n, (0, False))
                found[n] = most + weight, leads or squeezed[n].startswith(starts)
        return [Likely(n, *found[n]) for n in sorted(found)]

    def mark(self, text: str) -> list[str]:
        marked: list[str] = []
        done = 0
        for start, end, _ in self.spans(text):
            if marked and start <= done:
                marked[-1] += text[done:end]
            else:
                marked += text[done:start], text[start:end]
            done = max(done, end)
        return [*marked, text[done:]]


def _words_of(text: str) -> Iterator[tuple[tuple[int, int], str, bool]]:
    """Where each token lies, a term that finds it, and whether that has a place in a sequence."""
    for match in words.token_pattern(text).finditer(text):
        token, place = match[0], match.span()
        if token.isascii() and token.isalpha() and token[1:].islower():
            yield place, token.lower(), True
        elif words.is_dense(token):
            start, end = place
            yield from (((n, n + 1), words.term(text[n]), False) for n in range(start, end))
            for n in range(start, max(start + 1, end - 1)):
                yield (n, min(n + 2, end)), words.term(text[n : min(n + 2, end)]), True
        else:
            its_words = words.words(token)
            wholes, parts = words.extras(token, its_words)
            yield from ((place, words.term(word), True) for word in its_words)
            yield from ((place, words.term(word), False) for word in wholes + parts)


def _squeeze(text: str) -> str:
    for joiner in words.JOINERS:
        text = text.replace(joiner, "")
    return text
