"""A cached pair as a Page. Runs in the pool's workers."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from homecrawl import __version__
from homecrawl.errors import HomecrawlError, Refused
from homecrawl.extract import file_types
from homecrawl.extract.html.decoding import decode_html
from homecrawl.extract.html.tree import Tree, obey_robots
from homecrawl.extract.html.whole_page import read_html
from homecrawl.extract.page import Link, Page
from homecrawl.reasons import Reason
from homecrawl.rules.admission import Admission, Rewrite
from homecrawl.rules.logins import Logins
from homecrawl.settings import MB, Settings
from homecrawl.storage.cache import Cache, Damaged, Entry
from homecrawl.storage.database import signature
lazy from homecrawl.extract.documents import read_document
lazy from homecrawl.extract.sitemap import read_sitemap

_UNPACKED = 15  # roughly, for a gzipped sitemap or a document


class Reading(NamedTuple):
    """What a worker needs to read a workspace's pages."""

    cache: Path
    settings: Settings
    rewrite: Rewrite
    logins: Logins
    signature: str  # of all that decides what a page is read as

    @classmethod
    def under(cls, admission: Admission) -> Reading:
        settings, logins = admission.settings, admission.logins
        selectors = [
            (rule.match, rule.levels, rule.content, rule.excluded)
            for rule in settings.pages
            if any(rule.levels) or rule.content or rule.excluded
        ]
        deciding = signature(
            __version__,
            selectors,
            settings.fields,
            settings.limits,
            settings.crawl.documents,
            admission.rewrite,
            logins.exist,
            sorted(logins.token_spellings),
        )
        return cls(admission.cache.folder, settings, admission.rewrite, logins, deciding)


def parse_size(kind: str, size: int) -> int:
    """The size by which the parser limits are scaled."""
    return max(size, 0) * (1 if kind == file_types.HTML else _UNPACKED)


def entry_size(entry: Entry) -> int:
    return parse_size(entry.body, entry.length if entry.length >= 0 else 10 * MB)


def check_link_count(count: int, settings: Settings) -> None:
    if count > settings.limits.links_per_page:
        raise Refused(Reason.TOO_MANY_LINKS, f"{count}; see limits.links_per_page")


@lru_cache(maxsize=1)
def remembering(rewrite: Rewrite) -> Callable[[str], str]:
    """Most links are on many pages."""
    return lru_cache(maxsize=5000)(rewrite.__call__)


def to_page(reading: Reading, entry: Entry, body: bytes) -> Page:
    """Raises Refused for a page past a limit, or a document that cannot be read."""
    url, settings = entry.normal_url, reading.settings
    if entry.body == file_types.HTML:
        tree = Tree(url, decode_html(url, entry.content_type, body), entry.x_robots_tag)
        page = read_html(tree, settings)
        if len(page.links) > settings.limits.links_per_page:
            check_link_count(len({link.url for link in page.links}), settings)
    elif entry.body == file_types.SITEMAP:
        listed = read_sitemap(url, body, int(settings.limits.sitemap_mb * MB))
        page = Page(url, links=[Link(item.url, menu=item.is_sitemap) for item in listed])
    else:
        try:
            page = read_document(url, entry.body, entry.content_type, body, settings.fields)
        except HomecrawlError:  # about the user's settings
            raise
        except Exception as error:  # each library has its own ways to fail on a bad file
            raise Refused(
                Reason.UNREADABLE_DOCUMENT,
                str(error)[:200],
                may_pass=isinstance(error, MemoryError),
            ) from None
        obey_robots(page, [entry.x_robots_tag])
    if reading.rewrite:
        rewrite = remembering(reading.rewrite)
        for link in page.links:
            link.url = rewrite(link.url)
        page.canonical = page.canonical and rewrite(page.canonical)
        page.redirect = page.redirect and rewrite(page.redirect)
    return page


def read_page(reading: Reading, entry: Entry) -> Page | Refused:
    try:
        return to_page(reading, entry, Cache(reading.cache).body(entry))
    except Damaged as error:
        return Refused(Reason.DAMAGED, f"{error}; crawl fetches it again")
    except Refused as refusal:
        return refusal
