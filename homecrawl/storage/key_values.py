"""Small records by name, on diskcache: robots.txt files, host waits and the like."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import diskcache
import msgspec

from homecrawl.storage.database import CorruptState, explain, unpack


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """Never unpickles or opens a file, because workspaces get copied from other people."""

    def get(self, key: Any, raw: bool) -> Any:
        if not raw or not isinstance(key, str):
            raise CorruptState("a key that is not text")
        return key

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> bytes:
        if mode != diskcache.core.MODE_RAW or not isinstance(value, bytes):
            raise CorruptState("a value that is not plain bytes")
        return value


class KeyValues:
    """Text keys and msgpack values. Each `save` is committed at once."""

    def __init__(self, folder: Path) -> None:
        self._cache = diskcache.Cache.__new__(diskcache.Cache)  # so that a failure can close it
        with self._explained():
            self._cache.__init__(
                folder,
                disk=_BytesOnly,
                eviction_policy="none",
                disk_min_file_size=2**31,
                sqlite_mmap_size=0,
                sqlite_cache_size=-500,
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            self.close()
            raise explain(error) from None

    def load[T](self, key: str, kind: type[T]) -> T | None:
        with self._explained():
            data = self._cache.get(key, retry=True)
        return None if data is None else unpack(msgspec.msgpack.Decoder(kind).decode, data)

    def save(self, key: str, value: object) -> None:
        with self._explained():
            self._cache.set(key, msgspec.msgpack.encode(value), retry=True)

    def names(self, prefix: str) -> list[str]:
        """The keys that start with `prefix`, without it."""
        with self._explained():
            return [key.removeprefix(prefix) for key in self._cache if key.startswith(prefix)]

    def close(self) -> None:
        self._cache.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
