"""The dialog and the inline box in someone else's pages."""

import re

import pytest
from playwright.sync_api import expect

from homecrawl import api
from tests.helpers import ROOT, write
from tests.web.hosts import static_host
from tests.web.test_page import AXE

THEME = """html { font-size: 62.5% } body { margin: 0; color: #222; background: #fff; font-size: 16px }
    .night body { color: #eee; background: #111 }
    header { display: flex; align-items: center; gap: 20px; min-height: 57px; overflow: hidden;
        transform: scale(1); background: #224; color: #fff; letter-spacing: 9px }
    main { display: flow-root; position: relative; z-index: 99999; min-height: 600px; background: inherit }
    button, input, a, mark, li, dialog { padding: 50px !important; color: red }
    .branded { --homecrawl-accent: rgb(0, 100, 0) }"""
TAG = '<script src="homecrawl/homecrawl.js" defer></script>'


def themed(title, header="", main="", lang="en", head=TAG):
    return f"""<!doctype html><html lang={lang}><meta charset=utf-8><title>{title}</title>
        <link rel=stylesheet href=theme.css>{head}<header><b>Harbour</b>{header}</header>
        <main><h1>{title}</h1>{main}</main>"""


def guide(version, lang):
    text = " ".join(f"{lang}{n}" for n in range(40))
    main = f"""<i data-homecrawl-filter="version:{version}"></i><p>{text}
        <h2 id=fares>Ferry fares</h2><p>Paid on board.<h2 id=times>Ferry times</h2><p>Hourly."""
    return themed(f"Travel {version} {lang}", main=main, lang=lang, head="")


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    folder = tmp_path_factory.mktemp("public")
    pages = {
        "dialog.html": themed("Home", "<div data-homecrawl-dialog class=branded></div>"),
        "fixed.html": themed(
            "Alt", '<div data-homecrawl-dialog data-filter="version:1.0"></div>', lang="de"
        ),
        "header.html": themed("Top", "<div data-homecrawl></div>"),
        "inline.html": themed("Find", main="<div data-homecrawl></div>"),
        "own.html": themed("Own", main="<input name=q aria-label=Own><div data-homecrawl></div>"),
        "theme.css": THEME,
    }
    for version in ("1.0", "2.0"):
        pages |= {
            f"{lang}/{version}/travel/index.html": guide(version, lang) for lang in ("en", "de")
        }
    for name, text in pages.items():
        write(folder / name, text)
    api.build_folder(folder, offline=True, jobs=1)
    return folder


@pytest.fixture
def host(serve, public):
    return serve(fallback=static_host(public))


def links(tab):
    return tab.locator("#results > li > a")


def test_the_dialog_loads_on_first_use_and_works_by_keyboard(tab, host):
    errors = []
    tab.on(
        "console",
        lambda message: (
            errors.append(message.text) if "favicon" not in str(message.location) else None
        ),
    )
    tab.goto(f"{host.url}/repo/dialog.html")
    opener = tab.get_by_role("button", name="Search")
    assert opener.bounding_box()["height"] == 34
    assert [path for path in host.paths if "homecrawl" in path] == ["/repo/homecrawl/homecrawl.js"]
    tab.evaluate("""() => { window.heard = []; addEventListener("keydown", (e) => heard.push(e.key));
        window.events = []; for (const name of ["search", "no-results", "open"])
            document.addEventListener(`homecrawl:${name}`, (e) => events.push([name, e.detail])); }""")
    tab.keyboard.press("/")
    tab.keyboard.type("zzzz")  # while it loads
    expect(tab.get_by_role("status")).to_have_text("No results for zzzz")
    tab.keyboard.press("Escape")
    expect(tab.get_by_role("dialog")).to_be_hidden()
    for keys in ("Control+k", "Meta+k"):
        tab.keyboard.press(keys)
        expect(tab.get_by_role("searchbox")).to_be_focused()
        tab.mouse.click(5, 5)
        expect(tab.get_by_role("dialog")).to_be_hidden()
    opener.click()
    tab.keyboard.type("ferry")
    expect(tab.get_by_role("link", name="Ferry times").first).to_be_visible()
    expect(links(tab).first).to_have_css("color", "rgb(0, 100, 0)")
    expect(links(tab).first).to_have_css("font-size", "18px")
    tab.evaluate("document.addEventListener('click', (event) => event.preventDefault())")
    address = links(tab).first.get_attribute("href")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("dialog")).to_be_hidden()
    assert re.fullmatch(rf"{host.url}/repo/en/[12].0/travel/#\w+", address)
    events = tab.evaluate("events")
    assert [(name, detail["query"]) for name, detail in events] == [
        ("search", "zzzz"),
        ("no-results", "zzzz"),
        ("search", "ferry"),
        ("open", "ferry"),
    ]
    assert events[-1][1] == {"query": "ferry", "url": address, "rank": 1}
    assert set(tab.evaluate("heard")) <= {"Control", "Meta"} and errors == []


def test_the_dialog_takes_the_pages_language_and_filter_and_a_phones_whole_screen(tab, host):
    tab.set_viewport_size({"width": 360, "height": 640})
    tab.goto(f"{host.url}/repo/fixed.html")
    tab.get_by_role("button", name="Suchen").click()
    tab.get_by_role("searchbox").fill("ferry")
    expect(links(tab).first).to_have_text("Travel 1.0 de")
    assert "2.0" not in "".join(links(tab).all_inner_texts())
    assert tab.locator("dialog > div").bounding_box() == {
        "x": 0,
        "y": 0,
        "width": 360,
        "height": 640,
    }
    tab.get_by_role("button", name="Schließen").click()
    expect(tab.get_by_role("button", name="Suchen")).to_be_focused()


def test_a_box_in_a_header_moves_nothing_and_nothing_covers_its_results(tab, host):
    tab.goto(f"{host.url}/repo/header.html?q=theirs")
    box = tab.get_by_role("searchbox")
    expect(box).to_have_value("")
    box.fill("ferry")
    links(tab).first.click(trial=True)
    assert (
        tab.locator("header").bounding_box()["height"]
        == tab.locator("main").bounding_box()["y"]
        == 57
    )
    assert tab.url.endswith("?q=theirs")
    tab.mouse.click(1200, 700)
    expect(links(tab).first).to_be_hidden()


def test_an_inline_box_keeps_its_query_in_the_address_unless_the_page_uses_q(tab, host):
    tab.goto(f"{host.url}/repo/inline.html?q=ferry")
    expect(links(tab).first).to_be_visible()
    assert tab.get_by_role("button", name="1.0").bounding_box()["height"] < 40
    tab.goto(f"{host.url}/repo/own.html?q=theirs")
    expect(tab.get_by_role("searchbox")).to_have_value("")
    tab.get_by_role("searchbox").fill("ferry")
    expect(tab).to_have_url(f"{host.url}/repo/own.html?q=theirs&homecrawl=ferry")


@pytest.mark.parametrize("name", ["dialog", "header", "inline"])
def test_it_follows_the_theme_as_that_changes_and_axe_finds_nothing(tab, host, name):
    tab.goto(f"{host.url}/repo/{name}.html")
    tab.locator("[data-homecrawl-dialog] button, input").click()
    tab.get_by_role("searchbox").fill("ferry board")
    mark = tab.locator("mark").first
    for theme, colour in (("", "rgb(255, 240, 168)"), ("night", "rgb(77, 67, 16)")):
        tab.evaluate("(theme) => { document.documentElement.className = theme }", theme)
        expect(mark).to_have_css("background-color", colour)
        if AXE.exists() and (name, theme) != ("dialog", "night"):  # its own accent is for daylight
            tab.evaluate(AXE.read_text(encoding="utf-8"))
            faults = tab.evaluate("async () => (await axe.run()).violations")
            assert [(fault["id"], fault["nodes"][0]["html"]) for fault in faults] == []


def test_from_disk_results_open_the_files_beside_the_index(tab, public):
    tab.goto((public / "dialog.html").as_uri())
    tab.get_by_role("button", name="Search").click()
    tab.get_by_role("searchbox").fill("ferry version:2.0")
    links(tab).first.click()
    expect(tab.get_by_role("heading", level=1)).to_have_text("Travel 2.0 en")


def test_the_manuals_examples_work_as_pasted(tab, serve, public):
    manual = (ROOT / "docs/embedding.md").read_text(encoding="utf-8")
    pasted = "".join(re.findall(r"^```html\n(.+?)^```$", manual, re.M | re.S))
    logged, files = [], static_host(public, csp=False)
    tab.on("console", lambda message: logged.append(message.text))

    def at_the_root(request):
        request.path = f"/repo{request.path}"
        return files(request)

    tab.goto(serve({"/": pasted}, at_the_root).url)
    tab.get_by_role("searchbox").first.fill("hourly")
    tab.wait_for_event("console", lambda message: "hourly" in message.text)
    assert any("/en/" in line and "Travel" in line for line in logged)
