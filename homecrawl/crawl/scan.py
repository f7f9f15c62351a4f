"""What the crawl needs from a body. Runs in a worker process.

Reading only the links is about three times as fast as reading the text too, so the text is read
only when a verdict on the page is wanted, or when there is time to parse it for the next build.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from homecrawl import urls
from homecrawl.corpus.parsed.page_store import Row
from homecrawl.corpus.parsed.parsing import (
    Reading,
    check_link_count,
    read_page,
    remembering,
    to_page,
)
from homecrawl.corpus.parsed.rows import basis_of, row_stamp, row_with_page, summary_of_sidecar
from homecrawl.crawl.learning.passages import Passage, passages
from homecrawl.errors import HomecrawlError, Refused
from homecrawl.extract import file_types
from homecrawl.extract.html.decoding import decode_html
from homecrawl.extract.html.links import link_targets
from homecrawl.extract.html.tree import link_trees, obey_robots
from homecrawl.extract.page import Page, Relation
from homecrawl.kinds.changes import Difference, compare
from homecrawl.kinds.outline import Outline, outline
from homecrawl.reasons import Reason
from homecrawl.rules.logins import is_logout_word
from homecrawl.settings import MB
from homecrawl.storage.cache import Cache, Damaged, Entry
from homecrawl.workers.memory import give_back_memory
lazy from homecrawl.extract.sitemap import read_sitemap

_LARGEST_JUDGED, _LARGEST_BEHIND_A_LOGIN, _LARGEST_PARENT = 500_000, 1 * MB, 200_000
_LARGE_BODY = 500_000  # the memory that it took is given back
_FEW_LINKS, _LARGEST_NOTICE = 5, 50_000
_SHORT_PAGE, _QUOTED = 500, 30  # characters

_cache_in = cache(Cache)


class ScanJob(NamedTuple):
    """A body to read, and what is wanted of it."""

    entry: Entry
    folder: Path  # the cache, or where answers are held
    wants_verdict: bool = False
    wants_page: bool = False
    replaces: Entry | None = None  # the cached copy, for a held answer
    parent: Entry | None = None  # a page whose text this one may borrow
    is_new: bool = False  # it has just been written, so no build has parsed it
    wants_row: bool = False  # for the next build


class Text(NamedTuple):
    """What a verdict on a page needs."""

    outline: Outline
    passages: list[Passage]
    parent_passages: list[Passage]
    main_links: list[str]  # those outside the navigation


class Scan(Struct):
    """What a page or a sitemap holds."""

    links: list[str] = field(default_factory=list)
    fingerprints: bytes = b""  # of the links
    head_links: list[str] = field(default_factory=list)  # pages named in the head or the headers
    feeds: list[str] = field(default_factory=list)  # feeds and sitemaps that a page names
    logouts: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)  # those that a sitemap index lists
    dates: dict[str, float] = field(default_factory=dict)  # of a sitemap's URLs
    redirect: str = ""
    noindex: bool = False
    nofollow: bool = False
    text: Text | None = None
    difference: Difference | None = None
    has_left_index: bool = False  # it says noindex or redirects, and the cached copy does not
    page: Page | None = None
    row: Row | None = None


def scan(reading: Reading, job: ScanJob) -> Scan | Refused:
    try:
        body = _cache_in(job.folder).body(job.entry)
        if job.entry.body == file_types.SITEMAP:
            found = _scan_sitemap(reading, job.entry, body)
        else:
            found = _scan_page(reading, job, body)
    except Damaged as error:
        return Refused(Reason.DAMAGED, str(error))
    except Refused as refusal:
        return refusal
    except HomecrawlError as error:  # such as a field's regex that hangs, which the build reports
        if not job.wants_row:
            raise
        return Refused(Reason.UNREADABLE, str(error))
    if len(body) > _LARGE_BODY:
        del body
        give_back_memory()
    if reading.rewrite:
        rewrite = remembering(reading.rewrite)
        for named in (found.links, found.head_links, found.feeds, found.sitemaps):
            named[:] = map(rewrite, named)
        found.redirect = found.redirect and rewrite(found.redirect)
    found.fingerprints = b"".join(map(urls.fingerprint, found.links))
    return found


def warm_up(reading: Reading, _: None) -> None:
    """The first page that is read in full loads word lists and patterns."""
    with suppress(Refused):
        outline(to_page(reading, Entry("http://localhost/"), b"<title>Title</title><p>Some text"))


def outline_of(reading: Reading, entry: Entry) -> Outline | None:
    page = read_page(reading, entry)
    return outline(page) if isinstance(page, Page) else None


def _scan_sitemap(reading: Reading, entry: Entry, body: bytes) -> Scan:
    found = Scan()
    for item in read_sitemap(entry.url, body, int(reading.settings.limits.sitemap_mb * MB)):
        (found.sitemaps if item.is_sitemap else found.links).append(item.url)
        if item.modified:
            found.dates[reading.rewrite(item.url)] = item.modified
    return found


def _scan_page(reading: Reading, job: ScanJob, body: bytes) -> Scan:
    entry, old = job.entry, job.replaces
    is_html = entry.body == file_types.HTML
    is_compared = old is not None and file_types.HTML in (old.body, entry.body)
    # Behind a login, the text of each link is needed to keep away from the logout.
    largest = _LARGEST_BEHIND_A_LOGIN if entry.login else _LARGEST_JUDGED
    is_judged = is_html and (job.wants_verdict or entry.login) and len(body) <= largest
    needs_fields = is_compared or job.wants_page or job.wants_row
    if not (is_judged or needs_fields):
        found = _scan_links(reading, entry, body)
        is_judged = is_html and _may_be_a_notice(found, body)
        if not is_judged:
            return found
    try:
        page = to_page(reading if needs_fields else _without_fields(reading), entry, body)
    except Refused:
        if is_html or is_compared:
            raise
        return _scan_links(reading, entry, body)  # the build reports an unreadable document
    found = _from_heads(entry, [page], [link.url for link in page.links] if is_html else [])
    found.page = page if job.wants_page else None
    found.row = _row(reading, entry, body, page) if job.wants_row else None
    if entry.login:
        found.logouts = [link.url for link in page.links if is_logout_word(link.text)]
    if is_judged or (job.wants_row and is_html and _may_be_a_notice(found, body)):
        found.text = _text(reading, page, job.parent)
    if old and is_compared and isinstance(before := read_page(reading, old), Page):
        found.difference = compare(before, page)
        was_out = before.noindex or before.redirect
        found.has_left_index = bool((page.noindex or page.redirect) and not was_out)
    return found


def _without_fields(reading: Reading) -> Reading:
    """A verdict does not look at them, and an XPath can cost more than all the rest."""
    return reading._replace(settings=replace(reading.settings, fields={}))


def _row(reading: Reading, entry: Entry, body: bytes, page: Page) -> Row:
    """The pair cannot change meanwhile: only the crawl writes it, and it is waiting for this."""
    stamp = row_stamp(reading, _cache_in(reading.cache).stamp(urls.key(entry.url)))
    summary = summary_of_sidecar(entry, basis_of(reading, entry, body))
    return row_with_page(reading, summary, stamp, page)


def _may_be_a_notice(found: Scan, body: bytes) -> bool:
    """A script shell, a bot check or a parking page stands outside its site's menus."""
    few_links = _FEW_LINKS if b"<script" in body[:_LARGEST_NOTICE] else 1
    return len(found.links) < few_links and len(body) <= _LARGEST_NOTICE


def _scan_links(reading: Reading, entry: Entry, body: bytes) -> Scan:
    heads, links = list[Page](), dict[str, None]()
    if entry.body == file_types.HTML:
        source = decode_html(entry.url, entry.content_type, body)
        for tree in link_trees(entry.url, source, entry.x_robots_tag):
            heads.append(tree.page)
            links |= dict.fromkeys(link_targets(tree))
            check_link_count(len(links), reading.settings)
    else:
        heads.append(Page(entry.url))
        obey_robots(heads[0], [entry.x_robots_tag])
    return _from_heads(entry, heads, links)


def _from_heads(entry: Entry, heads: list[Page], links: Iterable[str]) -> Scan:
    """A large page is read in slices, each with a head of its own."""
    found = Scan(
        redirect=next((page.redirect for page in heads if page.redirect), ""),
        noindex=any(page.noindex for page in heads),
        nofollow=any(page.nofollow for page in heads),
    )
    if not found.nofollow:
        found.links = list(dict.fromkeys(links))
        found.head_links, found.feeds = entry.links.split(), entry.feeds.split()
        for link in (link for page in heads for link in page.head_links if link.url != entry.url):
            is_feed = link.relation in (Relation.FEED, Relation.SITEMAP)
            (found.feeds if is_feed else found.head_links).append(link.url)
    return found


def _text(reading: Reading, page: Page, parent: Entry | None) -> Text:
    title, borrowable = "", list[Passage]()
    if parent and parent.body == file_types.HTML and 0 < parent.length <= _LARGEST_PARENT:
        with suppress(Damaged, Refused):
            body = _cache_in(reading.cache).body(parent)
            if _may_borrow(page, body):
                title, borrowable = _parent_text(reading, parent, body)
    main_links = [link.url for link in page.links if not link.menu]
    return Text(outline(page), passages(page, title), borrowable, main_links)


def _may_borrow(page: Page, parent_body: bytes) -> bool:
    """A look at the bytes, which spares most parents a second parse."""
    text = page.main_text
    longest = max(text.split("\n"), key=len)
    quotes = (longest[start : start + _QUOTED] for start in range(0, 5 * _QUOTED, _QUOTED))
    is_short = len(text) < _SHORT_PAGE
    return is_short or any(len(q) == _QUOTED and q.encode() in parent_body for q in quotes)


_last_parent: dict[str, tuple[str, list[Passage]]] = {}  # by digest; siblings come together


def _parent_text(reading: Reading, parent: Entry, body: bytes) -> tuple[str, list[Passage]]:
    if parent.digest not in _last_parent:
        page = to_page(_without_fields(reading), parent, body)
        _last_parent.clear()
        _last_parent[parent.digest] = page.title, passages(page)
    return _last_parent[parent.digest]
