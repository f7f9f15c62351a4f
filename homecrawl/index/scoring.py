"""The ranking model. Its results are stored in the index, so the readers only add and multiply.

A word's impact on a page is a saturated score for the body, as in BM25 (Robertson and Zaragoza,
2009), plus a separately saturated score for each other channel. Saturating them apart means that
no amount of repetition in the body is worth a title. docs/ranking.md has the reasons and results.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]

# The kinds of line that a page is made of.
TEXT, H1, H2, H3, H4, TERM, LINKED_TERM, LISTED, TITLE, LINK, URL, META, DEFINED = range(13)
# The channels that their words count in. Those up to NAMES also count as the body.
BODY, LEAD, HEADINGS, NAMES, LINKS, PATH, ABOUT = range(7)
CHANNEL = np.array([BODY, *[HEADINGS] * 6, BODY, NAMES, LINKS, PATH, ABOUT, HEADINGS], np.uint8)

UNIT = 32  # evidence is counted in these parts of one
MOST_EVIDENCE = 511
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
    # The body.
    body: float = 96
    k1: float = 1.0
    b: float = 0.6
    pair_b: float = 0.3
    listed: float = 0.3  # a block that is just a link is about the page it leads to
    part: float = 0.4  # `item` within `addItem`, in any channel
    # The most that each other channel can add.
    lead: float = 48
    headings: float = 60
    title: float = 80
    links: float = 50
    url: float = 32
    meta: float = 20
    # Evidence for a line of one word, where 1 gives half of its channel's most.
    h1: float = 3
    h2: float = 2
    h3: float = 1.5
    h4: float = 1.2
    term: float = 0.5
    linked_term: float = 3  # one with an id, which other pages can link to
    in_title: float = 6
    link: float = 0.5  # for each doubling of the pages that use the text
    # How fast evidence falls with a line's length and a word's place in it, and in a compound.
    length: float = 0.3
    position: float = 0.06
    lead_length: float = 0.15
    lead_position: float = 0.4
    inner: float = 0.2
    # Priors.
    page_rank: float = 0.25
    hub: float = 0.2  # taken from a page that is all links
    unfetched: float = 0.3
    stop_word: float = 0.1
    # For the readers, in percent.
    query_pair: int = 20
    query_name: int = 150
    query_spaced: int = 90  # `event trigger` for `event_trigger`
    query_completion: int = 20
    query_equivalent: int = 55
    query_partial: int = 35  # what a page keeps of its score with next to none of the words


def evidence(weights: Weights, kind: Ints, votes: Floats, length: Ints) -> Floats:
    """For each line: what a word in it is worth in the line's channel."""
    w = weights
    headings = w.h1, w.h2, w.h3, w.h4, w.term, w.linked_term
    by_kind = np.array([1, *headings, 1, w.in_title, w.link, 1, 1, w.term], np.float32)
    return (
        by_kind[kind]
        * np.where(kind == LINK, votes, 1)
        / (1 + np.where(kind == TEXT, w.lead_length, w.length) * (length - 1))
    )


def saturate(weights: Weights, channel: Ints, total: Floats) -> Floats:
    w = weights
    most = np.array([0, w.lead, w.headings, w.title, w.links, w.url, w.meta], np.float32)
    return most[channel] * total / (total + 1)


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


def priors(weights: Weights, page_rank: Floats, link_share: Floats) -> Floats:
    """Bounded on both sides, so that no link farm or menu can decide a ranking."""
    standing: Floats = np.clip(np.log2(np.maximum(page_rank, 1e-9)), -2, 4) / 4
    return (1 + weights.page_rank * standing) * (1 - weights.hub * np.minimum(link_share, 1))
