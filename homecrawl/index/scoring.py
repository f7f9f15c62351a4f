"""The ranking model. Its results are stored in the index, so the readers only add and multiply.

A word's impact on a page is a saturated score for the body, as in BM25 (Robertson and Zaragoza,
2009), plus a separately saturated score for each other channel. Saturating them apart means that
no amount of repetition in the body is worth a title. docs/ranking.md has the reasons and results.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]


class LineKind(IntEnum):
    """The kinds of line that a page is made of. `line_rules` says what each is worth."""

    TEXT = 0
    H1 = 1  # a heading's kind is its section's level
    H2 = 2
    H3 = 3
    H4 = 4
    TERM = 5  # a defined term or a minor heading
    LINKED_TERM = 6  # one with an id, which other pages can link to
    LISTED = 7  # a line of the page that is just a link
    SECONDARY = 8  # comments, teasers and related lists
    TITLE = 9
    LINK = 10  # the text of other pages' links to this one
    URL = 11
    META = 12
    DEFINED = 13  # a word in <dfn>
    SITE_NAME = 14  # on a home page: what its site is called
    RESPELT = 15  # another way to type something in the text
    DEFINITION = 16  # the name that a heading defines, such as a function's


class Channel(IntEnum):
    """Where a word's evidence is counted. A word in those up to NAMES is also in the body."""

    BODY = 0
    LEAD = 1  # the first words of a line of text
    HEADINGS = 2
    NAMES = 3
    LINKS = 4
    PATH = 5
    ABOUT = 6
    SITE = 7


UNIT = 32  # evidence is counted in these parts of one
LONGEST_NAME = 8  # words in a heading or link text that can be matched whole
SEQUENCE_STEP = 6  # sequences get coarser impacts, which pack smaller

# They say little in any English text, even in one too small for their rarity to show it.
STOP_WORDS = frozenset(
    """a about all also an and any are as at be been but by can could did do does for from had has
    have how i if in into is it its may me my no not of on or our should so some such than that the
    their them then there these they this those to us was we were what when where which who why
    will with would you your""".split()  # noqa: SIM905
)


class Weights(NamedTuple):
    """The numbers of the ranking model."""

    # The body.
    body: float = 96
    k1: float = 1.0
    b: float = 0.6
    pair_b: float = 0.3
    listed: float = 0.3  # a block that is just a link is about the page it leads to
    secondary: float = 0.15
    part: float = 0.4  # `item` within `addItem`, in any channel
    # The most that each other channel can add.
    lead: float = 48
    headings: float = 60
    title: float = 55
    links: float = 65
    url: float = 32
    meta: float = 20
    site: float = 110
    # Evidence for a line of one word, where 1 gives half of its channel's most.
    h1: float = 3
    h2: float = 2
    h3: float = 1.5
    h4: float = 1.2
    term: float = 0.5
    linked_term: float = 3
    definition: float = 3
    in_title: float = 6
    link: float = 0.5  # for each doubling of the pages that use the text
    # How fast evidence falls with a line's length and a word's place in it, and in a compound.
    length: float = 0.3
    position: float = 0.06
    lead_length: float = 0.15
    lead_position: float = 0.4
    inner: float = 0.2
    # Priors.
    page_rank: float = 0.2
    hub: float = 0.4  # taken from a page that is all links
    archive: float = 0.25
    age: float = 0.06  # from the oldest page to the newest
    superseded: float = 0.25  # taken from a page with many newer editions, and half for one
    unfetched: float = 0.3
    stop_word: float = 0.1
    # For the readers, in percent.
    query_pair: int = 40
    query_sentence_pair: int = 20  # in a query of more than a few words
    query_name: int = 150
    query_filler_pair: int = 20  # `for loop`
    query_subject: int = 100  # as query_name, for the query without its filler words
    query_accent: int = 12_000  # for the accents as typed, of an impact of 1
    query_compound: int = 40
    query_spaced: int = 90  # `event trigger` for `event_trigger`
    query_completion: int = 20
    query_equivalent: int = 55
    query_partial: int = 45  # what a page keeps of its score with next to none of the words


class LineRule(NamedTuple):
    """What the words of one kind of line are worth."""

    channel: Channel
    weight: float  # of a word in the body; in another channel, the evidence of a one-word line
    adds_length: bool = False  # to the page's, by which its body is normalised
    is_name: bool = False  # a query can match the line as a whole


_RULE = np.dtype([("channel", "u1"), ("weight", "f4"), ("adds_length", "?"), ("is_name", "?")])


def line_rules(w: Weights) -> NDArray[np.void]:
    """A table with the fields of LineRule, to be indexed by LineKind."""

    def heading(weight: float) -> LineRule:
        return LineRule(Channel.HEADINGS, weight, adds_length=True, is_name=True)

    rules = {
        LineKind.TEXT: LineRule(Channel.BODY, 1, adds_length=True),
        LineKind.H1: heading(w.h1),
        LineKind.H2: heading(w.h2),
        LineKind.H3: heading(w.h3),
        LineKind.H4: heading(w.h4),
        LineKind.TERM: heading(w.term),
        LineKind.LINKED_TERM: heading(w.linked_term),
        LineKind.LISTED: LineRule(Channel.BODY, w.listed, adds_length=True),
        LineKind.SECONDARY: LineRule(Channel.BODY, w.secondary),
        LineKind.RESPELT: LineRule(Channel.BODY, 1),
        LineKind.DEFINITION: LineRule(Channel.HEADINGS, w.definition, is_name=True),
        LineKind.TITLE: LineRule(Channel.NAMES, w.in_title, is_name=True),
        LineKind.LINK: LineRule(Channel.LINKS, w.link, is_name=True),
        LineKind.URL: LineRule(Channel.PATH, 1, is_name=True),
        LineKind.META: LineRule(Channel.ABOUT, 1),
        LineKind.DEFINED: LineRule(Channel.HEADINGS, w.term, is_name=True),
        LineKind.SITE_NAME: LineRule(Channel.SITE, w.in_title, is_name=True),
    }
    return np.array([rules[kind] for kind in LineKind], _RULE)


def evidence(weights: Weights, kind: Ints, votes: Floats, length: Ints) -> Floats:
    """For each line: what a word in it is worth outside the body. For a line of text, that is
    what its first words are worth in the lead."""
    by_kind: Floats = line_rules(weights)["weight"]
    fall = np.where(kind == LineKind.TEXT, weights.lead_length, weights.length)
    worth: Floats = (
        by_kind[kind] * np.where(kind == LineKind.LINK, votes, 1) / (1 + fall * (length - 1))
    )
    return worth


def saturate(weights: Weights, channel: Ints, total: Floats) -> Floats:
    w = weights
    by_channel = {
        Channel.BODY: 0,  # `impact` saturates it, by the page's length
        Channel.LEAD: w.lead,
        Channel.HEADINGS: w.headings,
        Channel.NAMES: w.title,
        Channel.LINKS: w.links,
        Channel.PATH: w.url,
        Channel.ABOUT: w.meta,
        Channel.SITE: w.site,
    }
    most = np.array([by_channel[each] for each in Channel], np.float32)
    points: Floats = most[channel] * total / (total + 1)
    return points


def length_norms(weights: Weights, lengths: Ints, mean: float, b: float) -> Floats:
    return (weights.k1 * (1 - b + b * lengths / max(mean, 1))).astype(np.float32)


def impact(
    weights: Weights, frequency: Floats, norm: Floats, fields: Floats, prior: Floats
) -> Floats:
    return (weights.body * frequency / (frequency + norm) + fields) * prior


def rarity(pages_with: Ints, pages: int) -> Floats:
    """BM25's inverse document frequency, in Lucene's form that is never negative, times 16."""
    odds: Floats = (pages - pages_with + 0.5) / (pages_with + 0.5)
    return 16 * np.log1p(odds)


class Standing(NamedTuple):
    """What a page's prior depends on, beside its PageRank. Each array has a value for each page."""

    link_share: Floats  # how much of its text is link texts
    is_archive: NDArray[np.bool_]  # a listing of excerpts
    stands_for_its_site: NDArray[np.bool_]
    age: Floats  # from 0 for the newest page to 1 for the oldest
    newer_editions: Ints


def priors(weights: Weights, page_rank: Floats, standing: Standing) -> Floats:
    """Bounded on both sides, so that no link farm or menu can decide a ranking."""
    popularity: Floats = np.clip(np.log2(np.maximum(page_rank, 1e-9)), -2, 4) / 4
    as_a_list = (1 - weights.hub * np.minimum(standing.link_share, 1)) * np.where(
        standing.is_archive, weights.archive, 1
    )
    superseded = 1 - 1 / (1 + standing.newer_editions)
    by_date = (1 + weights.age * (0.5 - standing.age)) * (1 - weights.superseded * superseded)
    by_role = np.where(standing.stands_for_its_site, 1, as_a_list * by_date)
    prior: Floats = (1 + weights.page_rank * popularity) * by_role
    return prior
