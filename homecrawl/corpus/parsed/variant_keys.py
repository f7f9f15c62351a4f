"""What one page has in common with its variants, as hashes. Pages with an equal key are a group,
so grouping needs no comparison of one page with another. A key of 0 stands for none."""

import re
from functools import lru_cache
from urllib.parse import unquote

from msgspec import Struct

from homecrawl import urls
from homecrawl.extract.language import language_in_url, primary_code
from homecrawl.extract.page import PROSE_LENGTH, Page, Relation
from homecrawl.kinds import volatile
from homecrawl.kinds.volatile import line_hash

_PRINT_VIEW = re.compile(
    r"/(?:print|printable|amp)(?=/|$)|[-_.]print(?=\.|$)|(?<=[?&])(?:print\w*(?:=\w*)?|amp(?:=\w*)?"
    r"|\w+=(?:print\w*|component|export_x?html))(?:&|$)"
)
_DEFAULT_FILE = re.compile(r"(?:/(?:index|default))?(?:\.(?:s?html?|php|aspx?|jsp|cfm))?/?$")
_LONGEST_DEFAULT_FILE = len("/default.shtml/")
_VERSION = re.compile(
    r"(?<=/)(?:v?\d\d?(?:\.(?:\d+|x)){1,3}|v\d+|latest|stable|current|devel|nightly)(?=/)"
    r"|(?<=/docs/)\d\d?(?=/)"
)
_RELEASED = "latest", "stable", "current"
_NEWEST = 10**9
_NOT_A_YEAR = r"(?<!\d)(?!(?:19|20)\d\d(?!\d))\d{1,4}"
_NOT_OF_A_DATE = rf"(?<![12]\d{{3}}[-_/])(?<![12]\d{{3}}[-_/]\d\d[-_/]){_NOT_A_YEAR}"
# In /news/page/2/ the word goes with the number, and in /news/2/ it does not.
_WORDS_FOR_PAGE = r"p|pg|p[aá]g\w*|seite|sid[ae]|sivu|str[ao]n\w*|sayfa|oldal|halaman|стра\w*"
_PAGE_NUMBER = re.compile(
    r"(?<=[?&])(?:page\w*|p|pg|start|offset|limitstart|from|seite|pagina)=\d+(?:&|$)"
    rf"|/(?:(?:{_WORDS_FOR_PAGE})/|[^\W\d]{{0,8}}[-_]?)?{_NOT_OF_A_DATE}/?$"
    rf"|[-_]?{_NOT_OF_A_DATE}(?=\.\w+$)"
)
_PAGE_IN_A_TITLE = re.compile(rf"\(?(?:\w+ )?{_NOT_A_YEAR}(?:(?: \w+ | ?/ ?)\d+)?\)?")
_TITLE_BREAK = re.compile(r"\s[-–—|·:»]+\s|\s(?=\()|, ")
_CONTACT = re.compile(
    r"@|www\.|http|©|contact|kontakt|enquir|inquir|press offic|tel[:.]|\d\d\d[-. )]+\d\d\d"
    r"|more information|further information|issued by|released by|published by"
)
_FIGURES = re.compile(r"\d+")
_EDGE_LINES = 4
_LONGEST_SIGN_OFF, _LONGEST_DATELINE, _SHORTEST_SENTENCE = 300, 20, 30  # characters


class VariantKeys(Struct, array_like=True, frozen=True, gc=False):
    """corpus/variants.py says how each is used."""

    address: int = 0  # its URL however it is spelt, with its longest line
    translations: int = 0  # the set of URLs that it names by hreflang
    path: int = 0  # its URL without the parts that name a language or a version
    edition: int = 0  # those parts
    series: int = 0  # the URL and title of the first page of its list
    is_later_page: bool = False
    is_print_view: bool = False
    version: int = 0  # higher for a newer one
    heading: int = 0
    figures: int = 0  # those in its heading
    # The hashes of some lines near the ends of its main text, which copies need not share.
    counters: tuple[int, ...] = ()
    sign_offs: tuple[int, ...] = ()  # a contact line, or a date
    closing_sentences: tuple[int, ...] = ()  # those without figures
    view: int = 0  # the path and title of a list, which stay when a query sorts or filters it


def variant_keys(page: Page, has_entries: bool) -> VariantKeys:
    lines = page.main_text.split("\n")
    heading = page.heading or page.title
    edges = lines if len(lines) <= 2 * _EDGE_LINES else lines[:_EDGE_LINES] + lines[-_EDGE_LINES:]
    edges = [line for line in edges if len(line) <= _LONGEST_SIGN_OFF]
    address = unquote(urls.bare(page.url)).lower()
    plain = _PRINT_VIEW.sub("", address)
    path, edition, version = _without_edition(page, heading)
    series, is_later_page = _series(address, page.title) if has_entries else (0, False)
    view = _key(_plain_address(address.partition("?")[0]), page.title) if has_entries else 0
    return VariantKeys(
        _key(_plain_address(plain), _FIGURES.sub("", max(lines, key=len)[:_LONGEST_SIGN_OFF])),
        _translations(page),
        _key(path),
        line_hash(edition),
        series,
        is_later_page,
        plain != address,
        version,
        line_hash(heading),
        line_hash(" ".join(_FIGURES.findall(heading))),
        tuple(line_hash(line) for line in edges if volatile.is_counter(line)),
        tuple(line_hash(line) for line in edges if _is_sign_off(line)),
        tuple(line_hash(line) for line in edges[-_EDGE_LINES:] if _is_plain_sentence(line)),
        view,
    )


def _key(*parts: str) -> int:
    return urls.number("\n".join(parts))


def _plain_address(address: str) -> str:
    path, _, query = address.partition("?")
    host, _, path = path.partition("/")
    parameters = sorted(filter(None, query.split("&")))
    path = f"/{path}"
    ending = _DEFAULT_FILE.search(path, max(0, len(path) - _LONGEST_DEFAULT_FILE))
    return "&".join([host + path[: ending and ending.start()], *parameters])


def _series(address: str, title: str) -> tuple[int, bool]:
    first_page = _PAGE_NUMBER.sub("", address, 1)
    name = [part for part in _TITLE_BREAK.split(title) if not _PAGE_IN_A_TITLE.fullmatch(part)]
    return _key(_plain_address(first_page), *name), first_page != address


def _translations(page: Page) -> int:
    """Pages that name each other name the same set. Those that all name a home page do not."""
    named = {link.url for link in page.head_links if link.relation is Relation.TRANSLATION}
    return _key(*sorted(named | {page.url})) if named - {page.url} else 0


def _without_edition(page: Page, heading: str) -> tuple[str, str, int]:
    """The URL without its language and version, those two, and the version as a number."""
    path, edition, number = urls.bare(page.url), "", 0
    named = language_in_url(page.url)
    if named and (named.is_certain or primary_code(named.tag) == primary_code(page.language)):
        path, edition = named.rest, named.tag
    if version := _VERSION.search(path.partition("?")[0]):
        rest = path[version.end() :]
        # /act/1.1/ and /act/1.2/ are more likely two sections than two versions.
        is_folder_itself = _DEFAULT_FILE.fullmatch(rest) is not None
        path = f"{path[: version.start()]}*{rest} {heading if is_folder_itself else ''}"
        edition, number = f"{edition} {version[0]}", _version_number(version[0])
    return path, edition, number


def _version_number(name: str) -> int:
    if name in _RELEASED:
        return _NEWEST
    major, minor, patch = [*(min(int(n[:4]), 999) for n in _FIGURES.findall(name)), 0, 0, 0][:3]
    return (major * 1000 + minor) * 1000 + patch


@lru_cache(maxsize=1000)  # the same lines end many pages
def _is_sign_off(line: str) -> bool:
    if _CONTACT.search(line.lower()):
        return True
    is_dated = len(line) < PROSE_LENGTH and volatile.YEAR.search(line) is not None
    return is_dated and len(volatile.DATE.sub("", line)) <= min(_LONGEST_DATELINE, len(line) - 8)


def _is_plain_sentence(line: str) -> bool:
    return len(line) >= _SHORTEST_SENTENCE and not _FIGURES.search(line)
