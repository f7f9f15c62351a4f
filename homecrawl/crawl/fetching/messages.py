"""What a fetcher is asked and what it answers. Any callable of this shape can be one."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

UNREACHABLE, CERTIFICATE, TIMEOUT, BROKEN = "unreachable", "certificate", "too slow", "broken"
REDIRECTS = (301, 302, 303, 307, 308)


class Request(NamedTuple):
    url: str
    headers: Mapping[str, str]
    seconds: float  # for the whole exchange
    # Given the Content-Type and the body's first bytes: the most bytes wanted. Raises Refused
    # for an unwanted body. A fetcher may ignore this; it only saves the download.
    most_bytes: Callable[[str, bytes], int]


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes = b""  # decoded; it may stop anywhere past `most_bytes`

    def header(self, name: str) -> str:
        """Whatever the case of the names. Give `name` in lower case."""
        if (value := self.headers.get(name)) is not None:
            return value
        return next((value for key, value in self.headers.items() if key.lower() == name), "")


class FetchError(Exception):
    """A failure that may pass: the URL stays queued."""

    def __init__(self, kind: str = UNREACHABLE, detail: str = "") -> None:
        super().__init__(kind, detail)
        self.kind, self.detail = kind, detail

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}" if self.detail else self.kind


Fetcher = Callable[[Request], Response]
