"""The address guard, logins, TLS and proxies. Every connection here goes to our own loopback
servers: other addresses are only ever judged, never connected to."""

import ipaddress
import ssl

import pytest
import trustme

from homecrawl import api
from homecrawl.api.why import why
from homecrawl.crawl.fetching.address_guard import Guard, is_public
from homecrawl.errors import Refused
from tests.helpers import cached_paths, cli, tree_bytes, write
from tests.server import Reply, page, redirect, urlset


def loopback(name, port):
    return ["127.0.0.1"]


@pytest.mark.parametrize(
    "address",
    """127.0.0.9 10.1.1.1 192.168.0.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1 fd00::1
    ff0e::1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:c0a8:1:: ::10.0.0.1""".split(),  # noqa: SIM905
)
def test_these_addresses_are_not_public(address):
    assert not is_public(ipaddress.ip_address(address))


def test_only_public_or_named_addresses_are_handed_out():
    answers = {
        "mixed": ["10.0.0.1", "93.184.216.34"],
        "nas": ["10.0.0.1"],
        "lan": ["10.9.0.1"],
        "x": ["10.0.0.1"],
    }
    guard = Guard(["NAS", "10.9.0.0/16"], lambda name, _: answers[name])
    assert [guard.addresses(name, 80) for name in ("mixed", "nas", "lan")] == [
        ["93.184.216.34"],
        ["10.0.0.1"],
        ["10.9.0.1"],
    ]
    with pytest.raises(Refused):
        guard.addresses("x", 80)


def test_no_link_redirect_sitemap_or_dns_answer_leads_inside(serve, tmp_path):
    inside = serve(fallback="<p>secret")
    port = inside.server_port
    spellings = [
        f"http://{name}:{port}/"
        for name in ("127.0.0.1", "2130706433", "localhost", "rebound.test")
    ]
    site = serve(
        {
            "/": page("home", *spellings, "/out"),
            "/out": redirect(f"{inside.url}/redirected"),
            "/robots.txt": f"Sitemap: {inside.url}/map.xml\nSitemap: /own.xml",
            "/own.xml": urlset(f"{inside.url}/listed"),
        }
    )
    options = {"dir": tmp_path, "resolver": loopback, "delay": 0}
    assert api.crawl(f"http://named.test:{site.server_port}/", hops=2, **options).outcome == "done"
    assert inside.log == []
    assert "private address" in why(spellings[3], tmp_path).crawl
    write(tmp_path / "homecrawl.toml", '[crawl]\nallow_private = ["rebound.test"]')
    api.crawl(**options)
    assert {hit.headers["Host"] for hit in inside.log} == {f"rebound.test:{port}"}


def test_a_login_goes_to_its_host_alone_and_is_never_written(serve, tmp_path):
    other = serve(fallback="<p>public words")
    site = serve(
        {
            "/": page("private words", "/out", (f"{other.url}/x", "private label")),
            "/out": redirect(other.url),
        }
    )
    login = f'[hosts."{site.host}"]\nusername = "me"\npassword = "${{PW}}"\nheaders = {{X-Key = "k${{PW}}"}}\n'
    write(tmp_path / "homecrawl.toml", login)
    assert "set the environment variable PW" in cli(tmp_path, "crawl", site.url).stderr
    done = cli(tmp_path, "crawl", site.url, other.url, env={"PW": "hunter2"})
    assert all(hit.headers["Authorization"] == "Basic bWU6aHVudGVyMg==" for hit in site.log)
    assert other.log and not any({"Authorization", "X-Key"} & set(hit.headers) for hit in other.log)
    api.build(tmp_path)
    assert api.search("private", dir=tmp_path).total == 0
    written = b"".join(tree_bytes(tmp_path).values()) + done.stderr.encode()
    assert b"hunter2" not in written and b"bWU6aHVudGVyMg" not in written
    write(tmp_path / "homecrawl.toml", login + "publish = true")
    api.build(tmp_path)
    assert api.search("private", dir=tmp_path).results[0].url == f"{site.url}/"


def test_netrc_and_proxy_variables_are_ignored(serve, tmp_path):
    site, proxy = serve({"/": "<p>home"}), serve()
    write(tmp_path / "netrc", "default login me password secret")
    cli(
        tmp_path,
        "crawl",
        site.url,
        env={"NETRC": str(tmp_path / "netrc"), "http_proxy": proxy.url, "no_proxy": ""},
    )
    assert site.paths == ["/"] and proxy.log == [] and "Authorization" not in site.log[-1].headers


def test_a_proxy_is_a_setting_and_the_guard_still_holds(serve, tmp_path):
    proxy = serve({"http://named.test/": page("home", "http://inside.test/")}, Reply(404))
    write(tmp_path / "homecrawl.toml", f'[crawl]\nproxy = "{proxy.url}"')
    api.crawl("http://named.test/", dir=tmp_path, hops=1, delay=0, resolver=loopback)
    assert proxy.paths == ["http://named.test/robots.txt", "http://named.test/"]


@pytest.mark.parametrize(
    "cure", ['[crawl]\nca_bundle = "ca.pem"', '[hosts."HOST"]\nverify = false']
)
def test_a_certificate_must_verify_unless_the_user_says_otherwise(serve, tmp_path, cure):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    site = serve({"/": page("home", "a")}, "<p>leaf", tls=context)
    done = cli(tmp_path, "crawl", site.url)
    assert (done.returncode, site.log) == (1, [])
    assert done.stderr.count("ca_bundle") == done.stderr.count("verify = false") == 1
    write(tmp_path / "homecrawl.toml", cure.replace("HOST", site.host))
    assert "Warning" not in cli(tmp_path, "crawl").stderr
    assert cached_paths(tmp_path) == ["/", "/a"]


def test_a_link_cannot_lure_a_login_onto_plain_http(serve, tmp_path):
    plain = serve(fallback="<p>plain")
    write(tmp_path / "homecrawl.toml", f'[hosts."{plain.host}"]\nusername = "me"')
    api.crawl(serve({"/": page("home", plain.url)}).url, dir=tmp_path, hops=1)
    assert plain.paths == ["/"] and not any("Authorization" in hit.headers for hit in plain.log)


def test_a_logins_session_cookie_stays_with_its_host(serve, tmp_path):
    site = serve(fallback="<p>leaf")
    host, other = (
        f"{name}:{site.server_port}" for name in ("corp-example.com", "www.corp-example.com")
    )
    site.routes["/"] = Reply(
        200, page("", f"http://{other}/a"), {"Set-Cookie": "s=1; Domain=corp-example.com"}
    )
    write(
        tmp_path / "homecrawl.toml",
        f'crawl.allow_private = ["{other}"]\n[hosts."{host}"]\nusername = "me"',
    )
    api.crawl(f"http://{host}/", dir=tmp_path, resolver=loopback, delay=0)
    assert site.hits[-1].path == "/a" and "Cookie" not in site.hits[-1].headers
