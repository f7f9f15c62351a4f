"""Many hosts can share one server, so connections are also limited for each public address."""

import ipaddress
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from homecrawl import urls
from homecrawl.crawl.fetching import address_guard
from homecrawl.crawl.fetching.address_guard import Resolver
from homecrawl.crawl.threads import Threads
from homecrawl.settings import CrawlSettings


class Addresses:
    """The address of each host, and how many requests are under way to each address."""

    def __init__(
        self,
        resolver: Resolver,
        settings: CrawlSettings,
        threads: Threads,
        is_direct: Callable[[str], bool],
    ) -> None:
        """`is_direct` tells whether we connect to a host ourselves, under that name."""
        self._resolver, self._threads, self._is_direct = resolver, threads, is_direct
        self._per_host, self._most = settings.per_host, max(settings.per_address, settings.per_host)
        self._address_of: dict[str, str | None] = {}  # None for one that is not limited
        self._being_looked_up: set[str] = set()
        self._hosts_at: dict[str, set[str]] = defaultdict(set)
        self._active: Counter[str | None] = Counter()
        self._unused: dict[str, list[str]] = {}

    def resolve(self, name: str, port: int) -> list[str]:
        """The fetcher's resolver. Its first answer for a name is the one that we looked up."""
        return self._unused.pop(name, None) or self._resolver(name, port)

    def has_room(self, host: str) -> bool:
        """False also while the host's address is being looked up, which this starts."""
        if host in self._address_of:
            address = self._address_of[host]
            return address is None or self._active[address] < self._most
        if not self._is_direct(host):
            self._address_of[host] = None
            return True
        if host not in self._being_looked_up:
            self._being_looked_up.add(host)
            self._threads.submit(partial(self._look_up, host), partial(self._learn, host))
        return False

    def _look_up(self, host: str) -> str | None:
        """Runs in a fetch thread. The host's address, if that is a public one."""
        name, port = urls.hostname(f"http://{host}/"), host.rpartition("]")[2].partition(":")[2]
        with suppress(OSError, ValueError):  # the request itself will report it
            found = self._unused[name] = self._resolver(name, int(port or 0))
            public = [text for text in found if address_guard.is_public(ipaddress.ip_address(text))]
            return min(public, default=None)  # not the first, since name servers rotate them
        return None

    def _learn(self, host: str, address: str | None) -> None:
        self._being_looked_up.discard(host)
        self._address_of[host] = address
        if address:
            self._hosts_at[address].add(host)

    def is_crowded(self, host: str) -> bool:
        """Whether idle connections of the hosts at this address could pass the limit."""
        address = self._address_of.get(host)
        return address is not None and len(self._hosts_at[address]) * self._per_host > self._most

    def started(self, host: str) -> None:
        self._active[self._address_of.get(host)] += 1

    def finished(self, host: str) -> None:
        self._active[self._address_of.get(host)] -= 1
