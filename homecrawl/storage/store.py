"""Derived state on diskcache: text keys in order, bytes values, writes committed together."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from hashlib import md5
from pathlib import Path
from typing import Any, Self, TypeVar

import diskcache
import msgspec

T = TypeVar("T")
_BATCH = 256
_IN_RANGE = "FROM Cache WHERE key > ? AND key < ? AND raw = 1 ORDER BY key LIMIT ?"
_DELETE = "DELETE FROM Cache WHERE key = ? AND raw = 1"
_UPSERT = (
    f"INSERT INTO Cache (key, raw, mode, value) VALUES (?, 1, {diskcache.core.MODE_RAW}, ?) "
    "ON CONFLICT (key, raw) DO UPDATE SET value = excluded.value"
)


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """Never unpickles or opens a file: workspaces get copied from other people."""

    def get(self, key: Any, raw: bool) -> Any:
        if not raw:
            raise sqlite3.DatabaseError("a pickled key")
        return key

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> bytes:
        if mode != diskcache.core.MODE_RAW or not isinstance(value, bytes):
            raise sqlite3.DatabaseError("a value that is not plain bytes")
        return value


class Store:
    def __init__(self, folder: Path) -> None:
        self._cache = diskcache.Cache(
            folder,
            disk=_BytesOnly,
            eviction_policy="none",
            cull_limit=0,
            disk_min_file_size=2**31,  # a value in a file of its own would escape a rollback
            sqlite_mmap_size=0,
            sqlite_cache_size=-4000,
            sqlite_wal_autocheckpoint=8000,
            sqlite_auto_vacuum=0,
        )
        self._pending: dict[str, bytes | None] = {}

    def get(self, key: str) -> bytes | None:
        if key in self._pending:
            return self._pending[key]
        value: bytes | None = self._cache.get(key, retry=True)
        return value

    def load(self, key: str, kind: type[T]) -> T | None:
        data = self.get(key)
        return None if data is None else msgspec.msgpack.decode(data, type=kind)

    def put(self, key: str, value: bytes | None) -> None:
        """Write at the next commit. None deletes."""
        self._pending[key] = value

    def save(self, key: str, value: object) -> None:
        self._pending[key] = msgspec.msgpack.encode(value)

    def commit(self) -> None:
        """Everything since the last commit reaches the disk, or none of it does."""
        if not self._pending:
            return
        rows = sorted(self._pending.items())  # so that what is read together lies together
        with self._cache.transact(retry=True):  # in bulk: `set` runs two statements for each
            self._cache._con.executemany(_DELETE, [(key,) for key, value in rows if value is None])
            self._cache._con.executemany(_UPSERT, [row for row in rows if row[1] is not None])
        self._pending.clear()

    def _select(self, columns: str, prefix: str, after: str = "", count: int = -1) -> Any:
        """Committed rows under a prefix, in key order. diskcache has no call for a key range."""
        limits = after or prefix, prefix + "\U0010ffff", count
        return self._cache._sql(f"SELECT {columns} {_IN_RANGE}", limits)

    def first(self, prefix: str, count: int, after: str = "") -> list[tuple[str, bytes]]:
        rows, fetch = self._select("key, mode, value", prefix, after, count), self._cache.disk.fetch
        return [(key, fetch(mode, None, value, False)) for key, mode, value in rows.fetchall()]

    def scan(self, prefix: str) -> Iterator[tuple[str, bytes]]:
        """Commits may come in between."""
        after = ""
        while rows := self.first(prefix, _BATCH, after):
            yield from rows
            after = rows[-1][0]

    def names(self, prefix: str) -> Iterator[str]:
        """The keys alone, which need no read of the disk for each."""
        return (key for (key,) in self._select("key", prefix))

    def values(self, prefix: str) -> Iterator[bytes]:
        fetch = self._cache.disk.fetch
        return (
            fetch(mode, None, data, False) for mode, data in self._select("mode, value", prefix)
        )

    def close(self) -> None:
        self._cache.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def is_corruption(error: BaseException) -> bool:
    if isinstance(error, sqlite3.OperationalError):  # mostly a full or read-only disk
        return "no such" in str(error) or "unsupported file format" in str(error)
    return isinstance(error, sqlite3.DatabaseError | msgspec.DecodeError)


def healing(folders: list[Path], work: Callable[[], T]) -> T:
    """Do the work; if the state in these folders proves corrupt, do it again without them."""
    try:
        return work()
    except Exception as error:
        if not is_corruption(error):
            raise
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    return work()


def signature(*parts: object) -> str:
    """A short name for some settings, to notice when they change."""
    data = msgspec.msgpack.encode(parts, order="deterministic")
    return md5(data, usedforsecurity=False).hexdigest()[:16]
