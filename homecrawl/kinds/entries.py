"""The entries of a listing: each a link to another page, with the text that stands under it."""

import string
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from msgspec import Struct
from zlib_ng.zlib_ng import crc32

from homecrawl import urls
from homecrawl.extract.page import PROSE_LENGTH, Link, Page, Section
from homecrawl.extract.titles import title_parts
from homecrawl.kinds.volatile import DAY_AND_MONTH, line_hash, without_dates

NAMES_OF_A_PAGE, OPENINGS_OF_A_PAGE, OPENINGS_OF_AN_ENTRY = 2, 8, 3
_MOST_ENTRIES = 200
_OPENING_WORDS, _OPENING_BYTES, _OPENING_SEARCHED = 4, 20, 60
_LINES_FOR_OPENINGS = 30
_PUNCTUATION = string.punctuation.encode() + "‘’“”–—…".encode()
_MOST_LINES = 2000  # that are searched for a link beside other text
_EDGE, _LONGEST_LABEL, _MOST_STRAY_LETTERS = 3, 40, 2  # characters
_FEWEST_LABELS = 3  # equal lines
_FEWEST_IN_A_LIST, _LINKED_SHARE_OF_A_LIST = 10, 0.3
_CUT_SHORT = "…", "...", "…]", "...]"


class ListEntry(Struct, array_like=True, gc=False):
    """Sizes are in characters."""

    line: int  # the hash of the line that holds the link
    target: int  # the URL's number
    name: int  # the `opening` of the link's text
    name_size: int  # with the dates, figures and labels beside it
    text_size: int = 0
    openings: tuple[int, ...] = ()  # of its first lines
    looks_like_teaser: bool = False  # its name is a heading, or its text is cut short


@lru_cache(maxsize=4000)
def opening(text: str) -> int:
    """A hash of a text's start, which an excerpt shares with the passage that it is cut from."""
    words = text[:_OPENING_SEARCHED].lower().encode().split(None, _OPENING_WORDS)[:_OPENING_WORDS]
    return crc32(b"".join(words).translate(None, _PUNCTUATION)[:_OPENING_BYTES])


def _links_to_others(page: Page, links: list[Link]) -> list[Link]:
    """A link with the page's own name or its site's leads to another address of it, or home."""
    own_names = {"", *title_parts(page.title)}
    return [
        link
        for link in links
        if not link.menu and link.text not in own_names and link.url != page.canonical
    ]


def page_names(page: Page) -> list[int]:
    """How the text of a link that gives this page's name would start."""
    return [opening(page.heading), opening(title_parts(page.title)[0])]


def _is_headed_by_a_link(section: Section, page: Page) -> bool:
    heading = section.heading
    named = [link for link in page.links if link.text == heading] if section.level > 1 else []
    return bool(named and _links_to_others(page, named))


def page_openings(page: Page) -> list[int]:
    """Where an excerpt of this page may start: at its first lines, or after a table of facts. An
    excerpt runs on across the ends of lines."""
    lines, firsts = list[str](), list[int]()
    for section in (section for section in page.sections if not section.is_secondary):
        if len(lines) >= _LINES_FOR_OPENINGS or _is_headed_by_a_link(section, page):
            break
        if section.text:
            firsts.append(len(lines))
            lines += section.text.split("\n", _LINES_FOR_OPENINGS)[:_LINES_FOR_OPENINGS]
    prose = next((n for n, line in enumerate(lines) if len(line) >= PROSE_LENGTH), 0)
    start_of_its_section = max((n for n in firsts if n <= prose), default=0)
    places = dict.fromkeys([start_of_its_section, prose, *range(OPENINGS_OF_A_PAGE)])
    starts = [page.description, *(" ".join(lines[n : n + 3])[:_OPENING_SEARCHED] for n in places)]
    return [opening(start) for start in starts if start][:OPENINGS_OF_A_PAGE]


class LinkTexts:
    """Finds the link text that a line is, starts with or ends with."""

    def __init__(self, texts: Collection[str], line_count: int) -> None:
        self._texts = texts
        self._by_start: dict[str, list[str]] = defaultdict(list)
        self._by_end: dict[str, list[str]] = defaultdict(list)
        for text in sorted(texts, key=len, reverse=True) if line_count <= _MOST_LINES else ():
            self._by_start[text[:_EDGE]].append(text)
            self._by_end[text[-_EDGE:]].append(text)

    def split(self, line: str) -> tuple[str, str]:
        """The link text, if there is one, and the rest of the line. A link that ends a sentence
        is not an entry: only one that follows a date or a number."""
        if line in self._texts:
            return line, ""
        for text in self._by_start.get(line[:_EDGE], ()):
            if line.startswith(text) and not _runs_on(text, line[len(text) :]):
                return text, line[len(text) :]
        for text in self._by_end.get(line[-_EDGE:], ()):
            if line.endswith(text) and _is_wordless(line[: -len(text)]):
                return text, line[: -len(text)]
        return "", line


def _runs_on(text: str, rest: str) -> bool:
    """Whether a link's text is only the start of a word, or a tag that starts a sentence too."""
    return rest[0].islower() or rest[0] in "'’" or (text.islower() and rest[:2].islower())


@lru_cache(maxsize=4000)
def _is_wordless(text: str) -> bool:
    """Such as a date, a size or a count."""
    if len(text) > _LONGEST_LABEL:
        return False
    if text.isalpha():
        return len(text) <= _MOST_STRAY_LETTERS
    if DAY_AND_MONTH.fullmatch(text):
        return True
    return sum(map(str.isalpha, without_dates(text))) <= _MOST_STRAY_LETTERS


class _Targets:
    """Where each link text leads. Links with one text, such as "Read more", are taken in order."""

    def __init__(self, page: Page) -> None:
        self.urls: dict[str, list[str]] = defaultdict(list)
        links = _links_to_others(page, page.links)
        self.count = len(links)
        for link in reversed(links):
            self.urls[link.text].append(link.url)
        self.repeated = tuple(text for text, found in self.urls.items() if len(found) > 1)

    def take(self, text: str) -> int:
        found = self.urls[text]
        url = found.pop() if len(found) > 1 else found[0]
        return int.from_bytes(urls.fingerprint(url), "little")


class Entries(NamedTuple):
    """The first entries of a page."""

    first: list[ListEntry]
    total: int  # an estimate, if the page was not read to its end


def find_entries(page: Page, main: Sequence[Section]) -> Entries:
    targets = _Targets(page)
    if not targets.urls:
        return Entries([], 0)
    blocks = [section.text.split("\n") if section.text else [] for section in main]
    line_count = len(main) + sum(map(len, blocks))
    texts = LinkTexts(targets.urls, line_count)
    labels = _repeated_lines(blocks).union(targets.urls)  # such as a status, or a tag
    entries: list[ListEntry] = []
    open_entry, open_level, lines_read = None, 0, 0
    for section, lines in zip(main, blocks, strict=True):
        heading = section.heading
        lines_read += 1
        if name := heading and _link_of_section(section, lines, targets):
            open_entry = _entry(heading, heading, targets.take(name))
            open_entry.looks_like_teaser = True
            open_level = section.level
            entries.append(open_entry)
            if _is_a_list(section, lines, targets):  # its heading names a group of entries
                open_entry = None
        elif heading and section.level <= max(open_level - 1, 1):
            open_entry = None
        if open_entry:
            for line in lines:
                _add_text(open_entry, line, labels)
            lines_read += len(lines)
        else:
            found, read = _entries_without_headings(lines, texts, targets, labels, len(entries))
            if found and not name and _is_wordless(heading):
                found[0].name_size += len(heading)
            entries += found
            lines_read += read
        if len(entries) >= _MOST_ENTRIES:
            # Prose may follow a table of contents, so the links bound the estimate.
            link_lines = sum(map(targets.urls.__contains__, chain.from_iterable(blocks)))
            estimate = min(len(entries) * line_count // lines_read, max(targets.count, link_lines))
            return Entries(entries, max(estimate, len(entries)))
    return Entries(entries, len(entries))


def _repeated_lines(blocks: list[list[str]]) -> set[str]:
    counts = Counter(islice(chain.from_iterable(blocks), _MOST_LINES))
    return {line for line, count in counts.items() if count >= _FEWEST_LABELS}


def _link_of_section(section: Section, lines: list[str], targets: _Targets) -> str:
    """Its heading, or a "Read more" at its end."""
    if section.heading in targets.urls:
        return section.heading
    has_link_at_end = section.level > 1 and section.text.endswith(targets.repeated)
    if has_link_at_end and not _is_a_list(section, lines, targets):
        return next(filter(section.text.endswith, targets.repeated))
    return ""


def _is_a_list(section: Section, lines: list[str], targets: _Targets) -> bool:
    """Whether it has more lines that are links than a teaser with its tags has."""
    if len(lines) < _FEWEST_IN_A_LIST:
        return False
    links = list(filter(targets.urls.__contains__, lines))
    is_much = sum(map(len, links)) >= _LINKED_SHARE_OF_A_LIST * len(section.text)
    return len(links) >= _FEWEST_IN_A_LIST and is_much


def _entries_without_headings(
    lines: list[str], texts: LinkTexts, targets: _Targets, labels: set[str], found_before: int
) -> tuple[list[ListEntry], int]:
    """Also returns the number of lines that were read."""
    entries: list[ListEntry] = []
    for read, line in enumerate(lines):
        name, rest = texts.split(line)
        if name:
            if found_before + len(entries) >= _MOST_ENTRIES:
                return entries, read
            entries.append(_entry(line, name, targets.take(name)))
        if entries and rest:
            _add_text(entries[-1], rest, labels)
    return entries, len(lines)


def _entry(line: str, name: str, target: int) -> ListEntry:
    return ListEntry(line_hash(line), target, opening(name), len(name))


def _add_text(entry: ListEntry, line: str, labels: set[str]) -> None:
    if len(line) <= _LONGEST_LABEL and (line in labels or _is_wordless(line)):
        entry.name_size += len(line)
        return
    entry.text_size += len(line)
    if len(entry.openings) < OPENINGS_OF_AN_ENTRY:
        entry.openings += (opening(line[:_OPENING_SEARCHED]),)
        entry.looks_like_teaser |= line.endswith(_CUT_SHORT)
