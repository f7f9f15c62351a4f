"""Answers that browsers read and strict clients do not."""

import gzip
from contextlib import closing

import pytest

from homecrawl import api
from homecrawl.crawl.fetching.address_guard import Guard
from homecrawl.crawl.fetching.http_fetcher import HttpFetcher
from homecrawl.crawl.fetching.messages import FetchError, Request
from homecrawl.rules.logins import Logins
from homecrawl.settings import Settings
from tests.helpers import cached, cached_paths, write
from tests.server import Reply, page


def raw(head, body=b"<p>kettle", before=b""):
    """A route that sends these very bytes, and keeps the connection open."""

    def send(handler):
        length = b"Content-Length: %d\r\n\r\n" % len(body)
        handler.wfile.write(before + b"HTTP/1.1 " + head + b"\r\n" + length + body)
        handler.handle_one_request()

    return send


@pytest.fixture
def fetch(tmp_path):
    guard, logins = Guard(["127.0.0.1"]), Logins(Settings(), [])
    with closing(HttpFetcher(Settings(), guard, tmp_path, [], logins)) as fetcher:
        yield lambda url: fetcher(Request(url, {}, 5, lambda *_: 10**6))


def test_every_interim_answer_is_passed_over(serve, tmp_path):
    hints = b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\nHTTP/1.1 102 Wait\r\n\r\n" * 2
    bodies = {"/": page("home", "a", "b", "barred"), "/a": "<p>one", "/b": "<p>two"}
    routes = bodies | {"/robots.txt": "User-agent: *\nDisallow: /barred"}
    ok = b"200 OK\r\nContent-Type: text/html"
    site = serve({path: raw(ok, body.encode(), hints) for path, body in routes.items()})
    api.crawl(site.url, dir=tmp_path)
    assert cached(tmp_path) == {site.url + path: body.encode() for path, body in bodies.items()}
    assert "/barred" not in site.paths


@pytest.mark.parametrize(
    ("headers", "content_type"),
    [
        (b"Content-Type: text/html\r\nContent-Type: text/html", "text/html"),
        (b"Content-Type: text/plain\r\nContent-Type: text/html", "text/html"),
        (
            b"Content-Type: text/html;charset=gbk\r\nContent-Type: text/html",
            "text/html;charset=gbk",
        ),
        (b"Content-Type: text/html\r\nContent-Type: */*\r\nContent-Type:", "text/html"),
        (b"Server : old\r\nContent-Type : text/html", "text/html"),
        (b"no colon\r\n: no name\r\nbad name: x\r\nContent-Type: text/html", "text/html"),
        (b"Content-Type: text/html;\r\n charset=gbk", "text/html; charset=gbk"),
        (b"X: y\r\n" * 300 + b"Content-Type: text/html", "text/html"),
        (b"X: " + b"y" * 70_000 + b"\nContent-Type: text/html", "text/html"),
        (b"Content-Length: 9\r\nContent-Type: text/html", "text/html"),
    ],
    ids=range(10),
)
def test_odd_headers_are_read_as_a_browser_reads_them(serve, fetch, headers, content_type):
    site = serve({"/": raw(b"200 OK\r\n" + headers)})
    for _ in range(2):  # the second time on the same connection
        answer = fetch(f"{site.url}/")
        assert (answer.header("content-type"), answer.body) == (content_type, b"<p>kettle")


def test_endless_headers_or_hints_are_a_broken_answer(serve, fetch):
    hints = b"HTTP/1.1 103 Early Hints\r\n\r\n" * 20_000
    site = serve({"/a": raw(b"200 OK" + b"\r\nX: y" * 99_000), "/b": raw(b"200 OK", before=hints)})
    for path in ("/a", "/b"):
        with pytest.raises(FetchError, match="broken"):
            fetch(site.url + path)


def test_a_body_that_was_compressed_twice_is_read(serve, fetch):
    head = b"200 OK\r\nContent-Encoding: gzip\r\nContent-Encoding: gzip"
    site = serve({"/": raw(head, gzip.compress(gzip.compress(b"<p>kettle")))})
    assert fetch(f"{site.url}/").body == b"<p>kettle"


def test_a_location_is_requested_with_the_bytes_that_it_was_sent_in(serve, tmp_path):
    locations = {
        "/twice": b"Location: /new\r\nLocation: /new",
        "/latin": b"Location: /caf\xe9?n=\xe9",
        "/utf": b"Location: /caf\xc3\xa0",
    }
    site = serve({path: raw(b"302 Found\r\n" + line, b"") for path, line in locations.items()})
    targets = ["/caf%C3%A0", "/caf%E9?n=%E9", "/new"]
    site.routes |= {"/": page("home", *locations)} | {path: page(path) for path in targets}
    api.crawl(site.url, dir=tmp_path)
    assert cached_paths(tmp_path) == ["/", *targets]


def test_a_refresh_header_redirects_only_a_page_that_is_left_at_once(serve, tmp_path):
    routes = {
        "/bare": Reply(200, "", {"Refresh": "0;url=/one"}),
        "/notice": Reply(200, "<p>Moved", {"Refresh": "3; URL='/two'"}),
        "/live": Reply(200, "<p>Departures", {"Refresh": "5"}),
        "/itself": Reply(200, "<p>Arrivals", {"Refresh": "5; url=/itself"}),
        "/timeout": Reply(200, "<p>Form", {"Refresh": "900; url=/"}),
    }
    site = serve(routes | {"/": page("home", *routes), "/one": "<p>one", "/two": "<p>two"})
    api.crawl(site.url, dir=tmp_path)
    assert cached_paths(tmp_path) == ["/", "/itself", "/live", "/one", "/timeout", "/two"]


def test_the_start_of_a_refusal_is_kept_and_a_broken_one_keeps_its_status(serve, fetch):
    broken = Reply(503, "plain", {"Content-Encoding": "gzip"})
    site = serve({"/a": Reply(403, "Just a moment" * 99_000), "/b": broken})
    body = fetch(f"{site.url}/a").body
    assert body.startswith(b"Just a moment") and len(body) == 65_536
    assert fetch(f"{site.url}/b").status == 503


@pytest.mark.parametrize("password", ["p#s/w@r?d:", "p%23s%2Fw%40r%3Fd%3A", "${PASSWORD}"])
def test_a_proxys_password_may_hold_any_character(serve, tmp_path, monkeypatch, password):
    monkeypatch.setenv("PASSWORD", "p#s/w@r?d:")
    proxy = serve({"http://named.test/": page("home")})
    write(tmp_path / "homecrawl.toml", f'crawl.proxy = "http://me:{password}@{proxy.host}"')
    api.crawl("http://named.test/", dir=tmp_path, delay=0, resolver=lambda *_: ["127.0.0.1"])
    assert {hit.headers["Proxy-Authorization"] for hit in proxy.log} == {
        "Basic bWU6cCNzL3dAcj9kOg=="
    }


def test_an_allowed_address_is_open_to_a_name_that_resolves_to_it(serve, tmp_path):
    inside = serve({"/": "<p>inside"})
    link = f"http://nas.test:{inside.server_port}/"
    site = serve({"/": page("home", link)})
    options = {"dir": tmp_path, "resolver": lambda *_: ["127.0.0.1"], "delay": 0}
    api.crawl(site.url, hops=1, **options)
    assert inside.log == []  # a start URL's address is open to that URL's host alone
    write(tmp_path / "homecrawl.toml", 'crawl.allow_private = ["127.0.0.1"]')
    api.crawl(**options)
    assert link in cached(tmp_path)
