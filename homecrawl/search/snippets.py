"""The section that answers the query best, and a few lines of it with the words marked."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from homecrawl import words
from homecrawl.search.lookup import Lookup
from homecrawl.search.matching import Want

LENGTH, _LEAD_IN, _PROSE = 200, 60, 50  # characters
_LINES_TRIED = 30
_MINOR = 6  # in a longer query, a word this many times lighter than the heaviest is not marked


class Snippet(NamedTuple):
    section: str
    anchor: str
    marked: list[str]  # plain, marked, plain...


class _Span(NamedTuple):
    start: int
    end: int
    want: int


class Marker:
    """Finds a query's words, in any of their forms, in a text."""

    def __init__(self, lookup: Lookup, wants: list[Want]) -> None:
        heaviest = max(want.weight for want in wants) if len(wants) > 2 else 0
        wants = [want for want in wants if want.unit.is_quoted or want.weight * _MINOR >= heaviest]
        self._weights = [want.weight for want in wants]
        self._forms: dict[str, int] = {}
        self._sequences: list[tuple[list[str], int]] = []
        self._needles: list[list[str]] = []
        for n, want in enumerate(wants):
            forms = [
                want.unit.whole,
                *(f for p in want.lists if p.step == 1 for f in lookup.forms(p.key)),
            ]
            sequences = [reading.words for reading in want.readings if len(reading.words) > 1]
            for form in forms:
                self._forms.setdefault(form, n)
            self._sequences += [(terms, n) for terms in sequences]
            needles: list[str] = []
            for needle in sorted({_squeeze(form) for form in forms + [t[0] for t in sequences]}):
                needles += [] if needles and needle.startswith(needles[-1]) else [needle]
            self._needles.append(needles)

    def spans(self, text: str) -> list[_Span]:
        met = list(_words_of(text))
        found = [_Span(*place, self._forms[term]) for place, term, _ in met if term in self._forms]
        if self._sequences:
            places = [place for place, _, has_place in met if has_place]
            terms = [term for _, term, has_place in met if has_place]
            found += [
                _Span(places[n][0], places[n + len(sequence) - 1][1], want)
                for sequence, want in self._sequences
                for n, term in enumerate(terms)
                if term == sequence[0] and terms[n : n + len(sequence)] == sequence
            ]
        return sorted(found)

    def cover(self, text: str) -> int:
        """The weight of the query's words that are in the text."""
        return sum(self._weights[want] for want in {span.want for span in self.spans(text)})

    def likely_lines(self, lines: list[str]) -> list[tuple[int, int, bool]]:
        """A quick, generous test: each line's place, the most it can cover, and whether it
        starts with a word of the query."""
        found: dict[int, tuple[int, bool]] = {}
        squeezed = _squeeze(words.fold("\n".join(lines))).split("\n")
        for weight, needles in zip(self._weights, self._needles, strict=True):
            starts = tuple(needles)
            for n in {n for needle in needles for n, line in enumerate(squeezed) if needle in line}:
                most, leads = found.get(n, (0, False))
                found[n] = most + weight, leads or squeezed[n].startswith(starts)
        return [(n, *found[n]) for n in sorted(found)]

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
            yield from (((n, n + 1), text[n], False) for n in range(start, end))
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


def make_snippet(marker: Marker, name: str, description: str, text: str) -> Snippet:
    stored = text.split("\n") if text else []
    lines = [line.rpartition("\t")[2] for line in stored]
    is_heading = ["\t" in line for line in stored]
    likely = marker.likely_lines(lines)

    def best_of(candidates: list[tuple[int, int, bool]]) -> tuple[int, int]:
        best = -1, 0
        for n, most, _ in candidates[:_LINES_TRIED]:
            if most > best[1] and (cover := marker.cover(lines[n])) > best[1]:
                best = n, cover
        return best

    place, cover = best_of(sorted(likely, key=lambda c: (-c[1], not is_heading[c[0]], not c[2])))
    if marker.cover(name) >= cover or (place == 0 and stored[0][0] == "\t"):
        # The page as a whole is the answer.
        prose = [c for c in likely if not is_heading[c[0]] and len(lines[c[0]]) >= _PROSE]
        place, cover = best_of(sorted(prose, key=lambda c: -c[1]))
        if description and (marker.cover(description) or not cover):
            return Snippet("", "", _window(marker, description))
        if not cover:
            place = best_of([c for c in likely if not is_heading[c[0]]])[0]
        if place < 0:
            body = [n for n in range(len(lines)) if not is_heading[n]]
            place = next((n for n in body if len(lines[n]) >= _PROSE), next(iter(body), len(lines)))
        return Snippet("", "", _window(marker, _run_on(lines, is_heading, place)))
    if description and marker.cover(description) > cover:
        return Snippet("", "", _window(marker, description))
    opening = next((stored[n] for n in range(place, -1, -1) if is_heading[n]), "\t")
    anchor, _, section = opening.partition("\t")
    start = place + 1 if is_heading[place] and place + 1 < len(lines) else place
    section = "" if section in name else section
    return Snippet(section, anchor, _window(marker, _run_on(lines, is_heading, start)))


def _run_on(lines: list[str], is_heading: list[bool], start: int) -> str:
    """A line and those after it, until there is enough."""
    text = ""
    for n in range(start, len(lines)):
        if len(text) >= LENGTH or (is_heading[n] and len(text) >= _PROSE):
            break
        if lines[n]:
            text += ("" if not text else " " if text[-1] in ".:!?,;。" else " · ") + lines[n]
    return text


def _window(marker: Marker, text: str) -> list[str]:
    """The stretch that has most of the query's words."""
    start = 0
    if len(text) > LENGTH:
        spans = marker.spans(text)[:50]
        reach = LENGTH - _LEAD_IN
        counts = [
            len({s.want for s in spans if 0 <= s.start - first.start < reach}) for first in spans
        ]
        best = spans[counts.index(max(counts))] if spans else _Span(0, 0, 0)
        if len({span.want for span in spans if span.end < LENGTH - 20}) < max(counts, default=0):
            earliest = max(0, best.start - _LEAD_IN)
            breaks = [m.end() for m in re.finditer(r"[.!?] |。", text[earliest : best.start])]
            start = earliest + (breaks[-1] if breaks else text[earliest : best.start].find(" ") + 1)
            start = start if earliest else 0
    end = start + LENGTH
    if end < len(text):
        end = max(text.rfind(" ", end - 30, end + 1), 0) or end
    shown = text[start:end].removesuffix(" ·")
    return marker.mark(f"{'… ' if start else ''}{shown}{' …' if end < len(text) else ''}")
