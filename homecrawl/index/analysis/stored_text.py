"""A page's text in pieces, as it is stored for snippets, and as passages to be scored."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from homecrawl.extract.page import TERM, Section
from homecrawl.index.scoring import LineKind
from homecrawl.site_format import SECONDARY_MARK

PIECE = 8000  # characters; under 3 KB packed
MOST_PIECES = 1023
_KIND_OF_LEVEL = [LineKind(level) for level in range(TERM + 1)]


class Passage(Struct, gc=False):
    """One or more lines of one kind, to be scored."""

    text: str
    kind: LineKind
    piece: int = 0  # of the stored text, which holds these lines
    votes: int = 0  # for a link text, in link_texts.VOTE_STEPS for each doubling of its users


def cut_into_pieces(sections: list[Section]) -> tuple[list[str], list[Passage]]:
    """The text in pieces as it is stored for snippets, and the same text as passages.

    A piece has a line for each block, and `anchor TAB heading` for each heading. One that starts
    within a section repeats the section's line.
    """
    lines: list[str] = []
    pieces, passages = [lines], []
    size, opening, anchors = 0, "", [""] * (TERM + 1)
    for section in _short_sections(sections):
        heading, text = section.heading, section.text
        opens = not section.is_secondary and (section.anchor or (heading and section.level < TERM))
        length = len(heading) + len(section.anchor) + len(text)
        if size + length > PIECE and size and len(pieces) < MOST_PIECES:
            pieces.append(lines := [opening] if opening and not opens else [])
            size = 0
        size += length
        if section.is_secondary:
            lines += [SECONDARY_MARK + line for line in section.lines]
            passages.append(Passage("\n".join(section.lines), LineKind.SECONDARY, len(pieces) - 1))
            continue
        if opens:
            # Without an id of its own, the nearest place to link to is a heading above it.
            anchors[section.level :] = [section.anchor] * (TERM + 1 - section.level)
            anchor = next(filter(None, reversed(anchors[2:])), section.anchor)
            is_top = section.level == 1 and not opening
            lines.append(opening := f"{'' if is_top else anchor}\t{heading}")
        elif heading:
            lines.append(heading)
        if heading:
            is_linked_term = section.level == TERM and section.anchor
            kind = LineKind.LINKED_TERM if is_linked_term else _KIND_OF_LEVEL[section.level]
            passages.append(Passage(heading, kind, len(pieces) - 1))
        if text:
            lines.append(text)
            passages.append(Passage(text, LineKind.TEXT, len(pieces) - 1))
    return ["\n".join(lines) for lines in pieces], passages


def _short_sections(sections: list[Section]) -> Iterator[Section]:
    for section in sections:
        if len(section.text) <= PIECE // 3:
            yield section
            continue
        first, *rest = _parts(section.text)
        yield replace(section, text=first)
        yield from (Section(0, "", "", part, is_secondary=section.is_secondary) for part in rest)


def _parts(text: str) -> Iterator[str]:
    """A long text in thirds of a piece, cut between lines. Only a line longer than a whole
    piece is itself cut: between sentences if it has any."""
    start = 0
    while len(text) - start > PIECE // 3:
        end = text.rfind("\n", start, start + PIECE // 3)
        if end < 0:
            end = text.find("\n", start, start + PIECE)
        if end < 0 and len(text) - start <= PIECE:
            break
        if end < 0:
            stops = (text.rfind(stop, start, start + PIECE) + 1 for stop in (". ", "。", " "))
            end = next(filter(None, stops), start + PIECE)
        yield text[start:end]
        start = end + (text[end] in " \n")
    yield text[start:]
