"""`--render`: run a page's scripts in headless Chromium, and keep the HTML they leave.

The browser has no network of its own. Whatever it asks for is fetched by the crawl, and so under
the same guard, robots.txt, delay and limits as a page.
"""

import base64
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from typing import Any

lazy from playwright.sync_api import Browser, CDPSession, Error, Page, sync_playwright

from homecrawl import urls
from homecrawl.crawl.fetching.messages import REDIRECTS, Response
from homecrawl.errors import HomecrawlError, Refused, UsageError, missing_extra
from homecrawl.extract.html.decoding import Source, decode_html, encode_html
from homecrawl.reasons import Reason
from homecrawl.rules.logins import Logins
from homecrawl.settings import MB, Settings

# Fetches a URL with the script's own headers. A redirect is returned, and not followed.
GetResource = Callable[[str, Mapping[str, str]], Response | None]

_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "msedge",
)
# On Windows and macOS, an installed browser is not on PATH.
_WINDOWS_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_MACOS_FOLDERS = ("/Applications", "~/Applications")
_MACOS_PROGRAMS = ("Google Chrome", "Chromium", "Microsoft Edge")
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
_WANTED = ("Script", "XHR", "Fetch")
# Request headers that the crawl sets itself. A script's other headers are passed on.
_OUR_HEADERS = re.compile(
    r"cookie|user-agent|host|connection|range|accept-encoding|content-length|(?:if|sec|proxy)-.*",
    re.IGNORECASE,
)
_PASSED_ON = (
    "content-type",
    "access-control-allow-headers",
    "access-control-allow-origin",
    "access-control-allow-credentials",
)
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


def find_chromium(setting: str = "", platform: str = sys.platform) -> str | None:
    names = [setting] if setting else [*_NAMES, *_usual_places(platform)]
    return next(filter(None, map(shutil.which, map(os.path.expanduser, names))), None)


def _usual_places(platform: str) -> list[str]:
    if platform == "win32":
        folders = list(filter(None, map(os.environ.get, _WINDOWS_FOLDERS)))
        return [os.path.join(folder, name) for name in _WINDOWS_PROGRAMS for folder in folders]
    if platform == "darwin":
        return [
            f"{folder}/{name}.app/Contents/MacOS/{name}"
            for name in _MACOS_PROGRAMS
            for folder in _MACOS_FOLDERS
        ]
    return []


def check_installed(settings: Settings) -> str:
    if not find_spec("playwright"):
        raise missing_extra("render")
    if (chromium := find_chromium(settings.crawl.chromium)) is None:
        raise UsageError(
            "no Chrome, Edge or Chromium was found: install one, or set chromium under [crawl]"
        )
    return chromium


class Renderer:
    """The browser, started on first use. All calls must come from one thread."""

    def __init__(self, settings: Settings, get: GetResource, logins: Logins) -> None:
        self._settings, self._get, self.logins = settings, get, logins
        self._stack = ExitStack()
        self._browser: Browser | None = None
        self._scripts: dict[str, Response] = {}
        self.was_used = self.is_stopping = False

    def _open(self) -> Browser:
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
        self.was_used = True
        browser = self._open()
        context = browser.new_context(
            user_agent=self._settings.crawl.user_agent,
            service_workers="block",
            accept_downloads=False,
        )
        session = browser.new_browser_cdp_session()
        try:
            rendering = _Rendering(self, session, context.new_page(), url, response)
            return rendering.result(self._settings)
        except Error:
            return Refused(
                Reason.RENDER_FAILED, "its scripts did not finish in limits.request_seconds"
            )
        finally:
            with suppress(Error):
                context.close()
                session.detach()

    def resource(self, url: str, headers: Mapping[str, str], is_script: bool) -> Response | None:
        """A site's scripts are fetched once, not once for each page."""
        response = self._scripts.get(url) or self._get(url, headers)
        if response and is_script and response.status in (200, *REDIRECTS):
            self._scripts[url] = response
            while sum(len(kept.body) for kept in self._scripts.values()) > _SCRIPT_CACHE_BYTES:
                del self._scripts[next(iter(self._scripts))]
        return response

    def close(self) -> None:
        self._stack.close()
        self._browser = None


class _Rendering:
    """One page in the browser, and the answers to its requests."""

    def __init__(
        self, renderer: Renderer, session: CDPSession, page: Page, url: str, response: Response
    ) -> None:
        self._renderer, self._session, self._page = renderer, session, page
        self._url, self._response = url, response
        self._source = decode_html(url, response.header("content-type"), response.body)
        self._main_frame, self._moved_to, self._requests = "", "", 0
        self._waited, self._last_activity = 0.0, time.monotonic()
        # Not Playwright's `route`, which never sees the request that follows a redirect.
        session.on("Fetch.requestPaused", self._on_request)
        session.send("Fetch.enable")

    def _on_request(self, event: dict[str, Any]) -> None:
        answer: dict[str, Any] = {"requestId": event["requestId"]}
        response = self._answer(event)
        with suppress(Error):  # the page has closed
            if response is None:
                self._session.send("Fetch.failRequest", answer | {"errorReason": "Failed"})
                return
            headers = {name: response.header(name) for name in _PASSED_ON}
            if response.status in REDIRECTS:
                headers["location"] = urls.join(response.location, event["request"]["url"]) or ""
            answer["responseHeaders"] = [{"name": n, "value": v} for n, v in headers.items() if v]
            answer["responseCode"], answer["responsePhrase"] = response.status, "Answered"
            answer["body"] = base64.b64encode(response.body).decode()
            self._session.send("Fetch.fulfillRequest", answer)

    def _answer(self, event: dict[str, Any]) -> Response | None:
        request, kind = event["request"], event["resourceType"]
        url = urls.join(request["url"])
        if kind == "Document":
            return self._answer_navigation(url, event["frameId"])
        if request["method"] == "OPTIONS":  # the answer to the GET says who may read it
            return _preflight_answer(request["headers"])
        if not url or request["method"] != "GET" or kind not in _WANTED:
            return None
        self._requests += 1
        if self._requests > _MOST_RESOURCES:
            return None
        began = time.monotonic()
        headers = {
            name: value
            for name, value in request["headers"].items()
            if value.isascii() and not _OUR_HEADERS.fullmatch(name)
        }
        response = self._renderer.resource(url, headers, kind == "Script")
        logins = self._renderer.logins
        if response and logins.open_host_of(url) and not logins.open_host_of(self._url):
            logins.add_token_host(self._url)  # a public shell that shows private data
        self._last_activity = time.monotonic()
        self._waited += self._last_activity - began
        return response

    def _answer_navigation(self, url: str | None, frame: str) -> Response:
        if not self._main_frame:
            self._main_frame = frame
            content_type, body = encode_html(self._source)
            return Response(200, {"content-type": content_type}, body)
        if url and url != self._url and frame == self._main_frame:
            self._moved_to = url
        return Response(204, {})  # stay on the page

    def result(self, settings: Settings) -> Response:
        """Wait until neither the page nor its requests have changed for a moment."""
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
        content_type, body = encode_html(Source(html, self._source.encoding))
        robots = self._response.header("x-robots-tag")
        return Response(200, {"content-type": content_type, "x-robots-tag": robots}, body)


def _preflight_answer(headers: Mapping[str, str]) -> Response:
    asked = {name.lower(): value for name, value in headers.items()}
    allowed = {
        "access-control-allow-origin": asked.get("origin", "*"),
        "access-control-allow-headers": asked.get("access-control-request-headers", ""),
        "access-control-allow-credentials": "true",
    }
    return Response(204, allowed)
