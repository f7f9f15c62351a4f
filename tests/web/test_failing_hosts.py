"""The page against hosts that are stale, stall or send the wrong bytes."""

import threading

import pytest
from playwright.sync_api import expect

from homecrawl import api
from tests.helpers import fill_cache
from tests.server import Reply, page
from tests.web.hosts import cloudflare_pages, github_pages, static_host

PAGES = {f"k{n}": page(f"kettle story{n}", title=f"Kettle {n}") for n in range(30)}


@pytest.fixture
def site(tmp_path):
    fill_cache(tmp_path, PAGES)
    api.build(tmp_path, jobs=1)
    return tmp_path / "site"


def links(tab):
    return tab.locator("#results > li > a")


def publish(site, word, **options):
    fill_cache(site.parent, {word: page(f"{word} kettle", title=word)})
    api.build(site.parent, jobs=1, **options)


@pytest.mark.parametrize("host", [github_pages, cloudflare_pages])
def test_a_new_index_is_used_at_the_next_search_and_after_a_reload(tab, serve, site, host):
    address = f"{serve(fallback=host(site)).url}/repo/"
    tab.goto(f"{address}?q=kettle")
    expect(tab.get_by_role("status")).to_have_text("30 results")
    publish(site, "teapot")  # a small rebuild: every file of the old index still works
    tab.get_by_role("searchbox").press("Enter")
    expect(tab.get_by_role("status")).to_have_text("31 results")
    tab.goto("about:blank")
    publish(site, "saucer")
    tab.goto(address)
    assert tab.evaluate("homecrawl.search('kettle')")["total"] == 32
    publish(site, "strainer", compact=True)  # the old files go
    tab.get_by_role("searchbox").fill("strainer")
    expect(links(tab)).to_have_text(["strainer"])


def test_a_content_network_that_keeps_an_old_manifest_is_got_past(tab, serve, site):
    old = Reply(200, (site / "homecrawl.json").read_bytes())
    publish(site, "teapot", compact=True)
    host = serve({"/repo/homecrawl.json": old}, github_pages(site))
    tab.goto(f"{host.url}/repo/?q=teapot")
    expect(links(tab)).to_have_text(["teapot"])


@pytest.mark.parametrize("kind", ["/w", "/t", "homecrawl.json", "homecrawl-ui.js"])
@pytest.mark.parametrize(
    "damage", [lambda body: body[: len(body) // 2], lambda _: b"<h1>Home"], ids=["half", "page"]
)
def test_a_bad_copy_in_the_browsers_cache_is_replaced(browser, serve, site, kind, damage):
    good, spoilt = static_host(site, headers={"Cache-Control": "max-age=600"}), []

    def bad_at_first(request):
        reply = good(request)
        if kind in request.path and not spoilt:
            spoilt.append(request.path)
            return reply._replace(body=damage(reply.body))
        return reply

    with browser.new_context() as context:
        tab = context.new_page()
        tab.goto(f"{serve(fallback=bad_at_first).url}/repo/?q=kettle")
        expect(links(tab)).to_have_count(10)
    assert spoilt


def test_a_stalled_request_ends_in_a_message_and_a_retry(tab, serve, site):
    asked, release = threading.Event(), threading.Event()

    def stall_once(name):
        if name.startswith("data-") and not asked.is_set():
            asked.set()
            release.wait(20)

    tab.clock.install()
    tab.goto(f"{serve(fallback=static_host(site, delay=stall_once)).url}/repo/?q=kettle")
    expect(tab.get_by_role("status")).to_have_text("Searching…")
    assert asked.wait(5)
    tab.clock.fast_forward(9000)
    expect(tab.get_by_role("status")).to_have_text("The search could not be loaded.")
    release.set()
    tab.get_by_role("button", name="Try again").click()
    expect(links(tab)).to_have_count(10)


def test_a_failure_is_told_in_a_visitors_words(tab, serve, site):
    for file in site.glob("data-*/w*"):
        file.write_bytes(b"garbled")
    tab.goto(f"{serve(fallback=static_host(site)).url}/repo/?q=kettle")
    expect(tab.get_by_role("status")).to_have_text("The search could not be loaded.")
    tab.context.set_offline(True)
    tab.get_by_role("button", name="Try again").click()
    expect(tab.get_by_role("status")).to_have_text("You are offline.")
