"""A page's links as columns, which the link analysis joins for many pages without a loop."""

from array import array
from enum import IntFlag
from itertools import count

import msgspec
from zlib_ng.zlib_ng import crc32

from homecrawl import urls
from homecrawl.extract.page import Link

# A row of `PageLinks.rows`, for numpy. `target` is a place in `PageLinks.targets`.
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


class PageLinks(msgspec.Struct, array_like=True, gc=False):
    """The default is that of a page without links."""

    targets: bytes = b""  # the fingerprints of the distinct link targets
    target_urls: bytes = b""  # the same, a line each
    rows: bytes = b""  # a row of LINK_COLUMNS for each link
    labels: bytes = b""  # each link's text, a line each

    @classmethod
    def of(cls, links: list[Link]) -> PageLinks:
        linked, texts = [link.url for link in links], [link.text for link in links]
        numbers = dict(zip(dict.fromkeys(linked), count()))
        rows = [0] * (len(LINK_COLUMNS) * len(links))
        rows[::3] = map(numbers.__getitem__, linked)
        rows[1::3] = map(crc32, map(str.encode, texts))
        rows[2::3] = [
            (FRAGMENT if link.fragment else 0)
            | (MENU if link.menu else 0)
            | (0 if link.vote else NO_VOTE)
            | (0 if link.text else NO_TEXT)
            for link in links
        ]
        return cls(
            b"".join(map(urls.fingerprint, numbers)),
            "\n".join([*numbers, ""]).encode(),
            array("I", rows).tobytes(),
            "\n".join([*texts, ""]).encode(),
        )

    def as_list(self) -> list[Link]:
        rows = memoryview(self.rows).cast("I")
        targets, texts = self.target_urls.decode().split("\n"), self.labels.decode().split("\n")
        return [
            Link(targets[n], text, flags & FRAGMENT > 0, flags & MENU > 0, not flags & NO_VOTE)
            for n, text, flags in zip(rows[::3], texts, rows[2::3], strict=False)
        ]
