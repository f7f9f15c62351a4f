"""Reads the files of an index: words, sequences, fields and text."""

import binascii
import json
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from homecrawl import site_format as fmt
from homecrawl.errors import HomecrawlError
from homecrawl.site_format import Table

T = TypeVar("T")
_FILES_IN_MEMORY = 400


class Chunk(NamedTuple):
    """Part of a long list's tail: the pages from `first` up to the next chunk's."""

    first: int
    file: str
    size: int


class Postings:
    """The pages that have one key. A long list starts with its head; chunks are added to it."""

    def __init__(self, key: str, table: Table, place: int, file: str, step: int) -> None:
        self.key, self.step = key, step
        self.weight, rest, count, first = (
            table.column(name, place, place + 1)[0] for name in ("weight", "rest", "count", "first")
        )
        self.total = count + rest
        tails = table.header["tails"].get(str(place), ())
        self.chunks = [Chunk(page, f"{file}-{n}", size) for page, n, size in tails]
        self.unread = set(self.chunks)
        self.impacts: dict[int, int] = {}
        self._parts: list[tuple[list[int], Sequence[int]]] = []
        start = sum(table.column("count", 0, place))
        self.add(table, first, start, start + count)

    def add(self, table: Table, first: int, start: int = 0, end: int | None = None) -> None:
        pages = list(accumulate(table.column("gap", start, end), initial=first))[1:]
        self.impacts.update(zip(pages, table.column("impact", start, end), strict=True))
        self._parts.append((pages, table.column("block", start, end)))

    def block(self, page: int) -> int:
        """How many text blocks after the page's first its best section lies."""
        for pages, blocks in self._parts:
            if (n := bisect_left(pages, page)) < len(pages) and pages[n] == page:
                return blocks[n]
        return 0

    def chunk_for(self, page: int) -> Chunk | None:
        n = bisect_right(self.chunks, page, key=lambda chunk: chunk.first)
        return self.chunks[n - 1] if n else None


class Piece(NamedTuple):
    about: dict[str, Any]
    text: str
    prior: int
    inbound: int
    outbound: int


class Index:
    def __init__(self, folder: Path) -> None:
        self._manifest_path = folder / fmt.MANIFEST
        try:
            self._stamp = self._manifest_path.stat().st_mtime_ns
            self.manifest: dict[str, Any] = json.loads(self._manifest_path.read_bytes())
            version = self.manifest["homecrawl"]
            self._data = folder / self.manifest["folder"] if version == fmt.VERSION else folder
        except (FileNotFoundError, NotADirectoryError):
            raise HomecrawlError(f"there is no index in {folder}: run `homecrawl index`") from None
        except (ValueError, KeyError, TypeError):
            raise HomecrawlError(
                f"{self._manifest_path} is damaged: delete it and index again"
            ) from None
        if version != fmt.VERSION:
            raise HomecrawlError(
                f"the index is in format {version}, and this homecrawl reads format {fmt.VERSION}: "
                "run `homecrawl index`, or upgrade homecrawl"
            )
        self._group_firsts = self.manifest["groups"]["firsts"].split(" ")
        self._group_size: int = self.manifest["groups"]["size"]
        self._files: dict[str, Any] = {}
        if self.manifest["directory"]:
            self._files[f"{fmt.DIRECTORY}0"] = _directory(self.manifest["directory"])

    def is_current(self) -> bool:
        path = self._manifest_path
        return path.exists() and path.stat().st_mtime_ns == self._stamp

    def _load(self, name: str, decode: Callable[[bytes], T]) -> T:
        if name not in self._files:
            if self.manifest["offline"]:
                data = binascii.a2b_base64((self._data / f"{name}.js").read_bytes().split(b'"')[1])
            else:
                data = (self._data / f"{name}.bin").read_bytes()
            if len(self._files) > _FILES_IN_MEMORY:
                self._files = {
                    n: f for n, f in self._files.items() if n[0] in (fmt.DIRECTORY, fmt.FIELD)
                }
            self._files[name] = decode(data)
        loaded: T = self._files[name]
        return loaded

    def _group(self, number: int) -> tuple[list[str], list[int]]:
        return self._load(f"{fmt.DIRECTORY}{number}", lambda data: _directory(_json(data)))

    def shard_of(self, word: str) -> int:
        group = bisect_right(self._group_firsts, word) - 1
        return group * self._group_size + bisect_right(self._group(group)[0], word) - 1

    def commonness(self, shard: int) -> int:
        """The bit length of the size of the shard's longest list."""
        group, place = divmod(shard, self._group_size)
        return self._group(group)[1][place]

    def shard(self, number: int) -> Table:
        return self._load(f"{fmt.WORDS}{number}", Table)

    def word(self, stem: str) -> Postings | None:
        number = self.shard_of(stem)
        table = self.shard(number)
        place = bisect_left(table.keys, stem)
        if table.keys[place : place + 1] != [stem]:
            return None
        return Postings(stem, table, place, f"{fmt.WORDS}{number}", 1)

    def sequence(self, label: str, hashed: int) -> Postings | None:
        file = f"{fmt.SEQUENCES}{fmt.shard_of_hash(hashed, self.manifest['sequenceShards'])}"
        table, hashes = self._load(file, _hashed_table)
        place = bisect_left(hashes, hashed)
        if hashes[place : place + 1] != [hashed]:
            return None
        return Postings(label, table, place, file, self.manifest["ranking"]["sequenceStep"])

    def read_chunk(self, postings: Postings, chunk: Chunk) -> None:
        if chunk in postings.unread:
            postings.unread.remove(chunk)
            postings.add(self._load(chunk.file, Table), chunk.first)

    def spellings(self, word: str) -> list[str]:
        """Lines of `word commonness` that start or end as this word does."""
        numbers = fmt.spelling_files(word, self.manifest["spellingFiles"])
        return [line for n in numbers for line in self._load(f"{fmt.SPELLING}{n}", _lines)]

    def field(self, name: str) -> list[tuple[str, list[int]]]:
        """Each value, with the first and last page of each of its runs."""
        number = [field["name"] for field in self.manifest["fields"]].index(name)
        return self._load(
            f"{fmt.FIELD}{number}",
            lambda data: [(row[0], list(accumulate(row[1:]))) for row in _json(data)],
        )

    def pages_in(self, runs: list[int]) -> list[int]:
        """The ids that are pages, within these runs. Not every slot of a block is used."""
        slots = self._load(f"{fmt.SLOTS}0", zlib.decompress)
        return [
            page
            for first, last in zip(runs[::2], runs[1::2], strict=True)
            for block in range(first >> fmt.SLOT_BITS, (last >> fmt.SLOT_BITS) + 1)
            for page in range(block << fmt.SLOT_BITS, (block << fmt.SLOT_BITS) + slots[block])
            if first <= page <= last
        ]

    def pieces(self, page: int, block: int) -> list[Piece]:
        """The page's text in one of its blocks."""
        rows, data = self._load(f"{fmt.TEXT}{(page >> fmt.SLOT_BITS) + block}", _block)
        found, end = [], 0
        for owner, size, *links in rows:
            end += size
            if owner == page:
                about, _, text = zlib.decompress(data[end - size : end]).decode().partition("\n")
                found.append(Piece(json.loads(about), text, *links))
        return found


def _json(data: bytes) -> Any:
    return json.loads(zlib.decompress(data))


def _lines(data: bytes) -> list[str]:
    return zlib.decompress(data).decode().splitlines()


def _directory(group: dict[str, Any]) -> tuple[list[str], list[int]]:
    return group["firsts"].split(" "), group["common"]


def _hashed_table(data: bytes) -> tuple[Table, list[int]]:
    table = Table(data)
    return table, list(accumulate(table.column("hash"), initial=sum(table.column("base"))))[1:]


def _block(data: bytes) -> tuple[list[list[int]], bytes]:
    rows, _, pieces = data.partition(b"\n")
    return json.loads(rows), pieces
