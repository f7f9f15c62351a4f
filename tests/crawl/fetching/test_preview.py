"""`--as`: a local server or a folder stands in for a site."""

import os

from homecrawl import api
from homecrawl.api.status import status
from tests.crawl.webs import article
from tests.helpers import cached, cached_paths, cli, write
from tests.server import page, redirect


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


def test_a_folder_has_no_outages_and_no_file_is_overlooked(tmp_path):
    public, names = tmp_path / "public", [f"p{n}.html" for n in range(25)]
    write(public / "index.html", page("home", *(f"old/{name}" for name in names), "about", "guide"))
    for name in [
        *(f"old/{name}" for name in names),
        "about.html",
        "guide/index.html",
        "lone/index.html",
        "a b.htm",
    ]:
        write(public / name, article(name))
    api.crawl(str(public), dir=tmp_path, as_url="https://real.example/")
    others = ["/", "/a%20b.htm", "/about", "/guide/", "/lone/"]
    assert [path for path in cached_paths(tmp_path) if "/old/" not in path] == others
    (public / "old").rename(public / "new")
    api.crawl(dir=tmp_path, refresh=True)
    assert cached_paths(tmp_path) == sorted(others + [f"/new/{name}" for name in names])


def test_a_folder_without_a_home_page_gives_no_warnings(tmp_path):
    write(tmp_path / "public/a.html", article(1, "https://github.com/me"))
    result = api.crawl(str(tmp_path / "public"), dir=tmp_path, as_url="https://real.example/")
    assert (result.error, result.notes, result.counts.failed, result.run.failed) == ("", [], 0, 0)
    assert api.build(tmp_path).left_out == {} and status(tmp_path).broken_links == []
