"""`--render`: run a page's scripts in headless Chromium, and keep the HTML they leave.

The browser has no network of its own. Whatever it asks for is fetched by the crawl, and so under
the same guard, robots.txt, delay and limits as a page.
"""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from homecrawl import urls
from homecrawl.crawl.fetching.messages import Response
from homecrawl.errors import HomecrawlError, Refused, UsageError, missing_extra
from homecrawl.extract.decoding import decode
from homecrawl.reasons import Reason
from homecrawl.settings import MB, Settings

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page, Route

GetResource = Callable[[str], Response | None]

_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "msedge",
)
QUIET_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
_OFFLINE_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--js-flags=--max-old-space-size=512",
)
_WANTED = ("script", "xhr", "fetch")
_PASSED_ON = ("content-type", "access-control-allow-origin", "access-control-allow-credentials")
_MOST_RESOURCES, _SCRIPT_CACHE_BYTES = 100, 20 * MB
_QUIET_SECONDS, _LONGEST_SETTLING = 0.5, 5
# A copy in an inert document, with what is in open shadow roots as ordinary children.
_HTML = """() => {
    const inert = document.implementation.createHTMLDocument();
    const copy = (node) => {
        const made = inert.importNode(node);
        const children = [...(node.shadowRoot?.childNodes ?? []), ...node.childNodes];
        for (const child of children) made.append(copy(child));
        return made;
    };
    return "<!doctype html>" + copy(document.documentElement).outerHTML;
}"""
_UTF_8 = "text/html; charset=utf-8"


def find_chromium(setting: str = "") -> str | None:
    names = (os.path.expanduser(setting),) if setting else _NAMES
    return next(filter(None, map(shutil.which, names)), None)


def check_installed(settings: Settings) -> str:
    if not find_spec("playwright"):
        raise missing_extra("render")
    if (chromium := find_chromium(settings.crawl.chromium)) is None:
        raise UsageError("Chromium was not found: put it on PATH, or set chromium under [crawl]")
    return chromium


class Renderer:
    """All calls must come from one thread."""

    def __init__(self, settings: Settings, get: GetResource) -> None:
        self._settings, self._get = settings, get
        self._stack = ExitStack()
        self._browser: Browser | None = None
        self._scripts: dict[str, Response] = {}
        self.was_used = self.is_stopping = False

    def _open(self) -> "Browser":
        from playwright.sync_api import Error, sync_playwright

        if self._browser is None or not self._browser.is_connected():
            self.close()
            chromium = check_installed(self._settings)
            try:
                self._browser = self._stack.enter_context(sync_playwright()).chromium.launch(
                    executable_path=chromium,
                    args=[*QUIET_FLAGS, *_OFFLINE_FLAGS],
                    # Chromium will not start its sandbox as root.
                    chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
                )
            except Error as error:
                raise HomecrawlError(
                    f"Chromium did not start: {error.message.splitlines()[0]}"
                ) from None
        return self._browser

    def render(self, url: str, response: Response) -> Response | Refused:
        from playwright.sync_api import Error

        self.was_used = True
        context = self._open().new_context(
            user_agent=self._settings.crawl.user_agent,
            service_workers="block",
            accept_downloads=False,
        )
        try:
            return _Rendering(self, context.new_page(), url, response).result(self._settings)
        except Error:
            return Refused(
                Reason.RENDER_FAILED, "its scripts did not finish in limits.request_seconds"
            )
        finally:
            with suppress(Error):
                context.close()

    def resource(self, url: str, is_script: bool) -> Response | None:
        """A site's scripts are fetched once, not once for each page."""
        response = self._scripts.get(url) or self._get(url)
        if response and is_script and response.status == 200:
            self._scripts[url] = response
            while sum(len(kept.body) for kept in self._scripts.values()) > _SCRIPT_CACHE_BYTES:
                del self._scripts[next(iter(self._scripts))]
        return response

    def close(self) -> None:
        self._stack.close()
        self._browser = None


class _Rendering:
    def __init__(self, renderer: Renderer, page: "Page", url: str, response: Response) -> None:
        self._renderer, self._page, self._url, self._response = renderer, page, url, response
        self._is_loaded, self._moved_to, self._requests = False, "", 0
        self._waited, self._last_activity = 0.0, time.monotonic()
        page.context.route("**/*", self._answer)

    def _answer(self, route: "Route") -> None:
        request, began = route.request, time.monotonic()
        url, response = urls.join(request.url), None
        if request.is_navigation_request() and not self._is_loaded:
            source = decode(self._url, self._response.header("content-type"), self._response.body)
            self._is_loaded, response = (
                True,
                Response(200, {"content-type": _UTF_8}, source.encode()),
            )
        elif request.is_navigation_request():
            with suppress(Exception):  # a pop-up has no frame yet
                if url and url != self._url and request.frame == self._page.main_frame:
                    self._moved_to = url
            return route.fulfill(status=204)  # stay on the page
        elif url and request.method == "GET" and request.resource_type in _WANTED:
            self._requests += 1
            if self._requests <= _MOST_RESOURCES:
                response = self._renderer.resource(url, request.resource_type == "script")
                self._last_activity = time.monotonic()
                self._waited += self._last_activity - began
        if response is None:
            return route.abort()
        headers = {name: response.header(name) for name in _PASSED_ON if response.header(name)}
        return route.fulfill(status=response.status, headers=headers, body=response.body)

    def result(self, settings: Settings) -> Response:
        """Wait until neither the page nor its requests have changed for a moment."""
        from playwright.sync_api import Error

        seconds, began = settings.limits.request_seconds, time.monotonic()
        self._page.goto(self._url, wait_until="commit", timeout=seconds * 1000)
        html = ""
        while not self._moved_to:
            self._page.wait_for_timeout(100)
            try:  # in short waits, so that stopping the crawl need not wait for a stuck script
                now = self._page.wait_for_function(_HTML, timeout=1000, polling=50).json_value()
            except Error:
                if self._renderer.is_stopping or time.monotonic() - began - self._waited > seconds:
                    raise
                continue
            if now != html:
                html, self._last_activity = now, time.monotonic()
            is_quiet = time.monotonic() - self._last_activity > _QUIET_SECONDS
            if (
                is_quiet
                or self._renderer.is_stopping
                or time.monotonic() - began - self._waited > min(seconds, _LONGEST_SETTLING)
            ):
                break
        if self._moved_to:
            return Response(302, {"location": self._moved_to})
        headers = {"content-type": _UTF_8}
        headers["x-robots-tag"] = self._response.header("x-robots-tag")
        return Response(200, headers, html.encode(errors="replace"))
