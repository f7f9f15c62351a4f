"""Every other command and feature, on a small real site and a large generated one."""

import random
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import homecrawl, server, table, timed
from homecrawl import api, urls

_PAGES = 20_000
_CSS_FIELD = '[fields.topic]\ncss = "h1"\nfacet = true\nshow = true\n'
_XPATH_FIELD = '[fields.topic]\nxpath = "//h1"\n'
_WHOLE_PAGE_XPATH_FIELD = '[fields.topic]\nxpath = "(//h1)[1]"\n'
_ITERATE = "import sys; from homecrawl import api, urls; sum(1 for _ in api.pages(sys.argv[1]))"


def many_filters(count: int) -> str:
    chance = random.Random(0)
    forms = [
        "domain {}.example",
        "prefix https://example.com/{}/",
        "contains /{}/",
        "suffix {}.htm",
    ] * 12
    forms += ["ext {}", r"regex /{}/\d+$"]
    names = ("".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=8)) for _ in range(count))
    return "".join(f"exclude {chance.choice(forms).format(name)}\n" for name in names)


def _timings(workspace: Path, starts: list[str]) -> Iterator[tuple[str, float]]:
    def took(*arguments: str | Path) -> float:
        return timed(homecrawl(*arguments, "--dir", workspace))

    workspace.mkdir()
    (workspace / "sites.txt").write_text("\n".join(starts), encoding="utf-8")
    yield "`crawl`", took("crawl")
    yield "`index`", took("index")
    page = next(p for p in api.pages(workspace) if len(p.text) > 2000)
    text = max(page.text.split("\n"), key=len).split()
    word = next(word for word in text if word.isalpha() and len(word) > 6)
    yield "`search`, a word", took("search", word)
    yield "`search`, a phrase", took("search", f'"{" ".join(text[3:6])}"')
    yield "`search`, a typo", took("search", word[:2] + word[3] + word[2] + word[4:] + " x")
    yield "`search`, one letter", took("search", word[0])
    yield "`search`, ten words", took("search", " ".join(text[:10]))
    yield "`search`, a path filter alone", took("search", f"site:{urls.folder(page.url)}")
    yield "`search`, sorted", took("search", f"{word} sort:-date")
    yield "`search`, 1,000 results", took("search", text[0], "--limit", "1000")
    yield "`crawl`, nothing to do", took("crawl")
    yield "`crawl --refresh`, unchanged", took("crawl", "--refresh")
    yield "`update`, unchanged", took("update")
    yield "`index --compact`", took("index", "--compact", "--out", workspace / "other")
    checks = workspace / "checks.txt"
    checks.write_text(f"{word} -> {page.url}\n" * 100, encoding="utf-8")
    yield "`check`, 100 queries", timed(homecrawl("check", checks, "--dir", workspace), ok=(0, 1))
    for arguments in (["status"], ["status", "--done"], ["history"], ["prune"]):
        yield f"`{' '.join(arguments)}`", took(*arguments)
    for name in ("why", "inspect"):
        yield f"`{name}`", took(name, page.url)
    for what in ("pages", "records", "links", "left-out", "warc"):
        yield f"`export {what}`", took("export", what)
    yield "`api.pages()`", timed([sys.executable, "-c", _ITERATE, workspace])
    (workspace / "homecrawl.toml").write_text(_CSS_FIELD, encoding="utf-8")
    yield "`index` with a CSS field", took("index")
    yield "`search` with its facet", took("search", word)
    (workspace / "homecrawl.toml").write_text(_XPATH_FIELD, encoding="utf-8")
    yield "`index` with an XPath field", took("index")
    (workspace / "homecrawl.toml").write_text(_WHOLE_PAGE_XPATH_FIELD, encoding="utf-8")
    yield "`index` with one that needs the whole page", took("index")
    (workspace / "homecrawl.toml").unlink()
    shutil.rmtree(workspace / "cache")
    (workspace / "filters.txt").write_text(many_filters(5000), encoding="utf-8")
    yield "`crawl` with 5,000 filters", took("crawl")
    yield "`index` with 5,000 filters", took("index")
    shutil.rmtree(workspace)


def run(work: Path) -> None:
    with server("sites", "serve", "python") as starts:
        small = dict(_timings(work / "features-small", starts))
    with server("generated", _PAGES) as starts:
        large = dict(_timings(work / "features-large", starts))
    rows = [[name, f"{small[name]:.2f}", f"{large[name]:.2f}"] for name in small]
    table("Commands, in seconds", ["", "python, 496 pages", f"generated, {_PAGES:,} pages"], rows)
