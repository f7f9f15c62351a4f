"""Hand the cached pages on: as objects, or as files for other tools."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from homecrawl import files
from homecrawl.corpus.parsed.catalog import Progress
from homecrawl.errors import UsageError
from homecrawl.export import rows
from homecrawl.export.formats import Format, Sink, encode
from homecrawl.export.stream import page_stream
from homecrawl.extract.page import Page
from homecrawl.workspace import PathLike, Workspace
lazy from homecrawl.api.overview import open_view
lazy from homecrawl.export.left_out import LeftOut, left_out_rows
lazy from homecrawl.export.selected_pages import encoded_pages, selected, whole_pages
lazy from homecrawl.export.warc import archived_entries, write_warc

__all__ = ["EXPORTS", "export", "page_stream", "pages"]

EXPORTS = (*rows.ROWS, "left-out", "warc")
_ROWS_AT_ONCE = 1000


def _quiet(step: str, done: int, total: int) -> None:
    pass


def pages(dir: PathLike = ".") -> Iterator[Page]:
    """Every page that an index would hold, in order of URL."""
    return whole_pages(Workspace(dir), _quiet)


def export(
    what: str,
    *,
    dir: PathLike = ".",
    format: str | None = None,
    out: PathLike | None = None,
    progress: Progress = _quiet,
) -> int:
    """Write one of EXPORTS to `out` or stdout. Returns the number of rows."""
    if what not in EXPORTS or (format and format not in list(Format)):
        raise UsageError(f"export takes {', '.join(EXPORTS)}, as {', '.join(Format)}")
    workspace, chosen = Workspace(dir), Format(format) if format else Format.of_file(out)
    with _output(out) as stream:
        if what == "warc":
            return _export_warc(workspace, stream, str(out).endswith(".gz"), progress)
        sink = Sink(stream, chosen)
        if what == "left-out":
            _export_left_out(workspace, sink, chosen, progress)
        else:
            for encoded in encoded_pages(workspace, what, chosen, progress):
                sink.write(encoded)
        sink.finish()
        return sink.rows


def _export_left_out(workspace: Workspace, sink: Sink, format: Format, progress: Progress) -> None:
    def met_by_the_crawl() -> Iterator[LeftOut]:
        with open_view(workspace) as view:
            for record in view.records():
                refusal = record.refusal
                reason = refusal.label if refusal else record.state.value
                yield LeftOut(record.url, record.state.value, reason, record.detail, record.parent)

    with selected(workspace, progress) as found:
        left_out = left_out_rows(found, met_by_the_crawl())
        while some := list(islice(left_out, _ROWS_AT_ONCE)):
            sink.write(encode(some, format))


def _export_warc(workspace: Workspace, stream: BinaryIO, compress: bool, progress: Progress) -> int:
    with selected(workspace, progress) as (catalog, selection, _):
        entries = archived_entries(catalog.admission, selection)
        return write_warc(catalog.admission, entries, stream, compress)


@contextmanager
def _output(out: PathLike | None) -> Iterator[BinaryIO]:
    """A failed export leaves an earlier file of that name as it was."""
    if out is None or out == "-":
        yield sys.stdout.buffer
        return
    path = Path(out).expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f"{path} cannot be written: give a file's name, in a folder that exists")
    if path.exists() and not path.is_file():  # a device or a pipe
        with path.open("wb") as stream:
            yield stream
        return
    temporary = path.with_name(f".{path.name}.homecrawl-tmp")
    try:
        with temporary.open("wb") as stream:
            yield stream
        files.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
