"""Bodies and pages that would exhaust a careless crawler."""

import gzip
import time
from itertools import repeat

import pytest

from homecrawl import api
from homecrawl.api.why import why
from tests.helpers import cached, cached_paths, write
from tests.server import Reply, in_turn, page

GZIP = {"Content-Encoding": "gzip"}
TOP = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


def streaming(start, parts, pause=0.0):
    def route(request):
        request.wfile.write(start)
        for part in parts:
            request.wfile.write(part)
            time.sleep(pause)

    return route


def crawl_one(serve, tmp_path, route, limits=""):
    """Crawl a site with this page and a good one, and say what became of this one."""
    site = serve({"/": page("", "odd.html", "good"), "/odd.html": route, "/good": "<p>good"})
    write(tmp_path / "homecrawl.toml", f"[limits]\n{limits}")
    api.crawl(site.url, dir=tmp_path)
    assert "/good" in cached_paths(tmp_path)
    return why(f"{site.url}/odd.html", tmp_path).crawl


@pytest.mark.parametrize(
    ("route", "reason"),
    [
        (streaming(TOP + b"\r\n%PDF-1.7", repeat(b"x" * 999, 10**5)), "document"),
        (streaming(TOP + b"\r\n", repeat(bytes(range(256)), 10**6)), "not a page"),
        (streaming(TOP + b"\r\n", repeat(b"<p>endless" * 9999, 10**4)), "too large"),
        (Reply(200, gzip.compress(b"<p>" + b"a" * 50_000_000, 1), GZIP), "too large"),
        (page("", "x" * 2100), "cached"),
    ],
    ids=["pdf", "audio", "endless", "gzip bomb", "long URL"],
)
def test_an_unwanted_body_is_dropped(serve, tmp_path, route, reason):
    assert reason in crawl_one(serve, tmp_path, route)


@pytest.mark.parametrize("start", [TOP + b"\r\n<p>", TOP + b"X-Slow: "], ids=["body", "headers"])
def test_a_drip_is_stopped_at_the_deadline(serve, tmp_path, start):
    route = streaming(start, repeat(b"x", 300), pause=0.2)
    assert "too slow" in crawl_one(serve, tmp_path, route, "request_seconds = 1")


@pytest.mark.parametrize(
    "cut",
    [
        streaming(TOP + b"Content-Length: 99\r\n\r\n<p>cut", []),
        streaming(TOP + b"Transfer-Encoding: chunked\r\n\r\n6\r\n<p>cut\r\n", []),
        Reply(200, gzip.compress(b"<p>cut" * 99)[:-9], GZIP),
        streaming(b"not HTTP at all\r\n", []),
    ],
    ids=["length", "chunked", "gzip", "garbage"],
)
def test_a_cut_body_is_retried_and_never_cached(serve, tmp_path, cut):
    whole = Reply(200, gzip.compress(b"<p>who") + gzip.compress(b"le"), GZIP)
    assert "cached" in crawl_one(serve, tmp_path, in_turn(cut, whole))
    assert b"<p>whole" in cached(tmp_path).values()


def test_raising_a_limit_takes_the_page_after_all(serve, tmp_path):
    assert "limits.body_mb" in crawl_one(serve, tmp_path, "<p>big" * 5000, "body_mb = 0.01")
    write(tmp_path / "homecrawl.toml", "")
    assert api.crawl(dir=tmp_path).counts.fetched == 1


def test_too_many_links_refuse_the_page(serve, tmp_path):
    route = page("", *map(str, range(9)))
    assert "too many links" in crawl_one(serve, tmp_path, route, "links_per_page = 5")
    assert api.build(tmp_path).left_out == {"too many links": 1}


def test_pages_that_attack_the_parser_cost_only_themselves(serve, tmp_path):
    bold = "".join(f"<b id={n}>" for n in range(1500))
    routes = {"/deep": "<div>" * 100_000, "/wide": f"<p>{bold}" + "<p>x" * 1500}
    site = serve(routes | {"/": page("home", "a", "deep", "wide", "b")}, lambda r: page(r.path))
    write(tmp_path / "homecrawl.toml", "[limits]\nparse_seconds = 0.7")
    assert api.crawl(site.url, dir=tmp_path).outcome == "done"
    assert "limits.parse_seconds" in why(f"{site.url}/deep", tmp_path).crawl
    assert "parser limit" in why(f"{site.url}/wide", tmp_path).crawl
    result = api.build(tmp_path)
    assert (result.pages, result.left_out) == (3, {"parser limit": 2})


def test_no_page_is_charged_for_starting_the_parser(serve, tmp_path):
    assert "parser limit" not in crawl_one(serve, tmp_path, "<p>small", "parse_mb = 5")


def test_a_nearly_full_disk_is_a_clean_stop(serve, tmp_path):
    site = serve({"/": "<p>home"})
    write(tmp_path / "homecrawl.toml", "[limits]\nfree_disk_mb = 1_000_000_000")
    with pytest.raises(api.HomecrawlError, match="free_disk_mb"):
        api.crawl(site.url, dir=tmp_path)
    write(tmp_path / "homecrawl.toml", "")
    assert api.crawl(dir=tmp_path).counts.cached == 1
