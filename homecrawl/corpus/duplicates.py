"""Which pages are copies of others: by their text, or by a canonical URL that can be believed.

Many sites name one canonical URL for pages that differ. Folding those would lose their text, so a
claim counts only between pages that are also alike.
"""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl import urls
from homecrawl.arrays import Flags, Hashes, Numbers, bounds
from homecrawl.corpus.summary import Summary
from homecrawl.rules.admission import Admission, Rewrite

_FEW_VARIANTS = 5  # more different texts than this behind one canonical URL is a mistake
_NAMES_HOME, _MAY_RENAME = 1, 2


class Likeness(NamedTuple):
    """A column for each thing by which pages are compared."""

    canonical: Hashes  # 0 if it names none
    text: Hashes
    body: Hashes
    title: Hashes
    plainness: Hashes  # the plainest URL stands for all; and in the last two bits, the flags above


def canonical_url(summary: Summary, rewrite: Rewrite) -> str:
    """A parameter that the user drops makes a page name its URL without it."""
    return summary.canonical or rewrite(summary.url)


def likeness(summary: Summary, admission: Admission) -> tuple[int, ...]:
    url, canonical, flags = summary.url, canonical_url(summary, admission.rewrite), 0
    if canonical != url:
        flags |= _NAMES_HOME * (urls.path(canonical) == "/" != urls.path(url))
        is_welcome = admission.reach(canonical) and not admission.refuse_to_index(canonical)
        flags |= _MAY_RENAME * bool(is_welcome and urls.origin(canonical) == urls.origin(url))
    return (
        urls.number(canonical) if summary.canonical or canonical != url else 0,
        summary.text_hash,
        summary.body_hash,
        zlib.crc32(summary.title.encode()),
        (len(url) + 2 * url.startswith("http:")) << 2 | flags,
    )


def _variants(canonical: Hashes, claims: Flags, column: Hashes) -> NDArray[np.intp]:
    """For each page: how many different values the pages that make its claim have."""
    named: Hashes = np.unique(np.stack([canonical[claims], column[claims]]), axis=1)[0]
    return named.searchsorted(canonical, "right") - named.searchsorted(canonical)


def believed_claims(
    pages: Likeness, hashes: Hashes, live: Flags, named: Numbers
) -> tuple[Flags, Flags]:
    """Given the page that each names (-1 if that is not cached): which are copies of that page,
    and which are to be shown at a canonical URL that is not cached."""
    claims = live & (pages.canonical > 0) & (pages.canonical != hashes)
    texts, bodies, titles = (_variants(pages.canonical, claims, c) for c in pages[1:4])
    is_few = (texts <= _FEW_VARIANTS) & (pages.plainness & _NAMES_HOME == 0)
    is_alike = (pages.body[named] == pages.body) | (is_few & (pages.title[named] == pages.title))
    names_another = (pages.canonical[named] > 0) & (named[named] != named)
    copies = claims & (named >= 0) & live[named] & is_alike & ~names_another
    may_rename = claims & (named < 0) & (pages.plainness & _MAY_RENAME > 0)
    return copies, may_rename & (pages.plainness & _NAMES_HOME == 0) & (
        (bodies == 1) | (is_few & (titles == 1))
    )


def originals(pages: Likeness, hashes: Hashes, live: Flags, renamed: Flags) -> Iterator[Numbers]:
    """For each page the one that stands for it: first by where they are shown, then by text."""
    is_unnamed = (pages.canonical != hashes) & ~renamed
    preference = (pages.plainness >> 2) + is_unnamed * np.uint64(2**32)
    chosen = np.flatnonzero(live).astype(np.int32)
    for same in (np.where(renamed, pages.canonical, hashes), pages.text):
        chosen = chosen[np.lexsort((hashes[chosen], preference[chosen], same[chosen]))]
        edges, best = bounds(same[chosen]), np.arange(len(live), dtype=np.int32)
        best[chosen] = np.repeat(chosen[edges[:-1]], np.diff(edges))
        chosen = chosen[edges[:-1]]
        yield best
