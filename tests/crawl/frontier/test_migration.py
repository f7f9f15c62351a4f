"""A workspace that version 0.2.0 left half crawled and half refreshed."""

import shutil

import pytest

from homecrawl import api
from homecrawl.api import history
from homecrawl.api.status import status
from homecrawl.api.why import why
from tests.crawl.frontier.old_workspace import ARCHIVE, BEGAN, HOSTS, Sites
from tests.helpers import cached, write


@pytest.mark.parametrize("has_new_sites_line", [False, True])
def test_it_opens_whole_and_nothing_is_fetched_again(tmp_path, has_new_sites_line):
    shutil.unpack_archive(ARCHIVE, tmp_path)
    asked = (tmp_path / "asked.txt").read_text(encoding="utf-8").split()
    before = status(tmp_path).counts
    assert before["cached"] > 20 and before["queued"] > 3
    assert list(tmp_path.glob("cache/.state/held/*.url"))  # a removal that has to wait
    assert why(f"{HOSTS[0]}private", tmp_path).url == f"{HOSTS[0]}private"
    if has_new_sites_line:  # which has the records worked out again from the cache
        write(tmp_path / "sites.txt", "\n".join(f"{url} scope=host" for url in HOSTS))
    sites = Sites(2)
    result = api.crawl(dir=tmp_path, fetcher=sites, delay=0, clock=lambda: BEGAN + 200)
    assert (result.outcome, result.run.type, result.run.refreshed) == ("done", "refresh", True)
    assert not set(sites.log) & set(asked) and len(sites.log) == len(set(sites.log))
    every = [host + path for host in HOSTS for path in ["", *(f"p{n}" for n in range(20))]]
    assert cached(tmp_path) == {url: sites.body(url).encode() for url in every if sites.body(url)}
    assert [run.run for run in history.runs(tmp_path)] == [1, 2, 3, 4]
    assert status(tmp_path).done and api.build(tmp_path, jobs=1).pages == 36
