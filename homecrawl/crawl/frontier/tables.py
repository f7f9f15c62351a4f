"""The frontier's database. Everything in it is committed together, and derived from the cache."""

from collections.abc import Iterable
from enum import IntEnum

import msgspec

from homecrawl import urls
from homecrawl.crawl.frontier.records import Priority, Record, State, Yield
from homecrawl.reasons import Reason
from homecrawl.storage.database import Database, Row, unpack
from homecrawl.workspace import Workspace

# A URL's id is its fingerprint as a signed number. The columns of `urls` beside `record` repeat
# what the record holds, for the indexes.
_SCHEMA = """
CREATE TABLE urls (
    id INTEGER PRIMARY KEY, host TEXT, position INTEGER, family INTEGER, put_off_by INTEGER,
    shortlist INTEGER, size INTEGER, record BLOB
);
CREATE INDEX queue ON urls (host, position) WHERE position IS NOT NULL;
CREATE INDEX by_family ON urls (family) WHERE family IS NOT NULL;
CREATE INDEX put_off ON urls (put_off_by) WHERE put_off_by IS NOT NULL;
CREATE INDEX by_shortlist ON urls (shortlist) WHERE shortlist IS NOT NULL;
CREATE INDEX by_size ON urls (size) WHERE size > 0;
CREATE TABLE totals (
    host TEXT, folder TEXT, pattern TEXT, state TEXT, reason TEXT, brought TEXT,
    urls INTEGER, pages INTEGER, bytes INTEGER,
    PRIMARY KEY (host, folder, pattern, state, reason, brought)
) WITHOUT ROWID;
CREATE TABLE links (page INTEGER UNIQUE, fingerprints BLOB);
CREATE TABLE families (id INTEGER PRIMARY KEY, host TEXT, family BLOB NOT NULL);
CREATE TABLE patterns (id INTEGER PRIMARY KEY, host TEXT, yields BLOB NOT NULL);
CREATE TABLE passages (hash INTEGER PRIMARY KEY, page INTEGER);
CREATE TABLE checks (page INTEGER PRIMARY KEY, time REAL);
CREATE TABLE held (page INTEGER UNIQUE, host TEXT, answer BLOB NOT NULL);
CREATE TABLE changes (run TEXT, change TEXT, url TEXT);
CREATE TABLE named (name TEXT PRIMARY KEY, value BLOB NOT NULL)
"""
# These follow from the links, so they are worked out again when the reach narrows.
REPLAYED = ("urls", "totals", "links", "families", "patterns", "passages")

_PRIORITY_STEP, _DEPTH_STEP, _DEEPEST = 2**56, 2**40, 2**16 - 1
NEXT_RUN_POSITION = Priority.NEXT_RUN * _PRIORITY_STEP
SAVE_RECORD = "INSERT OR REPLACE INTO urls VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
SAVE_LINKS = "INSERT OR REPLACE INTO links VALUES (?, ?)"

_encode = msgspec.msgpack.Encoder().encode
_decode_record = msgspec.msgpack.Decoder(Record).decode


class Shortlist(IntEnum):
    """Records that reports list one by one."""

    PROBLEM = 1
    REDIRECT = 2


def open_database(workspace: Workspace, read_only: bool = False) -> Database:
    return Database(workspace.frontier / "frontier.db", _SCHEMA, read_only)


def database_in_memory() -> Database:
    return Database(None, _SCHEMA)


def url_id(url: str) -> int:
    return int.from_bytes(urls.fingerprint(url), "little", signed=True)


def key_id(key: str) -> int:
    """The id of the URL that has this name in the cache."""
    return int.from_bytes(bytes.fromhex(key[:16]), "little", signed=True)


def link_ids(fingerprints: bytes) -> Iterable[int]:
    return memoryview(fingerprints).cast("q")


def position(record: Record) -> int | None:
    if record.priority is None:
        return None
    depth = min(record.depth, _DEEPEST) if record.priority <= Priority.LOW else 0
    return record.priority * _PRIORITY_STEP + depth * _DEPTH_STEP + record.sequence


def _shortlist(record: Record) -> Shortlist | None:
    if record.state is State.REDIRECT:
        return Shortlist.REDIRECT
    is_problem = (
        record.state is State.FAILED
        or record.reason is Reason.TRAP
        or record.brought in (Yield.NOT_FOUND, Yield.OBSTACLE)
        or record.needs_scripts
        or record.unheeded
    )
    return Shortlist.PROBLEM if is_problem else None


def record_row(record: Record) -> Row:
    return (
        url_id(record.url),
        urls.host(record.url),
        position(record),
        record.family,
        record.put_off_by if record.is_put_off else None,
        _shortlist(record),
        record.size,
        _encode(record),
    )


def decode_record(data: object) -> Record:
    return unpack(_decode_record, data)


def load_named[T](database: Database, name: str, kind: type[T]) -> T | None:
    data = database.value("SELECT value FROM named WHERE name = ?", (name,))
    return None if data is None else unpack(msgspec.msgpack.Decoder(kind).decode, data)


def save_named(database: Database, name: str, value: object) -> None:
    database.write("INSERT OR REPLACE INTO named VALUES (?, ?)", (name, _encode(value)))
