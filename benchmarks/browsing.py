"""The search page beside Pagefind's script, in real Chromium.

The slow network is made by the server, because Chromium's own throttling misses web workers.
"""

import gzip
import random
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from mimetypes import guess_type
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from playwright.sync_api import Browser, sync_playwright

from benchmarks import building
from benchmarks.measure import table
from homecrawl import api, words
from homecrawl.crawl.fetching.browser import QUIET_FLAGS, find_chromium

_LATENCY, _BYTES_PER_SECOND = 0.4, 200_000
_HARD_QUERIES = ["a", "s", "e", "the", "to", "is", "of the", "value", "type", "return"]
# The least that shows ten results with snippets. It is not counted in Pagefind's bytes.
_PAGEFIND_PAGE = """<!doctype html><link rel=icon href="data:,"><ol id=results></ol><script type=module>
import * as pagefind from "./pagefind.js";
window.ten = async (q) => Promise.all((await pagefind.search(q)).results.slice(0, 10).map((r) => r.data()));
const found = await ten(new URLSearchParams(location.search).get("q"));
results.innerHTML = found.map((r) => `<li>${r.meta.title} ${r.excerpt}`).join("") || "<li>";
</script>"""
_WAIT_FOR_RESULTS = """() => (document.querySelector("#results li") ||
    /No results/.test(document.body?.textContent)) && performance.now()"""
_TIME_QUERIES = """async (queries) => {
    const search = window.ten ?? homecrawl.search, times = [];
    for (const query of queries) {
        await search(query);
        const began = performance.now();
        await search(query);
        times.push(performance.now() - began);
    }
    return times;
}"""


@cache
def _packed(data: bytes) -> bytes:
    return gzip.compress(data)


class Host(ThreadingHTTPServer):
    """A static host that gzips everything and counts what it sends."""

    request_queue_size = 64
    folder, is_slow, sent, index_sent, free_at = Path(), False, 0, 0, 0.0

    def handle_error(self, *_: object) -> None:
        """A tab that is closed drops its requests."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: Host

    def do_GET(self) -> None:
        host = self.server
        file = host.folder / (self.path.partition("?")[0][1:] or "index.html")
        if not file.is_file():
            return self.send_error(404)
        body = _packed(file.read_bytes())
        if file.name != "peer.html":
            host.sent += len(body)
        if file.suffix == ".bin" or file.name == "homecrawl.json":
            host.index_sent += len(body)
        if host.is_slow:  # one link, shared by all connections
            time.sleep(_LATENCY)
            host.free_at = done = (
                max(host.free_at, time.monotonic()) + len(body) / _BYTES_PER_SECOND
            )
            time.sleep(max(0, done - time.monotonic()))
        self.send_response(200)
        self.send_header("Content-Type", guess_type(file)[0] or "application/octet-stream")
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Cache-Control", "max-age=600")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        return None

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def hosting(folder: Path) -> Iterator[Host]:
    with Host(("127.0.0.1", 0), _Handler) as host:
        host.folder = folder
        threading.Thread(target=host.serve_forever, daemon=True).start()
        yield host
        host.shutdown()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=list(QUIET_FLAGS))


class Cold(NamedTuple):
    kilobytes: float
    milliseconds: float
    index_kilobytes: float  # of homecrawl's, without the page's own files


def cold(browser: Browser, host: Host, page: str, queries: list[str]) -> Cold:
    """The median cost until ten results show, each query in a new profile."""
    costs = []
    for query in queries:
        host.sent = host.index_sent = 0
        with browser.new_context() as context:
            tab = context.new_page()
            tab.goto(
                f"http://127.0.0.1:{host.server_port}/{page}?q={quote(query)}", wait_until="commit"
            )
            shown = tab.wait_for_function(_WAIT_FOR_RESULTS, polling=10, timeout=300_000)
            costs.append((host.sent / 1000, shown.json_value(), host.index_sent / 1000))
    return Cold(*map(statistics.median, zip(*costs, strict=True)))


def _measure(browser: Browser, folder: Path, page: str, queries: list[str]) -> list[str]:
    with hosting(folder) as host:
        kilobytes, _, index_kilobytes = cold(browser, host, page, queries)
        with browser.new_context() as context:
            tab = context.new_page()
            tab.goto(f"http://127.0.0.1:{host.server_port}/{page}?q=x")
            tab.wait_for_function(_WAIT_FOR_RESULTS, timeout=300_000)
            warm = tab.evaluate(_TIME_QUERIES, queries + _HARD_QUERIES)
        host.is_slow = True
        milliseconds = cold(browser, host, page, queries[:7]).milliseconds
    return [
        f"{kilobytes:.0f}",
        f"{index_kilobytes:.0f}" if index_kilobytes else "",
        f"{milliseconds / 1000:.2f}",
        f"{statistics.quantiles(warm, n=20)[-1]:.0f}",
    ]


def sample_queries(workspace: Path, count: int) -> list[str]:
    """One or two neighbouring words from the headings of random pages."""
    chance, queries = random.Random(0), []
    headings = [
        [s.heading for s in page.sections if s.heading]
        for page in islice(api.pages(workspace), 0, None, 5)
    ]
    while len(queries) < count:
        heading = chance.choice(chance.choice(headings) or [""])
        if found := [
            token for token in words.tokens(heading) if len(token) > 2 and token[0].isalpha()
        ]:
            start = chance.randrange(len(found))
            queries.append(" ".join(found[start : start + chance.choice((1, 2))]))
    return queries


def run(work: Path) -> None:
    rows = []
    for name in ("postgres", "java", "rust"):
        workspace, theirs = building.crawled(name, work), work / f"pagefind-{name}"
        api.build(workspace, compact=True)
        if not theirs.exists():
            building.pagefind(name, work)
        (theirs / "peer.html").write_text(_PAGEFIND_PAGE, encoding="utf-8")
        queries = sample_queries(workspace, 25)
        with chromium() as browser:
            rows.append([name, "homecrawl", *_measure(browser, workspace / "site", "", queries)])
            building.change_pages(workspace, 0.03, random.Random(0))
            assert api.build(workspace).recent
            recent = _measure(browser, workspace / "site", "", queries)
            rows.append([name, "with 3% in the recent segment", *recent])
            rows.append([name, "Pagefind", *_measure(browser, theirs, "peer.html", queries)])
    header = [
        "site",
        "",
        "cold query, KB",
        "its index data, KB",
        "cold on a slow link, s",
        "warm, 95th percentile, ms",
    ]
    table("The page", header, rows)
