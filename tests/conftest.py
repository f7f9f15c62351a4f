import os

import pytest
from hypothesis import settings

from homecrawl.crawl.fetching.browser import QUIET_FLAGS, find_chromium
from tests.server import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def serve():
    """Starts servers, each a host of its own, and stops them after the test."""
    started = []

    def start(*arguments, **options):
        started.append(Site(*arguments, **options))
        return started[-1]

    yield start
    for site in started:
        site.stop()


@pytest.fixture(scope="session")
def chromium():
    if (path := find_chromium()) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    return path


@pytest.fixture(scope="module")
def browser(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=list(QUIET_FLAGS))


@pytest.fixture
def tab(browser):
    """A page whose scripts must raise no error."""
    context, errors = browser.new_context(), []
    page = context.new_page()
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    context.close()
    assert errors == []
