"""The URLs in a sitemap, a sitemap index, an RSS or Atom feed, or a plain list."""

import re
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain, pairwise
from typing import Any, NamedTuple

from lxml import etree

from homecrawl import files, urls
from homecrawl.errors import Refused
from homecrawl.reasons import Reason

# A declaration that can be read as ASCII is not in UTF-16, whatever it says.
_DECLARATION = re.compile(rb"""\s*<\?xml[^>]{0,50}encoding=["'](?!(?i:utf-16))([\w-]+)""")
_ENTRY = re.compile(r"<(?:\w+:)?(?:url|sitemap|item|entry)[\s>]")
_PREFIX = re.compile(r"""(</?)\w+:|\sxmlns=["'][^"']*["']""")
_COMMENT = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|<!--.*?(?:-->|\Z)", re.S)
# lxml's recovery would cut a URL at a bare `&`, so these are escaped first.
_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?\]\]>)|&(?!(?:amp|lt|gt|quot|apos|#\w+);)", re.S)
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


class Listed(NamedTuple):
    """One URL of a sitemap or feed."""

    url: str
    is_sitemap: bool = False
    modified: float = 0


def read_sitemap(url: str, body: bytes, most_bytes: int) -> Iterator[Listed]:
    """Every URL that can be read, even from a damaged file."""
    if body.startswith(b"\x1f\x8b"):
        body = _gunzip(body, most_bytes)
    declared = _DECLARATION.match(body)
    text = files.decode_text(body, f"text/xml; charset={declared[1].decode()}" if declared else "")
    text = text.lstrip()
    if text.startswith("<") or _ENTRY.search(text):
        found = _from_xml(text)
    else:
        found = (Listed(line[0]) for line in re.finditer(r"(?i)https?://[^\r\n]+", text))
    for item in found:
        if target := urls.normalize(item.url.strip(), url):
            yield Listed(target, item.is_sitemap, item.modified)


def _gunzip(body: bytes, most_bytes: int) -> bytes:
    inflater, data = zlib.decompressobj(31), bytearray()
    try:
        for start in range(0, len(body), 4096):
            data += inflater.decompress(body[start : start + 4096])
            if len(data) > most_bytes:
                raise Refused(Reason.TOO_LARGE, "the sitemap unpacks past limits.sitemap_mb")
    except zlib.error:
        pass  # keep what came before the damage
    return bytes(data)


def _from_xml(text: str) -> Iterator[Listed]:
    """Each entry is parsed by itself, so that no tree builds up and damage stays where it is."""
    parser = etree.XMLParser(recover=True, resolve_entities=False)
    text = _COMMENT.sub(r"\1", text) if "<!--" in text else text
    starts = (found.start() for found in _ENTRY.finditer(text))
    for start, end in pairwise(chain(starts, [len(text)])):
        xml = text[start : max(start, text.rfind("</", start, end))]  # without a URL that was cut
        xml = _BARE_AMPERSAND.sub(lambda m: m[1] or "&amp;", _CONTROLS.sub("", xml))
        entry = etree.fromstring(_PREFIX.sub(r"\1", xml), parser) if xml else None
        if entry is not None and (listed := _entry(entry)):
            yield listed


def _entry(entry: Any) -> Listed | None:
    kind = entry.tag
    if kind == "entry":
        links = (link for link in entry.iterfind("link") if link.get("href"))
        url = next((a.get("href") for a in links if a.get("rel", "alternate") == "alternate"), "")
    elif kind == "item":
        guid = (entry.findtext("guid") or "").strip()
        url = next(filter(None, (link.text for link in entry.iterfind("link"))), "")
        url = url or (guid if guid.startswith("http") else "")
    else:
        url = entry.findtext("loc") or (entry.text if kind == "sitemap" else "")
    if not url or not url.strip():
        return None
    changed = entry.findtext("lastmod") or entry.findtext("updated")
    return Listed(url, kind == "sitemap", _timestamp(changed) if changed else 0)


def _timestamp(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        return 0
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
