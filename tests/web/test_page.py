"""The search page in real Chromium."""

import gzip
import json
import os
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from homecrawl import api
from tests.helpers import ROOT, fill_cache, write
from tests.search import test_answers
from tests.server import Reply, page

HOSTILE = "&lt;img src=x onerror=alert(1)&gt;"
PAGES = {
    f"https://one.example/k{n}": page(f"kettle story{n}", title=f"Kettle {n}") for n in range(25)
}
PAGES["https://two.example/tea"] = page("a teapot and a kettle", title="Tea")
PAGES["https://two.example/x"] = page(f"danger {HOSTILE}", title=HOSTILE)
PAGES["https://two.example/ar"] = page("مرحبا بالعالم", title="ترحيب")
TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
AXE = ROOT / "node_modules/axe-core/axe.min.js"


def static_host(folder, compress=False, csp=True, delay=lambda name: None):
    """A host that serves the folder under /repo/, with a strict content policy."""

    def route(request):
        name = request.path.partition("?")[0].removeprefix("/repo/") or "index.html"
        delay(name)
        if not (folder / name).is_file():
            return Reply(404)
        headers = {"Content-Type": TYPES.get(Path(name).suffix, "application/octet-stream")}
        headers |= {"Content-Security-Policy": "default-src 'self'"} if csp else {}
        body = (folder / name).read_bytes()
        return (
            Reply(200, gzip.compress(body), headers | {"Content-Encoding": "gzip"})
            if compress
            else Reply(200, body, headers)
        )

    return route


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    write(folder / "homecrawl.toml", '[index]\ntitle = "Tea & <Co>"\naccent = "#ff0"')
    fill_cache(folder, PAGES)
    api.build(folder)
    return folder / "site"


@pytest.fixture
def address(serve, built):
    return f"{serve(fallback=static_host(built)).url}/repo/"


def links(tab):
    return tab.locator("#results > li > a")


@pytest.mark.parametrize("compress", [False, True])
def test_the_page_works_on_a_strict_host_under_a_path(tab, serve, built, compress):
    messages = []
    tab.on("console", lambda message: messages.append(message.text))
    tab.goto(f"{serve(fallback=static_host(built, compress)).url}/repo/?q=ketle+teapot")
    expect(links(tab)).to_have_count(10)
    expect(tab.get_by_role("status")).to_have_text(
        "26 results for kettle teapot, corrected from ketle teapot"
    )
    expect(tab.locator("#results li").first.locator("mark")).to_have_text(["teapot", "kettle"])
    expect(tab.locator("#results li").last).to_contain_text("Missing: teapot")
    assert (tab.title(), messages) == ("Tea & <Co>", [])
    assert (
        tab.locator("[aria-live], [role=status] li").count() == 0
    )  # the count is heard, not the list


def test_typing_more_results_filters_and_history(tab, address):
    tab.goto(address)
    expect(tab.get_by_role("status")).to_have_text("Search 28 pages.")
    tab.keyboard.type("kett")
    expect(links(tab)).to_have_count(10)
    tab.get_by_role("button", name="More results").click()
    expect(links(tab)).to_have_count(20)
    expect(links(tab).nth(10)).to_be_focused()
    tab.get_by_role("button", name="two.example 1").click()
    expect(links(tab)).to_have_text(["Tea"])
    tab.go_back()
    expect(links(tab)).to_have_count(20)
    tab.go_back()
    expect(tab.get_by_role("searchbox")).to_have_value("")
    tab.go_forward()
    expect(tab.get_by_role("searchbox")).to_have_value("kett")
    tab.get_by_role("searchbox").fill("zzzz")
    expect(tab.get_by_role("status")).to_have_text("No results for zzzz")


def test_the_keyboard(tab, address):
    tab.route("https://*.example/**", lambda route: route.fulfill(body="opened"))
    tab.goto(f"{address}?q=teapot")
    expect(links(tab)).to_have_count(1)
    box = tab.get_by_role("searchbox")
    for key, focused in [
        ("/", box),
        ("ArrowDown", links(tab)),
        ("Escape", box),
        ("ArrowDown", links(tab)),
        ("ArrowUp", box),
    ]:
        tab.keyboard.press(key)
        expect(focused).to_be_focused()
    for key in ("ArrowDown", "Enter", "Escape"):
        box.dispatch_event("keydown", {"key": key, "isComposing": True})
    expect(box).to_be_focused()
    expect(box).to_have_value("teapot")
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    tab.wait_for_url("https://two.example/tea")
    tab.go_back()
    box.press("Escape")
    expect(links(tab)).to_have_count(0)


def test_a_result_shows_its_source_its_sections_and_on_request_its_variants(
    browser, serve, tmp_path
):
    head = '<meta property="article:published_time" content="2024-05-03"><meta property="og:site_name" content="Port Office">'
    sections = "".join(
        f"<h2 id=s{n}>Ferry {name}</h2><p>About {name}."
        for n, name in enumerate(["fares", "times"])
    )
    fill_cache(
        tmp_path,
        test_answers.MANUAL
        | {"https://port.example/a": f"<title>Travel</title>{head}<h1>Travel</h1>{sections}"},
    )
    api.build(tmp_path)
    with browser.new_context(locale="fr-CA") as context:
        tab = context.new_page()
        tab.goto(f"{serve(fallback=static_host(tmp_path / 'site')).url}/repo/?q=ferry")
        expect(tab.locator("#results li")).to_contain_text("Port Office3 May 2024")
        expect(tab.get_by_role("link", name="Ferry times")).to_have_attribute(
            "href", "https://port.example/a#s1"
        )
        tab.get_by_role("searchbox").fill("mail sort:colour")
        expect(links(tab)).to_have_text(["mail fr"])
        expect(tab.get_by_role("status")).to_contain_text("takes a number or date field")
        tab.get_by_role("button", name="3 other versions").click()
        expect(tab.get_by_role("link", name="mail en")).to_be_focused()
        expect(tab.locator("#results a")).to_have_count(4)


def test_an_open_page_follows_a_small_rebuild(tab, serve, tmp_path):
    fill_cache(tmp_path, PAGES)
    api.build(tmp_path)
    tab.goto(f"{serve(fallback=static_host(tmp_path / 'site')).url}/repo/")
    expect(tab.get_by_role("status")).to_contain_text("Search 28")
    [base] = (tmp_path / "site").glob("data-*")
    fill_cache(tmp_path, {"https://two.example/tea": page("a teapot, mended", title="Tea")})
    api.build(tmp_path)
    tab.get_by_role("searchbox").fill("teapot")  # its old text block has gone
    expect(tab.locator("#results li")).to_contain_text("mended")
    assert base.is_dir()


def test_crawled_text_is_text(tab, address):
    tab.goto(f"{address}?q=danger")
    expect(links(tab)).to_have_text(["<img src=x onerror=alert(1)>"])
    assert tab.locator("img").count() == 0


def test_right_to_left_text_on_a_narrow_screen(tab, address):
    tab.set_viewport_size({"width": 320, "height": 600})
    tab.goto(f"{address}?q=مرحبا {'w' * 90}")
    expect(tab.locator("#results li")).to_have_css("direction", "rtl")
    assert tab.evaluate("() => document.documentElement.scrollWidth") <= 320


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing(tab, serve, built, scheme):
    if not AXE.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `npm install` for axe-core")
    site = serve(fallback=static_host(built, csp=False))
    tab.emulate_media(color_scheme=scheme)
    for query, ready in [
        ("", "Search 28"),
        ("ketle+teapot&qf=site:one.example", "25 results"),
        ("zzzz", "No results"),
    ]:
        tab.goto(f"{site.url}/repo/?q={query}")
        expect(tab.get_by_role("status")).to_contain_text(ready)
        tab.add_script_tag(path=AXE)
        assert tab.evaluate("async () => (await axe.run()).violations") == []


def test_a_slow_answer_never_replaces_a_newer_one(tab, serve, built):
    asked, release = threading.Event(), threading.Event()

    def hold_first_text(name):
        if "/t" in name and not asked.is_set():
            asked.set()
            release.wait(20)

    tab.goto(f"{serve(fallback=static_host(built, delay=hold_first_text)).url}/repo/?q=story0+")
    expect(tab.get_by_role("status")).to_have_text("Searching…")
    tab.get_by_role("searchbox").fill("teapot")
    expect(links(tab)).to_have_text(["Tea"])
    release.set()
    tab.evaluate("() => homecrawl.search('story0 ')")
    expect(links(tab)).to_have_text(["Tea"])


def test_the_page_outlives_two_rebuilds_and_explains_a_failure(tab, serve, tmp_path):
    fill_cache(tmp_path, {"a": page("first")})
    api.build(tmp_path)
    tab.goto(f"{serve(fallback=static_host(tmp_path / 'site')).url}/repo/")
    expect(tab.get_by_role("status")).to_contain_text("Search 1")
    for word in ("second", "third"):
        fill_cache(tmp_path, {word: page(word)})
        api.build(tmp_path)
    tab.get_by_role("searchbox").fill("third")
    expect(links(tab)).to_have_text(["third"])
    manifest = (tmp_path / "site/homecrawl.json").read_text(encoding="utf-8")
    write(tmp_path / "site/homecrawl.json", json.dumps({"homecrawl": 99}))
    tab.reload()
    expect(tab.get_by_role("status")).to_contain_text("format 99")
    write(tmp_path / "site/homecrawl.json", manifest)
    tab.get_by_role("button", name="Try again").click()
    expect(links(tab)).to_have_text(["third"])


def test_the_offline_form_opens_from_disk(tab, tmp_path, built):
    fill_cache(tmp_path, PAGES)
    api.build(tmp_path, offline=True)
    tab.goto((tmp_path / "site/index.html").as_uri() + "?q=teapot")
    expect(links(tab)).to_have_text(["Tea"])
    assert api.search("teapot", dir=tmp_path).total == 1
    tab.goto((built / "index.html").as_uri())
    expect(tab.get_by_role("status")).to_contain_text("--offline")


def test_embedding_takes_one_script_and_one_element(tab, serve, built):
    own = '<body style="background:#000;color:oklch(95% 0 0)"><script src="/repo/homecrawl.js"></script><div data-homecrawl></div>'
    tab.goto(serve({"/mine": own}, static_host(built)).url + "/mine")
    tab.get_by_role("searchbox").fill("teapot")
    expect(links(tab)).to_have_text(["Tea"])
    expect(links(tab)).to_have_css("color", "rgb(255, 255, 0)")
    answer = tab.evaluate("homecrawl.search('kettle', {limit: 3})")
    assert (answer["total"], len(answer["results"])) == (26, 3)
