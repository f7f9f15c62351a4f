"""`crawl --export`: add each page to a file as it arrives."""

import csv
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from homecrawl.errors import UsageError
from homecrawl.export import formats, rows
from homecrawl.export.formats import Format, Sink
from homecrawl.extract.page import Page
from homecrawl.rules.admission import Admission
from homecrawl.rules.publication import public_page, refuse_to_publish, without_tokens
from homecrawl.storage.cache import Entry
from homecrawl.workspace import PathLike

_LONGEST_HEADER = 100_000


class PageStream:
    """Call it with each fetched page. It writes those that may be published."""

    def __init__(self, file: BinaryIO, format: Format, columns: list[str] | None) -> None:
        self._file, self._format, self._columns = file, format, columns
        self._sink = Sink(file, format, has_header=columns is not None)

    def __call__(self, page: Page, entry: Entry, admission: Admission) -> None:
        if refuse_to_publish(
            admission, entry.url, login=entry.login, noindex=page.noindex, title=page.title
        ):
            return
        public = public_page(admission.logins, page, entry.login)
        found = rows.page_rows(public, admission.settings.fields, None)
        encoded = formats.encode(found, self._format, self._columns)
        self._sink.write(encoded._replace(data=without_tokens(admission.logins, encoded.data)))
        self._file.flush()


@contextmanager
def page_stream(out: PathLike) -> Iterator[PageStream]:
    """`out` is a file, which each run adds to, or "-" for stdout."""
    format = Format.of_file(out)
    if format is Format.JSON:
        raise UsageError("--export adds to its file as pages arrive: name it .jsonl or .csv")
    if out == "-":
        yield PageStream(sys.stdout.buffer, format, None)
        return
    path, columns = Path(out).expanduser(), None
    has_rows = path.is_file() and path.stat().st_size > 0
    if has_rows and format is Format.CSV:
        columns = _columns_of(path)
    with path.open("ab") as file:
        if has_rows and not _ends_with_a_line_break(path):  # as a kill can leave it
            file.write(b"\n")
        yield PageStream(file, format, columns)


def _columns_of(path: Path) -> list[str]:
    """New rows keep to these, though the fields may have changed since the file was begun."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        columns = next(csv.reader([file.readline(_LONGEST_HEADER)]), [])
    if "url" not in columns:
        raise UsageError(
            f"{path} has no `url` column between commas, so pages cannot be added: use another file"
        )
    return columns


def _ends_with_a_line_break(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, 2)
        return file.read() == b"\n"
