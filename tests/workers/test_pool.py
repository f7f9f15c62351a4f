"""The watchdog over the workers."""

import time

from homecrawl.settings import Limits
from homecrawl.workers.pool import Pool
from homecrawl.workers.process import Process
from tests.helpers import wait_until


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
