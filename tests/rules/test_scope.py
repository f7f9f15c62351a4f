"""sites.txt, and what each line covers."""

import pytest

from homecrawl import api
from homecrawl.rules.admission import Admission
from homecrawl.rules.filters import Filters
from homecrawl.workspace import Workspace
from tests.helpers import cached, write
from tests.server import Reply, page, redirect


@pytest.mark.parametrize(
    ("start", "inside", "outside"),
    [
        ("gov.jm", "gov.jm www.gov.jm mof.gov.jm a.b.gov.jm", "com.jm notgov.jm gov.jm.example"),
        ("mof.gov.jm", "mof.gov.jm tax.mof.gov.jm", "moh.gov.jm gov.jm"),
        ("a.github.io", "a.github.io", "b.github.io github.io"),
        ("news.example.com", "example.com shop.example.com", "other.com"),
    ],
)
def test_only_a_start_host_that_is_a_public_suffix_covers_it(tmp_path, start, inside, outside):
    write(tmp_path / "sites.txt", f"{start} scope=domain")
    admission = Admission.read(Workspace(tmp_path))
    hosts = [*inside.split(), *outside.split()]
    assert [host for host in hosts if admission.reach(f"https://{host}/x")] == inside.split()


def test_hosts_under_a_suffix_are_crawled_and_keep_their_cookies_apart(serve, tmp_path):
    site = serve({"/a": "<p>a"})
    top, one, two = (f"http://{name}gov.jm:{site.server_port}" for name in ("", "mof.", "moh."))
    cookie = {"Set-Cookie": "s=1; Domain=gov.jm"}
    site.routes["/"] = Reply(200, page("top", f"{one}/one"), cookie)
    site.routes["/one"] = Reply(200, page("one", f"{two}/a"), cookie)
    write(tmp_path / "homecrawl.toml", 'crawl.allow_private = ["127.0.0.1"]')
    api.crawl(top, dir=tmp_path, scope="domain", delay=0, resolver=lambda *_: ["127.0.0.1"])
    assert f"{two}/a" in cached(tmp_path)
    assert not any("Cookie" in hit.headers for hit in site.log if hit.path in ("/one", "/a"))


def test_a_redirect_to_a_suffix_does_not_widen_the_scope(serve, tmp_path):
    site = serve()
    old, top, other = (f"http://{n}:{site.server_port}" for n in ("old.test", "gov.jm", "a.gov.jm"))
    site.routes = {"/": redirect(f"{top}/top"), "/top": page("top", f"{other}/a")}
    write(tmp_path / "homecrawl.toml", 'crawl.allow_private = ["127.0.0.1"]')
    api.crawl(old, dir=tmp_path, scope="domain", delay=0, resolver=lambda *_: ["127.0.0.1"])
    assert "/top" in site.paths and "/a" not in site.paths


@pytest.mark.parametrize("typed", ["public", "public/", "public/v1.2"])
def test_a_folder_without_its_address_is_not_looked_up_as_a_host(tmp_path, monkeypatch, typed):
    (tmp_path / typed).mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(api.UsageError, match="--as"):
        api.crawl(typed, resolver=lambda *_: [])
    assert not (tmp_path / "sites.txt").exists()


def test_a_regex_that_hangs_stops_the_crawl_and_names_its_line(serve, tmp_path):
    site = serve({"/": page("home", "a" * 60 + "!")})
    write(tmp_path / "filters.txt", "# mine\n" + r"exclude regex /(\w|\w\w)+$")
    with pytest.raises(api.UsageError, match="filters.txt line 2.*too long"):
        api.crawl(site.url, dir=tmp_path)


def test_keep_and_hide_title_are_read():
    filters = Filters("keep /faq/\nHIDE title  Can’t find – that  # why\nhide domain a.example")
    assert filters.keep.match("https://b.example/faq/1").line == 1
    assert filters.hiding_title("We CAN'T\u00a0find - that page").line == 2
    assert not filters.hiding_title("Find that") and not filters.hide.match("https://b.example/")
    with pytest.raises(api.UsageError, match="not a kind here"):
        Filters("exclude title Not found")
