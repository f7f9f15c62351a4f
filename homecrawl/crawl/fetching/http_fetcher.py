"""One HTTP exchange with requests: no redirects, no retries, every limit enforced.

It uses the adapter without a Session, so the threads share one connection per host and nothing
is taken from .netrc or the environment.
"""

import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import requests
import urllib3
from requests.cookies import RequestsCookieJar, extract_cookies_to_jar, get_cookie_header
from requests.structures import CaseInsensitiveDict

from homecrawl import urls
from homecrawl.crawl.fetching import logins, messages
from homecrawl.crawl.fetching.address_guard import Guard, system_resolver
from homecrawl.crawl.fetching.messages import FetchError, Request, Response
from homecrawl.crawl.fetching.transport import Flight, GuardedAdapter, Watchdog
from homecrawl.errors import Refused, UsageError
from homecrawl.extract.file_types import SNIFF_BYTES
from homecrawl.reasons import Reason
from homecrawl.settings import Settings

_CHUNK = 1 << 18
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


class HttpFetcher:
    def __init__(self, settings: Settings, guard: Guard, home: Path, starts: list[str]) -> None:
        crawl = settings.crawl
        self._settings, self._guard = settings, guard
        self._headers = {
            "User-Agent": crawl.user_agent,
            "Accept": _ACCEPT,
            "Accept-Encoding": "gzip",
        }
        self._origin_headers = logins.headers_by_origin(settings, starts)
        self._proxy = logins.expand(crawl.proxy, "crawl.proxy")
        if self._proxy and not (self._proxy.startswith("http") and urls.join(self._proxy)):
            raise UsageError("homecrawl.toml: crawl.proxy must be a URL such as http://proxy:3128")
        self._trusted = str(home / Path(crawl.ca_bundle).expanduser()) if crawl.ca_bundle else True
        if isinstance(self._trusted, str) and not Path(self._trusted).exists():
            raise UsageError(f"homecrawl.toml: crawl.ca_bundle: there is no {self._trusted}")
        if not all(host.verify for host in settings.hosts.values()):  # the user's own exception
            warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
        self._jars: dict[str, RequestsCookieJar] = {}
        self._adapter = GuardedAdapter(crawl.per_host)
        self._watchdog = Watchdog()

    def __call__(self, request: Request) -> Response:
        flight = Flight(request.seconds, system_resolver if self._proxy else self._guard.addresses)
        try:
            with self._watchdog.watching(flight):
                response = self._exchange(request)
        except (OSError, urllib3.exceptions.HTTPError, ValueError) as error:
            if not flight.is_cut:
                raise _explain(error) from None
        if flight.is_cut:
            raise FetchError(messages.TIMEOUT, "see limits.request_seconds")
        return response

    def _exchange(self, request: Request) -> Response:
        url, host = request.url, self._settings.for_host(request.url)
        if self._proxy:
            with suppress(OSError):  # only the proxy may be able to resolve names
                self._guard.addresses(urls.hostname(url), 0)
        prepared = requests.PreparedRequest()
        prepared.method, prepared.url = "GET", _STRAY_PERCENT.sub("%25", url)
        prepared.headers = CaseInsensitiveDict(self._headers)
        prepared.headers.update(
            {**request.headers, **self._origin_headers.get(urls.origin(url), {})}
        )
        jar = self._jars.get(self._jar_name(url)) if self._jars else None
        if jar is not None and (cookies := get_cookie_header(jar, prepared)):
            prepared.headers["Cookie"] = cookies
        answer = self._adapter.send(
            prepared,
            stream=True,
            timeout=request.seconds,
            verify=self._trusted if host is None or host.verify else False,
            proxies={"all": self._proxy} if self._proxy else None,
        )
        try:
            if answer.cookies:
                jar = self._jars.setdefault(self._jar_name(url), RequestsCookieJar())
                extract_cookies_to_jar(jar, prepared, answer.raw)
            headers = {name.lower(): value for name, value in answer.headers.items()}
            if "x-robots-tag" in headers:  # each may name its own robot
                headers["x-robots-tag"] = " | ".join(answer.raw.headers.getlist("x-robots-tag"))
            return Response(answer.status_code, headers, _body(answer.raw, headers, request))
        finally:
            answer.close()  # a connection that was read to its end is already back in the pool

    def _jar_name(self, url: str) -> str:
        """One for each site. A session that a login opened stays with that login's host."""
        is_login = logins.is_login(self._settings.for_host(url))
        return urls.origin(url) if is_login else urls.domain(urls.hostname(url))

    def close(self) -> None:
        self._watchdog.close()
        self._adapter.close()


def _body(raw: urllib3.HTTPResponse, headers: dict[str, str], request: Request) -> bytes:
    if raw.status not in (200, 203):
        if raw.length_remaining is not None and raw.length_remaining < _CHUNK:
            raw.drain_conn()
        return b""
    parts: list[bytes] = []
    size, most = 0, None
    for part in _decoded(raw, headers.get("content-encoding", "").strip().lower()):
        parts.append(part)
        size += len(part)
        if most is None and size >= SNIFF_BYTES:
            most = request.most_bytes(headers.get("content-type", ""), b"".join(parts))
        if most is not None and size > most:
            break
    return b"".join(parts)


def _decoded(raw: urllib3.HTTPResponse, encoding: str) -> Iterator[bytes]:
    """Inflated here, because urllib3 passes a stream that was cut short as whole."""
    if encoding in ("br", "zstd", "compress"):
        raise Refused(
            Reason.NOT_A_PAGE, f"sent with Content-Encoding {encoding}, which was not asked for"
        )
    is_packed, inflater = encoding in ("gzip", "x-gzip", "deflate"), None
    while not raw.closed and (data := raw.read1(_CHUNK, decode_content=False)):
        if not is_packed:
            yield data
            continue
        while data:
            if inflater and inflater.eof and not data.startswith(b"\x1f"):
                break  # padding after the stream
            if inflater is None or inflater.eof:
                is_bare = encoding == "deflate" and data[0] & 0x0F != 8
                inflater = zlib.decompressobj(-15 if is_bare else 47)
            try:
                yield inflater.decompress(data, _CHUNK)
            except zlib.error:
                raise FetchError(messages.BROKEN, "the compressed body is damaged") from None
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if inflater:
        yield inflater.flush()
        if not inflater.eof:
            raise FetchError(messages.BROKEN, "the compressed body is cut short")


def _explain(error: Exception) -> FetchError:
    """In our own words: the libraries' messages are long, and can hold a proxy's password."""
    text, errors = str(error), requests.exceptions
    if isinstance(error, errors.ProxyError):
        return FetchError(messages.UNREACHABLE, "the proxy did not connect")
    if isinstance(error, errors.SSLError):
        if why := re.search(r"verify failed: ([^(]*)", text):
            return FetchError(messages.CERTIFICATE, why[1].strip(" ."))
        return FetchError(messages.UNREACHABLE, "no secure connection could be made")
    if isinstance(error, errors.Timeout | urllib3.exceptions.TimeoutError):
        return FetchError(messages.TIMEOUT, "see limits.request_seconds")
    cause = getattr(error.args[0], "reason", None) if error.args else None
    if isinstance(cause, urllib3.exceptions.NewConnectionError):
        return FetchError(messages.UNREACHABLE, str(cause).rpartition(": ")[2])
    return FetchError(messages.BROKEN, "the answer was cut short or was not HTTP")
