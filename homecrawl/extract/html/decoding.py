"""A page's bytes as text that an HTML parser can read."""

import html
import re
from typing import NamedTuple

from w3lib.encoding import html_to_unicode, resolve_encoding

_XHTML_TYPE = re.compile(r"\s*(?:application/xhtml\+xml|(?:application|text)/xml)\b", re.I)
_XHTML_START = re.compile(r"<\?xml\s|//DTD XHTML|w3\.org/1999/xhtml")
_START_LENGTH = 1024
_LABELS = {"cp932": "shift_jis", "cp949": "euc-kr", "big5hkscs": "big5"}  # of Python's codecs
# An HTML parser takes all that follows one of these for its content, until the end tag.
_RAW_TEXT = "script|style|title|textarea|iframe|noscript|noframes|select|video|audio|canvas|button"
_VOID = "area|base|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr"
_ATTRIBUTES = r"""(?:\s+[^\s<>=/]+(?:\s*=\s*(?:"[^"<]*+"|'[^'<]*+'))?+)*+\s*"""
_HAS_EMPTY_RAW_TEXT = re.compile(rf"<(?:{_RAW_TEXT}){_ATTRIBUTES}/>")


def _empty_elements(names: str) -> re.Pattern[str]:
    """Finds `<name/>`. Comments, scripts and CDATA are matched too, so that they are skipped."""
    return re.compile(
        rf"<(?P<name>{names})(?P<attributes>{_ATTRIBUTES})/>"
        r"|<!--.*?(?:-->|\Z)|<(?P<raw>script|style)\b.*?(?:</(?P=raw)|\Z)"
        r"|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)",
        re.DOTALL,
    )


class Source(NamedTuple):
    """A page's HTML, and the Python codec of the encoding that it came in."""

    text: str
    encoding: str


def decode_html(url: str, content_type: str, body: bytes) -> Source:
    if body[-5:].lower() == b"<meta":  # w3lib 2.6 panics on a body that is cut off just there
        body += b" "
    encoding, text = html_to_unicode(content_type, body, url=url)
    if _XHTML_TYPE.match(content_type):
        text = _empty_elements(rf"(?!(?:{_VOID})[\s/])[\w:-]++").sub(_as_html, text)
    elif _XHTML_START.search(text, 0, _START_LENGTH) and _HAS_EMPTY_RAW_TEXT.search(text):
        text = _empty_elements(_RAW_TEXT).sub(_as_html, text)  # XHTML that is labelled as HTML
    return Source(text, encoding)


def encode_html(source: Source) -> tuple[str, bytes]:
    """A Content-Type and a body. The encoding is kept, since the queries of links depend on it."""
    label = _LABELS.get(source.encoding, source.encoding)
    if label.startswith("utf") or resolve_encoding(label) != source.encoding:
        return "text/html; charset=utf-8", source.text.encode(errors="replace")
    return f"text/html; charset={label}", source.text.encode(source.encoding, "xmlcharrefreplace")


def _as_html(found: re.Match[str]) -> str:
    if found["name"]:
        return f"<{found['name']}{found['attributes']}></{found['name']}>"
    return found[0] if found["data"] is None else html.escape(found["data"])
