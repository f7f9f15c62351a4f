"""Index builds beside Pagefind."""

import random
import re
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks import sites
from benchmarks.measure import Runner, homecrawl, in_turns, read_through, server, table, timed
from homecrawl import api
from homecrawl.storage.cache import Cache

_POLITE_PACE = 50  # pages a second


def crawled(name: str, work: Path) -> Path:
    """A workspace with every page of a real site."""
    workspace = work / name
    if not workspace.exists():
        with server("sites", "serve", name) as [url]:
            api.crawl(url.replace("index.html", "all-pages.xml"), dir=workspace, per_host=4)
    return workspace


def _set_aside(work: Path, *folders: Path) -> None:
    """Deleting them now would slow the file system for the next command."""
    for folder in filter(Path.exists, folders):
        folder.rename(Path(tempfile.mkdtemp(dir=work), "old"))


def pagefind(name: str, work: Path, run: Runner = timed) -> float:
    _set_aside(work, out := work / f"pagefind-{name}")
    read_through(site := sites.get(name))
    return run([sys.executable, "-m", "pagefind", "--site", site, "--output-path", out])


def folder(name: str, work: Path, run: Runner) -> float:
    """The whole job, as Pagefind does it: from a folder of HTML files to a search."""
    _set_aside(work, out := work / f"folder-{name}")
    read_through(site := sites.get(name))
    return run(homecrawl("index", site, "--out", out), work)


def after_a_crawl(name: str, work: Path) -> None:
    """A crawl at this pace has time to parse its pages. Every build starts from what it left."""
    workspace = work / f"{name}-polite"
    with server("sites", "serve", name) as [url]:
        began = time.perf_counter()
        report = api.crawl(url, dir=workspace, delay=1 / _POLITE_PACE)
        seconds = time.perf_counter() - began
    state = workspace / "cache/.state"
    shutil.copytree(state / "parsed", work / "parsed")

    def build(run: Runner) -> float:
        _set_aside(work, workspace / "site", state / "parsed", state / "index")
        shutil.copytree(work / "parsed", state / "parsed")
        return index(workspace, run)

    costs = in_turns({"ours": build, "peer": partial(pagefind, name, work)})
    row = [name, f"{report.run.fetched / seconds:.0f}", costs["ours"], costs["peer"]]
    table("After a polite crawl", ["site", "pages/s of the crawl", "`index`", "Pagefind"], [row])


def index(workspace: Path, run: Runner) -> float:
    read_through(workspace / "cache")
    return run(homecrawl("index", "--dir", workspace))


def first_build(workspace: Path, run: Runner) -> float:
    state = workspace / "cache/.state"
    _set_aside(workspace.parent, workspace / "site", state / "parsed", state / "index")
    return index(workspace, run)


def rebuild(workspace: Path, chance: random.Random, run: Runner) -> float:
    change_pages(workspace, 0.01, chance)
    return index(workspace, run)


def change_pages(workspace: Path, share: float, chance: random.Random) -> None:
    """Give some pages a new paragraph and a new link, as a refresh would find them."""
    cache = Cache(workspace / "cache")
    keys = sorted(cache.keys())
    for key in chance.sample(keys, round(share * len(keys))):
        entry, other = cache.sound_entry(key), cache.sound_entry(chance.choice(keys))
        if entry and other and entry.is_live and entry.body == "html":
            news = f'<p>Revised as edition{key[:6]}. <a href="{other.url}">Related reading {key[:3]}</a>'
            body = re.sub(rb"(?=</body>)|\Z", news.encode(), cache.body(entry), count=1)
            entry.digest = ""
            cache.write(entry, body)


def sizes(folder: Path, pattern: str = "*") -> list[int]:
    return [file.stat().st_size for file in folder.rglob(pattern) if file.is_file()]


def _files_and_megabytes(folder: Path) -> list[str]:
    return [f"{len(found := sizes(folder)):,}", f"{sum(found) / 1e6:.0f}"]


def state_share(workspace: Path) -> str:
    """cache/.state, as a share of the HTML."""
    cache = workspace / "cache"
    return f"{sum(sizes(cache / '.state')) / sum(sizes(cache, '*.html')):.0%}"


def compare(name: str, work: Path, rounds: int = 3) -> None:
    workspace = crawled(name, work)
    first_build(workspace, timed)
    written = [*_files_and_megabytes(workspace / "site"), state_share(workspace)]
    costs = in_turns(
        {
            "peer": partial(pagefind, name, work),
            "folder": partial(folder, name, work),
            "first": partial(first_build, workspace),
            "again": partial(rebuild, workspace, random.Random(0)),
            "unchanged": partial(index, workspace),
        },
        rounds,
    )
    ours = [costs["folder"], costs["first"], costs["again"], f"{costs['unchanged'].seconds:.2f} s"]
    theirs = [costs["peer"], "", "", "", *_files_and_megabytes(work / f"pagefind-{name}"), ""]
    header = ["", "from a folder", "from a cache", "after 1% changed", "nothing changed"]
    header += ["files", "site MB", "state"]
    table(f"Build {name}", header, [["homecrawl", *ours, *written], ["Pagefind", *theirs]])


def run(work: Path) -> None:
    for name in ("postgres", "python", "java", "rust"):
        compare(name, work)
    after_a_crawl("java", work)
