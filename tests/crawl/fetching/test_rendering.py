"""`--render` with scripts as real sites write them."""

import os

import pytest

from homecrawl import api
from homecrawl.crawl.fetching.browser import find_chromium
from tests.helpers import cached, write
from tests.server import Reply, redirect


def script(text):
    return Reply(200, text, {"Content-Type": "text/javascript"})


def test_scripts_send_their_own_headers_and_follow_redirects(serve, tmp_path, chromium):
    def data(text):
        allowed = {"Access-Control-Allow-Origin": "*"}
        wanted = "application/json", "7"
        return lambda handler: (
            Reply(200, text, allowed)
            if (handler.headers["Accept"], handler.headers["X-Version"]) == wanted
            else Reply(406)
        )

    other = serve({"/data": data("lemon")})
    app = f"""import {{ word }} from "./word.js";
        const headers = {{ Accept: "application/json", "X-Version": "7" }};
        const get = (url) => fetch(url, {{ headers }}).then((answer) => answer.text());
        document.body.append(word, await get("/data"), await get("{other.url}/data"));"""
    shell = '<meta charset=windows-1251><body><a href="?city=Омск">Омск</a><script type=module src=/app.js></script>'
    site = serve(
        {
            "/": shell.encode("cp1251"),
            "/app.js": redirect("/v2/app.js"),
            "/v2/app.js": script(app),
            "/v2/word.js": script('export const word = "tea";'),
            "/data": data("milk"),
        }
    )
    write(tmp_path / "homecrawl.toml", 'crawl.allow_private = ["127.0.0.1"]')
    api.crawl(site.url, dir=tmp_path, render=True)
    body = cached(tmp_path)[f"{site.url}/"]
    assert b"teamilklemon" in body and "Омск".encode("cp1251") in body


@pytest.mark.parametrize(
    ("platform", "program"),
    [
        ("win32", "Google/Chrome/Application/chrome.exe"),
        ("win32", "Microsoft/Edge/Application/msedge.exe"),
        ("darwin", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
    ],
)
def test_an_installed_browser_is_found_off_the_path(tmp_path, monkeypatch, platform, program):
    if platform == "darwin" and os.name == "nt":
        pytest.skip("Windows runs only files with a program's ending")
    for name in ("PATH", "HOME", "PROGRAMFILES"):
        monkeypatch.setenv(name, str(tmp_path))
    write(tmp_path / program, "")
    (tmp_path / program).chmod(0o755)
    assert (tmp_path / program).samefile(find_chromium(platform=platform))
