"""Pages leave the index on evidence about themselves, page by page."""

import time

import pytest

from homecrawl import api
from homecrawl.api.status import status
from homecrawl.api.why import why
from tests.crawl.webs import Web, article, hub_site, on_day
from tests.helpers import cached, cached_paths
from tests.server import Reply, in_turn, page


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


def test_broken_pages_do_not_hold_up_the_removals_of_their_host(serve, tmp_path):
    site = hub_site(serve, 8)
    api.crawl(site.url, dir=tmp_path)
    site.routes |= {f"/p{n}": Reply(504) for n in range(3)} | {"/p3": Reply(410)}
    site.routes["/p4"] = article(4, head="<meta name=robots content=noindex>")
    assert api.crawl(dir=tmp_path, refresh=True).run.removed == 2
    assert sorted(found.url[-2:] for found in api.pages(tmp_path) if "/p" in found.url) == [
        "p0",
        "p1",
        "p2",
        "p5",
        "p6",
        "p7",
    ]
    today = time.strftime("%Y-%m-%d", time.gmtime())
    assert [found.found for found in status(tmp_path).finding_examples] == [
        f"HTTP 504 (on {today})"
    ] * 3


@pytest.mark.parametrize("then", [{"day": 2}, {"day": 1, "accept_removals": True}])
def test_a_page_that_alone_is_refused_goes_on_record_and_then_out(tmp_path, then):
    pages = {f"/p{n}": article(n) for n in range(12)}
    web = Web(tmp_path, a=pages | {"/": page("home", *pages)})
    web.crawl()
    web.hosts["a"] |= {"/p0": Reply(401), "/p1": Reply(403), "/p2": Reply(451), "/p3": " "}
    web.crawl(1, refresh=True)
    day = time.strftime("%Y-%m-%d", time.gmtime(on_day(1)["clock"]()))
    assert f"HTTP 451 (since {day})" in why(web.url("a", "/p2"), tmp_path).refresh
    assert (status(tmp_path).findings, len(cached(tmp_path))) == (4, 13)
    assert web.crawl(refresh=True, **then).run.removed == 4
    assert (status(tmp_path).findings, len(cached(tmp_path))) == (0, 9)


def test_one_finding_does_not_confirm_another_and_a_good_answer_ends_it(tmp_path):
    web = Web(tmp_path, a={"/": page("home", "x", "y", "z")} | {f"/{n}": article(n) for n in "xyz"})
    web.crawl()
    for day, answer in enumerate(
        [page("Account suspended"), Reply(403), article("x"), Reply(403)], 1
    ):
        web.hosts["a"]["/x"] = answer
        web.crawl(day, refresh=True)
        assert len(cached(tmp_path)) == 4 and status(tmp_path).findings == (day != 3)
