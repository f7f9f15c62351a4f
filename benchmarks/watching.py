"""The dashboard beside a large crawl: `python -m benchmarks.watching [PAGES]`.

It reads only the frontier. So a short real crawl is topped up with records for the other pages,
whose bodies are not stored. A quarter of them have a top-level folder each, as a blog's posts do.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import browsing
from benchmarks.measure import ROOT, homecrawl, server, table
from homecrawl import api
from homecrawl.crawl.frontier import tables
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.records import Record, State, Yield
from homecrawl.crawl.learning.yields import Learner
from homecrawl.reasons import Reason
from homecrawl.workspace import Workspace

_CRAWL_SECONDS, _ROUNDS = 10, 3


def top_up(folder: Path, starts: list[str], pages: int) -> None:
    with tables.open_database(Workspace(folder)) as database:
        frontier = Frontier(database)
        learner = Learner(database, frontier)
        for n in range(pages):
            start = starts[int(len(starts) ** (n * 0.6180339887 % 1)) - 1]
            path = f"post-{n}/" if n % 4 == 0 else f"folder{n % 37}/page-{n}.html"
            record = Record(start + path, 3, parent=start, is_unread=False)
            if n % 50 == 1:
                record.state, record.brought = State.FAILED, Yield.FAILURE
                record.reason, record.detail = Reason.HTTP_STATUS, "404"
            else:
                record.state, record.brought = State.CACHED, Yield.CONTENT
                record.size = 5000 + n % 9973
            learner.meet(record)
            frontier.add(record)
            if n % 20_000 == 0:
                frontier.commit()
        frontier.commit()


def pages_per_second(folder: Path) -> float:
    command = homecrawl("crawl", "--dir", folder, "--max-seconds", _CRAWL_SECONDS)
    subprocess.run(list(map(str, command)), cwd=ROOT, stderr=subprocess.DEVNULL, check=True)
    last = json.loads((folder / "history.jsonl").read_text(encoding="utf-8").splitlines()[-1])
    return last["fetched"] / last["seconds"]


def run(work: Path, pages: int = 400_000) -> None:
    folder, openings, alone, watched, shares = work / "watched", [], [], [], []
    command = list(map(str, homecrawl("dashboard", "--dir", folder)))
    with server("generated", pages) as starts, browsing.chromium() as browser:
        api.crawl(starts, dir=folder, max_pages=1000)
        top_up(folder, starts, pages)
        with psutil.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as dashboard:
            try:
                address = dashboard.stdout.readline().strip()
                for _ in range(_ROUNDS):
                    alone.append(pages_per_second(folder))
                    tab, began = browser.new_page(), time.perf_counter()
                    tab.goto(address)
                    tab.wait_for_selector("#hosts tbody")
                    openings.append(time.perf_counter() - began)
                    tab.wait_for_selector("#broken tbody")
                    before = sum(dashboard.cpu_times()[:2])
                    watched.append(pages_per_second(folder))
                    shares.append((sum(dashboard.cpu_times()[:2]) - before) / _CRAWL_SECONDS)
                    tab.close()
            finally:
                dashboard.kill()
    header = ["pages", "page opens in", "crawl alone", "crawl watched", "dashboard's use of a core"]
    paces = [f"{statistics.median(found):,.0f} pages/s" for found in (alone, watched)]
    opening, share = statistics.median(openings), statistics.mean(shares)
    table("Dashboard", header, [[f"{pages:,}", f"{opening:.2f} s", *paces, f"{share:.1%}"]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="homecrawl-benchmarks-") as name:
        run(Path(name), *map(int, sys.argv[1:]))
