"""Takes over the frontier of version 0.2.0, which was a single diskcache table, so that nothing
is requested or parsed again."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import msgspec

from homecrawl.crawl.frontier import tables
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.records import Priority, Record, Refresh, State
from homecrawl.crawl.history import Run
from homecrawl.crawl.learning.yields import Learner
from homecrawl.crawl.politeness.hosts import Wait, save_wait
from homecrawl.crawl.politeness.robots_cache import SavedRobots, save_robots
from homecrawl.reasons import Reason, Refusal
from homecrawl.storage.cache import Cache
from homecrawl.storage.database import Database, open_for_reading
from homecrawl.storage.key_values import KeyValues
from homecrawl.workspace import Workspace

_DAMAGE = sqlite3.DatabaseError, msgspec.MsgspecError, LookupError, TypeError, ValueError
_ALL_QUEUED, _PAST_SHARE = "~", -2
_COMMIT_EVERY = 10_000


class _OldRecord(msgspec.Struct, array_like=True):
    url: str
    depth: int
    hops_left: int
    parent: str
    state: State
    reason: str
    detail: str
    slot: str
    stamp: int
    size: int
    is_outside: bool
    is_sitemap: bool
    is_unread: bool
    is_stale: bool
    is_chained: bool
    needs_scripts: bool
    is_rendered: bool
    was_in_loop: bool
    spelling: str
    redirects: int
    failed_runs: int
    failed_at: float


def _old_file(workspace: Workspace) -> Path:
    return workspace.frontier / "cache.db"


def is_migration_due(workspace: Workspace) -> bool:
    return _old_file(workspace).exists()


def migrate(workspace: Workspace, database: Database) -> None:
    """Do it if it is due. Hold the crawl lock. What cannot be read comes from the cache."""
    if not is_migration_due(workspace):
        return
    with suppress(*_DAMAGE), _opened(workspace) as old, KeyValues(workspace.hosts) as values:
        for key, data in _rows(old, "r/"):
            save_robots(values, key, msgspec.msgpack.decode(data, type=SavedRobots))
        last_request = _named(old, "meta")["last_request"]
        for host, data in _rows(old, "w/"):
            until, delay = msgspec.msgpack.decode(data)
            since = min(until, last_request)
            save_wait(values, host, Wait(since, until - since, delay))
    copy_records(workspace, database)
    for file in sorted(workspace.frontier.glob("cache.db*")):
        file.unlink()


def _opened(workspace: Workspace) -> closing[sqlite3.Connection]:
    return closing(open_for_reading(_old_file(workspace)))


def _rows(old: sqlite3.Connection, prefix: str) -> Iterator[tuple[str, bytes]]:
    sql = "SELECT key, value FROM Cache WHERE key >= ? AND key < ? AND raw = 1"
    with closing(old.cursor()) as cursor:
        for key, value in cursor.execute(sql, (prefix, prefix + "\U0010ffff")):
            yield key.removeprefix(prefix), value


def _named(old: sqlite3.Connection, name: str) -> Any:
    return msgspec.msgpack.decode(dict(_rows(old, name))[""])


def copy_records(workspace: Workspace, database: Database) -> None:
    """This changes nothing in the workspace, so reports can use it with a database in memory."""
    frontier = Frontier(database)
    frontier.clear()  # a kill may have cut an earlier try short
    frontier.progress.has_lost_pages = True  # until the copy is whole
    with suppress(*_DAMAGE), _opened(workspace) as old:
        meta, held = _named(old, "meta"), set(Cache(workspace.held).keys())
        _copy_progress(meta, frontier)
        learner, refresh = Learner(database, frontier), meta["refresh"]
        for count, (key, data) in enumerate(_rows(old, "u/"), 1):
            before = msgspec.msgpack.decode(data, type=_OldRecord)
            record = _copy_record(before, frontier, learner)
            if (
                refresh
                and refresh["queued_to"] != _ALL_QUEUED
                and f"u/{key}" > refresh["queued_to"]
            ):
                record.is_stale = True
            elif refresh and not record.is_stale:
                frontier.note_check(record.url, refresh["started"])
            is_awaited = key in held or (record.is_stale and record.stamp)
            if is_awaited and record.state is not State.QUEUED:
                frontier.enqueue(record)
            if count % _COMMIT_EVERY == 0:
                frontier.commit()
        for key, fingerprints in _rows(old, "l/"):
            database.write(tables.SAVE_LINKS, (tables.key_id(key), fingerprints))
        frontier.progress.has_lost_pages = False
        tables.save_named(database, "run", msgspec.convert(_named(old, "run"), Run))
    frontier.commit()


def _copy_progress(meta: dict[str, Any], frontier: Frontier) -> None:
    progress = frontier.progress
    progress.reach, progress.rules, progress.settings = (
        meta["reach"],
        meta["rules"],
        meta["settings"],
    )
    progress.renders, progress.has_passing_skips = meta["renders"], meta["ask_again"]
    progress.asked_again, progress.outside_links = meta["asked_again"], meta["left_out"]
    progress.host_problems, progress.last_request = meta["problems"], meta["last_request"]
    progress.is_running, progress.is_finished = meta["running"], meta["finished"]
    if refresh := meta["refresh"]:
        progress.refresh = Refresh(refresh["started"], refresh["full"], is_queued=True)


def _copy_record(old: _OldRecord, frontier: Frontier, learner: Learner) -> Record:
    shared = set(old.__struct_fields__).intersection(Record.__struct_fields__)
    record = Record(**{name: getattr(old, name) for name in shared - {"reason", "hops_left"}})
    record.hops_left = old.hops_left if old.hops_left >= 0 else None
    record.is_past_share = old.hops_left == _PAST_SHARE
    if old.reason and old.state is not State.CACHED:
        record.reason, record.detail = Refusal.decode(
            ": ".join(filter(None, (old.reason, old.detail)))
        )
    if record.reason is Reason.TRAP:
        frontier.progress.rules = None  # it is judged again, by what its pattern yields
    frontier.add(record)
    if record.state is not State.SKIPPED:
        learner.meet(record)
    if record.state is State.QUEUED:
        frontier.enqueue(
            record, Priority.URGENT if record.is_sitemap else Priority.NORMAL, record.refusal
        )
    return record
