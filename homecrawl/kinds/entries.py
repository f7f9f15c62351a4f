"""The entries of a listing: each a link to another page, with the text that stands under it."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from homecrawl import urls
from homecrawl.extract.page import Link, Page, Section
from homecrawl.extract.titles import title_parts
from homecrawl.kinds.volatile import line_hash

NAMES_OF_A_PAGE, OPENINGS_OF_A_PAGE, OPENINGS_OF_AN_ENTRY = 2, 8, 3
_OPENING_WORDS, _OPENING_CHARACTERS = 4, 16
_MOST_LINES_SEARCHED = 400  # for a link that shares its line with other text
_SHORTEST_LEADING_LINK = 8  # characters
_CUT_SHORT = "…", "...", "…]", "...]"


class ListEntry(Struct, array_like=True, gc=False):
    """Sizes are in characters."""

    target: int  # the URL's number
    name: int  # the `opening` of the link's text
    name_size: int
    text_size: int = 0
    openings: tuple[int, ...] = ()  # of its first lines
    looks_like_teaser: bool = False  # its name is a heading, or its text is cut short


def opening(text: str) -> int:
    """A hash of a text's start, which an excerpt shares with the passage that it is cut from."""
    start = " ".join(text[:200].lower().split(None, _OPENING_WORDS)[:_OPENING_WORDS])
    return line_hash("".join(filter(str.isalnum, start))[:_OPENING_CHARACTERS])


def _links_to_others(page: Page) -> list[Link]:
    """A link with the page's own name or its site's leads to another address of it, or home."""
    own_names = {"", *title_parts(page.title)}
    return [
        link
        for link in page.links
        if not link.menu and link.text not in own_names and link.url != page.canonical
    ]


def page_names(page: Page) -> list[int]:
    """How the text of a link that gives this page's name would start."""
    return [opening(page.heading), opening(title_parts(page.title)[0])]


def page_openings(page: Page) -> list[int]:
    """Where an excerpt of this page may start. An excerpt runs on across the ends of lines."""
    lines: list[str] = []
    link_texts = {link.text for link in _links_to_others(page)}
    for section in (section for section in page.sections if not section.is_secondary):
        is_an_entry = section.level > 1 and section.heading in link_texts
        if is_an_entry or len(lines) >= OPENINGS_OF_A_PAGE:
            break
        lines += section.text.split("\n", OPENINGS_OF_A_PAGE)[:OPENINGS_OF_A_PAGE]
    lines = [line[:200] for line in lines if line][:OPENINGS_OF_A_PAGE]
    starts = [page.description, *(" ".join(lines[n : n + 3]) for n in range(len(lines)))]
    return [opening(start) for start in starts if start][:OPENINGS_OF_A_PAGE]


class _Links:
    """Finds the link that a line is, or starts with. Links with one text are taken in order."""

    def __init__(self, page: Page, line_count: int) -> None:
        self._urls: dict[str, list[str]] = defaultdict(list)
        for link in reversed(_links_to_others(page)):
            self._urls[link.text].append(link.url)
        self._by_start: dict[str, list[str]] = defaultdict(list)
        for text in self._urls if line_count <= _MOST_LINES_SEARCHED else ():
            self._by_start[text[:_SHORTEST_LEADING_LINK]].append(text)
        self.repeated = tuple(text for text, found in self._urls.items() if len(found) > 1)

    def __bool__(self) -> bool:
        return bool(self._urls)

    def leading(self, line: str) -> str:
        """The link's text, or nothing."""
        if line in self._urls:
            return line
        texts = self._by_start.get(line[:_SHORTEST_LEADING_LINK])
        return max(filter(line.startswith, texts), key=len, default="") if texts else ""

    def take(self, text: str) -> int:
        found = self._urls[text]
        return int.from_bytes(
            urls.fingerprint(found.pop() if len(found) > 1 else found[0]), "little"
        )


def find_entries(page: Page, main: Sequence[Section]) -> list[ListEntry]:
    links = _Links(page, sum(section.text.count("\n") + 2 for section in main))
    entries: list[ListEntry] = []
    open_entry, open_level = None, 0
    for section in main if links else ():
        lines = section.text.split("\n") if section.text else []
        if name := section.heading and _link_of_section(section, links):
            heading = section.heading
            open_entry = ListEntry(links.take(name), opening(heading), len(heading), 0, (), True)
            open_level = section.level
            entries.append(open_entry)
        elif section.heading and section.level <= max(open_level - 1, 1):
            open_entry = None
        if open_entry:
            _add_text(open_entry, lines)
        else:
            entries += _entries_without_headings(lines, links)
    return entries


def _link_of_section(section: Section, links: _Links) -> str:
    """Its heading, or a "Read more" at its end."""
    if links.leading(section.heading) == section.heading:
        return section.heading
    if section.level > 1 and section.text.endswith(links.repeated):
        return next(filter(section.text.endswith, links.repeated))
    return ""


def _entries_without_headings(lines: list[str], links: _Links) -> list[ListEntry]:
    entries: list[ListEntry] = []
    for line in lines:
        if name := links.leading(line):
            entries.append(ListEntry(links.take(name), opening(name), len(name)))
            line = line[len(name) :]
        if entries and line:
            _add_text(entries[-1], [line])
    return entries


def _add_text(entry: ListEntry, lines: list[str]) -> None:
    entry.text_size += sum(map(len, lines))
    if room := OPENINGS_OF_AN_ENTRY - len(entry.openings):
        entry.openings += tuple(map(opening, lines[:room]))
        entry.looks_like_teaser |= any(line.endswith(_CUT_SHORT) for line in lines[:room])
