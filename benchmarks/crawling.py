"""Crawl speed beside Scrapy and wget."""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import ROOT, Command, homecrawl, measure, server, table

_LATENCY, _HOSTS, _PAGES = 0.05, 20, 6000


def _row(name: str, command: Command, work: Path, ok: tuple[int, ...] = (0,)) -> list[object]:
    folder = Path(tempfile.mkdtemp(dir=work))
    cost = measure(command, folder, ok)
    pages = sum(1 for _ in folder.rglob("*.html"))
    return [
        name,
        f"{pages:,}",
        f"{cost.seconds:.1f}",
        f"{pages / cost.seconds:,.0f}",
        f"{cost.megabytes:.0f}",
    ]


def _scrapy(per_host: int, most: int, *urls: str) -> Command:
    return [sys.executable, ROOT / "benchmarks/peer_scrapy.py", per_host, 0, most, *urls]


def run(work: Path) -> None:
    header = ["", "pages", "seconds", "pages/s", "MB"]
    for site in ("postgres", "java"):
        with server("sites", "serve", site) as [url]:
            rows = [
                _row("homecrawl", homecrawl("crawl", url, "--delay", 0, "--per-host", 8), work),
                _row("Scrapy", _scrapy(8, 0, url), work),
            ]
            if shutil.which("wget"):  # it exits with 8 after any 404
                rows.append(_row("wget", ["wget", "-q", "-r", "-l", "inf", url], work, (0, 8)))
        table(f"Crawl {site}: no delay, 8 connections", header, rows)
    with server("sites", "serve", "postgres", "--hosts", _HOSTS, "--latency", _LATENCY) as urls:
        rows = [
            _row("homecrawl", homecrawl("crawl", *urls, "--delay", 0, "--max-pages", _PAGES), work),
            _row("Scrapy", _scrapy(1, _PAGES, *urls), work),
        ]
    table(f"Crawl {_HOSTS} hosts at 50 ms, one connection each (limit: 400 pages/s)", header, rows)
