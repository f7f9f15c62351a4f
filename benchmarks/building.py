"""Index builds beside Pagefind."""

import random
import re
import sys
from pathlib import Path

from benchmarks import sites
from benchmarks.measure import Cost, homecrawl, measure, server, table
from homecrawl import api
from homecrawl.corpus.cache import Cache


def crawled(name: str, work: Path) -> Path:
    """A workspace with every page of a real site."""
    workspace = work / name
    if not workspace.exists():
        with server("sites", "serve", name) as [url]:
            api.crawl(url.replace("index.html", "all-pages.xml"), dir=workspace, per_host=4)
    return workspace


def pagefind(name: str, work: Path) -> tuple[Path, Cost]:
    out = work / f"pagefind-{name}"
    command = [sys.executable, "-m", "pagefind", "--site", sites.get(name), "--output-path", out]
    return out, measure(command)


def change_pages(workspace: Path, share: float) -> None:
    """Give some pages a new paragraph and a new link, as a refresh would find them."""
    cache, chance = Cache(workspace / "cache"), random.Random(0)
    keys = sorted(cache.keys())
    for key in chance.sample(keys, round(share * len(keys))):
        entry, other = cache.sound_entry(key), cache.sound_entry(chance.choice(keys))
        if entry and other and entry.is_live and entry.body == "html":
            news = f'<p>Revised as edition{key[:6]}. <a href="{other.url}">Related reading {key[:3]}</a>'
            body = re.sub(b"(?=</body>)", news.encode(), cache.body(entry), count=1)
            entry.digest = ""
            cache.write(entry, body)


def _size(folder: Path) -> list[str]:
    sizes = [file.stat().st_size for file in folder.rglob("*") if file.is_file()]
    return [f"{len(sizes):,}", f"{sum(sizes) / 1e6:.0f}"]


def run(work: Path) -> None:
    rows = []
    for name in ("postgres", "java", "rust"):
        workspace = crawled(name, work)
        first = measure(homecrawl("index", "--dir", workspace))
        theirs, peer = pagefind(name, work)
        change_pages(workspace, 0.01)
        again = measure(homecrawl("index", "--dir", workspace))
        unchanged = measure(homecrawl("index", "--dir", workspace))
        rows.append(
            [
                name,
                "homecrawl",
                first,
                again,
                f"{unchanged.seconds:.2f} s",
                *_size(workspace / "site"),
            ]
        )
        rows.append([name, "Pagefind", peer, "the same", "the same", *_size(theirs)])
    header = ["site", "", "first build", "after 1% changed", "nothing changed", "files", "site MB"]
    table("Build", header, rows)
