"""What whole-corpus passes need of a page, packed so that its text can stay on disk."""

import hashlib
import zlib
from array import array
from collections.abc import Iterable, Iterator
from itertools import count

import msgspec

from homecrawl import urls
from homecrawl.extract.page import Link, Page, Section, Value

EDGE_LINES = 400  # templates are looked for this far from each end of a page
_SHORT_PAGE = 5000
FRAGMENT, MENU, NO_VOTE, NO_TEXT = 1, 2, 4, 8


class Summary(msgspec.Struct, array_like=True):
    url: str
    key: str
    stamp: int  # of the files and the settings: while it holds, nothing need be read
    basis: str  # of the content and the settings: while it holds, nothing need be parsed
    kind: str = "none"
    problem: str = ""  # why this is not a page
    redirect: str = ""
    login: bool = False
    noindex: bool = False
    title: str = ""
    heading: str = ""
    canonical: str = ""
    text_hash: int = 0
    body_hash: int = 0  # of its one long block if it has one, and else of all but the title
    text_size: int = 0
    edges: bytes = b""  # line_hash of the lines near either end and outside <main>, as uint32
    targets: bytes = b""  # the fingerprints of the distinct link targets
    target_urls: bytes = b""  # the same, a line each
    links: bytes = b""  # for each link three uint32: target number, label hash, flags
    labels: bytes = b""  # each link's text, a line each
    fields: dict[str, list[Value]] = msgspec.field(default_factory=dict)
    warnings: list[str] = msgspec.field(default_factory=list)

    @property
    def name(self) -> str:
        """In the catalog. The tab sorts before all that a URL can hold."""
        return f"{urls.bare(self.url)}\t{self.key}"

    def describe(self, page: Page) -> None:
        self.title, self.heading, self.canonical = page.title, page.heading, page.canonical
        self.noindex, self.redirect = page.noindex, self.redirect or page.redirect
        self.fields, self.warnings = page.fields, page.problems
        text = f"{page.description}\n{page.text}".encode()
        self.text_size, self.text_hash = len(text), _hash(f"{page.title}\n".encode() + text)
        longest = max(text.split(b"\n"), key=len) if len(text) < _SHORT_PAGE else b""
        is_most = 2 * len(longest) > len(text)
        self.body_hash = _hash(longest if is_most else text) if len(text) > 1 else self.text_hash
        self.edges = array("I", sorted(_edge_hashes(page.sections))).tobytes()
        links = [] if page.nofollow else page.links
        linked, texts = [link.url for link in links], [link.text for link in links]
        numbers = dict(zip(dict.fromkeys(linked), count()))
        flags = [
            link.fragment + MENU * link.menu + NO_VOTE * (not link.vote) + NO_TEXT * (not link.text)
            for link in links
        ]
        rows = [0] * (3 * len(links))
        rows[::3], rows[1::3], rows[2::3] = (
            map(numbers.__getitem__, linked),
            line_hashes(texts),
            flags,
        )
        self.links = array("I", rows).tobytes()
        self.labels = "\n".join([*texts, ""]).encode()
        self.targets = b"".join(map(urls.fingerprint, numbers))
        self.target_urls = "\n".join([*numbers, ""]).encode()

    def unpack_links(self) -> list[Link]:
        rows = memoryview(self.links).cast("I")
        targets, texts = self.target_urls.decode().split("\n"), self.labels.decode().split("\n")
        return [
            Link(targets[n], text, flags & FRAGMENT > 0, flags & MENU > 0, not flags & NO_VOTE)
            for n, text, flags in zip(rows[::3], texts, rows[2::3], strict=False)
        ]


def _hash(data: bytes) -> int:
    return int.from_bytes(hashlib.sha1(data, usedforsecurity=False).digest()[:8])


def section_lines(section: Section) -> list[str]:
    """The heading, marked so that it differs from a menu entry of the same words, and blocks."""
    lines = section.text.split("\n") if section.text else []
    return [f"#\t{section.heading}", *lines] if section.heading else lines


def line_hashes(lines: Iterable[str]) -> Iterator[int]:
    return map(zlib.crc32, map(str.encode, lines))


def _edge_hashes(sections: list[Section]) -> set[int]:
    lines = [line for section in sections if not section.in_main for line in section_lines(section)]
    return set(line_hashes({*lines[:EDGE_LINES], *lines[-EDGE_LINES:]}))
