"""Every URL that the crawl has met, and a queue for each host.

Changes reach the disk together at `commit`, which is called only between pages, so a page's
"done" is never saved without its links.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable

from homecrawl import urls
from homecrawl.crawl.frontier import tables
from homecrawl.crawl.frontier.records import (
    CacheChange,
    Group,
    Priority,
    Progress,
    Record,
    Sample,
    State,
)
from homecrawl.crawl.frontier.tables import Shortlist, url_id
from homecrawl.crawl.history import Run
from homecrawl.reasons import Refusal
from homecrawl.storage.database import CorruptState, Database

_RECORDS_IN_MEMORY = 25_000
_READ_AHEAD, _WRITTEN_AT_ONCE = 128, 200
_SAMPLE_SECONDS, _MOST_SAMPLES = 2, 240
_CHANGES_KEPT = 2_000_000
_ADD_TO_TOTALS = """
INSERT INTO totals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
SET urls = urls + excluded.urls, pages = pages + excluded.pages, bytes = bytes + excluded.bytes
"""


class Frontier:
    """The crawl's own handle on the records. Reports use a FrontierView."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.progress = tables.load_named(database, "progress", Progress) or Progress()
        self.recent: dict[str, Record] = {}  # one object for each URL, until the next commit
        self.woken: set[str] = set()  # hosts with new work; the scheduler empties this
        self._taken: dict[str, Record] = {}  # queued, and being worked on
        self._busy: Counter[str] = Counter()
        self._ahead: dict[str, deque[tuple[int, str]]] = {}  # positions and URLs
        self._changed: dict[str, Record] = {}
        self._new_links: dict[int, bytes] = {}
        self._new_changes: list[tuple[str, str, str]] = []
        self._other_writers: list[Callable[[], None]] = []
        self._samples: list[Sample] = []
        self._counts = Counter[str](
            dict(database.all("SELECT state, sum(urls) FROM totals GROUP BY state"))
        )
        self._holds_all = not self._counts  # in `recent`, so the disk need not be asked
        self._queued: Counter[str] = Counter()  # by host, without those for the next run
        for host, count in database.all(
            "SELECT host, sum(urls) FROM totals WHERE state = ? GROUP BY host", (State.QUEUED,)
        ):
            self._queued[host] = count - len(self._for_next_run(host))

    # Records

    def get(self, url: str) -> Record | None:
        record = self.recent.get(url)
        return record if record or self._holds_all else self.by_id(url_id(url))

    def by_id(self, number: int) -> Record | None:
        return next(iter(self._select("id = ?", number)), None)

    def _select(self, condition: str, *values: object) -> list[Record]:
        found = []
        for (data,) in self._database.all(f"SELECT record FROM urls WHERE {condition}", values):
            record = tables.decode_record(data)
            if record.url not in self.recent:
                record.counted = record.group, record.size
                self.recent[record.url] = record
            found.append(self.recent[record.url])
        return found

    def add(self, record: Record) -> None:
        self._counts[record.state] += 1
        self.save(record)

    def save(self, record: Record) -> None:
        self.recent[record.url] = self._changed[record.url] = record

    def move(
        self, record: Record, state: State, refusal: Refusal | None = None, target: str = ""
    ) -> None:
        """Give the record a new state, and take it out of any queue."""
        self._counts[record.state] -= 1
        self._counts[state] += 1
        if record.priority is not None:
            host = urls.host(record.url)
            self._queued[host] -= record.priority is not Priority.NEXT_RUN
            self._busy[host] -= self._taken.pop(record.url, None) is not None
        record.state, record.priority = state, None
        record.reason, record.detail = refusal or (None, target)
        self.save(record)

    def count(self, state: State) -> int:
        return self._counts[state]

    def batch_after(self, last: int | None, count: int) -> list[Record]:
        """The next records in the order of their ids, for a pass over all of them."""
        self.commit()
        return self._select("id > ? ORDER BY id LIMIT ?", -(2**63) if last is None else last, count)

    def put_off_by(self, pattern: int) -> list[Record]:
        self._write()
        return self._select("put_off_by = ? ORDER BY id", pattern)

    def one_put_off_by_each(self) -> list[Record]:
        self._write()
        return self._select("put_off_by IS NOT NULL GROUP BY put_off_by")

    def problems_and_redirects(self) -> list[Record]:
        self._write()
        return self._select("shortlist IN (?, ?)", Shortlist.PROBLEM, Shortlist.REDIRECT)

    def some_pages(self, host: str, count: int) -> list[Record]:
        self._write()
        families = "SELECT id FROM families WHERE host = ?"
        return self._select(f"family IN ({families}) AND +size > 0 LIMIT ?", host, count)

    def by_key(self, key: str) -> Record | None:
        """By the name of its files in the cache."""
        self._write()
        return self.by_id(tables.key_id(key))

    def pages_by_host(self) -> dict[str, int]:
        self._write()
        return dict(self._database.all("SELECT host, sum(pages) FROM totals GROUP BY host"))

    # Queues

    def enqueue(
        self, record: Record, priority: Priority = Priority.NORMAL, last_try: Refusal | None = None
    ) -> None:
        self.move(record, State.QUEUED, last_try)
        self.progress.sequence += 1
        record.priority, record.sequence = priority, self.progress.sequence
        if priority is not Priority.NEXT_RUN:
            self._queued[host := urls.host(record.url)] += 1
            self.woken.add(host)
            if ahead := self._ahead.get(host):
                position = tables.position(record)
                if position is not None and position < ahead[-1][0]:
                    ahead.clear()

    def _for_next_run(self, host: str) -> list[Record]:
        return self._select("host = ? AND position >= ?", host, tables.NEXT_RUN_POSITION)

    def resume(self) -> None:
        """At the start of a run: every queued URL may be asked for."""
        for host in list(self._queued):
            for record in self._for_next_run(host):
                self.enqueue(record, Priority.RETRY, record.refusal)
        self.woken.update(+self._queued)

    def queued(self, host: str) -> int:
        """How many of the host's URLs this run has yet to finish."""
        return self._queued[host]

    def has_queued(self) -> bool:
        return any(self._queued.values())

    def waiting(self, host: str) -> int:
        """How many of them nothing has been done about."""
        return self._queued[host] - self._busy[host]

    def peek(self, host: str) -> Record | None:
        """The host's next URL. It stays queued until it is moved."""
        ahead = self._ahead.setdefault(host, deque())
        while self.waiting(host) > 0:
            if not ahead:
                ahead.extend(self._read_ahead(host))
            url = ahead[0][1]
            record = self.get(url)
            if record and tables.position(record) == ahead[0][0] and url not in self._taken:
                return record
            ahead.popleft()
        del self._ahead[host]
        return None

    def _read_ahead(self, host: str) -> list[tuple[int, str]]:
        self._write()
        records = self._select(
            "host = ? AND position < ? ORDER BY position LIMIT ?",
            host,
            tables.NEXT_RUN_POSITION,
            _READ_AHEAD + self._busy[host],
        )
        found = [
            (position, record.url)
            for record in records
            if record.url not in self._taken and (position := tables.position(record)) is not None
        ]
        if not found:
            raise CorruptState("a queue and its count disagree")
        return found

    def take(self, record: Record) -> None:
        """Work on the record begins. Moving it ends that."""
        self._taken[record.url] = record
        self._busy[urls.host(record.url)] += 1

    def is_taken(self, record: Record) -> bool:
        return record.url in self._taken

    # What pages link to, and what happened to them

    def links_of(self, url: str) -> bytes:
        sql = "SELECT fingerprints FROM links WHERE page = ?"
        if (unsaved := self._new_links.get(url_id(url))) is not None:
            return unsaved
        return bytes(self._database.value(sql, (url_id(url),)) or b"")

    def set_links(self, url: str, fingerprints: bytes) -> None:
        self._new_links[url_id(url)] = fingerprints

    def last_check(self, url: str) -> float:
        """When a refresh last asked for the URL. This outlives `clear`."""
        sql = "SELECT time FROM checks WHERE page = ?"
        return float(self._database.value(sql, (url_id(url),)) or 0)

    def note_check(self, url: str, time: float) -> None:
        self._database.write("INSERT OR REPLACE INTO checks VALUES (?, ?)", (url_id(url), time))

    def note_change(self, run: Run, change: CacheChange, url: str) -> None:
        run.added += change is CacheChange.ADDED
        run.changed += change is CacheChange.CHANGED
        run.removed += change is CacheChange.REMOVED
        self._new_changes.append((run.id, change.value, url))

    def note_run(self, run: Run, now: float) -> None:
        """Keep the run's counts in case it is killed, and now and then the size of the crawl."""
        tables.save_named(self._database, "run", run)
        samples = self._samples
        if not samples:
            sql = "DELETE FROM changes WHERE rowid <= (SELECT max(rowid) FROM changes) - ?"
            self._database.write(sql, (_CHANGES_KEPT,))
        elif now - samples[-1].time < max(_SAMPLE_SECONDS, (now - samples[0].time) / _MOST_SAMPLES):
            return
        samples.append(Sample(now, self.count(State.CACHED), self.count(State.QUEUED)))
        if len(samples) > _MOST_SAMPLES:
            del samples[1:-1:2]
        tables.save_named(self._database, "samples", samples)

    # Saving

    def _write(self) -> None:
        """Make the changed records visible to queries, within the open transaction."""
        if not self._changed:
            return
        rows, totals = [], defaultdict[Group, list[int]](lambda: [0, 0, 0])
        for record in self._changed.values():
            before, now = record.counted, (record.group, record.size)
            record.counted = None
            rows.append(tables.record_row(record))
            record.counted = now
            if before != now:
                for (group, size), sign in [(now, 1), (before, -1)] if before else [(now, 1)]:
                    total = totals[group]
                    total[:] = total[0] + sign, total[1] + sign * (size > 0), total[2] + sign * size
        self._database.write_many(tables.SAVE_RECORD, rows)
        self._database.write_many(_ADD_TO_TOTALS, [(*key, *add) for key, add in totals.items()])
        self._changed.clear()

    def write_if_many(self) -> None:
        """No request starts during a commit, so it should find little left to write."""
        if len(self._changed) >= _WRITTEN_AT_ONCE:
            self._write()

    def before_commit(self, write: Callable[[], None]) -> None:
        """For the owner of another table, whose changes must be saved with the records."""
        self._other_writers.append(write)

    def commit(self) -> None:
        self._write()
        self._database.write_many(tables.SAVE_LINKS, self._new_links.items())
        self._database.write_many("INSERT INTO changes VALUES (?, ?, ?)", self._new_changes)
        self._new_links, self._new_changes = {}, []
        for write in self._other_writers:
            write()
        tables.save_named(self._database, "progress", self.progress)
        self._database.commit()
        if len(self.recent) > _RECORDS_IN_MEMORY:
            self.recent.clear()
            self.recent.update(self._taken)
            self._holds_all = False

    def clear(self) -> None:
        """Forget the URLs, to work them out again from the cache. A refresh goes on."""
        for table in tables.REPLAYED:
            self._database.write(f"DELETE FROM {table}")
        for known in (self._queued, self._counts, self.recent, self._changed):
            known.clear()
        self._holds_all = True
        old = self.progress
        self.progress = Progress(
            refresh=old.refresh,
            asked_again=old.asked_again,
            is_running=old.is_running,
            last_request=old.last_request,
        )
        if old.refresh:
            old.refresh.is_queued = True  # each URL is found stale or not as it is met again
            old.refresh.partial_hosts.clear()
            old.refresh.hosts_to_redo.clear()
