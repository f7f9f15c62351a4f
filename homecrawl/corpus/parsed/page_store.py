"""The database of parsed pages: a Summary and a Page for each pair in the cache."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from homecrawl.corpus.parsed.summary import Summary
from homecrawl.extract.page import Page
from homecrawl.storage.database import CorruptState, Database, unpack
from homecrawl.storage.packing import decompress

_FILE = "pages.db"
# The page comes last, so that reading a summary does not read past it.
_SCHEMA = """
    CREATE TABLE pages (
        id INTEGER NOT NULL UNIQUE, stamp INTEGER NOT NULL, name TEXT NOT NULL,
        summary BLOB NOT NULL, packed_page BLOB
    );
    CREATE INDEX in_order ON pages (name, id, stamp)
"""
_decode_summary = msgspec.msgpack.Decoder(Summary).decode
_decode_page = msgspec.msgpack.Decoder(Page).decode


class Row(NamedTuple):
    """A parsed page, encoded."""

    id: int
    stamp: int  # of its files and the settings: while it holds, nothing need be read
    name: str  # its place in the order of the index
    summary: bytes
    page: bytes | None  # compressed


def page_id(key: str) -> int:
    """The start of a pair's key, as the signed number that SQLite stores."""
    return int.from_bytes(bytes.fromhex(key[:16]), "little", signed=True)


class PageStore:
    """Open it with `read_only` unless the workspace's parser lock is held."""

    def __init__(self, folder: Path, read_only: bool = False) -> None:
        self._database = Database(folder / _FILE, _SCHEMA, read_only)
        for file in () if read_only else folder.iterdir():
            if not file.name.startswith(_FILE):  # of an earlier version, and as large as this one
                file.unlink()

    def stamps(self) -> Iterator[tuple[int, int]]:
        """Each page's id and stamp."""
        return self._database.rows("SELECT id, stamp FROM pages INDEXED BY in_order")

    def summary(self, id: int) -> Summary | None:
        data = self._database.value("SELECT summary FROM pages WHERE id = ?", [id])
        return None if data is None else unpack(_decode_summary, data)

    def encoded_summaries(self) -> Iterator[bytes]:
        """In order of URL, so that the pages of a host and of a folder are together."""
        for (data,) in self._database.rows("SELECT summary FROM pages ORDER BY name"):
            if not isinstance(data, bytes):
                raise CorruptState("a summary is not bytes")
            yield data

    def page(self, id: int) -> Page:
        """Without the links that are in its summary: all of them, unless it says nofollow."""
        data = self._database.value("SELECT packed_page FROM pages WHERE id = ?", [id])
        return unpack(lambda packed: _decode_page(decompress(packed)), data)

    def put(self, row: Row) -> None:
        self._database.write("INSERT OR REPLACE INTO pages VALUES (?, ?, ?, ?, ?)", row)

    def restamp(self, id: int, stamp: int) -> None:
        self._database.write("UPDATE pages SET stamp = ? WHERE id = ?", [stamp, id])

    def delete(self, ids: Iterable[int]) -> None:
        self._database.write_many("DELETE FROM pages WHERE id = ?", ([id] for id in ids))

    def commit(self) -> None:
        self._database.commit()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()


@cache
def worker_store(folder: Path) -> PageStore:
    """A worker's connection, open until the worker ends."""
    return PageStore(folder, read_only=True)
