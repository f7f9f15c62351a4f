"""Connections for requests that go only where the guard allows, and can be cut off at any time."""

import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

from requests import PreparedRequest
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool, PoolManager
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import NewConnectionError
from urllib3.util import parse_url

from homecrawl import urls
from homecrawl.crawl.fetching.credentials import Proxy
from homecrawl.crawl.fetching.headers import TolerantResponse
from homecrawl.crawl.fetching.tls import Trust

_current = threading.local()
_HOSTS_KEPT_OPEN = 150  # well under the 256 open files that macOS allows by default
_parse_origin = lru_cache(maxsize=1000)(parse_url)


class Exchange:
    """One request and its answer, as the connection and the watchdog see them."""

    def __init__(self, seconds: float, addresses: Callable[[str, int], list[str]]) -> None:
        self.deadline, self.addresses = time.monotonic() + seconds, addresses
        self.socket: socket.socket | None = None
        self.is_cut = False  # a response that was cut off can look complete
        self.context: ssl.SSLContext | None = None  # for a new https connection
        self.closes_connection = False
        self.certificate, self.stops_after_handshake = b"", False

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.01)

    @contextmanager
    def handshake_only(self) -> Iterator[None]:
        """Within this, a new https connection notes `certificate` and fails, with nothing sent."""
        self.stops_after_handshake = True
        try:
            yield
        finally:
            self.stops_after_handshake = False

    def cut(self) -> None:
        self.is_cut = True
        if isinstance(self.socket, socket.socket):
            with suppress(OSError):
                socket.socket.shutdown(self.socket, socket.SHUT_RDWR)


class Watchdog:
    """Enforces deadlines. A socket's own timeout starts afresh with every byte."""

    def __init__(self) -> None:
        self._exchanges: set[Exchange] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def watching(self, exchange: Exchange) -> Iterator[None]:
        _current.exchange = exchange
        self._exchanges.add(exchange)
        try:
            yield
        finally:
            self._exchanges.discard(exchange)

    def _watch(self) -> None:
        while not self._closed.wait(0.1):
            for exchange in list(self._exchanges):
                if time.monotonic() > exchange.deadline:
                    exchange.cut()

    def close(self) -> None:
        self._closed.set()
        for exchange in list(self._exchanges):
            exchange.cut()


class _Response(TolerantResponse):
    def begin(self) -> None:
        super().begin()
        # A server that was asked to close the connection need not say that it will.
        self.will_close = self.will_close or _current.exchange.closes_connection


class _Connection(HTTPConnection):
    response_class = _Response

    def _new_conn(self) -> socket.socket:
        exchange: Exchange = _current.exchange
        failure = OSError("no address")
        try:
            addresses = exchange.addresses(self.host, self.port)
        except OSError, UnicodeError:
            raise NewConnectionError(self, "the host name was not found") from None
        for tried, address in enumerate(addresses):
            # A dead first address must leave time for the next.
            seconds = exchange.seconds_left / min(2, len(addresses) - tried)
            try:
                connected = socket.create_connection((address, self.port), seconds)
            except OSError as error:
                failure = error
                continue
            connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            exchange.socket = connected
            return connected
        raise NewConnectionError(self, (failure.strerror or str(failure)).lower())

    def getresponse(self) -> Any:
        _current.exchange.socket = self.sock
        return super().getresponse()


class _SecureConnection(_Connection, HTTPSConnection):
    def connect(self) -> None:
        exchange: Exchange = _current.exchange
        self.ssl_context = exchange.context
        super().connect()
        if exchange.stops_after_handshake:
            secured: Any = self.sock
            exchange.certificate = secured.getpeercert(binary_form=True) or b""
            self.close()
            raise ConnectionAbortedError("only the certificate was wanted")


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


class GuardedAdapter(HTTPAdapter):
    """An adapter with those connections. Use it inside `Watchdog.watching`. Its `send` returns
    urllib3's own response."""

    def __init__(self, per_host: int, proxy: Proxy | None, trust: Trust) -> None:
        self._proxy, self._trust = proxy, trust
        super().__init__(
            pool_connections=max(8, _HOSTS_KEPT_OPEN // per_host), pool_maxsize=per_host
        )
        _guard(self.poolmanager)

    def get_connection_with_tls_context(
        self, request: PreparedRequest, verify: Any, proxies: Any = None, cert: Any = None
    ) -> Any:
        """This and the next two leave out what a crawl does not use, a tenth of its time."""
        if proxies:
            return super().get_connection_with_tls_context(request, verify, proxies, cert)
        origin = _parse_origin(urls.origin(str(request.url)))
        checks = {"cert_reqs": "CERT_REQUIRED" if verify else "CERT_NONE"}
        return self.poolmanager.connection_from_host(
            origin.host, origin.port, origin.scheme, checks
        )

    def request_url(self, request: PreparedRequest, proxies: Any) -> str:
        if proxies:
            return super().request_url(request, proxies)
        url = str(request.url)
        return url.removeprefix(urls.origin(url))

    def build_response(self, req: PreparedRequest, resp: Any) -> Any:
        return resp

    def proxy_manager_for(self, proxy: str, **options: Any) -> PoolManager:
        if proxy.startswith("https:"):
            options["proxy_ssl_context"] = self._trust.context_for(proxy)
        return _guard(super().proxy_manager_for(proxy, **options))

    def proxy_headers(self, proxy: str) -> dict[str, str]:
        return self._proxy.headers if self._proxy else {}

    def cert_verify(self, *_: Any, **__: Any) -> None:
        """The exchange's context holds the authorities. requests would load its own into it."""


def _guard(manager: PoolManager) -> PoolManager:
    manager.pool_classes_by_scheme = {"http": _Pool, "https": _SecurePool}
    return manager
