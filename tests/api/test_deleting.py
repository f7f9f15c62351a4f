"""`history` and `prune`."""

from homecrawl import api
from homecrawl.api import deleting, restoring
from tests.crawl.webs import Web, article, hub_site
from tests.helpers import cached, cached_paths, cli, write
from tests.server import Reply, page


def test_history_lists_the_runs_and_can_undo_one(serve, tmp_path):
    site = hub_site(serve, 5)
    api.crawl(site.url, dir=tmp_path, max_pages=2)
    api.crawl(dir=tmp_path)
    api.crawl(dir=tmp_path, full=True)
    lines = [line.split() for line in cli(tmp_path, "history").stdout.splitlines()]
    assert [(line[0], line[3], *line[-5:-3]) for line in lines[1:]] == [
        ("1", "crawl", "2", "2"),
        ("2", "crawl", "4", "4"),
        ("3", "full", "6", "0"),
    ]
    assert cli(tmp_path, "history", "delete", 2, input="n\n").returncode == 1
    assert len(cached(tmp_path)) == 6
    assert cli(tmp_path, "history", "delete", 2, input="y\n").returncode == 0
    assert cached_paths(tmp_path) == ["/", "/p0"]
    assert cli(tmp_path, "history", "delete", 9).returncode == 2
    assert api.crawl(dir=tmp_path).counts.fetched == 4


def test_prune_shows_and_then_deletes(serve, tmp_path):
    site = hub_site(serve, 4)
    api.crawl(site.url, dir=tmp_path)
    site.routes["/p0"] = Reply(404)
    api.crawl(dir=tmp_path, refresh=True)
    write(tmp_path / "filters.txt", "exclude suffix p1\nhide suffix p2")
    shown = cli(tmp_path, "prune").stdout
    assert [line.split()[0] for line in shown.splitlines()] == [f"{site.url}/p0", f"{site.url}/p1"]
    assert len(list((tmp_path / "cache").glob("*.html"))) == 5
    cli(tmp_path, "prune", "--yes")
    assert len(list((tmp_path / "cache").glob("*.html"))) == 3
    site.log.clear()
    api.crawl(dir=tmp_path)
    assert site.paths == [] and deleting.prune(tmp_path) == []


def test_history_names_the_urls_of_a_run(tmp_path):
    web = Web(tmp_path, a={"/": page("home", "x", "y"), "/x": article(1), "/y": article(2)})
    web.crawl()
    web.hosts["a"] |= {"/x": article(1, "z"), "/y": Reply(410), "/z": article(3)}
    web.crawl(1, refresh=True)
    assert cli(tmp_path, "history", 2).stdout.split() == [
        *("added", web.url("a", "/z"), "changed", web.url("a", "/x"), "removed", web.url("a", "/y"))
    ]


def test_most_of_a_cache_is_pruned_only_with_a_flag_that_says_so(serve, tmp_path):
    site = hub_site(serve, 20)
    api.crawl(site.url, dir=tmp_path)
    write(tmp_path / "sites.txt", f"{site.url}/typo/")
    refused = cli(tmp_path, "prune", "--yes")
    assert refused.returncode == 1 and "--most" in refused.stderr and len(cached(tmp_path)) == 21
    deleting.prune(tmp_path, delete=True, most=True)
    assert cached(tmp_path) == {}


def test_prune_deletes_earlier_copies_and_keeps_their_pages(tmp_path):
    web = Web(tmp_path, a={"/": page("home", "x", "y"), "/x": article(1), "/y": article(2)})
    web.crawl()
    web.hosts["a"]["/x"] = article("other")
    web.crawl(1, refresh=True)
    assert [item.reason for item in deleting.prune(tmp_path, delete=True)] == ["an earlier copy"]
    assert restoring.good_copies(tmp_path) == [] and len(cached(tmp_path)) == 3
