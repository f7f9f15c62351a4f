"""The dashboard in a real browser."""

import threading
import time
from itertools import count

import pytest
from playwright.sync_api import expect

from homecrawl import api
from homecrawl.dashboard.server import serving_dashboard
from tests.helpers import ROOT, wait_until, write
from tests.server import page

AXE = ROOT / "node_modules/axe-core/axe.min.js"


def endless(text, links=3):
    numbers = count()
    return lambda _: page(text(), *(f"/day?n={next(numbers)}" for _ in range(links)))


def test_a_click_reaches_a_running_crawl_within_two_seconds_and_can_be_undone(serve, tmp_path, tab):
    def prose():
        return " ".join(f"w{time.monotonic_ns() * n % 99991}x" for n in range(1, 30))

    runaway, steady = serve(fallback=endless(prose)), serve(fallback=endless(prose))
    write(tmp_path / "filters.txt", "# mine\nallow contains /day")
    stop = threading.Event()
    options = {"dir": tmp_path, "delay": 0.05, "cancel": stop}
    crawl = threading.Thread(target=api.crawl, args=([runaway.url, steady.url],), kwargs=options)
    crawl.start()
    try:
        wait_until(lambda: len(runaway.paths) > 10)
        with serving_dashboard(tmp_path) as address:
            tab.goto(address)
            expect(tab.locator("#state")).to_have_text("A crawl is running.")
            tab.get_by_role("button", name=f"Exclude {runaway.host}", exact=True).click()
            expect(tab.get_by_role("dialog")).to_contain_text(f"{runaway.url}/day?n=")
            tab.get_by_role("button", name="Add the line").click()
            clicked = time.monotonic()
            wait_until(lambda: steady.log[-1].time > clicked + 2.5)
            assert runaway.log[-1].time < clicked + 2
            expect(tab.locator("#hosts")).to_contain_text("filters.txt line 3: exclude")
            asked = len(runaway.log)
            tab.get_by_role("button", name="Undo").click()
            wait_until(lambda: len(runaway.log) > asked)
    finally:
        stop.set()
        crawl.join()
    assert (tmp_path / "filters.txt").read_text(encoding="utf-8") == "# mine\nallow contains /day\n"


@pytest.fixture
def crawled(serve, tmp_path):
    """A harbour's site with hostile text, and a calendar that never ends."""
    hostile = "kettle &lt;img src=x onerror=alert(1)&gt;"
    links = ["/a'onclick='b", "/dead", "https://else.example/"]
    harbour = serve({"/": page(hostile, *links), "/a'onclick='b": page("dues " * 900)})
    calendar = serve(fallback=endless(lambda: "No events", links=6))
    api.crawl([harbour.url, calendar.url], dir=tmp_path, max_pages=60)
    api.build(tmp_path, jobs=1)
    with serving_dashboard(tmp_path) as address:
        yield address, harbour, calendar


def test_a_runaway_is_marked_and_everything_works_by_keyboard(crawled, tmp_path, tab):
    address, harbour, calendar = crawled
    tab.goto(address)
    first = tab.locator("#hosts tbody").first
    expect(first).to_contain_text(calendar.host)
    expect(tab.locator("#hosts tr.marked")).to_have_count(1)
    expect(tab.locator("#broken")).to_contain_text(f"{harbour.url}/dead")
    expect(tab.locator("#outside")).to_contain_text("else.example")

    first.get_by_role("button").first.press("Enter")
    tab.get_by_role("button", name="Hide /day?n=*").press("Enter")
    expect(tab.get_by_role("button", name="Add the line")).to_be_enabled()
    tab.keyboard.press("Enter")
    expect(tab.locator("#added")).to_contain_text("hide regex")
    expect(tab.get_by_role("button", name="Hide /day?n=*")).to_be_focused()
    assert "\nhide regex ^https?://" in (tmp_path / "filters.txt").read_text(encoding="utf-8")
    tab.locator("#hosts").get_by_role("button", name="Content").first.press("Enter")
    expect(first).to_contain_text(harbour.host)

    tab.locator("#heaviest td button").first.press("Enter")
    expect(tab.locator("#why-answer")).to_contain_text("indexed")
    tab.get_by_label("Query").fill("kettle")
    tab.keyboard.press("Enter")
    expect(tab.locator("#search-answer")).to_contain_text("<img src=x onerror=alert(1)>")
    expect(tab.locator("#search-answer pre").first).to_contain_text("kettle")
    assert tab.locator("img, [onclick]").count() == 0

    for scheme in ("light", "dark") if AXE.exists() else ():
        tab.emulate_media(color_scheme=scheme)
        tab.evaluate(AXE.read_text(encoding="utf-8"))
        faults = tab.evaluate("axe.run().then((found) => found.violations)")
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in faults] == []
