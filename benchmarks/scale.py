"""Crawl, resume, build and search on generated webs of growing size."""

import random
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import browsing, building, generated
from benchmarks.measure import ROOT, homecrawl, sampled, server, table, timed

_PAUSE = 0.25  # between looks at the memory of these long runs


def queries(pages: int, count: int = 21) -> list[str]:
    """One or two words of the titles of random pages."""
    web, chance = generated.Web(pages), random.Random(0)
    titles = (web.title(chance.randrange(20), chance.randrange(100)).split() for _ in range(count))
    return [" ".join(title[: chance.choice((1, 2))]) for title in titles]


def first_request(workspace: Path) -> float:
    """Seconds from starting a bare `crawl` until a new page is in the cache."""
    cache = workspace / "cache"
    before, began = cache.stat().st_mtime_ns, time.perf_counter()
    command = list(map(str, homecrawl("crawl", "--dir", workspace, "--max-pages", 1)))
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while cache.stat().st_mtime_ns == before and process.poll() is None:
            time.sleep(0.002)
        return time.perf_counter() - began


def search_process(workspace: Path, sample: list[str]) -> float:
    """Median milliseconds for `python search.py QUERY`, as a whole process."""
    script = [sys.executable, ROOT / "search.py", "--dir", workspace]
    return 1000 * statistics.median(timed([*script, query]) for query in sample)


def crawl_generated(workspace: Path, starts: list[str], pages: int) -> list[str]:
    workspace.mkdir()
    (workspace / "sites.txt").write_text("\n".join(starts), encoding="utf-8")
    cost = sampled(homecrawl("crawl", "--dir", workspace, "--max-pages", pages), pause=_PAUSE)
    resume = statistics.median(first_request(workspace) for _ in range(3))
    return [f"{1000 * cost.seconds / pages:.2f} ms, {cost.megabytes:.0f} MB", f"{resume:.2f} s"]


def run(work: Path, sizes: list[int]) -> None:
    header = ["pages", "crawl, per page", "resume", "build, per page", "nothing changed"]
    header += ["search.py", "cold query", "files", "site", "state"]
    for pages in sizes:
        workspace, sample = work / f"generated-{pages}", queries(pages)
        with server("generated", pages + 100) as starts:  # a little more, to resume on
            row = [f"{pages:,}", *crawl_generated(workspace, starts, pages)]
        command = homecrawl("index", "--dir", workspace, "--jobs", 4)
        build = sampled(command, pause=_PAUSE)
        again = statistics.median(timed(command) for _ in range(3))
        row += [
            f"{1000 * build.seconds / pages:.2f} ms, {build.megabytes:.0f} MB",
            f"{again:.2f} s",
        ]
        row.append(f"{search_process(workspace, sample):.0f} ms")
        with browsing.chromium() as browser, browsing.hosting(workspace / "site") as host:
            row.append(f"{browsing.cold(browser, host, '', sample)[0]:.0f} KB")
        files, state = (
            building.sizes(workspace / "site"),
            building.sizes(workspace / "cache/.state"),
        )
        row += [f"{len(files):,}", *(f"{sum(sizes) / 1e6:,.0f} MB" for sizes in (files, state))]
        table("Generated pages", header, [row])
        shutil.rmtree(workspace)
