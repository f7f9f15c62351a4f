"""Rows to bytes. Each page's rows are encoded apart, in a worker, and joined by the Sink."""

import codecs
import csv
import io
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from homecrawl.export.rows import Row
from homecrawl.workspace import PathLike

_LONGEST_CELL = 32_000  # Excel's limit is 32,767; a longer cell spills into new rows
_FORMULA_STARTS = tuple("=+-@\t\r\n＝＋－＠")


class Format(StrEnum):
    """The file formats of an export. The value is also the file's ending."""

    JSONL = "jsonl"
    JSON = "json"
    CSV = "csv"

    @classmethod
    def of_file(cls, name: PathLike | None) -> Format:
        ending = Path(name or "").suffix[1:].lower()
        return next((format for format in cls if format == ending), cls.JSONL)


class Encoded(NamedTuple):
    """Some rows, ready for the Sink."""

    header: bytes
    data: bytes
    rows: int


def encode(rows: Iterable[Row], format: Format, columns: list[str] | None = None) -> Encoded:
    """`columns` are those of a CSV file that exists already."""
    if format is not Format.CSV:
        lines = list(map(msgspec.json.encode, rows))
        return Encoded(b"", (b"\n" if format is Format.JSONL else b",\n").join(lines), len(lines))
    flat = list(map(_flatten, rows))
    cells = (map(row.get, columns) if columns else row.values() for row in flat)
    return Encoded(_csv(flat[:1]), _csv(cells), len(flat))


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    # All quoted, for spreadsheets that also split at a semicolon or a tab.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode()


def _flatten(row: Row) -> Row:
    flat: Row = {}
    for name, value in row.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{inner}": _cell(item) for inner, item in value.items()}
        else:
            flat[name] = _cell(value)
    return flat


def _cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running crawled text as a formula."""
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    if not isinstance(value, str):
        return value
    value = value if len(value) <= _LONGEST_CELL else f"{value[:_LONGEST_CELL]}…"
    return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value


class Sink:
    """Joins encoded rows into one file, and counts them."""

    def __init__(self, stream: BinaryIO, format: Format, has_header: bool = False) -> None:
        self._stream, self._format, self._has_header = stream, format, has_header
        self.rows = 0

    def write(self, encoded: Encoded) -> None:
        if not encoded.rows:
            return
        match self._format:
            case Format.JSONL:
                self._stream.write(encoded.data + b"\n")
            case Format.JSON:
                self._stream.write((b",\n" if self.rows else b"[\n") + encoded.data)
            case Format.CSV:
                if not self.rows and not self._has_header:
                    self._stream.write(codecs.BOM_UTF8 + encoded.header)  # Excel needs the mark
                self._stream.write(encoded.data)
        self.rows += encoded.rows

    def finish(self) -> None:
        if self._format is Format.JSON:
            self._stream.write(b"\n]\n" if self.rows else b"[]\n")
        self._stream.flush()
