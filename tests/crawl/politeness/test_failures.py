"""Whose fault a failure is, and what the user is told."""

import sqlite3
import threading
import time
from collections import Counter

import pytest

from homecrawl import api
from homecrawl.api.status import is_done, status
from homecrawl.api.why import why
from homecrawl.crawl import scanner
from homecrawl.crawl.fetching import address_guard
from homecrawl.crawl.politeness.hosts import Host
from homecrawl.errors import Refused
from homecrawl.reasons import Reason
from tests.crawl.webs import Web, article
from tests.helpers import cached, cached_paths, write
from tests.server import Reply, in_turn, page, redirect


def loopback(name, port):
    return ["127.0.0.1"]


@pytest.fixture
def short_waits(monkeypatch):
    """A tenth of each back-off. A host that rests still ends its run."""
    hold = Host.hold
    monkeypatch.setattr(
        Host, "hold", lambda host, seconds: hold(host, seconds / 10 if seconds < 60 else seconds)
    )


def test_broken_pages_at_the_head_of_a_queue_do_not_stop_a_burst_loop(tmp_path, short_waits):
    pages = {f"/bad{n}": Reply(504) for n in range(12)} | {f"/p{n}": article(n) for n in range(30)}
    web = Web(tmp_path, a=pages | {"/": page("home", *pages)})
    assert web.crawl().counts.cached == 31
    for _ in range(2):
        assert not is_done(tmp_path) and web.crawl().error == ""
    assert is_done(tmp_path) and len(status(tmp_path).broken_links) == 12


def test_a_host_whose_every_page_fails_is_left_in_peace(tmp_path, short_waits):
    pages = {f"/p{n}": article(n) for n in range(30)}
    web = Web(tmp_path, a=pages | {"/": page("home", *pages)})
    web.crawl(max_pages=1)
    web.hosts["a"] = lambda path: Reply(504)
    for _ in range(3):
        result = web.crawl()
        assert "HTTP 504" in result.error and len(web.log) <= 6
    assert result.counts.queued == 30


def test_hosts_on_one_public_address_share_four_connections(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(address_guard, "is_public", lambda address: address.is_loopback)
    lock, active, most = threading.Lock(), [], Counter()

    def slow(request):
        with lock:
            active.append(request)
            most["at once"] = max(most["at once"], len(active))
        time.sleep(0.03)
        with lock:
            active.remove(request)
        return "" if request.path == "/robots.txt" else article(request.headers["Host"])

    site = serve(fallback=slow)
    starts = [f"http://h{n}.test:{site.server_port}/" for n in range(12)]
    assert api.crawl(starts, dir=tmp_path, delay=0, resolver=loopback).counts.cached == 12
    assert most["at once"] == 4
    assert site.log[-1].headers["Connection"] == "close"  # an idle connection is one too


def test_times_that_a_wrong_clock_stored_are_not_believed(tmp_path):
    busy = Reply(429, headers={"Retry-After": "90"})
    web = Web(tmp_path, a={"/": page("home", "x", "y"), "/x": busy, "/y": article(2)})
    web.crawl(365, refresh=True)
    web.hosts["a"] |= {"/x": article(1), "/robots.txt": "User-agent: *\nDisallow: /y"}
    assert web.crawl(0).outcome == "done"
    assert cached_paths(tmp_path) == ["/", "/x"]


@pytest.mark.parametrize("refusal", [Reply(401), redirect("/account/signin?next=x", 302)])
def test_a_login_that_stops_working_is_reported_and_its_pages_are_tried_again(tmp_path, refusal):
    pages = {f"/p{n}": article(n) for n in range(40)}
    public = {
        "/": page("home", *pages),
        "/account/signin?next=x": page("Welcome") + "<input type=password>",
    }
    web = Web(tmp_path, a=public | pages | dict.fromkeys(list(pages)[5:], refusal))
    write(tmp_path / "homecrawl.toml", '[hosts."a.example"]\nusername = "me"\npassword = "old"')
    assert "the login did not work for 35 pages" in "".join(web.crawl().notes)
    web.hosts["a"] = public | pages
    assert "login" not in "".join(web.crawl().notes)
    assert set(pages) <= set(cached_paths(tmp_path))
    web.hosts["a"] |= dict.fromkeys(list(pages)[:9], refusal)
    for day in (1, 2):
        said = []
        web.crawl(day, refresh=True, say=said.append)
        assert set(pages) <= set(cached_paths(tmp_path)) and "9 of" in said[-1]


def test_a_logout_is_known_by_the_text_of_its_link(tmp_path):
    web = Web(tmp_path, a={"/": page("home", ("/x7f", "Sign out"), "/a"), "/a": article(1, "/x7f")})
    write(tmp_path / "homecrawl.toml", '[hosts."a.example"]\nusername = "me"')
    web.crawl()
    assert web.asked("a", "/x") == [] and "logout" in why(web.url("a", "/x7f"), tmp_path).crawl


@pytest.mark.parametrize(
    "check",
    [
        Reply(403, "<title>Just a moment...</title>"),
        Reply(403, headers={"cf-mitigated": "challenge"}),
        page("Please verify you are human", title="Just a moment..."),
    ],
)
def test_a_bot_check_is_named_with_its_cure_and_tried_later(serve, tmp_path, check):
    site = serve(
        {
            "/": page("home", "x", "closed"),
            "/x": in_turn(check, article(1)),
            "/closed": Reply(403, "<h1>Forbidden</h1>"),
        }
    )
    notes = "".join(api.crawl(site.url, dir=tmp_path).notes)
    assert "1 page; the site turns crawlers away. Its owner can" in notes
    assert why(f"{site.url}/closed", tmp_path).crawl == "failed: HTTP 403"
    api.crawl(dir=tmp_path, clock=lambda: time.time() + 7200)
    assert article(1).encode() in cached(tmp_path).values()


def test_a_blocked_host_is_not_everything_cached_and_why_follows_the_advice(serve, tmp_path):
    other = serve({"/": article(1)})
    url = f"http://other.test:{other.server_port}/"
    site = serve({"/": page("home", url)})
    options = {"dir": tmp_path, "resolver": loopback, "delay": 0}
    api.crawl(site.url, **options)
    notes = "".join(api.crawl(follow="other.test", **options).notes)
    assert "allow_private" in notes and "Everything is cached" not in notes
    assert "allow_private" in why(url, tmp_path).crawl
    write(tmp_path / "homecrawl.toml", '[crawl]\nallow_private = ["other.test"]')
    assert "allow_private" not in why(url, tmp_path).crawl and not is_done(tmp_path)
    assert api.crawl(**options).counts.cached == 2


def test_an_error_in_the_users_own_database_is_raised_and_costs_nothing(tmp_path):
    def on_page(found):
        if found.url.endswith("/y"):
            raise sqlite3.IntegrityError("UNIQUE constraint failed")

    web = Web(tmp_path, a={"/": page("home", "x"), "/x": article(1, "y"), "/y": article(2)})
    web.crawl(max_pages=2)
    with pytest.raises(sqlite3.IntegrityError):
        web.crawl(on_page=on_page)
    assert status(tmp_path).counts["cached"] == 2 and len(cached(tmp_path)) == 3


def test_a_page_that_failed_while_memory_was_short_is_read_again(tmp_path, monkeypatch):
    web, deliver = (
        Web(tmp_path, a={"/": page("home", "x"), "/x": article(1)}),
        scanner.Scanner._receive,
    )

    def short_of_memory(self, receivers, results):
        deliver(self, receivers, [Refused(Reason.UNREADABLE, "MemoryError", True)] * len(results))

    with monkeypatch.context() as patch:
        patch.setattr(scanner.Scanner, "_receive", short_of_memory)
        assert web.crawl().outcome == "unfinished"
    assert web.crawl().counts.cached == 2 and "/" not in web.asked("a")


def test_the_log_has_each_request_and_verdict_and_no_token(tmp_path, caplog):
    web = Web(tmp_path, a={"/?access_token=s3cret": article(0, "x"), "/x": article(1)})
    with caplog.at_level("DEBUG", "homecrawl"):
        web.crawl(urls="https://a.example/?access_token=s3cret")
    assert "GET https://a.example/x: 200" in caplog.text and "/x brought: content" in caplog.text
    assert "s3cret" not in caplog.text
