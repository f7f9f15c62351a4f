"""Links, redirects and what a page says about itself."""

import pytest

from homecrawl import api, urls
from homecrawl.api.why import why
from tests.helpers import cached, cached_paths, write
from tests.server import Reply, page, redirect


def test_a_page_is_an_md5_named_body_with_a_sidecar(serve, tmp_path):
    site = serve({"/": "<p>hello"})
    api.crawl(site.url, dir=tmp_path)
    stem = tmp_path / "cache" / urls.key(f"{site.url}/")
    assert stem.with_suffix(".html").read_bytes() == b"<p>hello"
    assert stem.with_suffix(".url").read_text(encoding="utf-8").split("\n")[0] == f"{site.url}/"
    assert site.log[0].headers["User-Agent"].startswith("homecrawl/")


def test_odd_links_are_requested_exactly_and_a_bad_one_harms_none(serve, tmp_path):
    odd = ["/s?a=1&copy=2", "/i.php?/topic/7/", "/feed?raw", "/d/a//b", "/~me"]
    site = serve({"/": page("", "/one", "http://[oops/", *odd, "/a%20b?r=5%")})
    api.crawl(site.url, dir=tmp_path)
    assert site.paths == ["/", "/one", *odd, "/a%20b?r=5%25"]


def test_the_crawl_is_breadth_first(serve, tmp_path):
    site = serve(
        {"/": page("", "a", "b"), "/a": page("", "a1"), "/b": page("", "b1"), "/a1": page("", "a2")}
    )
    api.crawl(site.url, dir=tmp_path, delay=0.15)
    assert site.paths == ["/", "/a", "/b", "/a1", "/b1", "/a2"]


def test_links_are_relative_to_where_a_redirect_led(serve, tmp_path):
    routes = {
        "/": page("", ("/old", "Harbour dues")),
        "/old": redirect("/new/"),
        "/new/child": "<p>c",
    }
    site = serve(routes | {"/new/": page("fees", "child", title="Untitled")})
    api.crawl(site.url, dir=tmp_path)
    assert cached_paths(tmp_path) == ["/", "/new/", "/new/child"]
    api.build(tmp_path)
    best = api.search("harbour dues", dir=tmp_path).results[0]
    assert (best.url, best.name) == (f"{site.url}/new/", "Harbour dues")


def test_a_forbidden_redirect_target_sees_no_request(serve, tmp_path):
    other = serve()
    targets = {"/a": "/excluded", "/b": "/barred", "/c": f"{other.url}/"}
    routes = {path: redirect(to) for path, to in targets.items()}
    site = serve(
        routes | {"/": page("", *targets), "/robots.txt": "User-agent: *\nDisallow: /barred"}
    )
    write(tmp_path / "filters.txt", "exclude contains excluded")
    api.crawl(site.url, dir=tmp_path)
    assert (site.paths, other.log) == (["/", "/a", "/b", "/c"], [])


def test_a_start_urls_redirect_is_adopted_on_the_first_fetch_only(serve, tmp_path):
    new, later = serve({"/en/home": page("", "/fr/home"), "/fr/home": "<p>fr"}), serve()
    old, said = serve({"/": redirect(f"{new.url}/en/home")}), []
    api.crawl(old.url, dir=tmp_path, say=said.append)
    assert cached_paths(tmp_path) == ["/en/home", "/fr/home"]
    assert any("going on there" in line for line in said)
    old.routes["/"] = redirect(later.url)
    api.crawl(dir=tmp_path, refresh=True)
    assert later.log == []
    assert api.build(tmp_path).pages == 2


def test_a_start_url_that_turns_out_to_be_a_folder_is_the_scope(serve, tmp_path):
    site = serve(
        {"/docs": redirect("/docs/"), "/docs/": page("", "a", "/blog/"), "/docs/a": "<p>a"}
    )
    api.crawl(f"{site.url}/docs", dir=tmp_path)
    assert site.paths == ["/docs", "/docs/", "/docs/a"]


def test_loops_and_bad_locations_are_recorded(serve, tmp_path):
    routes = {
        "/a": redirect("/b"),
        "/b": redirect("/a"),
        "/bad": redirect("http://[x"),
        "/ok": "<p>ok",
    }

    def endless(request):
        return redirect(f"/n{int(request.path[2:]) + 1}") if request.path[1] == "n" else Reply(404)

    site = serve(routes | {"/": page("", "a", "bad", "n0", "ok")}, endless)
    assert api.crawl(site.url, dir=tmp_path).outcome == "done"
    assert cached_paths(tmp_path) == ["/", "/ok"]
    assert (
        "redirect loop"
        in why(f"{site.url}/a", tmp_path).crawl + why(f"{site.url}/b", tmp_path).crawl
    )
    assert "bad redirect" in why(f"{site.url}/bad", tmp_path).crawl
    assert "too many redirects" in why(f"{site.url}/n11", tmp_path).crawl
    assert "/n11" not in site.paths


@pytest.mark.parametrize("via", ["/", "/gate", "/;jsessionid=1"])
def test_a_redirect_that_only_starts_a_session_is_followed(serve, tmp_path, via):
    def home(request):
        if "seen" in request.headers.get("Cookie", ""):
            return "<p>in"
        return Reply(
            302, headers={"Location": via} | ({"Set-Cookie": "seen=1"} if via == "/" else {})
        )

    gate = Reply(302, headers={"Location": "/", "Set-Cookie": "seen=1"})
    site = serve({"/;jsessionid=1": "<p>in", "/": home, "/gate": gate})
    api.crawl(site.url, dir=tmp_path)
    assert cached(tmp_path) == {f"{site.url}/": b"<p>in"}


def test_refreshes_frames_and_image_maps_are_followed(serve, tmp_path):
    site = serve(
        {
            "/": '<meta http-equiv="Refresh" content="0; URL=\'frames\'"><p>moved',
            "/frames": '<frameset><frame src="map"></frameset>',
            "/map": '<map><area href="quiet"></map><iframe src="inner"></iframe>',
            "/quiet": '<noscript><meta http-equiv=refresh content="0;url=/plain"></noscript><p>kettle',
        },
        "<p>leaf",
    )
    api.crawl(site.url, dir=tmp_path)
    assert cached_paths(tmp_path) == ["/", "/frames", "/inner", "/map", "/plain", "/quiet"]
    api.build(tmp_path)
    assert [r.url for r in api.search("kettle", dir=tmp_path).results] == [f"{site.url}/quiet"]
    assert api.search("moved", dir=tmp_path).total == 0


def test_text_is_decoded_as_a_browser_would(serve, tmp_path):
    latin = {"Content-Type": "text/html; charset=iso-8859-1"}
    site = serve(
        {
            "/": page("", "plain", "bom", "latin", "wide"),
            "/plain": "<p>crème one",
            "/bom": Reply(200, "<p>crème two".encode("utf-8-sig"), latin),
            "/latin": Reply(200, "<p>crème three".encode("latin-1"), latin),
            "/wide": "<p>crème four".encode("utf-16"),
        }
    )
    api.crawl(site.url, dir=tmp_path)
    texts = {page.text for page in api.pages(tmp_path)}
    assert texts == {"", "crème one", "crème two", "crème three", "crème four"}


def test_noindex_and_nofollow_are_obeyed_each_alone(serve, tmp_path):
    def tagged(name, value):
        return Reply(200, page(f"word {name}", f"{name}-child"), {"X-Robots-Tag": value})

    def meta(name, value):
        return page(f"word {name}", f"{name}-child", head=f'<meta name="ROBOTS" content="{value}">')

    routes = {
        "/a": meta("a", "NoIndex"),
        "/b": meta("b", "index, nofollow"),
        "/c": tagged("c", "noindex"),
    }
    routes |= {
        "/d": tagged("d", "homecrawl: nofollow"),
        "/e": tagged("e", "otherbot: noindex, nofollow"),
    }
    site = serve(routes | {"/": page("", *routes)})
    api.crawl(site.url, dir=tmp_path)
    assert [path for path in site.paths if "child" in path] == ["/a-child", "/c-child", "/e-child"]
    api.build(tmp_path)
    assert sorted(r.url[-1] for r in api.search("word", dir=tmp_path).results) == ["b", "d", "e"]
    assert "it says nofollow" in why(f"{site.url}/b", tmp_path).crawl
    assert "nofollow" not in why(f"{site.url}/a", tmp_path).crawl


def test_a_start_page_that_says_nofollow_is_named(serve, tmp_path):
    site = serve({"/": page("home", "a", head='<meta name="robots" content="nofollow">')})
    [note] = api.crawl(site.url, dir=tmp_path).notes
    assert "say nofollow" in note and site.url in note


def test_a_huge_page_gives_the_same_links_in_slices(serve, tmp_path):
    fake = '<a href="/fake">' * 30_000
    body = (
        f'<base href="/sub/"><a href=one>1</a><!--{fake}--><script>{fake}</script><a href=two>2</a>'
    )
    site = serve(
        {"/": body + "<table><tr><td>x " * 3 + "<p>filler" * 40_000 + "<a href=three>3</a>"}
    )
    api.crawl(site.url, dir=tmp_path)
    assert site.paths == ["/", "/sub/one", "/sub/two", "/sub/three"]


def test_neither_a_sitemap_nor_a_meta_refresh_is_a_way_round_the_rules(serve, tmp_path):
    def onwards(request):
        return f'<meta http-equiv=refresh content="0;url=/m{int(request.path[2:]) + 1}">'

    routes = {"/robots.txt": "Sitemap: /a.xml\nSitemap: /m50", "/a.xml": redirect("/private/login")}
    site = serve(routes | {"/": page("home", "m0")}, onwards)
    write(tmp_path / "filters.txt", "/private/")
    assert api.crawl(site.url, dir=tmp_path).outcome == "done"
    assert "/private/login" not in site.paths and len(site.paths) == 24
