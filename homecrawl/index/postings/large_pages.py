"""Inverts a very large page in slices.

Memory goes mostly to each distinct word, and a few megabytes of Chinese have millions of them.
So each slice gets a lexicon of its own, and only its rows and its packed terms are kept.
"""

import heapq
import io
from array import array
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from homecrawl.arrays import bounds
from homecrawl.index.analysis.document import Document
from homecrawl.index.analysis.stored_text import Passage
from homecrawl.index.postings import occurrences, spills
from homecrawl.index.postings.lexicon import Lexicon
from homecrawl.index.scoring import Weights
from homecrawl.workers.pool import batched

LARGE_BYTES = 1_000_000  # of text
_SLICE_CHARACTERS = 100_000


def invert(
    document: Document, language: str, weights: Weights
) -> tuple[occurrences.Postings, bytes]:
    """Returns the postings, and the terms that the keys of their words are places in."""
    length, terms, words, sequences = 0, [], [], []
    for part in _slices(document):
        lexicon = Lexicon()
        postings = occurrences.invert([part], lexicon, language, weights)
        length += postings.lengths[0]
        terms.append(spills.pack_terms(postings.words, list(lexicon.keys_met)))
        words.append(postings.words)
        sequences.append(postings.sequences)
    all_terms, places = _merge_terms(terms)
    for rows, place in zip(words, places, strict=True):
        rows["key"] = np.array(place)[rows["key"]]
    del terms, places
    return occurrences.Postings([length], _combine(words), _combine(sequences)), all_terms


def _cost(passage: Passage) -> int:
    """Each character of Chinese can start a new word, but only about every tenth of English."""
    return len(passage.text) // 10 if passage.text.isascii() else len(passage.text)


def _slices(document: Document) -> Iterator[Document]:
    rest, line = document, 0
    count = len(document.passages)
    for passages in batched(document.passages, count, _SLICE_CHARACTERS, _cost):
        end = line + sum(passage.text.count("\n") + 1 for passage in passages)
        yield rest._replace(passages=passages, is_link=document.is_link[line:end])
        rest, line = rest._replace(field_hashes=set(), equivalents=[]), end


def _merge_terms(packed: list[bytes]) -> tuple[bytes, list[array[int]]]:
    """One sorted list from several, and where the terms of each are in it."""

    def numbered(number: int) -> Iterator[tuple[bytes, int]]:
        return ((line[:-1], number) for line in io.BytesIO(packed[number]))

    merged, places = bytearray(), [array("I") for _ in packed]
    last, count = None, 0
    for term, number in heapq.merge(*map(numbered, range(len(packed)))):
        if term != last:
            merged += term + b"\n"
            last, count = term, count + 1
        places[number].append(count - 1)
    return bytes(merged), places


def _combine(parts: list[NDArray[np.void]]) -> NDArray[np.void]:
    """One row for each key: that of the slice which says most of it, with the frequency of all."""
    rows = np.concatenate(parts)
    parts.clear()
    rows = rows[np.lexsort((rows["frequency"], rows["fields"], rows["key"]))]
    edges = bounds(rows["key"])
    combined = rows[edges[1:] - 1]
    frequency = np.add.reduceat(rows["frequency"], edges[:-1], dtype=np.uint32)
    combined["frequency"] = np.minimum(frequency, np.iinfo(np.uint16).max)
    combined["is_written"] = np.logical_or.reduceat(rows["is_written"], edges[:-1])
    return combined
