"""The ways in which a page can answer each word of a query."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise
from typing import NamedTuple

from homecrawl import words
from homecrawl.search.constants import (
    MOST_WANTS,
    NAME_WORDS,
    SEMITIC_SCRIPTS,
    SHORTEST_PART,
    SHORTEST_PREFIX,
)
from homecrawl.search.corrections import correction
from homecrawl.search.lookup import Clause, Lookup
from homecrawl.search.postings import Postings
from homecrawl.search.query import Query, Unit, unit
from homecrawl.site_format import REVERSED, SHORTEST_STEM


class Reading(NamedTuple):
    """One way to match a word. A page has it if it is in a list of every clause."""

    clauses: list[Clause]
    percent: int
    words: list[str]  # to mark in the text, where the lists are of pairs


class Want:
    """A word of the query. A page scores by the best of its readings."""

    def __init__(self, item: Unit, readings: list[Reading], corrected: str = "") -> None:
        self.unit, self.readings = item, readings
        self.corrected = corrected
        self.is_part = False  # it may be found within longer words

    @property
    def weight(self) -> int:
        """That of its commonest spelling, so that a rare spelling has no advantage."""
        best = max((reading.percent for reading in self.readings), default=0)
        chosen = (reading for reading in self.readings if reading.percent == best)
        return min((max(min(p.weight for p in c) for c in r.clauses) for r in chosen), default=0)

    @property
    def lists(self) -> list[Postings]:
        return [postings for r in self.readings for clause in r.clauses for postings in clause]


class Bonus(NamedTuple):
    """For words that stand together, are a whole title, heading or link text, or have the accents
    that were typed."""

    postings: Postings
    weight: int
    percent: int


def exact_readings(lookup: Lookup, item: Unit) -> list[Reading]:
    found = [Reading([whole], 100, [])] if item.whole and (whole := lookup.word(item.whole)) else []
    if len(item.words) > 1 and (clauses := lookup.sequence(item.words)):
        is_code = found and not set(item.typed).isdisjoint("_.:")
        percent = lookup.index.manifest["ranking"]["spaced"] if is_code else 100
        found.append(Reading(clauses, percent, item.words))
    return found


def find_wants(lookup: Lookup, query: Query, may_correct: bool) -> list[Want]:
    """One for each word. A filler word's has no readings of its own."""
    wants = [
        Want(item, [])
        if item.is_filler
        else _want(lookup, item, query.is_open and item is query.units[-1])
        for item in query.units
    ]
    _add_equivalents(lookup, wants, lookup.index.manifest["ranking"]["equivalent"])
    _add_numbers(lookup, wants)
    return [found for want in wants for found in _rescue(lookup, want, may_correct)][:MOST_WANTS]


def _want(lookup: Lookup, item: Unit, is_open: bool) -> Want:
    want, whole = Want(item, exact_readings(lookup, item)), item.whole
    if item.is_quoted:
        return want
    percent, languages = lookup.index.manifest["ranking"], lookup.index.manifest["languages"]
    is_known = bool(want.readings)

    def add(clause: Clause, kind: str) -> bool:
        """For an unknown word, any reading is as good as an exact one."""
        if found := [postings for postings in dict.fromkeys(clause) if postings not in want.lists]:
            want.readings.append(Reading([found], percent[kind] if is_known else 100, []))
        return bool(found)

    if not is_known:
        add(lookup.inflected(whole), "spaced")
    add([p for term in _other_spellings(item, is_known) for p in lookup.word(term)], "equivalent")
    rests = _without_beginnings(whole, languages)
    add([p for rest in rests for p in lookup.word(rest) or lookup.inflected(rest)], "equivalent")
    want.is_part = whole >= SEMITIC_SCRIPTS and any(each["beginnings"] for each in languages)
    in_compounds = (
        len(whole) >= SHORTEST_PART
        and whole.isalpha()
        and not words.is_dense(whole)
        and any(each["compounds"] for each in languages)
    )
    if in_compounds:
        starts = _compound_keys(whole, languages)
        want.is_part |= add([p for start in starts for p in lookup.completions(start)], "compound")
    may_go_on = is_open and (not is_known or len(whole) >= SHORTEST_PREFIX) and not whole.isdigit()
    if may_go_on or in_compounds:
        add(lookup.completions(whole), "completion")
    return want


def _other_spellings(item: Unit, is_known: bool) -> list[str]:
    """`koeln` for `Köln`, `init` for `__init__`, `1.2` for `v1.2`, and `6630b` for `TX6630b`."""
    found = [words.with_digraphs(item.typed.lower()), *item.words] if len(item.words) == 1 else []
    prefix, *rest = words.letters_and_digits(item.whole) or [""]
    if prefix == "v" or (prefix.isalpha() and not is_known and len("".join(rest)) >= SHORTEST_PART):
        found.append("".join(rest))
    return [term for term in dict.fromkeys(found) if term != item.whole]


def _compound_keys(term: str, languages: list[dict[str, str]]) -> list[str]:
    """How the keys of compounds start that end in this word, with its ending or without."""
    endings = [end for each in languages if each["compounds"] for end in each["endings"].split()]
    forms = dict.fromkeys([term, *map(term.removesuffix, endings)])
    return [REVERSED + form[::-1] for form in forms if len(form) >= SHORTEST_PART]


def _without_beginnings(term: str, languages: list[dict[str, str]]) -> list[str]:
    """Without an attached article, preposition or prefix."""
    starts = (start for language in languages for start in language["beginnings"].split())
    rests = (term[len(start) :] for start in starts if term.startswith(start))
    return [rest for rest in dict.fromkeys(rests) if len(rest) >= SHORTEST_STEM]


def _add_numbers(lookup: Lookup, wants: list[Want]) -> None:
    """A long number, however it is cut into groups here and on the page."""
    text = " ".join(want.unit.typed for want in wants)
    starts = [0, *accumulate(len(want.unit.typed) + 1 for want in wants)]
    for number in re.finditer(words.LONG_NUMBER, text):
        covered = wants[
            bisect_right(starts, number.start()) - 1 : bisect_left(starts, number.end())
        ]
        for place, form in enumerate(words.number_forms(number[0])):
            percent = lookup.index.manifest["ranking"]["equivalent"] if place else 100
            for want in covered if (found := lookup.word(form)) else ():
                if not want.unit.is_quoted:
                    want.readings.append(Reading([found], percent, []))


def _add_equivalents(lookup: Lookup, wants: list[Want], percent: int) -> None:
    """Acronyms, synonyms, and two words that are written as one elsewhere."""
    for n, want in enumerate(wants):
        if want.unit.is_quoted or want.unit.is_filler:
            continue
        options = lookup.equivalents(want.unit.words[0])
        if want.unit.whole != want.unit.words[0]:
            options += lookup.equivalents(want.unit.whole)
        if n + 1 < len(wants) and not words.is_dense(want.unit.whole):
            both = [want.unit.whole, wants[n + 1].unit.whole]
            if not both[0][-1].isdigit():
                options.append((both, ["".join(both)]))
        for phrase, other in options:
            if (count := _covered(phrase, wants[n:])) and (clauses := lookup.sequence(other)):
                for covered in wants[n : n + count]:
                    covered.readings.append(Reading(clauses, percent, other))


def _covered(phrase: list[str], wants: list[Want]) -> int:
    """How many of these wants spell the phrase; 0 if they do not."""
    rest = [word.removesuffix("s") for word in phrase]
    for count, want in enumerate(wants, 1):
        spelt = [word.removesuffix("s") for word in want.unit.words]
        spelt = spelt if rest[: len(spelt)] == spelt else [want.unit.whole.removesuffix("s")]
        if want.unit.is_quoted or rest[: len(spelt)] != spelt:
            break
        if not (rest := rest[len(spelt) :]):
            return count
    return 0


def _rescue(lookup: Lookup, want: Want, may_correct: bool) -> list[Want]:
    """For a word that the index lacks: a correction, or else its parts."""
    item = want.unit
    if want.readings or item.is_literal or item.is_filler:
        return [want]
    if may_correct and len(item.words) == 1 and (word := correction(lookup, item)):
        return [Want(item, [], word)]
    if len(item.words) > 1:
        parts = words.words(item.typed)
    else:
        parts = words.letters_and_digits(item.typed) or words.camel_parts(item.typed)
    found_parts = [unit(typed, offset=item.offset) for typed in parts]
    found_parts = [p._replace(is_piece=words.is_dense(p.whole)) for p in found_parts if p.words]
    if len(found_parts) < 2:
        return [want]
    return [
        w
        for part in found_parts
        for w in _rescue(lookup, _want(lookup, part, is_open=False), may_correct)
    ]


def _name_words(items: list[Unit]) -> list[str]:
    """The query as a heading would have it: without a leading section number."""
    if len(items) == 1 and items[0].whole.startswith("__"):
        return []  # a heading "init" is not the name __init__
    terms = [word for item in items for word in item.words]
    while terms and terms[0].isdigit():
        del terms[0]
    return terms


def adjacent_words(items: list[Unit]) -> dict[tuple[str, str], str]:
    """The pairs that earn a bonus, each with the name of its percentage. A filler word counts only
    beside another kind of word, and not among those that open a question."""
    subject = [item for item in items if not item.is_filler]
    kind = "pair" if len(subject) <= NAME_WORDS else "sentence_pair"
    found = {(one.words[-1], other.words[0]): kind for one, other in pairwise(subject)}
    opening = next((n for n, item in enumerate(items) if not item.is_filler), 0)
    for one, other in pairwise(items[opening:] if opening > 1 else items):
        if one.is_filler != other.is_filler:
            found.setdefault((one.words[-1], other.words[0]), "filler_pair")
    return found


def whole_names(items: list[Unit], longest: int) -> dict[tuple[str, ...], str]:
    """The same for the query as a name, with its filler words and without them."""
    found = {
        tuple(_name_words([item for item in items if not item.is_filler])): "subject",
        tuple(_name_words(items)): "name",
    }
    return {terms: kind for terms, kind in found.items() if 0 < len(terms) <= longest}


def find_bonuses(lookup: Lookup, wants: list[Want]) -> list[Bonus]:
    ranking, items = lookup.index.manifest["ranking"], [want.unit for want in wants]
    bonuses = [
        Bonus(postings, postings.weight, ranking[kind])
        for pair, kind in adjacent_words(items).items()
        for postings in lookup.pair(*pair)
    ]
    subject = [want for want in wants if not want.unit.is_filler]
    for terms, kind in whole_names(items, ranking["longestName"]).items():
        found = lookup.hashed(f"={' '.join(terms)}", words.sequence_hash(words.NAME_SEED, terms))
        bonuses += [Bonus(p, sum(want.weight for want in subject), ranking[kind]) for p in found]
    for want in subject:
        if spelling := words.accented(want.unit.typed.lower()):
            found = lookup.accented(want.unit.whole, spelling)
            bonuses += [Bonus(postings, want.weight, ranking["accent"]) for postings in found]
    return bonuses
