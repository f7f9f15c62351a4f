"""What a rebuild gives to upload, beside Pagefind, and what a recent segment costs a query."""

import os
import random
import shutil
import sys
import zlib
from pathlib import Path
from statistics import mean

from benchmarks import building, relevance, sites
from benchmarks.measure import table, timed
from homecrawl import api

_DAYS, _DAILY_SHARE = 30, 0.003

Snapshot = dict[str, tuple[int, int]]  # each file's size and checksum


def snapshot(folder: Path) -> Snapshot:
    files = ((file, file.read_bytes()) for file in folder.rglob("*") if file.is_file())
    return {str(file): (len(data), zlib.crc32(data)) for file, data in files}


def size(files: Snapshot) -> int:
    return sum(length for length, _ in files.values())


def uploaded(before: Snapshot, after: Snapshot) -> Snapshot:
    """The files whose name or content is new."""
    return {name: facts for name, facts in after.items() if before.get(name) != facts}


def _edit(page: Path, html: str) -> None:
    """The copy of the site is made of hard links, so the file is replaced and not written to."""
    text = page.read_text(encoding="utf-8").replace("</body>", f"{html}</body>")
    page.unlink()
    page.write_text(text, encoding="utf-8")


def three_pages(name: str, work: Path) -> list[str]:
    """One page is edited, one added and one deleted, in a folder that is then crawled again."""
    folder, ours, theirs = (work / f"{name}-{part}" for part in ("copy", "ours", "theirs"))
    shutil.copytree(sites.get(name), folder, copy_function=os.link)

    def build_both() -> tuple[Snapshot, Snapshot]:
        api.crawl(str(folder), as_url=relevance.ADDRESS, dir=ours, refresh=ours.exists())
        api.build(ours)
        shutil.rmtree(theirs, ignore_errors=True)
        timed([sys.executable, "-m", "pagefind", "--site", folder, "--output-path", theirs])
        return snapshot(ours / "site"), snapshot(theirs)

    before = build_both()
    edited, copied, deleted = random.Random(0).sample(sorted(folder.rglob("*.html")), 3)
    shutil.copy(copied, added := edited.with_name("added.html"))
    _edit(added, "<p>This page is new, and tells of lighthouses.")
    _edit(edited, '<p>Revised with <a href="added.html">further reading</a>.')
    deleted.unlink()
    sent = list(map(uploaded, before, build_both(), strict=False))
    cells = [f"{len(files):,} files, {size(files) / 1000:,.0f} KB" for files in sent]
    return [*cells, f"1/{size(sent[1]) / size(sent[0]):.0f}"]


def shares_of_the_site(workspace: Path, share: float, builds: int) -> float:
    """The mean upload of some rebuilds, each after this share of the pages changed. The last of
    several is a compaction, as it would be after thirty days."""
    chance, shares = random.Random(1), []
    api.build(workspace, compact=True)
    before = snapshot(workspace / "site")
    for n in range(1, builds + 1):
        building.change_pages(workspace, share, chance)
        api.build(workspace, compact=n == builds > 1)
        after = snapshot(workspace / "site")
        shares.append(size(uploaded(before, after)) / size(after))
        before = after
    return mean(shares)


def ranking_with_a_recent_segment(name: str, work: Path, data: Path) -> list[str]:
    """The same pages as one segment, and with 5% of them in the recent one."""
    workspace, judged = relevance.prepare(name, work, data)
    api.build(workspace, compact=True)
    building.change_pages(workspace, 0.05, random.Random(2))
    scores = []
    for compact in (False, True):
        assert api.build(workspace, compact=compact).compacted == compact
        index = api.open_index(workspace)
        found = ([result.url for result in index.search(item.query).results] for item in judged)
        grades = (
            relevance.grade(name, urls, item.relevant)
            for urls, item in zip(found, judged, strict=True)
        )
        scores.append(f"{mean(grades):.4f}")
    return scores


def run(work: Path, data: Path) -> None:
    rows = []
    for name in ("postgres", "java"):
        cells = three_pages(name, work)
        once = shares_of_the_site(work / f"{name}-ours", 0.01, 1)
        month = shares_of_the_site(work / f"{name}-ours", _DAILY_SHARE, _DAYS)
        rows.append([name, *cells, f"{once:.1%}", f"1/{1 / month:.1f}"])
    header = [
        "site",
        "three pages",
        "Pagefind",
        "of Pagefind's",
        "after 1%",
        "a month of 0.3% a day",
    ]
    table("Uploads", header, rows)
    names = relevance.available(data)
    rows = [[name, *ranking_with_a_recent_segment(name, work, data)] for name in names]
    table("Ranking with a recent segment", ["set", "5% recent", "compact"], rows)
