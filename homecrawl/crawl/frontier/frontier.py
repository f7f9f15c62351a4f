"""Every URL that the crawl has met, and a queue for each host.

All of it is derived from the cache. Changes reach the disk together at `commit`, which the loop
calls only between pages, so a page's "done" is never saved without its links.

Rows: u/KEY a Record; q/HOST RANK SEQUENCE a queued URL; d/KEY one that waits for a later run;
l/KEY the fingerprints of a page's links; h/HOST its number of queued URLs; "meta".
"""

from collections import Counter, deque
from collections.abc import Iterator

import msgspec
from msgspec import Struct, field

from homecrawl import urls
from homecrawl.storage.cache import Cache
from homecrawl.storage.store import Store

QUEUED, CACHED, REDIRECT, FAILED, SKIPPED = "queued", "cached", "redirect", "failed", "skipped"
SITEMAP = "sitemap"
FIRST, LAST = 0, 9999  # ranks in a host's queue; otherwise the depth decides
_RECORDS_IN_MEMORY = 40_000
_READ_AHEAD = 128


class Record(Struct, array_like=True, gc=False):
    url: str
    depth: int
    spare: int  # hops that are left, for a URL outside the scope
    parent: str = ""
    state: str = ""
    reason: str = ""
    detail: str = ""
    slot: str = ""  # its row in a queue
    stamp: int = 0  # of its files in the cache, when they were last read
    size: int = 0
    outside: bool = False
    sitemap: bool = False
    unread: bool = True  # its links have not been followed from this depth
    stale: bool = False  # ask the server again, although it is cached
    chained: bool = False  # found on a page whose URL has the same shape
    hollow: bool = False  # looks empty without JavaScript
    rendered: bool = False
    looped: bool = False  # has had its second chance in a redirect loop
    ask: str = ""  # the spelling that the server insists on
    redirects: int = 0  # in the chain that led here
    strikes: int = 0  # runs in which it failed
    failed_at: float = 0

    def restamp(self, cache: Cache) -> None:
        self.stamp, self.size = cache.stamp(urls.key(self.url))[:2]


class Refresh(Struct):
    started: float
    full: bool
    queued_to: str = ""  # the last record that has been put back in the queue; "~" for all


class Meta(Struct):
    sequence: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    reach: list[str] = field(default_factory=list)  # what the depths and hops were worked out under
    rules: str = ""  # the marks of the rules and settings that every record has been judged by
    settings: str = ""
    renders: bool = False
    ask_again: bool = False  # some URLs were skipped for a reason that may not last
    checked: bool = False  # against the cache folder, since the records were last cleared
    refresh: Refresh | None = None
    asked_again: dict[str, int] = field(default_factory=dict)  # live pages in a refresh, by host
    left_out: dict[str, int] = field(default_factory=dict)  # links to outside hosts
    problems: dict[str, str] = field(default_factory=dict)  # by host
    running: bool = False  # still set after a kill
    finished: bool = False  # the last run ended for lack of work
    last_request: float = 0


_encode = msgspec.msgpack.encode
_decode = msgspec.msgpack.Decoder(Record).decode


class Frontier:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.meta = store.load("meta", Meta) or Meta()
        self.queued = Counter({key[2:]: int(count) for key, count in store.scan("h/")})
        self.recent: dict[str, Record] = {}
        self._has_all = not store.first("u/", 1)  # so the disk need not be asked
        self.taken: dict[str, Record] = {}  # queued, and being worked on
        self.woken: set[str] = set()  # hosts with new work; the loop empties this
        self._ahead: dict[str, deque[tuple[str, str]]] = {}
        self._busy: Counter[str] = Counter()
        self._changed: dict[str, Record] = {}
        self._changed_hosts: set[str] = set()

    def get(self, url: str) -> Record | None:
        record = self.recent.get(url)
        if record is None and not self._has_all and (data := self.store.get(f"u/{urls.key(url)}")):
            record = self.recent[url] = _decode(data)
        return record

    def save(self, record: Record) -> None:
        self.recent[record.url] = self._changed[record.url] = record

    def move(self, record: Record, state: str, reason: str = "", detail: str = "") -> None:
        """Give the record a new state, and take it out of any queue."""
        counts = self.meta.counts
        if record.state:
            counts[record.state] -= 1
        counts[state] = counts.get(state, 0) + 1
        self.release(record)
        if record.slot:
            self.store.put(record.slot, None)
            self._count(record, -1)
        record.state, record.reason, record.detail, record.slot = state, reason, detail, ""
        self.save(record)

    def enqueue(self, record: Record, rank: int | None = None, reason: str = "") -> None:
        self.move(record, QUEUED, reason)
        host, rank = (
            urls.host(record.url),
            min(record.depth + 1, LAST - 1) if rank is None else rank,
        )
        self.meta.sequence += 1
        record.slot = f"q/{host} {rank:04}{self.meta.sequence:011x}"
        self.store.put(record.slot, record.url.encode())
        self._count(record, 1)
        self.woken.add(host)
        if (ahead := self._ahead.get(host)) and record.slot < ahead[-1][0]:
            ahead.clear()

    def defer(self, record: Record, reason: str) -> None:
        """Keep it queued, for a later run."""
        self.move(record, QUEUED, reason)
        record.slot = f"d/{urls.key(record.url)}"
        self.store.put(record.slot, record.url.encode())

    def resume_deferred(self) -> None:
        for _, url in self.store.scan("d/"):
            if record := self.get(url.decode()):
                self.enqueue(record, LAST, record.reason)

    def hosts_with_work(self) -> set[str]:
        deferred = {urls.host(url.decode()) for _, url in self.store.scan("d/")}
        return deferred | {host for host, count in self.queued.items() if count}

    def _count(self, record: Record, change: int) -> None:
        if record.slot[0] == "q":
            self.queued[host := urls.host(record.url)] += change
            self._changed_hosts.add(host)

    def waiting(self, host: str) -> int:
        return self.queued[host] - self._busy[host]

    def peek(self, host: str) -> Record | None:
        """The host's next URL, breadth first. It stays queued until it is moved."""
        ahead = self._ahead.setdefault(host, deque())
        while self.waiting(host) > 0:
            if not ahead:
                self.commit()
                rows = self.store.first(f"q/{host} ", _READ_AHEAD + self._busy[host])
                ahead.extend(
                    (slot, url) for slot, u in rows if (url := u.decode()) not in self.taken
                )
                if not ahead:
                    raise msgspec.DecodeError("the queue and its count disagree")
            slot, url = ahead[0]
            record = self.get(url)
            if record and record.slot == slot and url not in self.taken:
                return record
            ahead.popleft()
        del self._ahead[host]
        return None

    def take(self, record: Record) -> None:
        self.taken[record.url] = record
        self._busy[urls.host(record.url)] += 1

    def release(self, record: Record) -> None:
        if self.taken.pop(record.url, None):
            self._busy[urls.host(record.url)] -= 1

    def records(self, after: str = "", count: int = 500) -> list[tuple[str, Record]]:
        """The next records in key order, as they stand now."""
        self.commit()
        found = ((key, _decode(data)) for key, data in self.store.first("u/", count, after))
        return [(key, self.recent.get(record.url, record)) for key, record in found]

    def saved_records(self) -> Iterator[Record]:
        return (_decode(data) for _, data in self.store.scan("u/"))

    def by_key(self, key: str) -> Record | None:
        return self.store.load(f"u/{key}", Record)

    def count(self, state: str) -> int:
        return self.meta.counts.get(state, 0)

    def commit(self, with_meta: bool = False) -> None:
        if not self._changed and not with_meta:
            return self.store.commit()
        for url, record in self._changed.items():
            self.store.put(f"u/{urls.key(url)}", _encode(record))
        for host in self._changed_hosts:
            self.store.put(f"h/{host}", b"%d" % self.queued[host] if self.queued[host] else None)
        self.store.save("meta", self.meta)
        self.store.commit()
        self._changed.clear()
        self._changed_hosts.clear()
        if len(self.recent) > _RECORDS_IN_MEMORY:
            self.recent.clear()
            self.recent.update(self.taken)
            self._has_all = False
        return None

    def clear(self) -> None:
        """Forget the URLs, to work them out again from the cache. What hosts asked of us stays."""
        self.meta.reach = ["being cleared"]
        self.commit(with_meta=True)
        for prefix in ("q/", "d/", "h/", "u/", "l/", "t/"):
            while rows := self.store.first(prefix, 5000):
                for key, _ in rows:
                    self.store.put(key, None)
                self.store.commit()
        self.queued.clear()
        self.recent.clear()
        kept = ("refresh", "asked_again", "running", "last_request")
        self.meta = Meta(**{name: getattr(self.meta, name) for name in kept})
        if self.meta.refresh:
            self.meta.refresh.queued_to = "~"  # `stale` is set as the URLs are met again
