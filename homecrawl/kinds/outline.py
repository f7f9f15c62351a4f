"""What a verdict needs of a page, small enough to keep for every page of a crawl."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from enum import IntEnum
from itertools import compress, count, islice
from operator import not_

from msgspec import Struct
from zlib_ng.zlib_ng import crc32

from homecrawl import urls, words
from homecrawl.extract.html.features import LITTLE_TEXT
from homecrawl.extract.page import Feature, Page, Section
from homecrawl.kinds import volatile
from homecrawl.kinds.entries import Entries, ListEntry, find_entries
from homecrawl.kinds.volatile import line_hash
from homecrawl.kinds.wording import Notice, find_notice

EDGE_LINES = 100  # a template lies within this many lines of either end of a page
_LONGEST_SIZE = 2**16 - 1
_LEAST_LISTED_SHARE = 0.3  # of the main text; with less in entries, they are not kept
_LEAST_LINKED_SHARE, _LINKED_BESIDE_EXCERPTS = 0.08, 0.02  # the same, in the texts of its links
_LONG_PAGE, _FIRST_SECTIONS = 8000, 5
_TEASER_SHARE = 0.4
_END_OF_A_LINK = 4  # characters
_LETTERS_COUNTED = 50
_WORDS_IN_A_TITLE = 3  # a shorter link is a step to the next day or month
_CHARACTERS_IN_A_TITLE = 6  # in a script without spaces
_FIRST_LINK_LINES = 12
_DOWNLOADS = {"pdf", "doc", "docx", "rtf", "odt", "xls", "xlsx", "ods", "csv", "zip", "mp3", "mp4"}
_FILE_NAME = re.compile(r"\w+(?:[-_]\w+){2,}|[a-z]{2,4}[-_ ]?\d{3,}|.*\.(?:jpe?g|png|gif)", re.I)
_HOME_PATH = re.compile(r"/(?:(?:index|default|home)\.\w+)?", re.IGNORECASE)


class Role(IntEnum):
    """The part that a line plays on its page."""

    TEXT = 0  # main text
    NAME = 1  # a heading of the main text that the title repeats, or its only heading
    LINK = 2  # nothing but a link, in the main text
    SECONDARY = 3


_TEXT, _NAME, _LINK, _SECONDARY = map(int, Role)  # as plain numbers, for the loops over every line
_IS_MAIN = bytes(role != Role.SECONDARY for role in range(256))
_HAS_ROLE = [bytes(value == role for value in range(256)) for role in Role]
_AS_TEXT, _AS_SECONDARY = bytes([Role.TEXT]), bytes([Role.SECONDARY])


class Line(Struct, gc=False):
    """One line of a page."""

    hash: int
    size: int
    role: int  # a Role


class OwnLines(Struct, gc=False):
    """Some lines of a page, as columns."""

    hashes: list[int]
    sizes: list[int]

    def without(self, unwanted: Set[int]) -> OwnLines:
        if not unwanted or unwanted.isdisjoint(self.hashes):
            return self
        is_kept = list(map(not_, map(unwanted.__contains__, self.hashes)))
        return OwnLines(list(compress(self.hashes, is_kept)), list(compress(self.sizes, is_kept)))


class Outline(Struct, array_like=True, gc=False):
    """Three columns describe the lines near either end of a page. Sizes are in characters."""

    is_home: bool = False
    is_blank: bool = False  # it has no title, text or link
    hashes: bytes = b""  # uint32
    sizes: bytes = b""  # uint16
    roles: bytes = b""
    middle_size: int = 0  # of the main text between those lines
    middle_hash: int = 0  # the sum of its lines' hashes
    entries: list[ListEntry] = []
    has_download: bool = False
    features: list[Feature] = []
    notice: Notice | None = None
    # The rest is for pages with little main text.
    steady_hash: int = 0  # of its title and main text, without echoes of its address; never 0
    steady_letters: int = 0  # at the start of its main text, without those echoes
    undated_hash: int = 0  # of all the main text without its dates, if it is named by a date
    date: str = ""  # as it is written
    is_named_like_a_file: bool = False
    entries_scale: float = 1  # in a long list, the first entries stand for this many times as many

    def lines(self) -> Iterator[Line]:
        columns = memoryview(self.hashes).cast("I"), memoryview(self.sizes).cast("H"), self.roles
        return map(Line, *columns, strict=False)

    def own_lines(self, role: Role, repeated: Set[int]) -> OwnLines:
        """Those of one role that are not repeated. No Python loop sees a line, since every build
        asks this of every page."""
        has_role = self.roles.translate(_HAS_ROLE[role])
        hashes = list(compress(memoryview(self.hashes).cast("I"), has_role))
        sizes = list(compress(memoryview(self.sizes).cast("H"), has_role))
        return OwnLines(hashes, sizes).without(repeated)


def is_home(url: str) -> bool:
    return "?" not in url and _HOME_PATH.fullmatch(urls.path(url)) is not None


def lines_and_roles(page: Page) -> tuple[list[str], bytearray]:
    """Every line of the page, and its Role."""
    lines, roles = list[str](), bytearray()
    title, heading = page.title.lower(), page.heading
    for section in page.sections:
        if name := section.heading:
            is_name = name == heading or name.lower() in title
            roles.append(_SECONDARY if section.is_secondary else _NAME if is_name else _TEXT)
            lines.append(name)
        if section.text:
            lines += (blocks := section.text.split("\n"))
            roles += (_AS_SECONDARY if section.is_secondary else _AS_TEXT) * len(blocks)
    is_link = map({link.text for link in page.links}.__contains__, lines)
    for n in compress(count(), is_link):
        if roles[n] == _TEXT or (roles[n] == _NAME and lines[n].lower() not in title):
            roles[n] = _LINK
    return lines, roles


def outline(page: Page) -> Outline:
    main_size = page.main_size
    lines, roles = lines_and_roles(page)
    entries, total = _kept_entries(
        page, main_size, compress(lines, roles.translate(_HAS_ROLE[_LINK]))
    )
    middle = slice(EDGE_LINES, max(EDGE_LINES, len(lines) - EDGE_LINES))
    between = list(compress(lines[middle], roles[middle].translate(_IS_MAIN)))
    del lines[middle], roles[middle]
    found = Outline(
        is_home(page.url),
        not (page.title or lines or page.links),
        array("I", map(crc32, map(str.encode, lines))).tobytes(),
        _sizes(lines).tobytes(),
        bytes(roles),
        sum(map(len, between)),
        sum(map(crc32, map(str.encode, between))),
        entries,
        features=page.features,
        entries_scale=total / max(len(entries), 1),
    )
    if main_size < LITTLE_TEXT:
        _describe_short_page(found, page, lines)
    else:  # it may be a notice within a long template
        found.notice = find_notice(page.title, [page.heading], [])
    return found


def _sizes(lines: list[str]) -> array[int]:
    sizes = list(map(len, lines))
    if max(sizes, default=0) > _LONGEST_SIZE:
        sizes = [min(size, _LONGEST_SIZE) for size in sizes]
    return array("H", sizes)


def _kept_entries(page: Page, main_size: int, link_lines: Iterable[str]) -> Entries:
    main = [section for section in page.sections if not section.is_secondary]
    link_texts = {link.text for link in page.links if not link.menu} - {""}
    is_cut_short = any(
        "…" in section.text or "..." in section.text for section in main[:_FIRST_SECTIONS]
    )
    least = _LEAST_LINKED_SHARE if main_size < _LONG_PAGE else _LEAST_LISTED_SHARE
    least = _LINKED_BESIDE_EXCERPTS if is_cut_short and main_size < _LONG_PAGE else least
    may_be_a_listing = (
        sum(map(len, link_texts)) >= least * main_size
        or _has_teaser_headings(main, link_texts)
        or sum(map(_is_like_a_title, islice(link_lines, _FIRST_LINK_LINES))) > 1
    )
    if not may_be_a_listing:
        return Entries([], 0)  # most pages, at little cost
    found = find_entries(page, main)
    listed = sum([entry.name_size + entry.text_size for entry in found.first])
    is_enough = listed * found.total >= _LEAST_LISTED_SHARE * main_size * len(found.first)
    return found if is_enough else Entries([], 0)


def _is_like_a_title(text: str) -> bool:
    """Some archives give whole articles under titles that are not headings."""
    is_unspaced = len(text) >= _CHARACTERS_IN_A_TITLE and words.is_dense(text)
    return is_unspaced or text.count(" ") + 1 >= _WORDS_IN_A_TITLE


def _has_teaser_headings(main: list[Section], link_texts: set[str]) -> bool:
    """Many headings of one level are links, or their sections end in one, such as "Read more"."""
    headings = Counter([section.level for section in main])
    linked = Counter([section.level for section in main if section.heading in link_texts])
    if any(count >= _TEASER_SHARE * headings[level] for level, count in linked.items()):
        return True
    endings = Counter([(s.level, s.text[-_END_OF_A_LINK:]) for s in main if s.text])
    return any(
        count >= max(2, _TEASER_SHARE * headings[level])
        and any(text.endswith(ending) for text in link_texts)
        for (level, ending), count in endings.most_common(1)
    )


def _describe_short_page(found: Outline, page: Page, lines: list[str]) -> None:
    by_role: list[list[str]] = [[] for _ in range(len(Role))]
    for line, role in zip(lines, found.roles, strict=True):
        by_role[role].append(line)
    names, text = by_role[Role.NAME], by_role[Role.TEXT]
    headings = [s.heading for s in page.sections if s.heading and not s.is_secondary]
    found.notice = find_notice(page.title, headings[:2] + text[:1], text)
    found.has_download = any(
        not link.menu and urls.extension(link.url) in _DOWNLOADS for link in page.links
    )
    found.is_named_like_a_file = _FILE_NAME.fullmatch(page.heading or page.title) is not None
    echoes = volatile.echoes(page.url)
    steady = volatile.without_echoes("\n".join([page.title, *names, *text]), echoes).split("\n")
    found.steady_hash = sum(map(line_hash, set(steady))) + 1
    found.steady_letters = sum(map(str.isalpha, "".join(steady[1:])[:_LETTERS_COUNTED]))
    named = "\n".join([page.title, *names, *text[:1], page.url])
    if volatile.YEAR.search(named) and (date := volatile.DATE.search(named)):
        found.date = date[0]
        titles = [line for line in by_role[Role.LINK] if len(line.split()) >= _WORDS_IN_A_TITLE]
        # A month's grid is lines of one or two digits.
        undated = map(volatile.without_dates, (page.title, *names, *text, *titles))
        found.undated_hash = line_hash("\n".join(u for u in undated if len(u) > 2))
