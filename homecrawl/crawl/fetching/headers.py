"""Read an answer's status line and headers as tolerantly as browsers do.

http.client takes a 103 for the final answer, stops at a malformed line, and refuses more than
100 headers. Its parser, which is made for e-mail, also took a twentieth of a fast crawl's time.
"""

import http.client
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

_MOST_BYTES = 256 * 1024  # as in Chromium; interim answers count too
_INTERIM = re.compile(r"HTTP/\S+\s+1\d\d\b")
_STATUS_LINE = re.compile(r"HTTP/(?P<version>0\.9|1\.\S*)\s+(?P<code>[1-9][0-9][0-9])(?!\S)")
_OLD_VERSIONS, _WITHOUT_A_BODY = ("0.9", "1.0"), (204, 304)
_LENGTH = re.compile(r"\+?[0-9]{1,20}")
_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_FRAMING = ("connection", "content-length", "keep-alive", "transfer-encoding")
_FIRST_COUNTS = {"etag", "last-modified", "location", "refresh", "retry-after"}
_MEDIA_TYPE = re.compile(r'(?:[^,"]|"[^"]*")+')


class TolerantResponse(http.client.HTTPResponse):
    """Reads the head itself, and leaves the body to http.client."""

    def begin(self) -> None:
        stream: Any = self.fp
        status_line, fields = _read_final_head(stream)
        if not (status := _STATUS_LINE.match(status_line)):
            raise http.client.BadStatusLine(status_line[:100])
        self.code = self.status = int(status["code"])
        self.reason = status_line[status.end() :].strip()
        self.version = 10 if status["version"] in _OLD_VERSIONS else 11
        self.headers = self.msg = http.client.HTTPMessage()
        for name, value in fields:
            self.headers.set_raw(name, value)
        self._delimit_body({name: value.lower() for name, value in fields if name in _FRAMING})

    def _delimit_body(self, framing: dict[str, str]) -> None:
        """By RFC 9112, sections 6.3 and 9.3."""
        self.chunked = framing.get("transfer-encoding", "").endswith("chunked")
        self.chunk_left = self.length = None
        if self.status in _WITHOUT_A_BODY:
            self.chunked, self.length = False, 0
        elif not self.chunked and _LENGTH.fullmatch(length := framing.get("content-length", "")):
            self.length = int(length)
        connection = framing.get("connection", "")
        is_kept = self.version == 11 or "keep-alive" in connection or "keep-alive" in framing
        ends_by_closing = not self.chunked and self.length is None
        self.will_close = "close" in connection or not is_kept or ends_by_closing


def _read_final_head(stream: BinaryIO) -> tuple[str, list[tuple[str, str]]]:
    lines = _lines(stream)
    while True:
        status = next(filter(None, lines))
        if not status.startswith("HTTP/"):
            raise http.client.BadStatusLine(status[:100])
        fields = _fields(iter(lines.__next__, ""))
        if not _INTERIM.match(status):
            return status, fields


def _lines(stream: BinaryIO) -> Iterator[str]:
    left = _MOST_BYTES
    while (line := stream.readline(left)).endswith(b"\n"):
        left -= len(line)
        yield line.decode("latin-1").rstrip("\r\n").replace("\r", " ")
    raise http.client.RemoteDisconnected("the headers are cut short or too long")


def _fields(lines: Iterable[str]) -> list[tuple[str, str]]:
    fields: list[tuple[str, str]] = []
    for line in lines:
        name, colon, value = line.partition(":")
        if line[0] in " \t" and fields:  # it continues the line before
            fields[-1] = fields[-1][0], " ".join([fields[-1][1], line.strip(" \t")]).strip(" ")
        elif colon and _NAME.fullmatch(name := name.strip(" \t")):
            fields.append((name.lower(), value.strip(" \t")))
    return fields


def combined(fields: Iterable[tuple[str, str]]) -> dict[str, str]:
    """One value for each name, for headers that may have been sent more than once."""
    headers: dict[str, str] = {}
    for name, value in fields:
        if not headers.get(name):
            headers[name] = value
        elif name == "x-robots-tag":  # each may name its own robot
            headers[name] += f" | {value}"
        elif name not in _FIRST_COUNTS:
            headers[name] += f", {value}"
    if "," in headers.get("content-type", ""):
        headers["content-type"] = _content_type(headers["content-type"])
    return headers


def _content_type(joined: str) -> str:
    """As the Fetch standard has it: the last type counts, and may inherit an earlier charset."""
    chosen, chosen_type = "", ""
    for value in map(str.strip, _MEDIA_TYPE.findall(joined)):
        media_type = value.partition(";")[0].strip().lower()
        is_valid = "/" in media_type and media_type != "*/*"
        if is_valid and (media_type != chosen_type or "charset=" in value.lower()):
            chosen, chosen_type = value, media_type
    return chosen
