"""Rows to bytes. Each page's rows are encoded apart, in a worker, and joined by the Sink."""

import csv
import io
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

import msgspec

from homecrawl.export.rows import Row

FORMATS = ("jsonl", "json", "csv")
_LONGEST_CELL = 32_000  # Excel's limit is 32,767; a longer cell spills into new rows
_FORMULA_STARTS = tuple("=+-@\t\r\n＝＋－＠")


class Encoded(NamedTuple):
    header: bytes
    data: bytes
    rows: int


def encode(rows: Iterable[Row], form: str) -> Encoded:
    if form != "csv":
        lines = list(map(msgspec.json.encode, rows))
        return Encoded(b"", (b"\n" if form == "jsonl" else b",\n").join(lines), len(lines))
    flat = list(map(_flatten, rows))
    return Encoded(_csv(flat[:1]), _csv(row.values() for row in flat), len(flat))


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
    def __init__(self, stream: BinaryIO, form: str) -> None:
        self._stream, self.form = stream, form
        self.rows = 0

    def write(self, encoded: Encoded) -> None:
        if not encoded.rows:
            return
        if self.form == "json":
            self._stream.write(b",\n" if self.rows else b"[\n")
        elif self.form == "csv" and not self.rows:
            self._stream.write(b"\xef\xbb\xbf" + encoded.header)  # Excel needs the mark for UTF-8
        self._stream.write(encoded.data + b"\n" * (self.form == "jsonl"))
        self.rows += encoded.rows

    def finish(self) -> None:
        if self.form == "json":
            self._stream.write(b"\n]\n" if self.rows else b"[]\n")
        self._stream.flush()
