"""What the passes over the whole corpus need of a page, packed so that its text stays on disk."""

import hashlib
from array import array

import msgspec
from zlib_ng.zlib_ng import crc32

from homecrawl.corpus.parsed.page_links import PageLinks
from homecrawl.corpus.parsed.variant_keys import VariantKeys, variant_keys
from homecrawl.extract.file_types import HTML
from homecrawl.extract.page import MarkedField, Page, Value
from homecrawl.kinds import entries
from homecrawl.kinds.outline import Outline, outline
from homecrawl.reasons import Refusal
from homecrawl.storage.database import unpack
from homecrawl.storage.packing import compress, decompress

_decode_links = msgspec.msgpack.Decoder(PageLinks).decode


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
    packed_links: bytes = b""  # most passes need not unpack them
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
        self.description_hash = crc32(page.description.encode())
        if self.file_type == HTML:  # a document has no template, and is always content
            self.outline = outline(page)
        self.variant_keys = variant_keys(page, has_entries=bool(self.outline.entries))
        self.openings = array("I", entries.page_names(page) + entries.page_openings(page)).tobytes()
        if page.links and not page.nofollow:
            self.packed_links = compress(msgspec.msgpack.encode(PageLinks.of(page.links)))

    def sign(self, encoded_page: bytes) -> None:
        self.page_hash = _hash(encoded_page)

    def links(self) -> PageLinks:
        """Empty for a page that says nofollow."""
        if not self.packed_links:
            return PageLinks()
        return unpack(_decode_links, decompress(self.packed_links))


def _hash(*parts: bytes) -> int:
    digest = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        digest.update(part)
    return int.from_bytes(digest.digest()[:8])
