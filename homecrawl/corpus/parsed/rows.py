"""A cached pair as a row of the page store. A build makes them, and so does a crawl with time."""

import msgspec
from zlib_ng.zlib_ng import crc32

from homecrawl import urls
from homecrawl.corpus.parsed.page_store import Row, page_id
from homecrawl.corpus.parsed.parsing import Reading
from homecrawl.corpus.parsed.summary import Summary
from homecrawl.extract.page import Page
from homecrawl.rules.logins import Logins
from homecrawl.rules.publication import public_page
from homecrawl.storage.cache import Entry, Stamp
from homecrawl.storage.database import signature
from homecrawl.storage.packing import compress


def row_stamp(reading: Reading, stamp: Stamp) -> int:
    """Changes when the pair's files or the settings do."""
    return stamp.signature ^ int(reading.signature[:15], 16)


def basis_of(reading: Reading, entry: Entry, body: bytes) -> str:
    """Changes when the pair's content or the settings do."""
    facts = entry.content_type, entry.x_robots_tag, entry.location, entry.problem, entry.login
    return signature(reading.signature, entry.url, entry.digest or crc32(body), facts)


def summary_of_sidecar(entry: Entry, basis: str) -> Summary:
    url, key = entry.normal_url, urls.key(entry.url)
    return Summary(url, key, basis, entry.body, entry.refusal, entry.location, entry.login)


def row_without_page(summary: Summary, stamp: int) -> Row:
    name = f"{urls.bare(summary.url)}\t{summary.key}"  # a tab sorts before all that a URL can hold
    return Row(page_id(summary.key), stamp, name, msgspec.msgpack.encode(summary), None)


def row_with_page(reading: Reading, summary: Summary, stamp: int, page: Page) -> Row:
    """`summary` is that of the page's sidecar."""
    page = _without_secrets(reading.logins, page, summary.login)
    summary.describe(page)
    stored = msgspec.structs.replace(
        page,
        links=page.links if page.nofollow else [],
        head_links=[],
        link_texts=list(dict.fromkeys([link.text for link in page.links])),
    )
    encoded = msgspec.msgpack.encode(stored)
    summary.sign(encoded)
    return row_without_page(summary, stamp)._replace(page=compress(encoded))


def _without_secrets(logins: Logins, page: Page, login: bool) -> Page:
    """Its links keep their whole URLs, by which their targets are found. They are not published."""
    if (public := public_page(logins, page, login)) is page:
        return page
    for link, original in zip(public.links, page.links, strict=True):
        link.url = original.url
    return public
