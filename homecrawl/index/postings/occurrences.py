"""A small batch of documents to rows of postings.

Every occurrence of a term is packed into one integer, so a single sort groups them by term, page
and piece, and no Python loop ever sees a word.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl import words
from homecrawl.arrays import BitField, bounds, group_numbers, offsets, packed, places, sums
from homecrawl.index import scoring
from homecrawl.index.analysis.document import Document
from homecrawl.index.analysis.link_texts import VOTE_STEPS
from homecrawl.index.postings import spills
from homecrawl.index.postings.lexicon import KEYS, Lexicon, Occurrences
from homecrawl.index.scoring import UNIT, Channel, LineKind, Weights

# The bits of an occurrence. Its *details* are all but the key.
_KEY = BitField(shift=32, width=32)
_PAGE = BitField(shift=23, width=9)
_PIECE = BitField(shift=13, width=10)
_CHANNEL = BitField(shift=10, width=3)
_WRITTEN = BitField(shift=9, width=1)  # the word is spelt just as the key is
_EVIDENCE = BitField(shift=0, width=9)

MOST_PAGES = _PAGE.most + 1
_LEAD_WORDS = 3
# A line of these kinds keeps its kind even if it is just a link.
_NEVER_LISTED = LineKind.H1, LineKind.LINKED_TERM, LineKind.SECONDARY
# How much a channel's evidence counts when the best piece of a page is chosen.
_PULL = {Channel.BODY: 1, Channel.LEAD: 2, Channel.HEADINGS: 8, Channel.NAMES: 16}
_PULL_BY_CHANNEL = np.array([_PULL.get(channel, 0) for channel in Channel], np.uint32)

Packed = NDArray[np.uint64]
Details = NDArray[np.uint32]


class Postings(NamedTuple):
    """A batch, inverted. The rows are spills.ROW."""

    lengths: list[int]  # of the documents, in words
    words: NDArray[np.void]  # their keys are the lexicon's numbers
    sequences: NDArray[np.void]  # adjacent words, whole names and the words of text fields


class _Lines(NamedTuple):
    """Each array has a value for each line of the batch."""

    page: NDArray[np.uint32]
    kind: NDArray[np.uint8]
    votes: NDArray[np.floating]
    where: Details  # the bits of its page and piece


def invert(
    documents: list[Document], lexicon: Lexicon, language: str, weights: Weights
) -> Postings:
    """`language` is that of the documents that state none."""
    found = lexicon.read([p.text for d in documents for p in d.passages])
    lines = _describe_lines(documents, found)
    details = lines.where.take(found.line) | _weigh(found, lines, weights)
    words_in_line = np.bincount(found.line, found.is_word, len(lines.kind))
    adds_length = scoring.line_rules(weights)["adds_length"][lines.kind]
    lengths = np.bincount(lines.page, words_in_line * adds_length, len(documents))
    keys = _keys(found, lines, [document.language or language for document in documents], lexicon)
    return Postings(
        lengths.astype(np.uint32).tolist(),
        _rows(weights, _words(found, details, keys, lexicon), _equivalents(documents, lexicon)),
        _rows(
            weights, _sequences(found, lines, details, lexicon, weights), _field_words(documents)
        ),
    )


def _describe_lines(documents: list[Document], found: Occurrences) -> _Lines:
    passages, of_line = [p for d in documents for p in d.passages], found.passage_of_line
    counts = [len(document.passages) for document in documents]
    page = np.repeat(np.arange(len(documents), dtype=np.uint32), counts)[of_line]
    kind = np.frombuffer(bytes([passage.kind for passage in passages]), np.uint8)[of_line]
    votes = np.array([passage.votes for passage in passages], np.uint32)[of_line]
    piece = np.array([passage.piece for passage in passages], np.uint32)[of_line]
    is_link = np.frombuffer(b"".join(document.is_link for document in documents), bool)
    kind[is_link & ~np.isin(kind, _NEVER_LISTED)] = LineKind.LISTED
    where = (page << _PAGE.shift | piece << _PIECE.shift).astype(np.uint32)
    return _Lines(page, kind, votes / np.float32(VOTE_STEPS), where)


def _evidence_bits(evidence: NDArray[np.floating]) -> Details:
    bits: Details = np.clip(evidence * UNIT + 0.5, 1, _EVIDENCE.most).astype(np.uint32)
    return bits


def _weigh(found: Occurrences, lines: _Lines, weights: Weights) -> Details:
    """Each occurrence's channel and evidence. The first words of a line of text often name what
    it is about, so they count in the lead."""
    rules, place = scoring.line_rules(weights), found.place
    channel = rules["channel"][lines.kind].take(found.line)
    is_text = (lines.kind == LineKind.TEXT).take(found.line)
    channel[is_text & (place < _LEAD_WORDS) & ~found.is_part] = Channel.LEAD
    evidence = rules["weight"][lines.kind].take(found.line)
    worth = scoring.evidence(weights, lines.kind, lines.votes, np.maximum(found.tokens_in_line, 1))
    special = np.flatnonzero(channel != Channel.BODY)
    fall = np.where(channel[special] == Channel.LEAD, weights.lead_position, weights.position)
    evidence[special] = worth[found.line[special]] / (1 + fall * place[special])
    evidence[special] *= np.where(found.is_inner[special], weights.inner, 1)
    evidence[np.flatnonzero(found.is_part)] *= weights.part
    bits: Details = _evidence_bits(evidence)
    bits |= channel.astype(np.uint32) << np.uint32(_CHANNEL.shift)
    return bits


def _keys(
    found: Occurrences, lines: _Lines, languages: list[str], lexicon: Lexicon
) -> NDArray[np.void]:
    """A row of KEYS for each occurrence."""
    if len(set(languages)) == 1:
        return lexicon.keys_of(languages[0], found.form)
    keys = np.empty(len(found.form), KEYS)
    for language in dict.fromkeys(languages):
        is_its = np.array([its == language for its in languages])[lines.page][found.line]
        keys[is_its] = lexicon.keys_of(language, found.form[is_its])
    return keys


def _words(
    found: Occurrences, details: Details, keys: NDArray[np.void], lexicon: Lexicon
) -> list[Packed]:
    """The stems, the written forms that differ from them, and the further keys."""
    stem, written = keys["stem"], keys["written"]
    some = np.flatnonzero(keys["further_count"] if lexicon.further_keys else [])
    counts = keys["further_count"][some]
    further = np.repeat(keys["first_further"][some], counts) + places(offsets(counts))
    is_same = stem == written
    inflected = np.flatnonzero(~is_same)
    return [
        packed(stem, details | (is_same & found.is_word).astype(np.uint32) << _WRITTEN.shift),
        packed(written[inflected], details[inflected] >> _PAGE.shift << _PAGE.shift),
        packed(np.array(lexicon.further_keys)[further], np.repeat(details[some], counts)),
    ]


def _equivalents(documents: list[Document], lexicon: Lexicon) -> Packed:
    found = [
        lexicon.keys_met[key] << _KEY.shift | page << _PAGE.shift
        for page, document in enumerate(documents)
        for key in document.equivalents
    ]
    return np.array(found, np.uint64)


def _field_words(documents: list[Document]) -> Packed:
    found = [
        key << _KEY.shift | page << _PAGE.shift
        for page, document in enumerate(documents)
        for key in document.field_hashes
    ]
    return np.array(found, np.uint64)


def _sequences(
    found: Occurrences, lines: _Lines, details: Details, lexicon: Lexicon, weights: Weights
) -> list[Packed]:
    """Adjacent words and whole names, by their hashes."""
    in_text = np.flatnonzero(found.is_word)
    form, line, details = found.form.take(in_text), found.line.take(in_text), details.take(in_text)
    hashes, multiplier = np.array(lexicon.forms.hashes).take(form), np.uint32(words.MULTIPLIER)
    first = np.flatnonzero(line[1:] == line[:-1])
    seed = np.uint32(words.PAIR_SEED * words.MULTIPLIER & _KEY.most)
    pairs = ((seed + hashes[:-1]) * multiplier + hashes[1:]).take(first)
    named = np.flatnonzero(scoring.line_rules(weights)["is_name"][lines.kind].take(line))
    is_number = np.array(lexicon.forms.is_number, bool)[form[named]]
    names, name_lines = _hash_names(line[named], hashes[named], is_number)
    kind = lines.kind[name_lines]
    worth = scoring.evidence(weights, kind, lines.votes[name_lines], np.ones(len(kind), np.uint32))
    channel = scoring.line_rules(weights)["channel"][kind].astype(np.uint32)
    return [
        packed(pairs, details.take(first)),
        packed(names, lines.where[name_lines] | channel << _CHANNEL.shift | _evidence_bits(worth)),
    ]


def _hash_names(
    line: NDArray[np.intp], hashes: NDArray[np.uint32], is_number: NDArray[np.bool_]
) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """One hash for each short title, heading or link text, without its section number; and the
    line of each."""
    edges = bounds(line)
    words_before = offsets(~is_number)
    is_named = words_before[1:] > np.repeat(words_before[edges[:-1]], np.diff(edges))
    line, hashes = line[is_named], hashes[is_named]
    edges = bounds(line)
    lines, length, place = line[edges[:-1]], np.diff(edges), places(edges)
    names = np.full(len(lines), words.NAME_SEED, np.uint32)
    of_line = np.repeat(np.arange(len(lines)), length)
    for n in range(scoring.LONGEST_NAME):
        at = np.flatnonzero(place == n)
        names[of_line[at]] = names[of_line[at]] * np.uint32(words.MULTIPLIER) + hashes[at]
    return names[length <= scoring.LONGEST_NAME], lines[length <= scoring.LONGEST_NAME]


def _rows(weights: Weights, parts: list[Packed], further: Packed) -> NDArray[np.void]:
    """Sum the occurrences into one row for each key and page."""
    found = np.concatenate([*parts, further])
    parts.clear()
    found.sort()
    # First one sum for each channel of each piece. Its last occurrence is a written one if any is.
    starts = bounds(found >> _CHANNEL.shift)
    evidence = sums(_EVIDENCE.read(found.astype(np.uint32)), starts)
    count, last = np.diff(starts).astype(np.uint32), found.take(starts[1:] - 1)
    details = last.astype(np.uint32)
    channel = _CHANNEL.read(details).astype(np.uint8)
    # Then one row for each page.
    edges = bounds(last >> _PAGE.shift)
    row, first = group_numbers(edges), last.take(edges[:-1])
    rows = np.zeros(len(first), spills.ROW)
    rows["key"], rows["page"] = first >> _KEY.shift, _PAGE.read(first)
    rows["is_written"] = sums(_WRITTEN.read(details), edges)
    special = np.flatnonzero(channel != Channel.BODY)
    in_body, its_channel = evidence.copy(), channel.take(special)
    in_body[special] = count.take(special) * UNIT * (its_channel <= Channel.NAMES)
    rows["frequency"] = np.minimum(sums(in_body, edges), np.iinfo(np.uint16).max)
    _add_field_points(rows, weights, row.take(special), its_channel, evidence.take(special))
    _add_best_pieces(rows, last, row, channel, evidence)
    return rows


def _add_field_points(
    rows: NDArray[np.void],
    weights: Weights,
    row: NDArray[np.intp],
    channel: NDArray[np.uint8],
    evidence: NDArray[np.uint32],
) -> None:
    """Each channel outside the body saturates by itself, whichever pieces its evidence is in."""
    edges = bounds(row)
    totals = np.bincount(group_numbers(edges) * len(Channel) + channel, evidence)
    cells = np.flatnonzero(totals > 0)
    place, cell_channel = np.divmod(cells, len(Channel))
    points = scoring.saturate(weights, cell_channel, totals.take(cells) / UNIT)
    steps = np.bincount(place, points, len(edges) - 1) / spills.FIELD_STEP
    rows["fields"][row.take(edges[:-1])] = np.minimum(steps + 0.5, np.iinfo(np.uint8).max)


def _add_best_pieces(
    rows: NDArray[np.void],
    found: Packed,
    row: NDArray[np.intp],
    channel: NDArray[np.uint8],
    evidence: NDArray[np.uint32],
) -> None:
    """For each key and page, the piece with the most pull, and the `headed` pieces that come next.
    Of pieces with the same pull, the first wins."""
    edges = bounds(found >> _PIECE.shift)
    piece, row = _PIECE.read(found.take(edges[:-1])), row.take(edges[:-1])
    pull = sums(evidence * _PULL_BY_CHANNEL.take(channel), edges).astype(np.uint64)
    ranked = pull << _PIECE.width | (_PIECE.most - piece)
    best = np.zeros(len(rows), np.uint64)
    np.maximum.at(best, row, ranked)
    rows["piece"] = _PIECE.most - (best & _PIECE.most)
    others = np.flatnonzero(sums(channel == Channel.HEADINGS, edges) > 0)
    others = others[ranked[others] != best[row[others]]]
    others = others[np.lexsort((~ranked[others], row[others]))]
    place = places(bounds(row[others]))
    has_room = place < rows["headed"].shape[1]
    others = others[has_room]
    rows["headed"][row[others], place[has_room]] = piece[others] + 1
