"""Kills, damage and full disks. HOMECRAWL_KILLS=200 makes the kill tests longer."""

import errno
import os
import random
import shutil
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing

import diskcache
import pytest

from homecrawl import api, files, urls
from homecrawl.api.history import runs
from homecrawl.storage.cache import Cache, Entry
from tests.crawl.webs import article
from tests.helpers import cached, cli, start, wait_until
from tests.server import Reply, page, redirect

KILLS = int(os.environ.get("HOMECRAWL_KILLS", "8"))
KILLS_PER_CRAWL, CONNECTIONS = 4, 3


def tangle(size, edition=""):
    """Pages that link to each other at random, with some redirects and dead links."""
    chance, routes = random.Random(size), {}
    for n in range(size):
        links = [f"/p{m}" for m in (2 * n + 1, 2 * n + 2, chance.randrange(size + 9))]
        routes[f"/p{n}"] = page(
            f"page{n} " * chance.randrange(1, 900) + edition, *links, f"/r{n // 9}"
        )
        routes[f"/r{n // 9}"] = redirect(f"/p{n}")
    return routes | {"/": page("home", "/p0")}


def kill_at_random(chance, site, folder, *arguments):
    """Kill a crawl after some requests and a moment more, or now and then while it starts."""
    asked, process = len(site.log) + chance.randrange(1, 40), start(folder, "crawl", *arguments)
    if chance.random() < 0.15:
        time.sleep(chance.random() / 2)
    else:
        wait_until(lambda: len(site.log) >= asked or process.poll() is not None)
        time.sleep(chance.random() / 200)
    process.kill()
    process.wait()


@pytest.mark.parametrize("seed", range(KILLS // KILLS_PER_CRAWL))
def test_a_killed_crawl_ends_like_an_unbroken_one(serve, tmp_path, seed):
    site, chance = serve(tangle(120)), random.Random(seed)
    api.crawl(site.url, dir=tmp_path / "unbroken")
    needed = len(site.log)
    site.log.clear()
    for _ in range(KILLS_PER_CRAWL):
        whole, asked = cached(tmp_path), len(site.log)
        kill_at_random(chance, site, tmp_path, site.url, "--per-host", CONNECTIONS)
        assert not {site.url + hit.path for hit in site.log[asked:]} & set(whole)
    assert api.crawl(site.url, dir=tmp_path).outcome == "done"
    assert cached(tmp_path) == cached(tmp_path / "unbroken")
    assert len(site.log) - needed <= KILLS_PER_CRAWL * CONNECTIONS


@pytest.mark.parametrize("seed", range(max(1, KILLS // KILLS_PER_CRAWL // 4)))
def test_a_killed_refresh_never_loses_a_page(serve, tmp_path, seed):
    site, chance = serve(tangle(80)), random.Random(seed)
    api.crawl(site.url, dir=tmp_path)
    known = set(cached(tmp_path))
    site.routes = tangle(80, "b")
    for _ in range(KILLS_PER_CRAWL):
        kill_at_random(chance, site, tmp_path, "--refresh", "--per-host", CONNECTIONS)
        assert {page.url for page in api.pages(tmp_path)} == known
    api.crawl(dir=tmp_path, refresh=True)
    api.crawl(site.url, dir=tmp_path / "fresh")
    assert cached(tmp_path) == cached(tmp_path / "fresh")
    assert "killed" in {run.outcome for run in runs(tmp_path)}


@pytest.mark.skipif(os.name == "nt", reason="a test cannot press Ctrl-C there")
def test_ctrl_c_stops_cleanly_and_a_second_writer_is_refused(serve, tmp_path):
    site = serve(tangle(60))
    process = start(tmp_path, "crawl", site.url, "--delay", "0.2")
    wait_until(lambda: len(site.paths) > 2)
    second = cli(tmp_path, "crawl")
    assert second.returncode == 1 and "another crawl is running" in second.stderr
    assert "A crawl is running" in cli(tmp_path, "status").stdout
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert api.crawl(dir=tmp_path).counts.cached == 61


def test_damage_is_healed_and_whole_pages_are_not_fetched_again(serve, tmp_path):
    site = serve(tangle(20))
    api.crawl(site.url, dir=tmp_path)
    before = cached(tmp_path)

    def file(n, ending):
        return tmp_path / "cache" / f"{urls.key(f'{site.url}/p{n}')}.{ending}"

    file(0, "html").write_bytes(b"")
    file(1, "html").write_bytes(file(1, "html").read_bytes()[:-5])
    file(2, "html").unlink()
    file(3, "url").unlink()
    file(4, "url").write_bytes(file(4, "url").read_bytes()[:60])
    file(5, "html").write_bytes(file(5, "html").read_bytes().replace(b"page", b"gape"))
    site.log.clear()
    api.crawl(dir=tmp_path)
    assert (cached(tmp_path), sorted(site.paths)) == (before, [f"/p{n}" for n in range(6)])


@pytest.mark.parametrize("damage", ["deleted", "garbage", "stray", "pickle"])
def test_the_state_is_rebuilt_from_the_cache(serve, tmp_path, damage):
    site = serve(tangle(20))
    api.crawl(site.url, dir=tmp_path, max_pages=10)
    api.build(tmp_path)
    state = tmp_path / "cache/.state"
    if damage == "deleted":
        shutil.rmtree(state)
    elif damage == "garbage":
        for file in state.rglob("*.db"):
            file.write_bytes(b"garbage" * 999)
    elif damage == "stray":
        with closing(sqlite3.connect(state / "frontier/frontier.db")) as database, database:
            database.execute("UPDATE urls SET record = 'text'")
    else:
        with diskcache.Cache(state / "frontier/hosts") as values:
            values[f"robots {site.url}"] = Reply()
    assert api.crawl(dir=tmp_path).counts.cached == 21
    assert max(Counter(site.paths).values()) == 1
    assert api.build(tmp_path).pages == 21


def test_a_kill_between_the_renames_costs_nothing(tmp_path, monkeypatch):
    cache, old = Cache(tmp_path), Entry("http://h/")
    cache.recover()
    cache.write(old, b"old")
    rename = os.replace
    monkeypatch.setattr(os, "replace", lambda a, b: 1 / 0 if a.endswith(".url") else rename(a, b))
    with pytest.raises(ZeroDivisionError):
        cache.write(Entry("http://h/"), b"new", old)
    monkeypatch.undo()
    cache.recover()
    assert cache.body(cache.entry("http://h/")) == b"new"


def test_a_refused_rename_is_tried_again(serve, tmp_path, monkeypatch):
    refusals, rename = Counter(), os.replace

    def scanned(source, target):
        refusals[source] += 1
        if refusals[source] <= 2:
            raise PermissionError("in use")
        rename(source, target)

    monkeypatch.setattr(os, "replace", scanned)
    assert api.crawl(serve(tangle(3)).url, dir=tmp_path).counts.cached == 4


def test_a_full_disk_is_a_clean_stop(serve, tmp_path, monkeypatch):
    site, write = serve(tangle(20)), files.write_bytes

    def filling(path, data, sync=False):
        write(path, data[: len(data) // 2] if len(site.paths) > 8 else data, sync)
        if len(site.paths) > 8:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(files, "write_bytes", filling)
    with pytest.raises(api.HomecrawlError, match="the disk is full"):
        api.crawl(site.url, dir=tmp_path)
    monkeypatch.undo()
    assert api.crawl(dir=tmp_path).counts.cached == 21


def test_a_newer_cache_format_is_refused_by_name(serve, tmp_path):
    site = serve({"/": "<p>home"})
    api.crawl(site.url, dir=tmp_path)
    [sidecar] = (tmp_path / "cache").glob("*.url")
    sidecar.write_bytes(sidecar.read_bytes().replace(b"Format: 1", b"Format: 7"))
    with pytest.raises(api.HomecrawlError, match="format 7"):
        api.crawl(dir=tmp_path)


def test_kills_cost_no_content_of_a_site_with_traps(serve, tmp_path):
    routes, chance = {"/": page("home", "/p0")}, random.Random(0)
    for n in range(60):
        views = [f"/p{n}?view={name}" for name in ("print", "edit")]
        routes[f"/p{n}"] = article(n, f"/p{min(2 * n + 1, 59)}", f"/p{min(2 * n + 2, 59)}", *views)
    noindex = "<meta name=robots content=noindex>"
    site = serve(routes, lambda request: page("A view", f"{request.path}x", head=noindex))
    for _ in range(KILLS_PER_CRAWL - 1):
        kill_at_random(chance, site, tmp_path, site.url)
    assert api.crawl(site.url, dir=tmp_path).outcome == "done"
    assert set(routes) <= set(site.paths) and len(site.paths) < 130
