"""The search page in real Chromium."""

import gzip
import json
import os
import threading

import pytest
from playwright.sync_api import expect

from homecrawl import api
from tests.helpers import ROOT, fill_cache, write
from tests.search import test_answers
from tests.server import page
from tests.web.hosts import static_host

HOSTILE = "&lt;img src=x onerror=alert(1)&gt;"
PAGES = {
    f"https://one.example/k{n}": page(f"kettle story{n}", title=f"Kettle {n}") for n in range(25)
}
PAGES["https://two.example/tea"] = page("a teapot and a kettle", title="Tea")
PAGES["https://two.example/x"] = page(f"danger {HOSTILE}", title=HOSTILE)
PAGES["https://two.example/ar"] = page("مرحبا بالعالم", title="ترحيب")
SHOP = {
    f"item{n}": f"""<html lang={"de" if n % 4 == 3 else "en"}><title>Item {n}</title>
        <meta name=topic content={"coffee" if n % 2 else "tea"}><meta name=price content={3 * n + 1.5}>
        <meta name=stock content={n < 5}><meta name=date content={2023 + n % 3}-05-0{1 + n % 9}>
        <p>{" ".join(f"word{n}x{m}" for m in range(30))}"""
    for n in range(12)
}
SHOP_SETTINGS = """[fields]
topic = { meta = "topic", facet = true }
price = { meta = "price", type = "float", facet = true, show = true, unit = "USD" }
in_stock = { meta = "stock", type = "boolean", show = true }
date = { meta = "date", type = "date", facet = true }"""
AXE = ROOT / "node_modules/axe-core/axe.min.js"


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
    expect(tab.get_by_role("status")).to_have_text("26 results · Showing results for kettle teapot")
    expect(tab.locator("#results li").first.locator("mark")).to_have_text(["teapot", "kettle"])
    expect(tab.locator("#results li").last).to_contain_text("Missing: teapot")
    assert (tab.title(), messages) == ("ketle teapot – Tea & <Co>", [])
    assert (
        tab.locator("[aria-live], [role=status] li").count() == 0
    )  # the count is heard, not the list


def test_a_correction_can_be_undone(tab, address):
    tab.goto(f"{address}?q=teapod+&qf=site:two.example")
    tab.get_by_role("button", name="Search for teapod instead").click()
    expect(tab.get_by_role("searchbox")).to_have_value("+teapod ")
    expect(tab.get_by_role("status")).to_contain_text("No results")


def test_typing_more_results_filters_and_history(tab, address):
    tab.goto(address)
    expect(tab.get_by_text("without this word")).to_be_visible()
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
        expect(tab.locator("#results li")).to_contain_text("Port Office3 mai 2024")
        expect(tab.get_by_role("link", name="Ferry times")).to_have_attribute(
            "href", "https://port.example/a#s1"
        )
        tab.get_by_role("searchbox").fill("mail sort:colour")
        expect(links(tab)).to_have_text(["mail fr"])
        expect(tab.get_by_role("status")).to_contain_text("Un filtre n’a pas été compris")
        tab.get_by_role("button", name="Autres versions (3)").click()
        expect(tab.get_by_role("link", name="mail en")).to_be_focused()
        expect(tab.locator("#results a")).to_have_count(4)


def test_an_open_page_follows_a_small_rebuild(tab, serve, tmp_path):
    fill_cache(tmp_path, PAGES)
    api.build(tmp_path)
    tab.goto(f"{serve(fallback=static_host(tmp_path / 'site')).url}/repo/")
    expect(tab.get_by_text("without this word")).to_be_visible()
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
    expect(links(tab).locator("bdi")).to_have_css("direction", "rtl")
    assert tab.evaluate("() => document.documentElement.scrollWidth") <= 320


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing(tab, serve, built, scheme):
    if not AXE.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `npm install` for axe-core")
    site = serve(fallback=static_host(built, csp=False))
    tab.emulate_media(color_scheme=scheme)
    for query, ready in [
        ("", "without this word"),
        ("ketle+teapot&qf=site:one.example", "25 results"),
        ("zzzz", "No results"),
    ]:
        tab.goto(f"{site.url}/repo/?q={query}")
        expect(tab.locator("main")).to_contain_text(ready)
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
    expect(tab.get_by_text("without this word")).to_be_visible()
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


def test_slow_typing_makes_one_entry_in_the_history_titled_by_the_query(tab, address):
    tab.clock.install()
    tab.goto(address)
    expect(tab.get_by_role("searchbox")).to_be_focused()
    entries = tab.evaluate("history.length")
    for letter in "tea":
        tab.keyboard.type(letter)
        tab.clock.fast_forward(3000)
    assert (tab.evaluate("history.length"), tab.title()) == (entries + 1, "tea – Tea & <Co>")


def test_down_just_after_typing_lands_on_the_first_new_result(tab, serve, built):
    release = threading.Event()
    release.set()
    site = serve(fallback=static_host(built, delay=lambda _: release.wait(20)))
    tab.goto(f"{site.url}/repo/?q=story3+")
    expect(links(tab)).to_have_text(["Kettle 3"])
    release.clear()
    tab.get_by_role("searchbox").fill("teapot")
    tab.keyboard.press("ArrowDown")
    release.set()
    expect(tab.get_by_role("link", name="Tea", exact=True)).to_be_focused()


def test_coming_back_from_a_result_returns_to_the_same_place(tab, address):
    tab.route("https://*.example/**", lambda route: route.fulfill(body="opened"))
    tab.goto(f"{address}?q=kettle")
    for _ in range(2):
        tab.get_by_role("button", name="More results").click()
    links(tab).nth(24).scroll_into_view_if_needed()
    place = tab.evaluate("scrollY")
    links(tab).nth(24).click()
    tab.wait_for_url("https://*.example/**")
    tab.go_back()
    expect(links(tab).nth(24)).to_be_in_viewport()
    assert tab.evaluate("scrollY") == place > 1000


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    write(folder / "homecrawl.toml", SHOP_SETTINGS)
    fill_cache(folder, SHOP)
    api.build(folder)
    return folder / "site"


def test_an_empty_box_browses_by_facet_range_year_language_and_order(tab, serve, shop):
    address = f"{serve(fallback=static_host(shop)).url}/repo/"
    tab.goto(address)
    price, status = tab.get_by_role("group", name="Price"), tab.get_by_role("status")
    expect(price.get_by_role("button")).to_have_text(
        ["$1.50 – $7.50 3", "$10.50 – $16.50 3", "$19.50 – $25.50 3", "$28.50 – $34.50 3"]
    )
    expect(tab.get_by_role("group", name="Date").get_by_role("button")).to_have_text(
        ["2025 4", "2024 4", "2023 4"]
    )
    tab.get_by_role("button", name="tea 6").click()
    expect(status).to_have_text("6 results")
    tab.get_by_label("Sort").select_option(label="Price ↓")
    expect(tab.locator("#results li").first).to_contain_text("Price: $31.50In stock: No")
    price.get_by_label("To").fill("14")
    tab.keyboard.press("Enter")
    expect(links(tab)).to_have_text(["Item 4", "Item 2", "Item 0"])
    tab.get_by_role("button", name="2024 1").click()
    expect(links(tab)).to_have_text(["Item 4"])
    tab.reload()
    expect(links(tab)).to_have_text(["Item 4"])
    tab.get_by_role("button", name="Clear filters").click()
    tab.get_by_label("Language").select_option(label="Deutsch")
    expect(status).to_have_text("3 results")
    tab.goto(f"{address}?qf=topic:tea")
    expect(status).to_have_text("6 results")


@pytest.mark.parametrize(
    ("locale", "counts", "direction"),
    [
        ("pl-PL", ["1 wynik", "26 wyników"], "ltr"),
        ("ar-EG", ["نتيجة واحدة", "٢٦ نتيجة"], "rtl"),
        ("zh-TW", ["1 筆結果", "26 筆結果"], "ltr"),
        ("mt", ["1 result", "26 results"], "ltr"),
    ],
)
def test_the_interface_is_in_the_visitors_language(
    browser, serve, built, locale, counts, direction
):
    site = serve(fallback=static_host(built))
    with browser.new_context(locale=locale) as context:
        tab = context.new_page()
        tab.goto(f"{site.url}/repo/")
        for query, count in zip(("teapot", "kettle"), counts, strict=True):
            tab.get_by_role("searchbox").fill(query)
            expect(tab.get_by_role("status")).to_have_text(count)
        expect(tab.locator("html")).to_have_attribute("dir", direction)
    names = {path.partition("?")[0].removeprefix("/repo/") or "index.html" for path in site.paths}
    interface = [name for name in names if not name.startswith(("data-", "homecrawl.json"))]
    if locale != "mt":  # the site's own language is always sent ahead, to save a round trip
        interface.remove("homecrawl-en.js")
    assert len([name for name in interface if name.endswith(".js")]) == 3
    interface = set(interface) - {"homecrawl.svg"}  # the page, its scripts, styles and strings
    assert sum(len(gzip.compress((built / name).read_bytes())) for name in interface) <= 30_000


def test_every_language_has_every_string_and_the_plurals_that_it_needs(tab):
    strings = {
        f.stem: json.loads(f.read_bytes()) for f in (ROOT / "homecrawl/web/strings").iterdir()
    }
    assert len(strings) > 20
    for tag, texts in strings.items():
        assert list(texts) == list(strings["en"]), tag
        assert all(
            ("{query}" in texts[key]) == ("{query}" in text) for key, text in strings["en"].items()
        )
        script = "tag => [...Array(200).keys()].map((n) => new Intl.PluralRules(tag).select(n))"
        assert set(tab.evaluate(script, tag)) <= set(texts["results"]) or len(texts["results"]) == 1


def test_an_owner_can_change_any_string_and_add_a_language(browser, serve, tmp_path):
    own = """[index.strings.mt]
        search = "Fittex</script>"
        results = { one = "riżultat wieħed", other = "{n} riżultati" }"""
    write(tmp_path / "homecrawl.toml", own)
    fill_cache(tmp_path, {"a": page("kettle")})
    api.build(tmp_path)
    with browser.new_context(locale="mt-MT") as context:
        tab = context.new_page()
        tab.goto(f"{serve(fallback=static_host(tmp_path / 'site')).url}/repo/?q=kettle")
        expect(tab.get_by_role("status")).to_have_text("riżultat wieħed")
        expect(tab.get_by_role("heading")).to_have_text("Fittex</script>")
    write(tmp_path / "homecrawl.toml", 'index.strings.en.serch = "Find"')
    with pytest.raises(api.UsageError, match="no string `serch`"):
        api.build(tmp_path)


def test_an_arabic_title_and_a_long_address_stay_readable(tab, serve, tmp_path):
    url = "https://example.com/ministry/departments/licensing/applications/forms/fishing-permit"
    fill_cache(tmp_path, {url: "<html lang=ar><title>PDF نموذج الطلب Linux</title><p>نموذج kettle"})
    api.build(tmp_path)
    tab.set_viewport_size({"width": 320, "height": 600})
    tab.goto(f"{serve(fallback=static_host(tmp_path / 'site')).url}/repo/?q=kettle")
    expect(links(tab).locator("[lang=ar][dir=rtl]")).to_have_count(1)
    address = tab.get_by_text("fishing-permit").bounding_box()
    assert address["x"] < 0 and address["x"] + address["width"] <= 320  # its start is cut
