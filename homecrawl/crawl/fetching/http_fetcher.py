"""One HTTP exchange with requests: no redirects, no retries, every limit enforced.

It uses the adapter without a Session, so the threads share one connection per host and nothing
is taken from .netrc or the environment.
"""

import re
import ssl
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import cast

import requests
import urllib3
from requests.structures import CaseInsensitiveDict

from homecrawl import urls
from homecrawl.crawl.fetching import credentials, headers, tls
from homecrawl.crawl.fetching.address_guard import Guard, system_resolver
from homecrawl.crawl.fetching.bodies import read_body
from homecrawl.crawl.fetching.cookies import Cookies
from homecrawl.crawl.fetching.messages import REDIRECTS, FetchError, Request, Response
from homecrawl.crawl.fetching.transport import Exchange, GuardedAdapter, Watchdog
from homecrawl.errors import Refused
from homecrawl.reasons import Reason
from homecrawl.rules.logins import Logins
from homecrawl.settings import Settings

_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_NETWORK_ERRORS = OSError, urllib3.exceptions.HTTPError, ValueError
_PROMPT_REFRESH_SECONDS = 10  # a slower one is a session timeout or a slide show
_ISSUER_BYTES, _ISSUER_REDIRECTS = 200_000, 3


class HttpFetcher:
    """The built-in fetcher. Any number of threads may call it."""

    def __init__(
        self, settings: Settings, guard: Guard, home: Path, starts: list[str], logins: Logins
    ) -> None:
        crawl = settings.crawl
        self._settings, self._guard = settings, guard
        self._headers = {
            "User-Agent": crawl.user_agent,
            "Accept": _ACCEPT,
            "Accept-Encoding": "gzip",
        }
        self._origin_headers = credentials.headers_by_origin(settings, starts)
        self._proxy = credentials.read_proxy(crawl.proxy)
        ca_bundle = home / Path(crawl.ca_bundle).expanduser() if crawl.ca_bundle else None
        self._trust = tls.Trust(ca_bundle)
        if not all(host.verify for host in settings.hosts.values()):  # the user's own exception
            warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
        self._cookies = Cookies(settings, logins)
        self._adapter = GuardedAdapter(crawl.per_host, self._proxy, self._trust)
        self._watchdog = Watchdog()

    def __call__(self, request: Request) -> Response:
        resolve = system_resolver if self._proxy else self._guard.addresses
        exchange = Exchange(request.seconds, resolve)
        try:
            with self._watchdog.watching(exchange):
                response = self._fetch(request, exchange)
        except _NETWORK_ERRORS as error:
            if not exchange.is_cut:
                raise _explain(error) from None
        except FetchError:
            if not exchange.is_cut:
                raise
        if exchange.is_cut:
            raise FetchError(Reason.TOO_SLOW, "see limits.request_seconds")
        return _refresh_as_redirect(response, request.url)

    def _fetch(self, request: Request, exchange: Exchange) -> Response:
        url = request.url
        own = self._origin_headers.get(urls.origin(url), {})
        prepared = self._prepare(url, {**request.headers, **own})
        self._cookies.add_to(prepared, url)
        try:
            answer = self._send(prepared, exchange, self._context_for(url))
        except requests.exceptions.SSLError as error:
            if not tls.has_unknown_issuer(error):
                raise
            answer = self._send_with_other_trust(prepared, url, exchange, error)
        if "set-cookie" in answer.headers:
            self._cookies.keep(prepared, url, answer)
        return _read(answer, request)

    def _prepare(self, url: str, extra_headers: Mapping[str, str]) -> requests.PreparedRequest:
        if self._proxy:
            with suppress(OSError):  # only the proxy may be able to resolve names
                self._guard.addresses(urls.hostname(url), 0)
        prepared = requests.PreparedRequest()
        prepared.method, prepared.url = "GET", _STRAY_PERCENT.sub("%25", url)
        prepared.headers = CaseInsensitiveDict({**self._headers, **extra_headers})
        return prepared

    def _context_for(self, url: str) -> ssl.SSLContext | None:
        if not url.startswith("https:"):
            return None
        host = self._settings.for_host(url)
        is_exempt = host is not None and not host.verify
        return self._trust.unverified if is_exempt else self._trust.context_for(urls.host(url))

    def _send(
        self, prepared: requests.PreparedRequest, exchange: Exchange, context: ssl.SSLContext | None
    ) -> urllib3.HTTPResponse:
        exchange.context = context
        exchange.closes_connection = prepared.headers.get("Connection") == "close"
        answer = self._adapter.send(
            prepared,
            stream=True,
            timeout=exchange.seconds_left,
            verify=context is None or context.verify_mode != ssl.CERT_NONE,
            proxies={"all": self._proxy.url} if self._proxy else None,
        )
        return cast(urllib3.HTTPResponse, answer)

    def _send_with_other_trust(
        self, prepared: requests.PreparedRequest, url: str, exchange: Exchange, failure: Exception
    ) -> urllib3.HTTPResponse:
        """Many servers leave out an intermediate certificate, which browsers then download."""
        with exchange.handshake_only(), suppress(*_NETWORK_ERRORS):
            self._send(self._prepare(url, {}), exchange, self._trust.unverified)
        download = partial(self._download_issuer, exchange)
        for context in self._trust.alternatives(urls.host(url), exchange.certificate, download):
            with suppress(requests.exceptions.SSLError):
                return self._send(prepared, exchange, context)
        raise failure

    def _download_issuer(self, exchange: Exchange, address: str) -> bytes:
        """Through the guard, and with no login or cookie. Empty if it cannot be had."""
        url = urls.join(address)
        with suppress(Refused, FetchError, *_NETWORK_ERRORS):
            for _ in range(1 + _ISSUER_REDIRECTS):
                if url is None:
                    break
                request = Request(url, {}, exchange.seconds_left, lambda *_: _ISSUER_BYTES)
                answer = self._send(self._prepare(url, {}), exchange, self._context_for(url))
                response = _read(answer, request)
                if response.status not in REDIRECTS:
                    return response.body
                url = urls.join(response.location, url)
        return b""

    def close(self) -> None:
        self._watchdog.close()
        self._adapter.close()


def _read(answer: urllib3.HTTPResponse, request: Request) -> Response:
    try:
        found = headers.combined(answer.headers.iteritems())
        return Response(answer.status, found, read_body(answer, found, request))
    finally:
        answer.close()  # a connection that was read to its end is already back in the pool
        answer.release_conn()


def _refresh_as_redirect(response: Response, url: str) -> Response:
    """A browser does not stay on a page whose Refresh header sends it on at once."""
    if response.status != 200 or "refresh" not in response.headers:
        return response
    is_page = "html" in response.header("content-type").lower()
    is_prompt = is_page and response.refresh_seconds <= _PROMPT_REFRESH_SECONDS
    if (is_prompt or not response.body.strip()) and (target := response.refresh_target(url)):
        return Response(302, {"location": target})
    return response


def _explain(error: Exception) -> FetchError:
    """In our own words, because the libraries' messages are long and hold whole URLs."""
    errors = requests.exceptions
    if isinstance(error, errors.ProxyError):
        return FetchError(Reason.UNREACHABLE, "the proxy did not connect")
    if isinstance(error, errors.SSLError):
        if fault := tls.verification_error(error):
            return FetchError(Reason.CERTIFICATE, fault.verify_message.strip(" ."))
        return FetchError(Reason.UNREACHABLE, "no secure connection could be made")
    if isinstance(error, errors.Timeout | urllib3.exceptions.TimeoutError):
        return FetchError(Reason.TOO_SLOW, "see limits.request_seconds")
    cause = getattr(error.args[0], "reason", None) if error.args else None
    if isinstance(cause, urllib3.exceptions.NewConnectionError):
        return FetchError(Reason.UNREACHABLE, str(cause).rpartition(": ")[2])
    return FetchError(Reason.BROKEN_ANSWER, "the answer was cut short or was not HTTP")
