"""Keeping the cache fresh: refresh, history, prune, update, schedule and previews."""

import os
import plistlib
import random
import shlex
import sys
import time
import uuid

import pytest

from homecrawl import api
from homecrawl.api import deleting, updating
from homecrawl.api.scheduling import schedule
from tests.helpers import cached, cached_paths, cli, tree_bytes, write
from tests.server import Reply, in_turn, page, redirect, urlset

DAY = 24 * 3600


def on_day(n):
    return {"clock": lambda: time.time() + n * DAY}


def hub_site(serve, size):
    routes = {f"/p{n}": page(f"story{n}") for n in range(size)}
    return serve(routes | {"/": page("home", *routes)})


def test_a_refresh_downloads_only_what_changed(serve, tmp_path):
    site = hub_site(serve, 5)
    api.crawl(site.url, dir=tmp_path)
    assert "3 days old" in api.crawl(dir=tmp_path, **on_day(3.1)).notes[-1]
    site.bodies_sent.clear()
    api.crawl(dir=tmp_path, refresh=True)
    assert site.bodies_sent == []
    site.routes |= {
        "/p1": page("changed", "new"),
        "/new": "<p>new",
        "/p2": Reply(410),
        "/p3": redirect("/p4"),
    }
    run = api.crawl(dir=tmp_path, refresh=True).run
    assert (site.bodies_sent, run.added, run.changed, run.removed) == (["/p1", "/new"], 1, 1, 2)
    assert cached_paths(tmp_path) == ["/", "/new", "/p0", "/p1", "/p4"]
    assert len(list((tmp_path / "cache").glob("*.html"))) == 7  # the bodies stay
    site.bodies_sent.clear()
    assert api.crawl(dir=tmp_path, full=True).run.changed == 0
    assert len(site.bodies_sent) == 5


def test_a_refresh_resumes_and_removes_nothing_until_it_ends(serve, tmp_path):
    site = hub_site(serve, 9)
    api.crawl(site.url, dir=tmp_path)
    site.routes["/p3"] = Reply(404)
    site.log.clear()
    while api.crawl(dir=tmp_path, refresh=True, max_pages=2).outcome != "done":
        assert len(cached(tmp_path)) == 10
    assert len(site.paths) == 10 and len(cached(tmp_path)) == 9


@pytest.mark.parametrize("hub", [Reply(500), Reply(403), Reply(404), page("no links now"), ""])
def test_a_page_does_not_leave_because_its_hub_fails(serve, tmp_path, hub):
    site = hub_site(serve, 3)
    api.crawl(site.url, dir=tmp_path, depth=2)
    site.routes["/"] = hub
    api.crawl(dir=tmp_path, refresh=True)
    assert api.build(tmp_path).pages == (3 if hub == Reply(404) else 4)


def test_robots_and_noindex_are_evidence(serve, tmp_path):
    site = hub_site(serve, 3)
    api.crawl(site.url, dir=tmp_path)
    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /p0"
    site.routes["/p1"] = page("story", head="<meta name=robots content=noindex>")
    assert api.crawl(dir=tmp_path, refresh=True).run.removed == 2
    assert api.build(tmp_path).pages == 2
    del site.routes["/robots.txt"]
    api.crawl(dir=tmp_path, refresh=True)
    assert api.build(tmp_path).pages == 3


@pytest.mark.parametrize("then", [on_day(1), {"accept_removals": True}])
def test_a_mass_removal_waits_for_confirmation(serve, tmp_path, then):
    site, said = hub_site(serve, 30), []
    api.crawl(site.url, dir=tmp_path)
    site.routes = {"/": site.routes["/"]}
    for _ in range(2):
        api.crawl(dir=tmp_path, refresh=True, say=said.append)
        assert len(cached(tmp_path)) == 31 and "30 of 31 pages" in said[-1]
    assert api.crawl(dir=tmp_path, refresh=True, **then).run.removed == 30
    assert cached_paths(tmp_path) == ["/"]


@pytest.mark.parametrize("budget", [0, 1])
def test_a_maintenance_page_at_every_url_replaces_nothing(serve, tmp_path, budget):
    site, said = hub_site(serve, 3), []
    api.crawl(site.url, dir=tmp_path)
    before = cached(tmp_path)
    site.routes, site.fallback = (
        {},
        lambda r: page(f"Back soon. You asked for {r.path} at {time.time()}", title="Sorry"),
    )
    for day in (1, 2):
        while (
            api.crawl(
                dir=tmp_path, refresh=True, max_pages=budget, say=said.append, **on_day(day)
            ).outcome
            != "done"
        ):
            pass
        assert cached(tmp_path) == before and "one and the same page" in said[-1]


def test_sitemap_dates_order_a_refresh_and_prove_nothing(serve, tmp_path):
    site = hub_site(serve, 30)
    dates = {n: "2999-01-01" if n == 17 else "2001-01-01" for n in range(30)}
    entries = "".join(
        f"<url><loc>{site.url}/p{n}</loc><lastmod>{d}</lastmod></url>" for n, d in dates.items()
    )
    site.routes |= {"/robots.txt": "Sitemap: /map.xml", "/map.xml": f"<urlset>{entries}</urlset>"}
    api.crawl(site.url, dir=tmp_path)
    site.routes["/p3"] = page("changed although the sitemap says not")
    site.log.clear()
    assert api.crawl(dir=tmp_path, refresh=True, delay=0.2).run.changed == 1
    assert site.paths[0] == "/map.xml" and site.paths.index("/p17") < 10


def test_days_of_change_end_like_a_fresh_crawl(serve, tmp_path):
    chance, site, pages = random.Random(1), serve(), {}
    words = [f"word{letter}" for letter in "abcdefghijklmnop"]
    for day in range(5):
        for name in chance.sample(sorted(pages), min(len(pages), 4)):
            del pages[name]
        for n in chance.sample(range(40), 12):
            links = [(f"/p{m}", chance.choice(words)) for m in chance.sample(range(40), 3)]
            pages[f"/p{n}"] = page(" ".join(chance.choices(words, k=30)), *links)
        site.routes = pages | {"/": page("home", *sorted(pages))}
        api.crawl(site.url, dir=tmp_path / "kept", refresh=True, **on_day(day))
        api.build(tmp_path / "kept")
    api.crawl(site.url, dir=tmp_path / "fresh")
    api.build(tmp_path / "fresh")
    assert tree_bytes(tmp_path / "kept/site") == tree_bytes(tmp_path / "fresh/site")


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


def test_update_publishes_only_after_a_good_build(serve, tmp_path):
    site = hub_site(serve, 2)
    api.crawl(site.url, dir=tmp_path)
    write(
        tmp_path / "publish.py",
        "import os; open('published', 'a').write(os.environ['HOMECRAWL_SITE'] + '|')",
    )
    write(tmp_path / "homecrawl.toml", f"""[update]\npublish = '"{sys.executable}" publish.py'""")
    site.routes["/p0"] = page("kettle")
    assert cli(tmp_path, "update", "--out", "public").returncode == 0
    assert api.search("kettle", site=tmp_path / "public").total == 1
    write(tmp_path / "filters.txt", "exclude contains /")
    assert cli(tmp_path, "update", "--out", "public").returncode == 1
    assert (tmp_path / "published").read_text(
        encoding="utf-8"
    ) == f"{(tmp_path / 'public').resolve()}|"
    assert api.search("kettle", site=tmp_path / "public").total == 1


def test_a_full_refresh_is_due_every_seven_days(serve, tmp_path):
    api.crawl(hub_site(serve, 1).url, dir=tmp_path)
    api.crawl(dir=tmp_path, refresh=True, **on_day(6))
    assert [updating.is_full_due(tmp_path, time.time() + n * DAY) for n in (6, 7)] == [False, True]
    api.crawl(dir=tmp_path, full=True, **on_day(7))
    assert not updating.is_full_due(tmp_path, time.time() + 13 * DAY)


def test_schedule_entries_keep_an_awkward_folder_name_as_text(tmp_path):
    folder = tmp_path.resolve() / "it's 100% $mine & more"
    line = schedule("3:05", folder, "cron").entry
    assert line.startswith("5 3 * * * ") and str(folder) in shlex.split(line.replace("\\%", "%"))
    job = plistlib.loads(schedule("03:05", folder, "launchd").entry.encode())
    assert job["ProgramArguments"][-1] == str(folder) and job["StartCalendarInterval"]["Hour"] == 3
    assert "it''s 100% $mine" in schedule("03:05", folder, "windows").entry
    with pytest.raises(api.UsageError):
        schedule("25:00")


def test_a_preview_server_is_cached_under_its_public_address(serve, tmp_path):
    site = serve({"/old": redirect("/b"), "/a": "<p>a", "/b": "<p>b", "/c": "<p>c"})
    site.routes["/"] = page("home", "https://www.real.example/a", "/old", f"{site.url}/c")
    api.crawl(
        site.url,
        dir=tmp_path,
        as_url="https://real.example",
        resolver=lambda name, _: [{"127.0.0.1": name}[name]],
    )
    assert sorted(cached(tmp_path)) == [
        f"https://real.example/{path}" for path in ("", "a", "b", "c")
    ]
    assert api.build(tmp_path).notes == []


def test_a_folder_is_read_as_a_host_would_serve_it_and_nothing_outside_it(tmp_path):
    public = tmp_path / "my public"
    escapes = [
        "../secret.html",
        "..%2Fsecret.html",
        "%2E%2E/secret.html",
        "..%5Csecret.html",
        "link.html",
        ".hidden.html",
    ]
    write(public / "index.html", page("home", "guide", "about", "caf%C3%A9.html", *escapes))
    for name in ("guide/index.html", "about.html", "café.html", ".hidden.html", "../secret.html"):
        write(public / name, page(name))
    if os.name != "nt":
        (public / "link.html").symlink_to(tmp_path / "secret.html")
    assert cli(tmp_path, "crawl", "my public", "--as", "https://real.example/docs/").returncode == 0
    assert cached_paths(tmp_path) == [
        "/docs/",
        "/docs/about",
        "/docs/caf%C3%A9.html",
        "/docs/guide/",
    ]
    write(public / "about.html", page("changed"))
    assert api.crawl(dir=tmp_path, refresh=True).run.changed == 1


@pytest.mark.parametrize(
    "notice",
    [
        lambda request: (
            page("Back soon") if "?" in request.path else redirect(f"/sorry?from={request.path}")
        ),
        lambda _: page("Back soon", head="<meta name=robots content=noindex>"),
        lambda _: page(f"Back soon. Reference {uuid.uuid4()}", title="Sorry"),
    ],
    ids=["redirect", "noindex", "request id"],
)
def test_other_kinds_of_maintenance_notice_replace_nothing(serve, tmp_path, notice):
    site = hub_site(serve, 5)
    api.crawl(site.url, dir=tmp_path)
    before = cached(tmp_path)
    site.routes, site.fallback = {"/robots.txt": ""}, notice
    for day in (1, 2):
        api.crawl(dir=tmp_path, refresh=True, **on_day(day))
    assert before.items() <= cached(tmp_path).items()


def test_a_refresh_that_its_host_cuts_short_removes_nothing(serve, tmp_path):
    site = hub_site(serve, 30)
    api.crawl(site.url, dir=tmp_path)
    site.routes, site.fallback = (
        {},
        in_turn(*[Reply(404)] * 12, Reply(429, headers={"Retry-After": "999"}), Reply(404)),
    )
    assert api.crawl(dir=tmp_path, refresh=True).outcome == "unfinished"
    api.crawl(dir=tmp_path, clock=lambda: time.time() + 1000)
    assert len(cached(tmp_path)) == 31


def test_a_start_sitemap_may_fail_or_move(serve, tmp_path):
    site = serve(fallback=lambda request: page(request.path))
    site.routes["/feeds/map.xml"] = urlset(f"{site.url}/a")
    api.crawl(f"{site.url}/feeds/map.xml", dir=tmp_path)
    site.routes["/feeds/map.xml"] = page("Error")
    api.crawl(dir=tmp_path, refresh=True)
    assert [page.url for page in api.pages(tmp_path)] == [f"{site.url}/a"]
    site.routes |= {"/feeds/map.xml": redirect("/new.xml"), "/new.xml": urlset(f"{site.url}/b")}
    api.crawl(dir=tmp_path, refresh=True)
    assert api.build(tmp_path).pages == 2
