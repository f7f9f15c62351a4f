"""Our own state files: what counts as corruption, and how it is healed."""

import sqlite3

import pytest

from homecrawl.storage.database import CorruptState, Database, healing
from homecrawl.storage.key_values import KeyValues
from tests.helpers import wait_until

SCHEMA = "CREATE TABLE numbers (n INTEGER)"


def test_a_reader_sees_only_what_is_committed_and_creates_nothing(tmp_path):
    path = tmp_path / "state #1 100%" / "numbers.db"
    with Database(path, SCHEMA, read_only=True) as reader:
        assert reader.all("SELECT n FROM numbers") == [] and not path.parent.exists()
    with Database(path, SCHEMA) as writer, Database(path, SCHEMA, read_only=True) as reader:
        writer.write("INSERT INTO numbers VALUES (1)")
        assert reader.value("SELECT n FROM numbers") is None
        writer.commit()
        assert reader.value("SELECT n FROM numbers") == 1


@pytest.mark.parametrize("damage", ["garbage", "other schema"])
def test_a_damaged_file_is_replaced(tmp_path, damage):
    path = tmp_path / "state/numbers.db"
    Database(path, "CREATE TABLE words (w TEXT)").close()
    if damage == "garbage":
        path.write_bytes(b"garbage" * 999)

    def count():
        with Database(path, SCHEMA) as database:
            return database.value("SELECT count(*) FROM numbers")

    assert healing([path.parent], count) == 0


def test_healing_closes_what_the_work_left_open(tmp_path):
    left_open = []

    def work():
        database = Database(tmp_path / "state/numbers.db", SCHEMA)
        database.write_many("INSERT INTO numbers VALUES (?)", [(n,) for n in range(99)])
        database.commit()
        left_open.append(rows := database.rows("SELECT n FROM numbers"))
        next(rows)
        if len(left_open) == 1:
            raise CorruptState("a test")
        with database:
            return database.value("SELECT count(*) FROM numbers")

    assert healing([tmp_path / "state"], work) == 99


def test_an_error_from_another_database_is_not_corruption(tmp_path):
    def work():
        raise sqlite3.IntegrityError("the caller's own")

    with pytest.raises(sqlite3.IntegrityError):
        healing([tmp_path], work)
    assert tmp_path.exists()


def test_damaged_key_values_are_replaced(tmp_path):
    (tmp_path / "hosts").mkdir()
    (tmp_path / "hosts/cache.db").write_bytes(b"garbage" * 999)

    def work():
        with KeyValues(tmp_path / "hosts") as values:
            values.save("wait a.example", 5)
            return values.names("wait "), values.load("wait a.example", int)

    assert healing([tmp_path / "hosts"], work) == (["a.example"], 5)


def test_a_long_log_is_copied_into_the_file_while_writing_goes_on(tmp_path):
    with Database(path := tmp_path / "state.db", "CREATE TABLE notes (text TEXT)") as database:
        database.write_many("INSERT INTO notes VALUES (?)", [["x" * 100]] * 3000)
        database.commit()
        database.write("INSERT INTO notes VALUES ('never committed')")
        wait_until(lambda: path.stat().st_size > 300_000)
    assert [file.name for file in tmp_path.iterdir()] == ["state.db"]
    with Database(path, "CREATE TABLE notes (text TEXT)", read_only=True) as database:
        assert database.value("SELECT count(*) FROM notes") == 3000
