"""Crawl speed beside Scrapy and wget."""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import sites
from benchmarks.measure import (
    ROOT,
    Command,
    Runner,
    homecrawl,
    in_turns,
    read_through,
    server,
    table,
)

_LATENCY, _HOSTS, _PAGES = 0.05, 20, 6000


def _compare(title: str, site: str, commands: dict[str, Command], work: Path) -> None:
    pages = {}

    def crawl(name: str, run: Runner) -> float:
        read_through(sites.get(site))
        folder = Path(tempfile.mkdtemp(dir=work))
        figure = run(commands[name], folder, (0, 8) if name == "wget" else (0,))  # 8 after any 404
        pages[name] = sum(1 for _ in folder.rglob("*.html"))
        return figure

    costs = in_turns({name: partial(crawl, name) for name in commands})
    rows = [
        [
            name,
            f"{pages[name]:,}",
            f"{seconds:.1f}",
            f"{pages[name] / seconds:,.0f}",
            f"{memory:.0f}",
        ]
        for name, (seconds, memory) in costs.items()
    ]
    table(title, ["", "pages", "seconds", "pages/s", "MB"], rows)


def _scrapy(per_host: int, most: int, *urls: str) -> Command:
    return [sys.executable, ROOT / "benchmarks/peer_scrapy.py", per_host, 0, most, *urls]


def run(work: Path) -> None:
    for site in ("postgres", "java"):
        with server("sites", "serve", site) as [url]:
            commands = {
                "homecrawl": homecrawl("crawl", url, "--delay", 0, "--per-host", 8),
                "Scrapy": _scrapy(8, 0, url),
            }
            if shutil.which("wget"):
                commands["wget"] = ["wget", "-q", "-r", "-l", "inf", url]
            _compare(f"Crawl {site}: no delay, 8 connections", site, commands, work)
    with server("sites", "serve", "postgres", "--hosts", _HOSTS, "--latency", _LATENCY) as urls:
        commands = {
            "homecrawl": homecrawl("crawl", *urls, "--delay", 0, "--max-pages", _PAGES),
            "Scrapy": _scrapy(1, _PAGES, *urls),
        }
        title = f"Crawl {_HOSTS} hosts at 50 ms, one connection each (limit: 400 pages/s)"
        _compare(title, "postgres", commands, work)
