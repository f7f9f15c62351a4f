"""The files of an index, as the writer and the readers share them. docs/index-format.md describes
them. The page gets the constants from here: see tools/bundle_page.py."""

import json
import sys
import zlib
from array import array
from itertools import accumulate
from typing import Any

VERSION = 2
MANIFEST = "homecrawl.json"
OFFLINE_MANIFEST = "homecrawl-manifest.js"
OFFLINE_CALLBACK = "homecrawlFile"
# Where the pages of `index FOLDER` stand. Readers put the manifest's `root` in its place. The host
# name has no letters, so that it adds no word to the index.
FOLDER_ROOT = "https://-/"

# A data file is named by one of these letters and a number.
WORDS, SEQUENCES, TEXT, SPELLING, FIELD, DIRECTORY, SLOTS = "w", "p", "t", "s", "f", "d", "n"
ADDRESSES, VARIANTS, CHANGES = "u", "g", "x"

# A page's id is the number of the text block where it starts, and then its slot in that block.
SLOT_BITS = 4
# A posting names three text blocks, in this many bits each: the best, and then two with a heading
# that has the key. Those two are stored plus one, so that 0 is none.
BLOCK_BITS = 10

# Fields that the readers know by name.
SITE_FIELD, CRAWLER_FIELD, LANGUAGE_FIELD = "site", "crawler", "lang"

# Keys in a word shard: `stem`, `written form TAB stem`, `first word TAB = phrase TAB equivalent`.
ALIAS, EQUIVALENT = "\t", "\t="
# Also `word TAB ~ the word with its accents`, and a long word backwards after a backtick.
ACCENTED, REVERSED = "\t~", "`"
SHORTEST_STEM, SHORTEST_COMPOUND = 3, 7
# An anchor such as `dict.get`, which names what its heading defines.
DEFINED_NAME = r"[A-Za-z_][A-Za-z0-9_]*(?:\.[A-Za-z_][A-Za-z0-9_]*)*"
ALSO_A_NOUN = "?"  # ends a filler word that can be a query's subject too

# Starts a line of stored text that is a comment, a teaser or the like. It is never shown.
SECONDARY_MARK = "\x02"


def shard_of_hash(value: int, shards: int) -> int:
    return value * shards >> 32


def spelling_files(word: str, files: int) -> list[int]:
    """A single slip leaves either the first or the last two letters as they should be."""
    return sorted({zlib.crc32(end.encode()) % files for end in (f"^{word[:2]}", f"{word[-2:]}$")})


def text_block_name(number: int, checksum: int | None = None) -> str:
    """A block that was written again, without a dead page's text, has its checksum in its name."""
    return f"{TEXT}{number}" if checksum is None else f"{TEXT}{number}-{checksum}"


def split_block(data: bytes) -> list[tuple[list[int], bytes]]:
    """A text block's packed pieces, each after its row: `[id, bytes, prior, inbound, outbound]`."""
    line, _, pieces = data.partition(b"\n")
    rows = json.loads(line)
    ends = accumulate(size for _, size, *_ in rows)
    return [(row, pieces[end - row[1] : end]) for row, end in zip(rows, ends, strict=True)]


class Table:
    """Keys with their posting lists: a line of JSON, then columns of unsigned integers.

    Each column is stored as byte planes (all low bytes, then all second bytes...), which deflate
    packs as tightly as varints and which unpack without a loop over the numbers.
    """

    def __init__(self, packed: bytes) -> None:
        data = zlib.decompress(packed)
        end = data.index(b"\n")
        self.header: dict[str, Any] = json.loads(data[:end])
        self._data, self._columns, offset = data, {}, end + 1
        for name, length, width in self.header["columns"]:
            self._columns[name] = offset, length, width
            offset += length * width
        self.keys: list[str] = data[offset:].decode().split("\n") if offset < len(data) else []

    def cell(self, name: str, place: int) -> int:
        return self.column(name, place, place + 1)[0]

    def column(self, name: str, start: int = 0, end: int | None = None) -> array[int]:
        offset, length, width = self._columns[name]
        end = length if end is None else end
        words = bytearray(4 * (end - start))
        for plane in range(width):
            first = offset + plane * length
            words[plane::4] = self._data[first + start : first + end]
        numbers = array("I", words)
        if sys.byteorder == "big":
            numbers.byteswap()
        return numbers
