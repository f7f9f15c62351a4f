"""A scratch file with an item for each of some pages, which is read a chunk at a time."""

from collections.abc import Callable, Iterator
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from homecrawl.arrays import Flags


class _Chunk(NamedTuple):
    offset: int
    size: int
    numbers: range


class ChunkFile[T]:
    """Items are numbered on from `first`. It holds no open file, so it can be sent to a worker."""

    def __init__(self, path: Path, decode: Callable[[bytes], list[T]], first: int = 0) -> None:
        self._path, self._decode, self.end = path, decode, first
        self._chunks: list[_Chunk] = []
        path.write_bytes(b"")

    def append(self, chunk: bytes, items: int) -> None:
        with self._path.open("ab") as file:
            numbers = range(self.end, self.end + items)
            self._chunks.append(_Chunk(file.tell(), file.write(chunk), numbers))
        self.end += items

    def read(self, which: Flags | None = None) -> Iterator[tuple[int, T]]:
        """Each chosen item after its number. Chunks without one are not read."""
        with self._path.open("rb") as file:
            for offset, size, numbers in self._chunks:
                chosen = None if which is None else which[numbers.start : numbers.stop]
                if chosen is None or chosen.any():
                    file.seek(offset)
                    items = zip(numbers, self._decode(file.read(size)), strict=True)
                    yield from items if chosen is None else compress(items, chosen.data)
