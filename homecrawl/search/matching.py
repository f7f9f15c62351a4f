"""The ways in which a page can answer each word of a query."""

from itertools import pairwise
from typing import NamedTuple

from homecrawl import words
from homecrawl.search.constants import MOST_WANTS, SHORTEST_PREFIX
from homecrawl.search.lookup import Clause, Lookup
from homecrawl.search.postings import Postings
from homecrawl.search.query import Query, Unit, unit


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
    """For words that stand together, or that are a whole title, heading or link text."""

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
    percent = lookup.index.manifest["ranking"]
    wants = [Want(item, exact_readings(lookup, item)) for item in query.units]
    if query.is_open:
        last = wants[-1]
        if (
            not last.readings or len(last.unit.whole) >= SHORTEST_PREFIX
        ) and not last.unit.whole.isdigit():
            found = [p for p in lookup.completions(last.unit.whole) if p not in last.lists]
            share = percent["completion"] if last.readings else 100
            if found:
                last.readings.append(Reading([found], share, []))
    _add_equivalents(lookup, wants, percent["equivalent"])
    return [found for want in wants for found in _rescue(lookup, want, may_correct)][:MOST_WANTS]


def _add_equivalents(lookup: Lookup, wants: list[Want], percent: int) -> None:
    """Acronyms, synonyms, and two words that are written as one elsewhere."""
    for n, want in enumerate(wants):
        if want.unit.is_quoted:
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
    """For a word that the index lacks: another form of it, a correction, or else its parts."""
    item = want.unit
    if want.readings or item.is_quoted:
        return [want]
    if found := lookup.inflected(item.whole):
        return [Want(item, [Reading([found], 100, [])])]
    if may_correct and len(item.words) == 1 and (word := lookup.correction(item.whole)):
        return [Want(item, [], word)]
    parts = words.words(item.typed) if len(item.words) > 1 else words.camel_parts(item.typed)
    found_parts = [part for typed in parts if (part := unit(typed, offset=item.offset)).words]
    if len(found_parts) < 2:
        return [want]
    return [
        w
        for part in found_parts
        for w in _rescue(lookup, Want(part, exact_readings(lookup, part)), may_correct)
    ]


def name_words(items: list[Unit]) -> list[str]:
    """The query as a heading would have it: without a leading section number."""
    terms = [word for item in items for word in item.words]
    while terms and terms[0].isdigit():
        del terms[0]
    return terms


def find_bonuses(lookup: Lookup, wants: list[Want]) -> list[Bonus]:
    ranking = lookup.index.manifest["ranking"]
    bonuses = [
        Bonus(postings, postings.weight, ranking["pair"])
        for one, other in pairwise(wants)
        for postings in lookup.pair(one.unit.words[-1], other.unit.words[0])
    ]
    terms = name_words([want.unit for want in wants])
    if 0 < len(terms) <= ranking["longestName"]:
        found = lookup.hashed(f"={' '.join(terms)}", words.sequence_hash(words.NAME_SEED, terms))
        bonuses += [Bonus(p, sum(want.weight for want in wants), ranking["name"]) for p in found]
    return bonuses
