"""The cache as a WARC 1.1 archive, through warcio."""

import io
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from importlib.util import find_spec
from typing import BinaryIO

lazy from warcio import StatusAndHeaders, WARCWriter

from homecrawl import __version__
from homecrawl.corpus.selection import Selection
from homecrawl.errors import missing_extra
from homecrawl.reasons import Reason
from homecrawl.rules.admission import Admission
from homecrawl.rules.publication import public_url, refuse_to_publish, without_tokens
from homecrawl.storage.cache import Damaged, Entry


def archived_entries(admission: Admission, selection: Selection) -> Iterator[Entry]:
    """The indexed pages, and the duplicates and redirects that lead to them."""
    kept, because = selection.kept, selection.refusals.because
    leads_on = kept | because(Reason.DUPLICATE) | because(Reason.REDIRECT)
    for page, _, summary in selection.pages():
        if leads_on[page] and kept[selection.table.final[page]]:
            # A redirect has no mark in its sidecar, but its address can be private too.
            login = summary.login or admission.logins.cover(summary.url)
            is_public = kept[page] or not refuse_to_publish(admission, summary.url, login=login)
            if is_public and (entry := admission.cache.sound_entry(summary.key)):
                yield entry


def write_warc(
    admission: Admission, entries: Iterable[Entry], stream: BinaryIO, compress: bool
) -> int:
    """The HTTP headers are rebuilt from the sidecars: the cache keeps only those that matter."""
    if not find_spec("warcio"):
        raise missing_extra("warc")
    writer, count = WARCWriter(stream, gzip=compress, warc_version="1.1"), 0
    writer.write_record(writer.create_warcinfo_record("", {"software": f"homecrawl/{__version__}"}))
    logins = admission.logins
    for entry in entries:
        try:
            body = b"" if entry.location else without_tokens(logins, admission.cache.body(entry))
        except Damaged:
            continue
        headers = (
            {"Location": public_url(logins, entry.location, entry.login)}
            if entry.location
            else _headers(entry)
        )
        status = HTTPStatus(entry.status)
        http = StatusAndHeaders(
            f"{status.value} {status.phrase}",
            [
                *((name, value) for name, value in headers.items() if value),
                ("Content-Length", str(len(body))),
            ],
            protocol="HTTP/1.1",
        )
        date = {"WARC-Date": entry.time.replace("+00:00", "Z")} if entry.time else {}
        writer.write_record(
            writer.create_warc_record(
                public_url(logins, entry.url, entry.login),
                "response",
                io.BytesIO(body),
                len(body),
                http_headers=http,
                warc_headers_dict=date,
            )
        )
        count += 1
    return count


def _headers(entry: Entry) -> dict[str, str]:
    return {
        "Content-Type": entry.content_type or "text/html",
        "ETag": entry.etag,
        "Last-Modified": entry.last_modified,
        "X-Robots-Tag": entry.x_robots_tag,
    }
