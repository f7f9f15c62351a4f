"""Read an answer's status line and headers as tolerantly as browsers do.

http.client takes a 103 for the final answer, stops at a malformed line, and refuses more than
100 headers.
"""

import http.client
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

_MOST_BYTES = 256 * 1024  # as in Chromium; interim answers count too
_INTERIM = re.compile(r"HTTP/\S+\s+1\d\d\b")
_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_FRAMING = ("connection", "content-length", "keep-alive", "transfer-encoding")
_FIRST_COUNTS = {"etag", "last-modified", "location", "refresh", "retry-after"}
_MEDIA_TYPE = re.compile(r'(?:[^,"]|"[^"]*")+')


class TolerantResponse(http.client.HTTPResponse):
    """Reads the headers itself, and shows http.client only those that delimit the body."""

    def begin(self) -> None:
        stream: Any = self.fp
        status, fields = _read_final_head(stream)
        framing = {name: value for name, value in fields if name in _FRAMING}
        if framing.get("transfer-encoding", "").lower().endswith("chunked"):
            framing["transfer-encoding"] = "chunked"
        lines = [status, *(f"{name}: {value}" for name, value in framing.items()), "", ""]
        head: Any = io.BytesIO("\r\n".join(lines).encode("latin-1"))
        self.fp = head
        try:
            super().begin()
        finally:
            self.fp = stream
        self.headers = self.msg = http.client.HTTPMessage()
        for name, value in fields:
            self.headers.set_raw(name, value)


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
