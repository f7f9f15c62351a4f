"""The files of one segment: the base, or the recent pages."""

import binascii
import json
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from homecrawl import site_format as fmt
from homecrawl.search.id_ranges import Ranges
from homecrawl.search.postings import Entry
from homecrawl.site_format import SLOT_BITS, Table

_FILES_IN_MEMORY = 400


class Files:
    """A site's data files, each decoded once. A file is named `folder/name`, without its ending."""

    def __init__(self, site: Path, offline: bool) -> None:
        self._site, self._offline = site, offline
        self._loaded: dict[str, Any] = {}

    def load[T](self, file: str, decode: Callable[[bytes], T]) -> T:
        if file not in self._loaded:
            if self._offline:
                data = binascii.a2b_base64((self._site / f"{file}.js").read_bytes().split(b'"')[1])
            else:
                data = (self._site / f"{file}.bin").read_bytes()
            if len(self._loaded) > _FILES_IN_MEMORY:
                self._loaded.clear()
            self._loaded[file] = decode(data)
        loaded: T = self._loaded[file]
        return loaded


class _Directory(NamedTuple):
    firsts: list[str]  # where each of its word shards starts
    common: list[int]  # the bit length of the size of each one's longest list


class Segment:
    """Finds words, sequences, field values and paths in one folder of data files."""

    def __init__(self, files: Files, described: dict[str, Any]) -> None:
        self._files, self.described = files, described
        self.folder: str = described["folder"]
        self.first_block: int = described["firstBlock"]
        self._last_id = (self.first_block + described["blocks"] << SLOT_BITS) - 1
        self._directory_firsts = described["directories"]["firsts"].split(" ")
        self._directory_size: int = described["directories"]["size"]
        self._only_directory = described["directory"] and _directory(described["directory"])

    def _file(self, kind: str, number: int) -> str:
        return f"{self.folder}/{kind}{number}"

    def _directory(self, number: int) -> _Directory:
        file = self._file(fmt.DIRECTORY, number)
        return self._only_directory or self._files.load(file, lambda data: _directory(_json(data)))

    def shard_of(self, word: str) -> int:
        number = bisect_right(self._directory_firsts, word) - 1
        place = bisect_right(self._directory(number).firsts, word) - 1
        return number * self._directory_size + place

    def commonness(self, shard: int) -> int:
        number, place = divmod(shard, self._directory_size)
        return self._directory(number).common[place]

    def shard(self, number: int) -> Table:
        return self._files.load(self._file(fmt.WORDS, number), Table)

    def word(self, stem: str) -> Entry | None:
        number = self.shard_of(stem)
        table = self.shard(number)
        place = bisect_left(table.keys, stem)
        if table.keys[place : place + 1] != [stem]:
            return None
        return Entry(table, place, self._file(fmt.WORDS, number), self._last_id)

    def sequence(self, hashed: int) -> Entry | None:
        file = self._file(
            fmt.SEQUENCES, fmt.shard_of_hash(hashed, self.described["sequenceShards"])
        )
        table, hashes = self._files.load(file, _hashed_table)
        place = bisect_left(hashes, hashed)
        if hashes[place : place + 1] != [hashed]:
            return None
        return Entry(table, place, file, self._last_id)

    def spellings(self, word: str) -> list[str]:
        """Lines of `word commonness` that start or end as this word does."""
        numbers = fmt.spelling_files(word, self.described["spellingFiles"])
        files = [self._file(fmt.SPELLING, number) for number in numbers]
        return [line for file in files for line in self._files.load(file, _lines)]

    def field(self, name: str) -> list[tuple[str, Ranges]]:
        if name not in self.described["fields"]:
            return []
        rows = self._files.load(self._file(fmt.FIELD, self.described["fields"].index(name)), _json)
        return [(row[0], list(accumulate(row[1:]))) for row in rows]

    def pages(self) -> list[int]:
        """Not every slot of a text block is used."""
        slots = self._files.load(self._file(fmt.SLOTS, 0), zlib.decompress)
        return [
            (block << SLOT_BITS) + slot
            for block, count in enumerate(slots, self.first_block)
            for slot in range(count)
        ]

    def pages_under(self, prefix: str) -> list[Ranges]:
        """The pages whose address starts so. Only a file that has others too is read."""
        found = []
        listed = self._files.load(self._file(fmt.ADDRESSES, 0), _json)
        for number, (lowest, highest, first, last) in enumerate(listed, 1):
            if lowest.startswith(prefix) and highest.startswith(prefix):
                found.append([first, last])
            elif lowest[: len(prefix)] <= prefix <= highest:
                gaps, addresses = self._files.load(self._file(fmt.ADDRESSES, number), _json)
                pages = zip(accumulate(gaps), addresses, strict=True)
                found += [[page, page] for page, address in pages if address.startswith(prefix)]
        return found


def _json(data: bytes) -> Any:
    return json.loads(zlib.decompress(data))


def _lines(data: bytes) -> list[str]:
    return zlib.decompress(data).decode().splitlines()


def _directory(described: dict[str, Any]) -> _Directory:
    return _Directory(described["firsts"].split(" "), described["common"])


def _hashed_table(data: bytes) -> tuple[Table, list[int]]:
    table = Table(data)
    return table, list(accumulate(table.column("hash"), initial=sum(table.column("base"))))[1:]
