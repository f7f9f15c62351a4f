"""SQLite files for derived state. The caller owns the tables; damage is raised as CorruptState."""

import errno
import shutil
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from hashlib import md5
from pathlib import Path
from typing import Any, Self
from weakref import WeakSet

import msgspec

from homecrawl.errors import HomecrawlError

Row = tuple[Any, ...]

_LOCK_WAIT_SECONDS = 60
_CHANGES_PER_CHECKPOINT = 2000  # rows
_DISK_FULL = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_NOT_ALLOWED = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PERM,
)
_open_databases: WeakSet[Database] = WeakSet()


class CorruptState(HomecrawlError):
    """One of our own state files cannot be trusted. `healing` deletes it and starts again."""

    def __init__(self, cause: object = "") -> None:
        super().__init__(str(cause))

    def __str__(self) -> str:
        return f"cache/.state is damaged ({self.args[0]}): `crawl` and `index` rebuild it"


def explain(error: sqlite3.Error) -> Exception:
    """What an error from one of our own SQLite files means for the user."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # without the extended part
    if code in _DISK_FULL:
        return OSError(errno.ENOSPC, f"cache/.state cannot be written: {error}")
    if code in _NOT_ALLOWED:
        return HomecrawlError(f"cache/.state cannot be used: {error}")
    return error if isinstance(error, sqlite3.ProgrammingError) else CorruptState(error)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise explain(error) from None


class Database:
    """One SQLite file. Writes are seen by this connection at once, and by others after `commit`.

    A file that was made with another `schema` counts as corrupt, so it is rebuilt. With
    `read_only`, nothing is created, and a missing file reads as empty tables. Without a `path`,
    the tables are in memory.
    """

    def __init__(self, path: Path | None, schema: str, read_only: bool = False) -> None:
        self.path = path
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()
        self._checkpoint: threading.Thread | None = None
        self._changes_at_checkpoint = 0
        with _explained():
            connect = open_for_reading if read_only else _open_for_writing
            self._connection = connect(path) if path else _connect(":memory:")
        _open_databases.add(self)
        try:
            self._prepare(schema, read_only)
        except BaseException:
            self.close()
            raise

    def _prepare(self, schema: str, read_only: bool) -> None:
        version = zlib.crc32(schema.encode()) >> 1 | 1
        found = self.value("PRAGMA user_version")
        if found not in (0, version):
            raise CorruptState("it was written by another version")
        if read_only and not found:
            self._connection.close()
            self._connection = _connect(":memory:")
        with _explained():
            if not read_only:
                self._connection.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                    "PRAGMA cache_size = -4000; PRAGMA wal_autocheckpoint = 8000"
                )
            if not found:
                self._connection.executescript(
                    f"BEGIN; {schema}; PRAGMA user_version = {version}; COMMIT"
                )

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[Row]:
        """One at a time, for a result of any size."""
        with _explained():
            self._cursors.add(cursor := self._connection.execute(sql, parameters))
            while rows := cursor.fetchmany(16):
                yield from rows

    def all(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise explain(error) from None

    def value(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        """The first column of the first row; None if there is no row."""
        rows = self.all(sql, parameters)
        return rows[0][0] if rows else None

    def write(self, sql: str, parameters: Sequence[object] = ()) -> None:
        self.all(sql, parameters)

    def write_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with _explained():
            self._connection.executemany(sql, rows)

    def commit(self) -> None:
        """Everything since the last commit reaches the disk, or none of it does."""
        with _explained():
            self._connection.commit()
        changes = self._connection.total_changes
        is_due = changes - self._changes_at_checkpoint >= _CHANGES_PER_CHECKPOINT
        if self.path and is_due and not (self._checkpoint and self._checkpoint.is_alive()):
            self._changes_at_checkpoint = changes
            self._checkpoint = threading.Thread(target=_checkpoint, args=[self.path], daemon=True)
            self._checkpoint.start()

    def close(self) -> None:
        """Drop what is not committed. An open cursor would keep the file open."""
        _open_databases.discard(self)
        if self._checkpoint:
            self._checkpoint.join()
        for cursor in list(self._cursors):
            with suppress(sqlite3.ProgrammingError):  # closed before
                cursor.close()
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _checkpoint(path: Path) -> None:
    """Copy the log into the file, in a thread. SQLite does so within a commit once the log is long,
    and waits for the disk: after this it finds little left. A failure is reported by that one."""
    with suppress(sqlite3.Error), closing(_connect(f"{_uri(path)}?mode=rw")) as connection:
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)")


def _connect(address: str) -> sqlite3.Connection:
    return sqlite3.connect(address, timeout=_LOCK_WAIT_SECONDS, uri=True, check_same_thread=False)


def _open_for_writing(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    return _connect(_uri(path))


def open_for_reading(path: Path) -> sqlite3.Connection:
    if not path.exists():
        return _connect(":memory:")
    connection = _connect(f"{_uri(path)}?mode=ro")
    try:
        connection.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        connection.close()
        if not isinstance(error, sqlite3.OperationalError):
            raise
        # SQLite cannot make its lock file in a read-only folder, where nothing writes either.
        return _connect(f"{_uri(path)}?immutable=1")
    return connection


def _uri(path: Path) -> str:
    """SQLite wants the server of a Windows share in the path, after an empty host."""
    uri = path.absolute().as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def unpack[T](decode: Callable[[bytes], T], data: object) -> T:
    """A stored value, through the `decode` of a msgspec decoder. Anything else is corruption."""
    if not isinstance(data, bytes):
        raise CorruptState("a value is missing, or is not bytes")
    try:
        return decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise CorruptState(error) from None


def healing[T](folders: Sequence[Path], work: Callable[[], T]) -> T:
    """Do the work; if the state in these folders proves corrupt, do it again without them.

    Windows cannot delete an open file, so this closes the databases there first. The work must
    end any worker process that has one open.
    """
    try:
        return work()
    except CorruptState:
        pass
    for database in list(_open_databases):
        if database.path and any(map(database.path.is_relative_to, folders)):
            database.close()
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
        if folder.exists():
            raise HomecrawlError(f"{folder} is damaged: close what is using it, or delete it")
    return work()


def signature(*parts: object) -> str:
    """A short name for some settings, to notice when they change."""
    data = msgspec.msgpack.encode(parts, order="deterministic")
    return md5(data, usedforsecurity=False).hexdigest()[:16]
