"""The page, the dialog and the offline form in Firefox and WebKit, under the strict content policy.
`.ci/external` runs this."""

import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import WebDriverWait

from homecrawl import api
from tests.helpers import fill_cache
from tests.web.hosts import github_pages, static_host
from tests.web.test_embedding import public  # noqa: F401 (a fixture)
from tests.web.test_page import PAGES, shop  # noqa: F401 (a fixture)

# Every element that matches, also within shadow roots.
FIND = """const find = (root) => [...root.querySelectorAll(arguments[0]),
    ...[...root.querySelectorAll("*")].flatMap((node) => (node.shadowRoot ? find(node.shadowRoot) : []))];"""
LINKS = "#results > li > a"


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("-headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def webkit():
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    return webdriver.WebKitGTK(options, webdriver.WebKitGTKService(shutil.which("WebKitWebDriver")))


class Visitor:
    def __init__(self, driver):
        self.driver = driver

    def each(self, selector, expression="node.textContent"):
        script = f"{FIND} return find(document).map((node) => {expression})"
        return self.driver.execute_script(script, selector) or []  # None while a page loads

    def wait_for(self, selector, wanted, expression="node.textContent"):
        """Until the first element that matches gives this."""
        WebDriverWait(self.driver, 15, 0.05).until(
            lambda _: self.each(selector, expression)[:1] == [wanted], f"{selector}: {wanted}"
        )

    def type(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()


@pytest.fixture(scope="module", params=[firefox, webkit])
def visitor(request):
    with request.param() as driver:
        driver.set_window_size(1100, 800)
        yield Visitor(driver)


def test_the_page_corrects_pages_and_follows_a_rebuild(visitor, serve, tmp_path):
    fill_cache(tmp_path, PAGES)
    api.build(tmp_path)
    for host in (static_host, github_pages):
        visitor.driver.get(f"{serve(fallback=host(tmp_path / 'site')).url}/repo/?q=ketle+teapot")
        visitor.wait_for(LINKS, "Tea")
        assert visitor.each("mark")[:2] == ["teapot", "kettle"]
        visitor.each(".homecrawl-more", "node.click()")
        visitor.wait_for("#results", 20, "node.children.length")
    fill_cache(tmp_path, {"new": "<title>Saucer</title><p>teapot kettle teapot kettle"})
    api.build(tmp_path)
    visitor.driver.refresh()
    visitor.wait_for("[role=status]", "27", "node.textContent.slice(0, 2)")


def test_browsing_by_facet(visitor, serve, shop):  # noqa: F811
    visitor.driver.get(f"{serve(fallback=static_host(shop)).url}/repo/")
    visitor.wait_for("[data-key='topic:tea']", "tea 6")
    visitor.each("[data-key='topic:tea']", "node.click()")
    visitor.wait_for("[role=status]", "6 results")
    visitor.driver.execute_script("history.back()")
    visitor.wait_for("[role=status]", "")


@pytest.mark.parametrize("from_disk", [False, True])
def test_the_dialog(visitor, serve, public, from_disk):  # noqa: F811
    root = public.as_uri() if from_disk else f"{serve(fallback=static_host(public)).url}/repo"
    visitor.driver.get(f"{root}/dialog.html")
    visitor.wait_for("[part=button]", 34, "node.offsetHeight")
    visitor.each("[part=button]", "node.click()")
    visitor.wait_for("dialog", True, "node.open")
    visitor.type("ferry version:2.0 ")
    visitor.wait_for(LINKS, "Travel 2.0 en")
    assert visitor.each(LINKS, "getComputedStyle(node).color")[0] == "rgb(0, 100, 0)"
    visitor.each("html", "node.classList.add('night')")
    visitor.wait_for("mark", "rgb(77, 67, 16)", "getComputedStyle(node).backgroundColor")
    visitor.type(Keys.ESCAPE)
    visitor.wait_for("dialog", False, "node.open")
    visitor.type("/")
    visitor.wait_for("dialog", True, "node.open")
    visitor.type(Keys.ARROW_DOWN, Keys.ENTER)
    visitor.wait_for("h1", "Travel 2.0 en")


def test_a_box_in_a_header(visitor, serve, public):  # noqa: F811
    visitor.driver.get(f"{serve(fallback=static_host(public)).url}/repo/header.html")
    visitor.wait_for("input", 34, "node.offsetHeight")
    visitor.type("/", "ferry")
    visitor.wait_for(LINKS, True, "node.offsetHeight > 0")
    assert visitor.each("header", "node.offsetHeight") == [57]


def test_the_offline_page(visitor, public):  # noqa: F811
    visitor.driver.get((public / "homecrawl/index.html").as_uri() + "?q=ferry+version:1.0")
    visitor.wait_for(
        LINKS, (public / "en/1.0/travel/index.html").as_uri(), "node.href.split('#')[0]"
    )
