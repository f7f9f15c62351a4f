"""The watchdog over the workers."""

import importlib
import os
import sys
import time
from types import SimpleNamespace

import psutil

from homecrawl.settings import Limits
from homecrawl.workers.pool import Pool
from homecrawl.workers.process import Process
from tests.helpers import wait_until, write


def parse(condemned, name):
    """In a worker. The heavy page works until the moment that it is condemned."""
    while name == "heavy" and not condemned.exists():
        pass
    time.sleep(0.1)
    return name


def test_a_page_that_ends_as_it_is_condemned_does_not_cost_the_next(tmp_path, monkeypatch):
    condemned, kill = tmp_path / "condemned", Process.kill

    def kill_late(worker, *reasons):  # as on a busy machine
        page = worker.page
        condemned.touch()
        wait_until(lambda: worker.page is not page)
        kill(worker, *reasons)

    monkeypatch.setattr(Process, "kill", kill_late)
    with Pool(1, Limits(parse_seconds=0.5)) as pool:
        assert pool.run(parse, condemned, ["heavy", "light"], len) == ["heavy", "light"]
        condemned.unlink()
        assert pool.run(parse, condemned, ["heavy"], len) == ["heavy"]
        assert pool.submit(parse, condemned, "unwatched").result() == "unwatched"


def fail(_, how):
    if how == "killed":  # as the system does when memory runs out
        os._exit(9)
    if how == "panic":
        raise type("PanicException", (BaseException,), {})()
    while how == "endless":
        pass
    if how == "memory":
        raise MemoryError
    return how


def test_a_failure_that_may_come_from_the_machine_is_marked_to_be_tried_again(monkeypatch):
    def with_free_memory(size):
        monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=size))

    with Pool(1, Limits(parse_seconds=0.05)) as pool:
        *failures, last = pool.run(fail, None, ["killed", "memory", "panic", "fine"], len)
        assert [failure.may_pass for failure in failures] == [True] * 3 and last == "fine"
        with_free_memory(10**9)
        assert not pool.run(fail, None, ["endless"], len)[0].may_pass
        with_free_memory(10**6)
        assert pool.run(fail, None, ["endless"], len)[0].may_pass


def import_slowly(folder, names):
    sys.path.append(folder)
    return [importlib.import_module(name).__name__ for name in names]


def test_a_page_is_not_charged_for_the_libraries_that_it_needs(tmp_path):
    names = [f"library{n}" for n in range(8)]
    for name in names:
        slow = "import time\nend = time.process_time() + 0.1\nwhile time.process_time() < end: pass"
        write(tmp_path / f"{name}.py", slow)
    with Pool(1, Limits(parse_seconds=0.4)) as pool:
        assert pool.run(import_slowly, str(tmp_path), [names], len) == [names]
