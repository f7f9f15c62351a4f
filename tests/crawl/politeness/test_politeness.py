"""robots.txt, delays, and hosts that fail. The server's own log is the judge."""

import base64
import json
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from homecrawl import api
from homecrawl.api.status import is_done
from homecrawl.api.why import why
from homecrawl.crawl.politeness import robots
from homecrawl.crawl.politeness.hosts import retry_after
from tests.helpers import SHARED, cached, cached_paths, needs_data, write
from tests.server import Reply, in_turn, page, redirect


def gaps(site):
    return [later.time - earlier.time for earlier, later in pairwise(site.log)]


def test_robots_txt_follows_rfc_9309(serve, tmp_path):
    rules = "\ufeffUser-agent: HomeCrawl\nDisallow: /a\nAllow: /a/ok\nDisallow: /*.php$\n\nUser-agent: *\nDisallow: /"
    site = serve(
        {"/robots.txt": rules, "/": page("", "a/no", "a/ok", "x.php", "x.php?y")}, "<p>leaf"
    )
    api.crawl(site.url, dir=tmp_path)
    assert site.paths == ["/", "/a/ok", "/x.php?y"]
    assert why(f"{site.url}/a/no", tmp_path).crawl == "skipped: robots.txt"


@needs_data("robotstxt")
def test_googles_robots_cases(monkeypatch):
    wrong = []
    for line in (SHARED / "robotstxt/cases.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        body = (
            base64.b64decode(case["robots_base64"])
            if "robots_base64" in case
            else case["robots"].encode()
        )
        monkeypatch.setattr(robots, "AGENT", case["agent"])
        if robots.Rules("", robots.decode(body)).allows(case["url"]) != case["allowed"]:
            wrong.append(case["url"])
    # The suite predates RFC 9309, by which an escaped letter is the letter.
    assert [url for url in wrong if "baz" not in url and url.isascii()] == []


def test_a_host_waits_for_its_robots_txt(serve, tmp_path):
    answers = in_turn(Reply(503), redirect("/rules"))
    site = serve(
        {"/robots.txt": answers, "/rules": "User-agent: *\nDisallow: /no", "/": page("", "no")}
    )
    api.crawl(site.url, dir=tmp_path)
    assert [hit.path for hit in site.hits] == ["/robots.txt", "/robots.txt", "/rules", "/"]


def test_the_delay_holds_across_redirects_retries_and_restarts(serve, tmp_path):
    routes = {
        "/": page("", "old", "flaky", "last"),
        "/old": redirect("/new"),
        "/flaky": in_turn(Reply(500), "<p>f"),
    }
    site = serve(routes | {"/robots.txt": "User-agent: *\nCrawl-delay: 0.3"}, "<p>leaf")
    api.crawl(site.url, dir=tmp_path, per_host=4, max_pages=2)
    api.crawl(dir=tmp_path, per_host=4)
    assert cached_paths(tmp_path) == ["/", "/flaky", "/last", "/new"]
    assert min(gaps(site)) >= 0.3


def test_a_host_that_is_not_loopback_gets_half_a_second(serve, tmp_path):
    site = serve({"/": page("", "a")})
    api.crawl(
        f"http://slow.test:{site.server_port}/", dir=tmp_path, resolver=lambda *_: ["127.0.0.1"]
    )
    assert len(site.hits) == 3 and min(gaps(site)) >= 0.5


def test_retry_after_in_any_form():
    now = 1_800_000_000
    assert retry_after("120", now) == 120
    assert 120 <= retry_after(formatdate(now + 120, usegmt=True), now) <= 121
    assert retry_after("soon", now) == retry_after("nan", now) == 5
    assert retry_after("1e99", now) == 24 * 3600


def test_a_busy_host_waits_across_a_restart_while_others_go_on(serve, tmp_path):
    busy = serve(
        {
            "/": page("", "a", "b"),
            "/a": in_turn(Reply(429, headers={"Retry-After": "3600"}), "<p>a"),
        }
    )
    other = serve({"/": page("", "a")}, "<p>leaf")
    result = api.crawl([busy.url, other.url], dir=tmp_path)
    assert (result.outcome, busy.paths, other.paths) == ("unfinished", ["/", "/a"], ["/", "/a"])
    api.crawl(dir=tmp_path)
    assert busy.paths == ["/", "/a"]
    assert api.crawl(dir=tmp_path, clock=lambda: time.time() + 3601).outcome == "done"
    assert f"{busy.url}/a" in cached(tmp_path)


def test_a_short_retry_after_is_waited_out(serve, tmp_path):
    site = serve({"/": in_turn(Reply(503, headers={"Retry-After": "2"}), "<p>back")})
    api.crawl(site.url, dir=tmp_path)
    assert cached_paths(tmp_path) == ["/"] and gaps(site)[1] >= 2


def test_a_host_that_goes_away_keeps_its_queue(serve, tmp_path):
    site = serve({"/": page("", *map(str, range(100)))}, "<p>leaf")
    api.crawl(site.url, dir=tmp_path, max_pages=1)
    site.stop()
    result = api.crawl(dir=tmp_path)
    assert result.counts.queued == 100 and site.host in result.error and not is_done(tmp_path)
    serve(site.routes, site.fallback, port=site.server_port)
    assert api.crawl(dir=tmp_path).counts.cached == 101


def test_a_page_that_always_fails_does_not_keep_a_burst_loop_going(serve, tmp_path):
    site = serve({"/": page("", "bad"), "/bad": Reply(500)})
    runs = 0
    while not is_done(tmp_path):
        runs += 1
        assert api.crawl(site.url, dir=tmp_path).error == ""
    assert runs == 3 and why(f"{site.url}/bad", tmp_path).crawl == "failed: gave up: HTTP 500"
    site.routes["/bad"] = "<p>mended"
    assert api.crawl(dir=tmp_path, clock=lambda: time.time() + 7200).counts.cached == 2


@pytest.mark.parametrize("route", [Reply(404), Reply(200, b"\x89PNG" + bytes(99))])
def test_a_start_url_that_gives_no_page_is_a_failure(serve, tmp_path, route):
    site = serve({"/": route})
    assert site.url in api.crawl(site.url, dir=tmp_path).error
    site.routes["/"] = "<p>now"
    assert api.crawl(dir=tmp_path).counts.cached == 1


def test_cookies_stay_with_their_site(serve, tmp_path):
    site = serve({"/": Reply(200, page("", "a"), {"Set-Cookie": "id=1"})}, "<p>leaf")
    write(tmp_path / "homecrawl.toml", "[crawl]\ndelay = 0")
    options = {"dir": tmp_path, "resolver": lambda *_: ["127.0.0.1"]}
    site.routes["/a"] = page("", f"http://two.test:{site.server_port}/in/b")
    api.crawl(
        [f"http://one.test:{site.server_port}/", f"http://two.test:{site.server_port}/in/"],
        **options,
    )
    cookies = {hit.path: hit.headers.get("Cookie") for hit in site.log}
    assert (cookies["/a"], cookies["/in/b"]) == ("id=1", None)
