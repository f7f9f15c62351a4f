"""Private stays private: in site/, in every export, in the stream and in the log."""

import csv
import gzip
import json
from contextlib import suppress

import pytest

from homecrawl import api
from homecrawl.rules.logins import looks_like_logout
from homecrawl.rules.secrets import for_log, secrets_in
from tests.helpers import cached, cached_paths, cli, fill_cache, tree_bytes, write
from tests.server import Reply, page, redirect

TOKEN = "s3cr3tT0kenValue"


def unpacked(data):
    with suppress(OSError, EOFError):
        return gzip.decompress(data)
    return data


def published(folder):
    """The bytes of each way in which pages leave the workspace."""
    api.build(folder, jobs=1)
    found = {"site": b"".join(map(unpacked, tree_bytes(folder / "site").values()))}
    for query in ("home", "minutes", "elsewhere", "weather"):
        found["site"] += repr(api.search(query, dir=folder)).encode()
    for what in ("pages", "links", "warc"):
        api.export(what, dir=folder, out=folder / "export")
        found[what] = (folder / "export").read_bytes()
    found["objects"] = repr(list(api.pages(folder))).encode()
    return found | {"stream": (folder / "stream.jsonl").read_bytes()}


def token_site(serve):
    def members_only(handler):
        head = f'<link rel=canonical href="/minutes?access_token={TOKEN}">'
        return page("minutes", head=head) if handler.headers["Cookie"] == "s=1" else Reply(403)

    away = (f"https://else.example/?next=%2F%3Faccess_token%3D{TOKEN}", "elsewhere")
    home = page("minutes home", "/minutes", f"/{TOKEN}/x", "/mine?sesskey=Zk81hhQ2", away)
    routes = {f"/?access_token={TOKEN}": Reply(200, home, {"Set-Cookie": "s=1"})}
    routes |= {f"/{TOKEN}/x": page("minutes x"), "/mine?sesskey=Zk81hhQ2": page("minutes mine")}
    return serve(routes | {"/minutes": members_only})


def test_a_start_urls_token_is_a_login(serve, tmp_path):
    site, public = token_site(serve), serve({"/": page("weather")})
    starts = [f"{site.url}/?access_token={TOKEN}", public.url]
    api.crawl(starts, dir=tmp_path, export=tmp_path / "stream.jsonl")
    assert "/minutes" in cached_paths(tmp_path)
    for way, data in published(tmp_path).items():
        assert TOKEN.encode() not in data and site.host.encode() not in data, way
    assert [p.title for p in api.pages(tmp_path)] == ["weather"]
    write(tmp_path / "sites.txt", f"{site.url}/\n{public.url}")  # the pages remember
    assert [p.title for p in api.pages(tmp_path)] == ["weather"]


def test_pages_that_the_user_publishes_lose_their_secrets(serve, tmp_path):
    site = token_site(serve)
    write(
        tmp_path / "homecrawl.toml", f'hosts."{site.host}".publish = true\nfields.at.system = "url"'
    )
    api.crawl(f"{site.url}/?access_token={TOKEN}", dir=tmp_path, export=tmp_path / "stream.jsonl")
    for way, data in published(tmp_path).items():
        assert TOKEN.lower().encode() not in data.lower() and site.host.encode() in data, way
        assert b"Zk81hhQ2" not in data or way == "warc", way  # whose bodies are as served
    found = {result.url for result in api.search("minutes", dir=tmp_path).results}
    assert found == {f"{site.url}/{path}" for path in ("", "minutes", "mine")}
    assert api.search(f'"{TOKEN}"', dir=tmp_path).total == 0


def test_a_token_makes_private_the_hosts_that_its_cookie_opens(serve, tmp_path):
    site = serve()
    gate, docs, news = (
        f"http://{n}:{site.server_port}"
        for n in ("a.corp-example.com", "b.corp-example.com", "news.test")
    )
    cookie = {"Set-Cookie": "s=1; Domain=corp-example.com"}
    site.routes = {
        f"/?token={TOKEN}": Reply(200, page("gate", f"{docs}/plan", f"{news}/news"), cookie),
        "/plan": lambda handler: page("plan") if handler.headers["Cookie"] else redirect("/"),
        "/news": page("news"),
    }
    write(tmp_path / "homecrawl.toml", 'crawl.allow_private = ["127.0.0.1"]')
    api.crawl(
        f"{gate}/?token={TOKEN}", dir=tmp_path, hops=1, delay=0, resolver=lambda *_: ["127.0.0.1"]
    )
    assert "/plan" in cached_paths(tmp_path)
    assert [p.title for p in api.pages(tmp_path)] == ["news"]


def test_a_records_random_key_stays_in_its_address(serve, tmp_path):
    record, signed = "/view?key=3f2504e0-4f89-11d3", "/file?X-Amz-Signature=0a1b2c3d"
    public = serve({"/": page("home", record), record: page("public record"), signed: page("plan")})
    private = serve({"/": page("start", record, public.url + signed), record: page("own record")})
    write(
        tmp_path / "homecrawl.toml", f'hosts."{private.host}" = {{username = "me", publish = true}}'
    )
    api.crawl([public.url, private.url], dir=tmp_path)
    assert signed in public.paths
    assert {p.url for p in api.pages(tmp_path)} == {
        site.url + path for site in (public, private) for path in ("/", record)
    }


def test_a_public_shell_that_shows_private_data_is_private(serve, tmp_path, chromium):
    data = serve({"/": Reply(200, "minutes", {"Access-Control-Allow-Origin": "*"})})
    script = f"fetch('{data.url}').then(r => r.text()).then(text => document.body.append(text))"
    shell, public = serve({"/": f"<body><script>{script}</script>"}), serve({"/": page("weather")})
    settings = f'crawl.allow_private = ["127.0.0.1"]\nhosts."{data.host}".username = "me"'
    write(tmp_path / "homecrawl.toml", settings)
    api.crawl([shell.url, public.url], dir=tmp_path, render=True)
    assert b"minutes<" in cached(tmp_path)[f"{shell.url}/"]
    assert [p.title for p in api.pages(tmp_path)] == ["weather"]


def test_the_stream_leaves_out_what_the_index_does(serve, tmp_path):
    private = serve({"/": page("minutes")})
    noindex = page("draft", head="<meta name=robots content=noindex>")
    public = serve(
        {
            "/": page("weather", "a", "b", "c"),
            "/a": noindex,
            "/b": page("tag"),
            "/c": page("Page  Not Found"),
        }
    )
    write(tmp_path / "homecrawl.toml", f'hosts."{private.host}".username = "me"')
    write(tmp_path / "filters.txt", "hide suffix /b\nhide title page not found")
    api.crawl([private.url, public.url], dir=tmp_path, export=tmp_path / "stream.jsonl")
    rows = (tmp_path / "stream.jsonl").read_text(encoding="utf-8").splitlines()
    assert [json.loads(row)["title"] for row in rows] == ["weather"]


def test_the_stream_keeps_to_the_columns_of_an_older_file(serve, tmp_path):
    site = serve({"/": page("weather")})
    write(tmp_path / "s.csv", '\ufeff"title","metadata.gone","url"\n"old","x","u"')
    api.crawl(site.url, dir=tmp_path, export=tmp_path / "s.csv")
    with (tmp_path / "s.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1:] == [["old", "x", "u"], ["weather", "", f"{site.url}/"]]


@pytest.mark.parametrize(
    ("query", "is_secret"),
    [
        *[(q, True) for q in ("access_token=a", "apiKey=1", "token=hunter2", "x=1&auth=abc123")],
        *[(q, True) for q in ("key=9fK2mQ7xLp01", "X-Amz-Signature=0a1b2c", "password=x")],
        *[(q, False) for q in ("token=ETH", "key=passport-fees-2024", "session=2024-2025")],
        *[(q, False) for q in ("author=someone", "pageToken=CAoQAA81", "code=AB12", "keywords=a1")],
    ],
)
def test_a_login_is_told_from_a_parameter_that_selects_content(query, is_secret):
    assert bool(secrets_in(f"https://a.example/?{query}", is_start=True)) == is_secret


def test_the_log_shows_no_secret(serve, tmp_path):
    assert for_log("https://me:pw@a.example/?n=2&key=x&to=%2F%3Ftoken%3Dy") == (
        "https://***@a.example/?n=2&key=***&to=***"
    )
    site = serve({f"/?access_token={TOKEN}": Reply(200, "<p>home", {"Set-Cookie": "s=biscuit"})})
    log = cli(tmp_path, "--verbose", "crawl", f"{site.url}/?access_token={TOKEN}").stderr
    assert "/?access_token=***" in log and TOKEN not in log and "biscuit" not in log


@pytest.mark.parametrize(
    "path",
    """logout user/logout/ users/sign_out Account/LogOff LogOut.aspx logout.php?x=1 logout/4f2a
    wp-login.php?action=logout&_wpnonce=1 ?q=user/logout ?logout index.php?task=user.logout
    ?title=Special:UserLogout ucp.php?mode=logout abmelden d%C3%A9connexion cerrar-sesion sair
    session/destroy %D0%B2%D1%8B%D1%85%D0%BE%D0%B4 doLogout.do;x=1""".split(),  # noqa: SIM905
)
def test_logout_links_are_recognised(path):
    assert looks_like_logout(f"https://a.example/{path}")


@pytest.mark.parametrize(
    "path",
    """help/how-to-logout catalogoutlet blog/sign-off-procedures search?q=logout exit login
    hund-abmelden logo/ docs/logout/saml/setup""".split(),  # noqa: SIM905
)
def test_pages_that_only_speak_of_logging_out_are_not(path):
    assert not looks_like_logout(f"https://a.example/{path}")


def test_a_logout_link_is_passed_over_only_under_a_login(serve, tmp_path):
    private, public = (
        serve({"/": page("home", "logout", "out", "a"), "/out": redirect("/signout"), "/a": "<p>a"})
        for _ in "ab"
    )
    write(tmp_path / "homecrawl.toml", f'hosts."{private.host}".headers.Cookie = "s=1"')
    api.crawl([private.url, public.url], dir=tmp_path)
    assert "/a" in private.paths and not {"/logout", "/signout"} & set(private.paths)
    assert {"/logout", "/signout"} <= set(public.paths)


@pytest.mark.parametrize("out", ["work", ".", "work/cache/x", "other"])
def test_no_output_folder_may_hold_a_workspace(tmp_path, out):
    fill_cache(tmp_path / "work", {"a": page("kettle")})
    write(tmp_path / "other/homecrawl.toml", "")
    with pytest.raises(api.UsageError, match="cache/"):
        api.update(tmp_path / "work", out=tmp_path / out)
    with pytest.raises(api.UsageError, match="cache/"):
        api.build(tmp_path / "work", out=tmp_path / out)
    assert not list(tmp_path.rglob("homecrawl.json"))
