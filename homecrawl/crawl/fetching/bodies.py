"""Read an answer's body, decompressed, and no further than it is wanted."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress

import urllib3

from homecrawl.crawl.fetching.messages import FetchError, Request
from homecrawl.errors import Refused
from homecrawl.extract.file_types import SNIFF_BYTES
from homecrawl.reasons import Reason

_CHUNK = 1 << 18
_MAY_BE_A_BOT_CHECK = (401, 403, 429, 503)
_MOST_OF_A_BOT_CHECK = 1 << 16
_MOST_ENCODINGS = 2  # each multiplies what a few bytes can unpack to
_GZIP_START = b"\x1f"
_RAW_DEFLATE, _GZIP_OR_ZLIB = -zlib.MAX_WBITS, zlib.MAX_WBITS + 32


def read_body(raw: urllib3.HTTPResponse, headers: Mapping[str, str], request: Request) -> bytes:
    if raw.status in _MAY_BE_A_BOT_CHECK:
        return _start_of(raw, headers)
    if raw.status not in (200, 203):
        if raw.length_remaining is not None and raw.length_remaining < _CHUNK:
            raw.drain_conn()  # so that the connection can be used again
        return b""
    parts: list[bytes] = []
    size, most = 0, None
    for part in _decompressed(raw, headers):
        parts.append(part)
        size += len(part)
        if most is None and size >= SNIFF_BYTES:
            most = request.most_bytes(headers.get("content-type", ""), b"".join(parts))
        if most is not None and size > most:
            break
    return b"".join(parts)


def _start_of(raw: urllib3.HTTPResponse, headers: Mapping[str, str]) -> bytes:
    """As much as can be read: the status is the answer, and the body only explains it."""
    body = bytearray()
    with suppress(FetchError, Refused, OSError, urllib3.exceptions.HTTPError):
        for part in _decompressed(raw, headers):
            body += part
            if len(body) > _MOST_OF_A_BOT_CHECK:
                break
    return bytes(body[:_MOST_OF_A_BOT_CHECK])


def _decompressed(raw: urllib3.HTTPResponse, headers: Mapping[str, str]) -> Iterator[bytes]:
    """Done here, because urllib3 passes a stream that was cut short as whole."""
    named = headers.get("content-encoding", "").lower().replace(",", " ").split()
    if unasked := {"br", "zstd", "compress"}.intersection(named):
        raise Refused(
            Reason.NOT_A_PAGE, f"sent with Content-Encoding {min(unasked)}, which was not asked for"
        )
    parts = _received(raw)
    packings = [name for name in reversed(named) if name in ("gzip", "x-gzip", "deflate")]
    for name in packings[:_MOST_ENCODINGS]:
        parts = _inflated(parts, name)
    return parts


def _received(raw: urllib3.HTTPResponse) -> Iterator[bytes]:
    while not raw.closed and (data := raw.read1(_CHUNK, decode_content=False)):
        yield data


def _inflated(parts: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    inflater = None
    for data in parts:
        while data:
            if inflater and inflater.eof and not data.startswith(_GZIP_START):
                break  # padding after the stream
            if inflater is None or inflater.eof:
                is_raw = encoding == "deflate" and data[0] & 0x0F != zlib.DEFLATED
                inflater = zlib.decompressobj(_RAW_DEFLATE if is_raw else _GZIP_OR_ZLIB)
            try:
                yield inflater.decompress(data, _CHUNK)
            except zlib.error:
                raise FetchError(Reason.BROKEN_ANSWER, "the compressed body is damaged") from None
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if inflater:
        yield inflater.flush()
        if not inflater.eof:
            raise FetchError(Reason.BROKEN_ANSWER, "the compressed body is cut short")
