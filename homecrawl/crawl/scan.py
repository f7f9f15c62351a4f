"""What the crawl needs from a cached body. Runs in a worker process."""

import re
import zlib
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from homecrawl import urls
from homecrawl.corpus.parsing import Reading, check_link_count, to_page
from homecrawl.errors import Refused
from homecrawl.extract import file_types
from homecrawl.extract.decoding import decode_html
from homecrawl.extract.html import drop_unseen
from homecrawl.extract.links import link_targets
from homecrawl.extract.page import Page
from homecrawl.extract.tree import link_trees, obey_robots
from homecrawl.reasons import Reason
from homecrawl.settings import MB
from homecrawl.storage.cache import Cache, Damaged, Entry

_PUNCTUATION_OUT = bytes(b if b > 127 or chr(b).isalnum() else 32 for b in range(256))
_SERIAL = re.compile(rb"[0-9]+|[0-9a-fA-F]{4,}|\w{14,}")  # a number, or a request's id
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")  # a group may have no digit
_HOLLOW_TEXT, _HOLLOW_LINKS = 150, 5


class ScanJob(NamedTuple):
    entry: Entry
    folder: Path  # the cache, or where a refresh holds changed pages
    wants_gist: bool
    wants_page: bool


class Scan(NamedTuple):
    links: list[str]
    fingerprints: bytes = b""
    sitemaps: tuple[str, ...] = ()
    modified: dict[str, float] | None = None  # a sitemap's dates
    redirect: str = ""
    noindex: bool = False
    hollow: bool = False
    gist: int = 0
    old_gist: int = 0  # of the copy that a held page would replace
    page: Page | None = None


def scan(reading: Reading, job: ScanJob) -> Scan | Refused:
    entry = job.entry
    try:
        body = Cache(job.folder).body(entry)
        if entry.body == file_types.SITEMAP:
            found = _scan_sitemap(reading, entry, body)
        elif entry.body == file_types.HTML:
            found = _scan_html(reading, job, body)
        else:
            obey_robots(page := Page(entry.url), [entry.x_robots_tag])
            found = Scan([], noindex=page.noindex, gist=zlib.crc32(body))
        if job.folder != reading.cache and (old := Cache(reading.cache).entry(entry.url)):
            before = scan(reading, ScanJob(old, reading.cache, wants_gist=True, wants_page=False))
            if isinstance(before, Scan):  # only a page that was indexed can vanish
                noindex = found.noindex and not before.noindex
                found = found._replace(old_gist=before.gist, noindex=noindex)
        wants_page = job.wants_page and entry.body != file_types.SITEMAP
        whole = to_page(reading, entry, body) if wants_page else None
    except Damaged as error:
        return Refused(Reason.DAMAGED, str(error))
    except Refused as refusal:
        return refusal
    links = list(map(reading.rewrite, found.links)) if reading.rewrite else found.links
    return found._replace(
        links=links, fingerprints=b"".join(map(urls.fingerprint, links)), page=whole
    )


def _scan_sitemap(reading: Reading, entry: Entry, body: bytes) -> Scan:
    from homecrawl.extract.sitemap import read_sitemap  # lxml is slow to import

    links, sitemaps, modified = list[str](), list[str](), {}
    for item in read_sitemap(entry.url, body, int(reading.settings.limits.sitemap_mb * MB)):
        (sitemaps if item.is_sitemap else links).append(item.url)
        if item.modified:
            modified[reading.rewrite(item.url)] = item.modified
    return Scan(links, sitemaps=tuple(map(reading.rewrite, sitemaps)), modified=modified)


def _scan_html(reading: Reading, job: ScanJob, body: bytes) -> Scan:
    entry, heads, text = job.entry, list[Page](), ""
    links: dict[str, None] = {}
    source = decode_html(entry.url, entry.content_type, body)
    for tree in link_trees(entry.url, source, entry.x_robots_tag):
        heads.append(tree.page)
        links |= dict.fromkeys(link_targets(tree))
        check_link_count(len(links), reading.settings)
        may_be_hollow = len(links) < _HOLLOW_LINKS and any(n.tag == "script" for n in tree.unseen)
        if (job.wants_gist or may_be_hollow) and (content := tree.document.body):
            drop_unseen(tree)
            text += content.text(separator=" ", strip=True, skip_empty=True)
    redirect = next(filter(None, (page.redirect for page in heads)), "")
    return Scan(
        [] if any(page.nofollow for page in heads) else list(links),
        redirect=redirect and reading.rewrite(redirect),
        noindex=any(page.noindex for page in heads),
        hollow=may_be_hollow and len(text) < _HOLLOW_TEXT and not redirect,
        gist=_gist(entry.url, f"{heads[0].title} {text}") if job.wants_gist else 0,
    )


def _gist(url: str, text: str) -> int:
    """A hash of the text without numbers or an echo of the URL: the same for every page of an
    empty calendar, and for an error page that shows the time."""
    path = urls.path(url)
    for echo in (url, path, unquote(path)) if len(path) > 1 else (url,):
        text = text.replace(echo, "")
    parts = _UUID.sub("", text).encode().translate(_PUNCTUATION_OUT).split()
    return zlib.crc32(
        b" ".join([part for part in parts if part.isalpha() or not _SERIAL.fullmatch(part)])
    )
