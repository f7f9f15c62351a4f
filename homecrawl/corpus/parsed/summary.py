"""What the passes over the whole corpus need of a page, packed so that its text stays on disk."""

import hashlib
import zlib
from array import array
from enum import IntFlag
from itertools import count

import msgspec

from homecrawl import urls
from homecrawl.corpus.parsed.variant_keys import VariantKeys, variant_keys
from homecrawl.extract.file_types import HTML
from homecrawl.extract.page import Link, MarkedField, Page, Value
from homecrawl.kinds import entries
from homecrawl.kinds.outline import Outline, outline
from homecrawl.reasons import Refusal

# A row of `Summary.links`, for numpy. `target` is a place in `Summary.targets`.
LINK_COLUMNS = [("target", "<u4"), ("label", "<u4"), ("flags", "<u4")]
LINK_BYTES, TARGET_BYTES = 12, 8


class LinkFlag(IntFlag):
    """The bits in a link's `flags`."""

    FRAGMENT = 1
    MENU = 2
    NO_VOTE = 4
    NO_TEXT = 8


# As plain numbers, for numpy and for the loop over every link.
FRAGMENT, MENU, NO_VOTE, NO_TEXT = map(int, LinkFlag)


class Summary(msgspec.Struct, array_like=True, gc=False):
    """One pair in the cache. The fields up to `login` are from its sidecar."""

    url: str
    key: str
    basis: str  # a hash of the content and the settings: while it holds, nothing need be parsed
    file_type: str = "none"
    refusal: Refusal | None = None  # why this is not a page
    redirect: str = ""
    login: bool = False
    public_url: str = ""  # where it differs from `url`, which holds a secret
    noindex: bool = False
    title: str = ""
    canonical: str = ""
    page_hash: int = 0  # of all that was extracted
    text_hash: int = 0  # of its title, text and fields
    description_hash: int = 0
    text_size: int = 0
    link_size: int = 0  # of the texts of its links outside menus
    outline: Outline = msgspec.field(default_factory=Outline)
    openings: bytes = b""  # as uint32: `entries.page_names`, and then `entries.page_openings`
    variant_keys: VariantKeys = VariantKeys()
    targets: bytes = b""  # the fingerprints of the distinct link targets
    target_urls: bytes = b""  # the same, a line each
    links: bytes = b""  # a row of LINK_COLUMNS for each
    labels: bytes = b""  # each link's text, a line each
    fields: dict[str, list[Value]] = msgspec.field(default_factory=dict)
    warnings: list[str] = msgspec.field(default_factory=list)
    has_marked_body: bool = False
    marked_fields: dict[str, MarkedField] = msgspec.field(default_factory=dict)

    @property
    def shown_url(self) -> str:
        return self.public_url or self.url

    def describe(self, page: Page) -> None:
        self.public_url = "" if page.url == self.url else page.url
        self.title, self.canonical = page.title, page.canonical
        self.noindex, self.redirect = page.noindex, self.redirect or page.redirect
        self.fields, self.warnings = page.fields, page.problems
        self.has_marked_body, self.marked_fields = page.has_marked_body, page.marked_fields
        text = f"{page.description}\n{page.text}".encode()
        self.text_size = len(text)
        self.text_hash = _hash(msgspec.msgpack.encode((page.title, page.fields)), text)
        self.link_size = sum([len(link.text) + 1 for link in page.links if not link.menu])
        self.description_hash = zlib.crc32(page.description.encode())
        if self.file_type == HTML:  # a document has no template, and is always content
            self.outline = outline(page)
        self.variant_keys = variant_keys(page, has_entries=bool(self.outline.entries))
        self.openings = array("I", entries.page_names(page) + entries.page_openings(page)).tobytes()
        self._pack_links([] if page.nofollow else page.links)

    def sign(self, encoded_page: bytes) -> None:
        self.page_hash = _hash(encoded_page)

    def _pack_links(self, links: list[Link]) -> None:
        linked, texts = [link.url for link in links], [link.text for link in links]
        numbers = dict(zip(dict.fromkeys(linked), count()))
        rows = [0] * (len(LINK_COLUMNS) * len(links))
        rows[::3] = map(numbers.__getitem__, linked)
        rows[1::3] = map(zlib.crc32, map(str.encode, texts))
        rows[2::3] = [
            (FRAGMENT if link.fragment else 0)
            | (MENU if link.menu else 0)
            | (0 if link.vote else NO_VOTE)
            | (0 if link.text else NO_TEXT)
            for link in links
        ]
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


def _hash(*parts: bytes) -> int:
    digest = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        digest.update(part)
    return int.from_bytes(digest.digest()[:8])
