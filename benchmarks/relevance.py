"""Ranking quality on six public sets, with the default settings.

The queries are split in two by a hash of their text. The weights were tuned on one half, and
the figures that count are those of the other.
"""

import html
import json
import math
import zlib
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks import sites
from benchmarks.measure import table
from homecrawl import api

ADDRESS = "https://set.example/"
MANUALS = ("postgres", "python")  # judged by their own indexes
IN_DATA = ("python-questions", "govuk", "cranfield", "scifact")
_BY_NDCG = ("cranfield", "scifact")  # the others by the rank of their first relevant page


class Judged(NamedTuple):
    query: str
    relevant: set[str]

    @property
    def is_held_out(self) -> bool:
        return zlib.crc32(self.query.encode()) % 2 == 1


def _rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def available(data: Path) -> list[str]:
    return [*MANUALS, *(name for name in IN_DATA if (data / name).is_dir())]


def prepare(name: str, work: Path, data: Path) -> tuple[Path, list[Judged]]:
    """A crawled workspace for the set, and its queries."""
    if name in MANUALS:
        folder = sites.get(name)
        rows = _rows(sites.HOME / f"{name}.queries.jsonl")
        judged = [Judged(row["query"], set(row["relevant"])) for row in rows]
    elif name == "python-questions":
        folder, rows = sites.get("python"), _rows(data / name / "queries.jsonl")
        judged = [Judged(row["query"], set(row["relevant"])) for row in rows]
    else:
        folder = work / f"{name}-pages"
        folder.mkdir(parents=True, exist_ok=True)
        for row in _rows(data / name / "docs.jsonl"):
            title, text = html.escape(row["title"]), html.escape(row["text"]).replace("\n", "<p>")
            page = f'<html lang="en"><title>{title}</title><h1>{title}</h1><p>{text}</p>'
            (folder / f"{row['id']}.html").write_text(page, encoding="utf-8")
        rows = _rows(data / name / "queries.jsonl")
        judged = [Judged(row["query"], {f"{n}.html" for n in row["relevant"]}) for row in rows]
    api.crawl(str(folder), as_url=ADDRESS, dir=work / f"relevance-{name}")
    return work / f"relevance-{name}", judged


def grade(name: str, urls: list[str], relevant: set[str]) -> float:
    """Reciprocal rank, or nDCG with binary gains."""
    paths = [url.removeprefix(ADDRESS).partition("#")[0] or "index.html" for url in urls[:10]]
    ranks = [rank for rank, path in enumerate(paths, 1) if path in relevant]
    if name not in _BY_NDCG:
        return 1 / ranks[0] if ranks else 0
    ideal = range(1, min(10, len(relevant)) + 1)
    return sum(1 / math.log2(r + 1) for r in ranks) / sum(1 / math.log2(r + 1) for r in ideal)


def run(work: Path, data: Path) -> None:
    rows = []
    for name in available(data):
        workspace, judged = prepare(name, work, data)
        api.build(workspace)
        index = api.open_index(workspace)
        halves: dict[bool, list[float]] = {True: [], False: []}
        for item in judged:
            urls = [result.url for result in index.search(item.query).results]
            halves[item.is_held_out].append(grade(name, urls, item.relevant))
        measure = "nDCG@10" if name in _BY_NDCG else "MRR@10"
        scores = (f"{mean(halves[is_held_out]):.3f}" for is_held_out in (True, False))
        rows.append([name, measure, len(halves[True]), *scores])
    table("Ranking", ["set", "measure", "held-out queries", "held-out half", "tuning half"], rows)
