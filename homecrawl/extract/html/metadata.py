"""The date and the site's name that a page states in its markup. Neither is ever guessed."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from html import unescape
from typing import Any

from selectolax.lexbor import LexborNode

from homecrawl.extract.html.tree import Tree, has_ancestor, lineage
from homecrawl.extract.page import one_line

_PUBLISHED = """article:published_time datepublished og:article:published_time og:published_time
    dcterms.issued dc.date.issued dcterms.created dc.date.created dcterms.date dc.date date pubdate
    publishdate publish_date publish-date publication_date citation_publication_date citation_date
    parsely-pub-date sailthru.date govuk:first-published-at""".split()  # noqa: SIM905
_MODIFIED = """article:modified_time datemodified og:updated_time dcterms.modified dc.date.modified
    last-modified revised""".split()  # noqa: SIM905
_SITE_NAME = "og:site_name", "application-name"
_YEAR_FIRST = re.compile(r"\s*(?:D:)?([12]\d{3})([-/.]?)(\d\d)\2(\d\d)")
_DAY_FIRST = re.compile(r"\s*(\d\d?)\.(\d\d?)\.([12]\d{3})")  # with dots, the day is always first
_ORDINAL = re.compile(r"^\w+day,? |(?<=\d)(?:st|nd|rd|th)\b|(?<=Sep)t\b|[,.]")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WRITTEN = re.compile(r"(?:[a-z]{3} )?(?:(\d\d?) ([a-z]{3,9})|([a-z]{3,9}) (\d\d?)) ([12]\d{3})")
_EARLIEST_YEAR = 1500
_PLACEHOLDER = "1970-01-01"  # what a system prints for a date that was never set
_MARKED_AS_PUBLISHED = re.compile(r"publish|pubdate|posted|entry-date", re.IGNORECASE)
_ABOUT_OTHER_PAGES = re.compile(r"comment|related|sidebar|widget|teaser", re.IGNORECASE)
_MICRODATA = "[itemprop=datePublished]"
_TIMES_TRIED = 20
_LARGEST_JSON = 200_000


def read_date(text: str) -> str:
    """As YYYY-MM-DD. Empty for anything but a spelling that means one day."""
    with suppress(ValueError):
        if found := _YEAR_FIRST.match(text):
            year, month, day = int(found[1]), int(found[3]), int(found[4])
        elif found := _DAY_FIRST.match(text):
            year, month, day = int(found[3]), int(found[2]), int(found[1])
        elif found := _WRITTEN.match(_ORDINAL.sub("", text.strip()).lower()):
            year, day = int(found[5]), int(found[1] or found[4])
            month = _MONTHS.index((found[2] or found[3])[:3]) + 1
        else:
            return ""
        spelt = date(year, month, day).isoformat()
        return spelt if year >= _EARLIEST_YEAR and spelt != _PLACEHOLDER else ""
    return ""


def linked_data(tree: Tree) -> list[dict[str, Any]]:
    """The things that the page's JSON-LD describes."""
    things: list[Any] = []
    for node in tree.unseen:
        if node.tag == "script" and node.attributes.get("type") == "application/ld+json":
            with suppress(ValueError, RecursionError):
                data = json.loads(node.text()[:_LARGEST_JSON], strict=False)
                listed = data.get("@graph", [data]) if isinstance(data, dict) else data
                things += listed if isinstance(listed, list) else [listed]
    return [thing for thing in things if isinstance(thing, dict)]


def stated_date(tree: Tree, things: list[dict[str, Any]]) -> str:
    """When the page was published, or else when it was last changed."""

    def candidates() -> Iterator[object]:
        yield from (value for name in _PUBLISHED for value in tree.meta.get(name, ()))
        yield from (thing.get("datePublished") for thing in things)
        if "datePublished" in tree.source and (node := tree.document.css_first(_MICRODATA)):
            yield from map(node.attributes.get, ("datetime", "content", "title"))
        yield from _times(tree.times[:_TIMES_TRIED])
        yield from (value for name in _MODIFIED for value in tree.meta.get(name, ()))
        yield from (thing.get("dateModified") for thing in things)
        if len(tree.times) == 1 and _is_a_fact_beside_the_text(tree.times[0]):
            yield tree.times[0].attributes.get("datetime")

    return next(filter(None, (read_date(c) for c in candidates() if isinstance(c, str))), "")


def _times(nodes: list[LexborNode]) -> Iterator[str]:
    def is_marked(node: LexborNode) -> bool:
        return _MARKED_AS_PUBLISHED.search(str(node.attributes)) is not None

    for node in filter(_is_about_this_page, sorted(nodes, key=is_marked, reverse=True)):
        yield node.attributes.get("datetime") or one_line(node.text())


def _is_about_this_page(time: LexborNode) -> bool:
    """Not the date of a comment, or of an entry in a list of other pages."""
    node = time.parent
    while node is not None and node.tag not in ("body", "main"):
        if node.tag in ("aside", "nav") or (node.tag == "li" and node.css_first("a[href]")):
            return False
        if _ABOUT_OTHER_PAGES.search(node.attributes.get("class") or "") and not node.css_first(
            "h1"
        ):
            return False
        node = node.parent
    return True


def _is_a_fact_beside_the_text(time: LexborNode) -> bool:
    """Some themes list a post's date in a sidebar within <main>. No link stands beside it."""
    item = next((node for node in lineage(time) if node.tag == "li"), None)
    is_alone = item is not None and not item.css_first("a[href]")
    return is_alone and has_ancestor(time, ("main",)) and has_ancestor(time, ("nav", "aside"))


def stated_site_name(tree: Tree, things: list[dict[str, Any]]) -> str:
    names: list[object] = [value for name in _SITE_NAME for value in tree.meta.get(name, ())]
    names += [thing.get("name") for thing in things if thing.get("@type") == "WebSite"]
    return next(filter(None, (one_line(unescape(n)) for n in names if isinstance(n, str))), "")
