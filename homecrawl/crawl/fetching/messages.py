"""What a fetcher is asked and what it answers. Any callable of this shape can be one."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from homecrawl import urls
from homecrawl.reasons import Reason, Refusal

_PASSING = (Reason.UNREACHABLE, Reason.CERTIFICATE, Reason.TOO_SLOW, Reason.BROKEN_ANSWER)
REDIRECTS = (301, 302, 303, 307, 308)
_REFRESH = re.compile(r"\s*([\d.]+)\s*[;, ]\s*(?:url\s*=\s*)?(['\"]?)(.+?)\2?\s*$", re.I)


class Request(NamedTuple):
    """One GET request."""

    url: str
    headers: Mapping[str, str]
    seconds: float  # for the whole exchange
    # Given the Content-Type and the body's first bytes: the most bytes wanted. Raises Refused
    # for an unwanted body. A fetcher may ignore this; it only saves the download.
    most_bytes: Callable[[str, bytes], int]


class Response(NamedTuple):
    """A server's final answer to one request."""

    status: int
    headers: Mapping[str, str]
    body: bytes = b""  # decompressed; it may stop anywhere past `most_bytes`

    def header(self, name: str) -> str:
        """Whatever the case of the names. Give `name` in lower case."""
        if (value := self.headers.get(name)) is not None:
            return value
        return next((value for key, value in self.headers.items() if key.lower() == name), "")

    @property
    def location(self) -> str:
        return _as_url(self.header("location"))

    def refresh_target(self, url: str) -> str | None:
        """Where a Refresh header leads from `url`, if that is another page."""
        found = _REFRESH.match(self.header("refresh"))
        target = urls.normalize(_as_url(found[3]), url) if found else None
        return None if target == urls.normalize(url) else target

    @property
    def refresh_seconds(self) -> int:
        found = _REFRESH.match(self.header("refresh"))
        return int(found[1].partition(".")[0][:9] or 0) if found else 0


def _as_url(value: str) -> str:
    """Headers arrive as Latin-1. Browsers send a URL's bytes back as they came, in any encoding."""
    try:
        raw = value.encode("latin-1")
    except UnicodeEncodeError:  # a fetcher of the user's has decoded it
        return value
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return "".join(chr(byte) if byte < 128 else f"%{byte:02X}" for byte in raw)


class FetchError(Exception):
    """A failure that may pass: the URL stays queued."""

    def __init__(self, kind: Reason | str = Reason.UNREACHABLE, detail: str = "") -> None:
        """A fetcher of the user's may pass any text as `kind`. It counts as unreachable."""
        super().__init__(kind, detail)
        self.kind, self.detail = kind, detail

    @property
    def refusal(self) -> Refusal:
        if self.kind in _PASSING:
            return Refusal(Reason(self.kind), self.detail)
        return Refusal(Reason.UNREACHABLE, str(self))

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}" if self.detail else str(self.kind)


Fetcher = Callable[[Request], Response]
