"""PDFs: fetching and indexing LaTeX's manuals, beside pdftotext, which only takes out their text."""

import shutil
from functools import partial
from pathlib import Path

from benchmarks import building, sites
from benchmarks.measure import Runner, homecrawl, in_turns, read_through, server, table, timed
from homecrawl import api
from homecrawl.workers.pool import default_jobs


def _pdftotext(run: Runner) -> float:
    read_through(folder := sites.get("latex"))
    each = f"xargs -P {default_jobs()} -I FILE pdftotext FILE -"
    return run(["sh", "-c", f"find . -name '*.pdf' | {each}"], folder)


def run(work: Path) -> None:
    (workspace := work / "latex").mkdir()
    (workspace / "homecrawl.toml").write_text("[crawl]\ndocuments = true\n", encoding="utf-8")
    with server("sites", "serve", "latex") as [url]:
        fetching = timed(homecrawl("crawl", url.replace("index.html", "all-pages.xml")), workspace)
    contenders = {"`index`": partial(building.first_build, workspace)}
    if shutil.which("pdftotext"):
        contenders["pdftotext"] = _pdftotext
    rows = [["`crawl`", f"{fetching:.2f} s"], *in_turns(contenders, rounds=1).items()]
    sizes = [file.stat().st_size for file in sites.get("latex").rglob("*.pdf")]
    title = f"{len(sizes)} PDFs, {sum(sizes) / 1e6:.0f} MB, {api.build(workspace).pages} indexed"
    table(title, ["", "cost"], rows)
