"""Connections for requests that go only where the guard allows, and can be cut off at any time."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool, PoolManager
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import NewConnectionError

_current = threading.local()
_HOSTS_KEPT_OPEN = 150  # well under the 256 open files that macOS allows by default


class Flight:
    """One request, from its first byte to its last."""

    def __init__(self, seconds: float, addresses: Callable[[str, int], list[str]]) -> None:
        self.deadline, self.addresses = time.monotonic() + seconds, addresses
        self.socket: socket.socket | None = None
        self.is_cut = False  # a response that was cut off can look complete

    def cut(self) -> None:
        self.is_cut = True
        if isinstance(self.socket, socket.socket):
            with suppress(OSError):
                socket.socket.shutdown(self.socket, socket.SHUT_RDWR)


class Watchdog:
    """Enforces deadlines. A socket's own timeout starts afresh with every byte."""

    def __init__(self) -> None:
        self._flights: set[Flight] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def watching(self, flight: Flight) -> Iterator[None]:
        _current.flight = flight
        self._flights.add(flight)
        try:
            yield
        finally:
            self._flights.discard(flight)

    def _watch(self) -> None:
        while not self._closed.wait(0.1):
            for flight in list(self._flights):
                if time.monotonic() > flight.deadline:
                    flight.cut()

    def close(self) -> None:
        self._closed.set()
        for flight in list(self._flights):
            flight.cut()


class _Connection(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        flight: Flight = _current.flight
        failure = OSError("no address")
        try:
            addresses = flight.addresses(self.host, self.port)
        except (OSError, UnicodeError):
            raise NewConnectionError(self, "the host name was not found") from None
        for tried, address in enumerate(addresses):
            # A dead first address must leave time for the next.
            seconds = (flight.deadline - time.monotonic()) / min(2, len(addresses) - tried)
            try:
                connected = socket.create_connection((address, self.port), max(seconds, 0.01))
            except OSError as error:
                failure = error
                continue
            connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            flight.socket = connected
            return connected
        raise NewConnectionError(self, (failure.strerror or str(failure)).lower())

    def getresponse(self) -> Any:
        _current.flight.socket = self.sock
        return super().getresponse()


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


class GuardedAdapter(HTTPAdapter):
    """Use it inside `Watchdog.watching`."""

    def __init__(self, per_host: int) -> None:
        super().__init__(
            pool_connections=max(8, _HOSTS_KEPT_OPEN // per_host), pool_maxsize=per_host
        )
        _guard(self.poolmanager)

    def proxy_manager_for(self, proxy: str, **options: Any) -> PoolManager:
        return _guard(super().proxy_manager_for(proxy, **options))


def _guard(manager: PoolManager) -> PoolManager:
    manager.pool_classes_by_scheme = {"http": _Pool, "https": _SecurePool}
    return manager
