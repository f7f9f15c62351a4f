"""The files of an index, as the writer and the Python reader share them. web/files.js is the
browser's reader, and docs/index-format.md the description."""

import json
import sys
import zlib
from array import array
from typing import Any

VERSION = 1
MANIFEST = "homecrawl.json"
OFFLINE_MANIFEST = "homecrawl-manifest.js"
OFFLINE_CALLBACK = "homecrawlFile"

# A data file is named by one of these letters and a number.
WORDS, SEQUENCES, TEXT, SPELLING, FIELD, DIRECTORY, SLOTS = "w", "p", "t", "s", "f", "d", "n"

# A page's id is the number of the text block where it starts, and then its slot in that block.
SLOT_BITS = 4

# Keys in a word shard: `stem`, `written form TAB stem`, `first word TAB = phrase TAB equivalent`.
ALIAS, EQUIVALENT = "\t", "\t="
SHORTEST_CORRECTED = 4

# Starts a line of stored text that is a comment, a teaser or the like. It is never shown.
SECONDARY_MARK = "\x02"


def shard_of_hash(value: int, shards: int) -> int:
    return value * shards >> 32


def spelling_files(word: str, files: int) -> list[int]:
    """A single slip leaves either the first or the last two letters as they should be."""
    return sorted({zlib.crc32(end.encode()) % files for end in (f"^{word[:2]}", f"{word[-2:]}$")})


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

    def column(self, name: str, start: int = 0, end: int | None = None) -> "array[int]":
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
