"""Results and requests on recordings of real content management systems, with default settings.

A recording holds some articles amid all that its system adds. Its results are set beside those for
the same articles as bare pages. Clutter is any result but an article, the home page, or the first
page of the tag or category that the query names.
"""

import html
import json
import lzma
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean
from urllib.parse import unquote

from benchmarks.measure import table
from homecrawl import api

BARE = "https://bare.example/"


def _rows(path: Path) -> list[dict]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@contextmanager
def _replayed(recorded_base: str, answers: list[dict]) -> Iterator[tuple[str, list[str]]]:
    """Yields the server's address, and a list that grows with each request."""
    by_path, asked = {unquote(answer["path"]): answer for answer in answers}, []

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_GET(self) -> None:
            asked.append(self.path)
            answer = by_path.get(unquote(self.path), {"status": 404, "headers": {}, "body": ""})
            body = answer["body"].replace(recorded_base, base).encode()
            self.send_response(answer["status"])
            for name, value in {**answer["headers"], "Content-Length": len(body)}.items():
                self.send_header(name, str(value).replace(recorded_base, base))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        base = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield base, asked
        finally:
            server.shutdown()


def _top_tens(workspace: Path, base: str, queries: list[str]) -> dict[str, list[str]]:
    api.build(workspace)
    index = api.open_index(workspace)
    return {
        query: [
            unquote(r.url.partition("#")[0].removeprefix(base)) for r in index.search(query).results
        ]
        for query in queries
    }


def _mrr(tops: dict[str, list[str]], wanted: list[tuple[str, str]]) -> float:
    return mean(1 / (tops[q].index(path) + 1) if path in tops[q] else 0 for q, path in wanted)


def _clutter(tops: dict[str, list[str]], queries: list[str], good: set[str]) -> float:
    return mean(
        path not in good and not re.search(rf"(?i)[/=:]{re.escape(query)}(/|\.html)?$", path)
        for query in queries
        for path in tops[query]
    )


def _bare_mrr(work: Path, articles: list[dict], judged: list[tuple[str, str]]) -> float:
    (folder := work / "pages").mkdir(parents=True)
    for article in articles:
        title, text = (
            html.escape(article["title"]),
            html.escape(article["text"]).replace("\n", "<p>"),
        )
        page = (
            f'<html lang="en"><meta charset="utf-8"><title>{title}</title><h1>{title}</h1><p>{text}'
        )
        (folder / f"{article['id']}.html").write_text(page, encoding="utf-8")
    api.crawl(str(folder), as_url=BARE, dir=work)
    tops = _top_tens(work, BARE, [query for query, _ in judged])
    return _mrr(tops, [(query, f"{name}.html") for query, name in judged])


def _score(recording: Path, work: Path, data: Path) -> list[object]:
    about, *answers = _rows(recording)
    path = {name: unquote(article["path"]) for name, article in about["articles"].items()}
    articles = [row for row in _rows(data / "govuk/docs.jsonl") if row["id"] in path]
    asked_of = (
        (" ".join(r["query"].split()), r["relevant"][0])
        for r in _rows(data / "govuk/queries.jsonl")
    )
    judged = [(query, name) for query, name in asked_of if name in path]
    questions, titles = [query for query, _ in judged], [article["title"] for article in articles]
    with _replayed(about["base"], answers) as (base, asked):
        api.crawl(f"{base}/", dir=work / "crawled")
    tops = _top_tens(work / "crawled", base, questions + about["topics"] + titles)
    mrr, bare = (
        _mrr(tops, [(q, path[name]) for q, name in judged]),
        _bare_mrr(work / "bare", articles, judged),
    )
    return [
        recording.name.partition(".")[0],
        f"{mrr:.3f}, {mrr / bare:.1%} of that on bare pages",
        *(
            f"{_clutter(tops, queries, {'/', *path.values()}):.1%}"
            for queries in (questions, about["topics"])
        ),
        f"{mean(path[article['id']] in tops[article['title']] for article in articles):.1%}",
        f"{len(asked) / len(articles):.2f}",
    ]


def run(work: Path, data: Path) -> None:
    recordings = sorted((data / "cms").glob("*.jsonl.xz"))
    rows = [_score(recording, work / f"cms-{n}", data) for n, recording in enumerate(recordings)]
    header = [
        "MRR@10",
        "clutter, questions",
        "clutter, topics",
        "found by title",
        "requests per article",
    ]
    table("Real systems", ["recording", *header], rows)
