"""Keeps a crawl out of the user's own network, unless the user named the host."""

import ipaddress
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress

from homecrawl import urls
from homecrawl.errors import Refused
from homecrawl.reasons import Reason
from homecrawl.settings import host_key

Resolver = Callable[[str, int], list[str]]
Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_CARRIES_IPV4 = [ipaddress.ip_network(n) for n in ("::/96", "::ffff:0:0:0/96", "64:ff9b::/96")]
_ALSO_LOCAL = [ipaddress.ip_network(n) for n in ("fec0::/10", "64:ff9b:1::/48", "192.0.0.0/24")]


def system_resolver(name: str, port: int) -> list[str]:
    if name.endswith(".localhost"):  # as browsers do (RFC 6761), and not every system does
        name = "localhost"
    found = socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[4][0]) for address in found))


def is_public(address: Address) -> bool:
    if isinstance(address, ipaddress.IPv6Address):
        inner = address.ipv4_mapped or address.sixtofour or (address.teredo or [None, None])[1]
        if any(address in network for network in _CARRIES_IPV4):
            inner = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)
        if inner:
            return is_public(inner)
    is_local = address.is_multicast or any(address in network for network in _ALSO_LOCAL)
    return address.is_global and not is_local


class Guard:
    """Resolves host names, and hands out only the addresses that a crawl may reach."""

    def __init__(
        self,
        allowed: Iterable[str],
        resolve: Resolver = system_resolver,
        start_hosts: Iterable[str] = (),
    ) -> None:
        """`allowed` holds host names, addresses, and networks such as 192.168.1.0/24. An address
        there is open to every name that resolves to it, and one in `start_hosts` is not."""
        self._resolve = resolve
        self._names = set(start_hosts)
        self._networks: list[ipaddress.IPv4Network | ipaddress.IPv6Network] = []
        for item in allowed:
            try:
                self._networks.append(ipaddress.ip_network(item.strip(), strict=False))
            except ValueError:
                self._names.add(name := urls.hostname(f"http://{host_key(item.strip())}/"))
                with suppress(ValueError):  # an address that was typed with a port or a scheme
                    self._networks.append(ipaddress.ip_network(name))

    def addresses(self, name: str, port: int) -> list[str]:
        """The addresses that may be connected to. Connect to these, never to the name again."""
        found = self._resolve(name, port)
        if name in self._names:
            return found
        if allowed := [text for text in found if self._may_reach(ipaddress.ip_address(text))]:
            return allowed
        if not found:
            raise socket.gaierror(f"no address for {name}")
        raise Refused(
            Reason.PRIVATE_ADDRESS, f'{found[0]}; to crawl it, add "{name}" to crawl.allow_private'
        )

    def _may_reach(self, address: Address) -> bool:
        return is_public(address) or any(address in network for network in self._networks)
