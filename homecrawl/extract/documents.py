"""PDF, DOCX, RTF and plain text. All but the last need the `documents` extra."""

import re
from importlib.util import find_spec
from urllib.parse import unquote

from homecrawl import files, urls
from homecrawl.errors import missing_extra
from homecrawl.extract.page import Page, Section, one_line

_STOCK_TITLE = re.compile(r"Microsoft \w+ - |Word Document$|PowerPoint Presentation$")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_SENTENCE_LINE_END = re.compile(r"(?<=[.!?:])\s*\n")


def check_installed() -> None:
    if not all(map(find_spec, ("pypdfium2", "docx", "striprtf"))):
        raise missing_extra("documents")


def read_document(url: str, kind: str, content_type: str, body: bytes) -> Page:
    page = Page(url)
    if kind == "pdf":
        _read_pdf(page, body)
    elif kind == "docx":
        from homecrawl.extract.docx_text import read_docx  # it needs the extra

        page.title, page.sections = read_docx(body)
    else:
        text = files.decode_text(body, content_type, url)
        if kind == "rtf":
            from striprtf.striprtf import rtf_to_text

            text = rtf_to_text(text, errors="replace")  # type: ignore[no-untyped-call]
            # RTF spells an emoji as two UTF-16 halves.
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            text = text.replace("\n", "\n\n")
        page.sections = [Section(0, "", "", _blocks(_PARAGRAPH_BREAK.split(text)))]
    page.title = "" if _STOCK_TITLE.match(page.title) else page.title
    page.title = page.title or page.heading or one_line(unquote(urls.path(url).rpartition("/")[2]))
    return page


def _blocks(paragraphs: list[str]) -> str:
    return "\n".join(filter(None, map(one_line, paragraphs)))


def _read_pdf(page: Page, body: bytes) -> None:
    import pypdfium2

    with pypdfium2.PdfDocument(body) as document:
        page.title = one_line(document.get_metadata_value("Title"))
        for number, leaf in enumerate(document, 1):
            # PDFium marks a hyphen at the end of a line with U+FFFE or U+0002.
            text = re.sub("[\ufffe\x02]", "", leaf.get_textpage().get_text_bounded())
            leaf.close()
            if blocks := _blocks(_SENTENCE_LINE_END.split(text)):
                page.sections.append(Section(0, f"page={number}", "", blocks))
