"""The text of a Word document, each piece once, as a reader sees it with all changes accepted."""

import io
import re
from collections.abc import Iterator
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from homecrawl.extract.page import TERM, Section, one_line

_PARAGRAPH = qn("w:p")
_TEXTS = (qn("w:t"), qn("m:t"))  # the second is in formulas
_CHARACTERS = {qn(f"w:{tag}"): " " for tag in ("tab", "ptab", "br", "cr")}
_CHARACTERS[qn("w:noBreakHyphen")] = "-"
_COMPATIBILITY = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
_NOT_SHOWN = (qn("w:del"), qn("w:moveFrom"), qn("w:rt"))
_OTHER_PARTS = (
    RELATIONSHIP_TYPE.FOOTNOTES,
    RELATIONSHIP_TYPE.ENDNOTES,
    RELATIONSHIP_TYPE.HEADER,
    RELATIONSHIP_TYPE.FOOTER,
)


def read_docx(body: bytes) -> tuple[str, list[Section]]:
    """The title and the sections. Notes, headers and footers follow the body."""
    document = docx.Document(io.BytesIO(body))
    levels = {
        style.style_id: min(int(heading[1] or 1), TERM)
        for style in document.styles
        if (heading := re.fullmatch(r"Title|Heading ([1-9])", style.name or ""))
    }
    parts: list[tuple[int, str, list[str]]] = [(0, "", [])]
    for paragraph, text in _paragraphs(document.element.body):
        if paragraph.style in levels:
            parts.append((levels[paragraph.style], text, []))
        else:
            parts[-1][2].append(text)
    others = (
        parse_xml(relation.target_part.blob)
        for kind in _OTHER_PARTS
        for relation in document.part.rels.values()
        if relation.reltype == kind and not relation.is_external
    )
    # Each section of a document can repeat the same header.
    if margins := dict.fromkeys(text for part in others for _, text in _paragraphs(part)):
        parts.append((0, "", list(margins)))
    sections = [Section(level, "", heading, "\n".join(lines)) for level, heading, lines in parts]
    return one_line(document.core_properties.title or ""), sections


def _paragraphs(root: Any) -> Iterator[tuple[Any, str]]:
    """Each paragraph that has text. One in a text box follows the one that holds the box."""
    # A text box is stored once for new versions of Word, and again for old ones.
    choices = root.iter(f"{_COMPATIBILITY}AlternateContent")
    for element in [*(copy for forms in choices for copy in forms[1:]), *root.iter(*_NOT_SHOWN)]:
        element.clear()
    for paragraph in root.iter(_PARAGRAPH):
        pieces = (
            _CHARACTERS.get(piece.tag) or piece.text or ""
            for piece in paragraph.iter(*_TEXTS, *_CHARACTERS)
            if next(piece.iterancestors(_PARAGRAPH)) is paragraph
        )
        if text := one_line("".join(pieces)):
            yield paragraph, text
