"""PDF, DOCX, RTF and plain text. All but the last need the `documents` extra."""

import re
from collections.abc import Mapping
from importlib.util import find_spec
from urllib.parse import unquote

lazy import pypdfium2
lazy from striprtf.striprtf import rtf_to_text

from homecrawl import files, urls
from homecrawl.errors import missing_extra
from homecrawl.extract.fields import add_default_fields, read_fields
from homecrawl.extract.html.metadata import read_date
from homecrawl.extract.page import Page, Section, one_line
from homecrawl.settings import Field
lazy from homecrawl.extract.docx_text import read_docx

# What programs put there when the author gives no title.
_STOCK_TITLE = re.compile(
    r"microsoft \w+ - .*|.*\.(?:pdf|docx?|indd|qx[dp]|pub|cdr|ai|eps|xlsx?|pptx?|odt|rtf|tex|dvi)"
    r"|(?:word document|powerpoint presentation|presentation|layout|untitled|document|slide|page"
    r"|print|book|sheet|scan(?:ned document)?|unknown|mise en page|unbenannt|sin título)?[\W\d_]*",
    re.IGNORECASE,
)
_FIRST_LINE_AS_TITLE = range(4, 120)  # characters
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_SENTENCE_LINE_END = re.compile(r"(?<=[.!?:])\s*\n")


def check_installed() -> None:
    if not all(map(find_spec, ("pypdfium2", "docx", "striprtf"))):
        raise missing_extra("documents")


def read_document(
    url: str, file_type: str, content_type: str, body: bytes, fields: Mapping[str, Field]
) -> Page:
    page, first_line, date = Page(url), "", ""
    if file_type == "pdf":
        first_line, date = _read_pdf(page, body)
    elif file_type == "docx":
        page.title, page.sections = read_docx(body)
    else:
        text = files.decode_text(body, content_type, url)
        if file_type == "rtf":
            text = rtf_to_text(text, errors="replace")
            # RTF spells an emoji as two UTF-16 halves.
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            text = text.replace("\n", "\n\n")
        page.sections = [Section(0, "", "", _blocks(_PARAGRAPH_BREAK.split(text)))]
    titles = (t for t in (page.title, page.heading, first_line) if not _STOCK_TITLE.fullmatch(t))
    page.title = next(titles, one_line(unquote(urls.path(url).rpartition("/")[2])))
    read_fields(page, fields, file_type, None)
    add_default_fields(page, fields, file_type, date)
    return page


def _blocks(paragraphs: list[str]) -> str:
    return "\n".join(filter(None, map(one_line, paragraphs)))


def _read_pdf(page: Page, body: bytes) -> tuple[str, str]:
    """Returns its first line, if that could be a heading, and its date."""
    with pypdfium2.PdfDocument(body) as document:
        page.title = one_line(document.get_metadata_value("Title"))
        date, first_lines = read_date(document.get_metadata_value("CreationDate")), list[str]()
        for number, leaf in enumerate(document, 1):
            # PDFium marks a hyphen at the end of a line with U+FFFE or U+0002.
            text = re.sub("[\ufffe\x02]", "", leaf.get_textpage().get_text_bounded())
            leaf.close()
            first_lines = first_lines or [one_line(line) for line in text.strip().splitlines()[:3]]
            if blocks := _blocks(_SENTENCE_LINE_END.split(text)):
                page.sections.append(Section(0, f"page={number}", "", blocks))
    headings = (line for line in first_lines if not _STOCK_TITLE.fullmatch(line))
    heading = next(headings, "")
    return heading if len(heading) in _FIRST_LINE_AS_TITLE else "", date
