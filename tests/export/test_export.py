import csv
import hashlib
import io
import json
import sqlite3
import threading
from contextlib import closing

import pytest
from warcio.archiveiterator import ArchiveIterator

from homecrawl import api
from homecrawl.api.why import inspect
from tests.helpers import BASE, cached, cli, fill_cache, tree_bytes, write
from tests.server import page, redirect

GUIDE = "<title>Guide</title><h1>Boats</h1><p>Intro<h2 id=a>Sails</h2><h3>Jib</h3><p>Small<h2 id=b>Oars</h2><p>Long"


def test_records_carry_the_hierarchy_as_it_stood(tmp_path):
    fill_cache(tmp_path, {"guide": GUIDE})
    records = [json.loads(line) for line in cli(tmp_path, "export", "records").stdout.splitlines()]
    assert [record["content"] for record in records] == [
        "Boats",
        "Intro",
        "Sails",
        "Jib",
        "Small",
        "Oars",
        "Long",
    ]
    assert records[4]["hierarchy"] == {
        "l0": "Guide",
        "l1": "Boats",
        "l2": "Sails",
        "l3": "Jib",
        "l4": None,
        "content": "Small",
    }
    assert records[6] == {
        "uniqueId": hashlib.md5(f"{BASE}guide#bLong".encode()).hexdigest(),
        "url": f"{BASE}guide#b",
        "title": "Guide",
        "content": "Long",
        "hierarchy": {
            "l0": "Guide",
            "l1": "Boats",
            "l2": "Oars",
            "l3": None,
            "l4": None,
            "content": "Long",
        },
        "metadata": {"description": None, "keywords": [], "filetype": "html"}
        | dict.fromkeys(("date", "lang", "site_name")),
        "weight": {"level": 0, "pageRank": 1.0},
    }
    assert (
        records[0]["weight"]["level"]
        > records[2]["weight"]["level"]
        > records[3]["weight"]["level"]
        > 0
    )


def test_every_format_has_the_same_rows_and_csv_holds_no_formula(tmp_path):
    fill_cache(
        tmp_path,
        {"a": page("雪", ("b", "@SUM(1)"), title="=1+1"), "b": page("two"), "hidden": page("no")},
    )
    write(tmp_path / "filters.txt", "hide suffix hidden")
    for name in ("p.json", "p.jsonl", "p.csv"):
        assert api.export("pages", dir=tmp_path, out=tmp_path / name) == 2
    rows = json.loads((tmp_path / "p.json").read_bytes())
    assert rows == list(map(json.loads, (tmp_path / "p.jsonl").read_bytes().splitlines()))
    assert [(row["title"], row["inbound"], row["outbound"]) for row in rows] == [
        ("=1+1", 0, 1),
        ("two", 1, 0),
    ]
    cells = list(csv.DictReader(io.StringIO((tmp_path / "p.csv").read_text(encoding="utf-8-sig"))))
    assert (cells[0]["title"], cells[0]["text"]) == ("'=1+1", "雪\n@SUM(1)")
    assert f'"{BASE}b","\'@SUM(1)"' in cli(tmp_path, "export", "links", "--format", "csv").stdout


@pytest.mark.parametrize("name", ["out.warc", "out.warc.gz"])
def test_a_warc_reads_back(serve, tmp_path, name):
    site = serve({"/": page("home", "old"), "/old": redirect("/new"), "/new": b"<p>caf\xe9"})
    api.crawl(site.url, dir=tmp_path)
    api.export("warc", dir=tmp_path, out=tmp_path / name)
    with (tmp_path / name).open("rb") as stream:
        records = (
            r for r in ArchiveIterator(stream, check_digests="raise") if r.rec_type == "response"
        )
        bodies = {r.rec_headers["WARC-Target-URI"]: r.content_stream().read() for r in records}
    assert bodies == cached(tmp_path) | {f"{site.url}/old": b""}


def test_crawl_export_adds_each_bursts_pages(serve, tmp_path):
    site = serve({"/": page("home", "a", "b"), "/a": page("one"), "/b": page("two")})
    cli(tmp_path, "crawl", site.url, "--max-pages", 2, "--export", "out.csv")
    cli(tmp_path, "crawl", "--export", "out.csv")
    rows = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text(encoding="utf-8-sig")))
    assert [row["title"] for row in rows] == ["home", "one", "two"]


def test_the_api_takes_a_fetcher_a_policy_a_callback_and_a_cancel(tmp_path):
    def fetcher(request):
        number = request.url.rpartition("/")[2]
        if not number.isdigit():
            return api.Response(404, {})
        body = page(f"word{number}", str(int(number) + 1), "skip")
        return api.Response(200, {"Content-Type": "text/html"}, body.encode())

    titles, cancel = [], threading.Event()

    def on_page(found):
        titles.append(found.title)
        if len(titles) == 3:
            cancel.set()

    options = {"dir": tmp_path, "fetcher": fetcher, "delay": 0}
    result = api.crawl(
        f"{BASE}0",
        on_page=on_page,
        cancel=cancel,
        link_policy=lambda url, _: "skip" not in url,
        **options,
    )
    assert (result.outcome, titles, result.counts.skipped) == (
        "interrupted",
        ["word0", "word1", "word2"],
        1,
    )
    assert api.crawl(max_pages=2, **options).counts.skipped == 0


def test_stored_pages_are_as_whole_as_fresh_ones(tmp_path):
    links = (
        '<nav><a href="/">Home</a></nav><a href="/b#x" rel=nofollow>Café  b</a><a href="/b"></a>'
    )
    shy = '<meta name="robots" content="nofollow">'
    fill_cache(tmp_path, {"a": GUIDE + links, "c": f"{shy}<p>Shy{links}", "d": "<p>No links"})
    pages = list(api.pages(tmp_path))
    assert pages == [inspect(BASE + name, tmp_path) for name in "acd"]
    assert [len(found.links) for found in pages] == [3, 3, 0]


def test_an_export_that_meets_damaged_state_says_so_and_works_next_time(tmp_path):
    fill_cache(tmp_path, {"guide": GUIDE})
    whole = cli(tmp_path, "export", "pages").stdout
    with closing(sqlite3.connect(tmp_path / "cache/.state/parsed/pages.db")) as database, database:
        database.execute("UPDATE pages SET packed_page = x'c1c1'")
    done = cli(tmp_path, "export", "pages")
    assert done.returncode == 1 and "run it again" in done.stderr
    assert cli(tmp_path, "export", "pages").stdout == whole != ""


def test_left_out_names_every_known_url_that_is_not_indexed(serve, tmp_path):
    noindex = page("draft", head="<meta name=robots content=noindex>")
    links = ["a", "copy", "dead", "draft", "old", "tag/x", "https://else.example/"]
    site = serve({"/": page("home", *links), "/a": page("kettle"), "/copy": page("kettle")})
    site.routes |= {"/draft": noindex, "/old": redirect("/a")}
    write(tmp_path / "filters.txt", "/tag/")
    api.crawl(site.url, dir=tmp_path, max_pages=1)
    waiting = [json.loads(row) for row in cli(tmp_path, "export", "left-out").stdout.splitlines()]
    assert [row["reason"] for row in waiting].count("queued") == 5
    api.crawl(dir=tmp_path)
    api.export("left-out", dir=tmp_path, out=tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["url"].removeprefix(site.url): row for row in csv.DictReader(file)}
    assert [(url, row["reason"]) for url, row in rows.items()] == [
        ("/copy", "duplicate"),
        ("/dead", "HTTP 404"),
        ("/draft", "noindex"),
        ("/old", "redirect"),
        ("/tag/x", "excluded"),
        ("https://else.example/", "out of scope"),
    ]
    assert rows["/tag/x"]["detail"] == "filters.txt line 1: /tag/"
    assert {row["found_on"] for row in rows.values()} == {f"{site.url}/"}


def test_an_export_needs_no_writing_in_the_workspace(tmp_path):
    fill_cache(tmp_path, {"guide": GUIDE})
    write(tmp_path / "cache/.state", "")  # stops any write there, even by an administrator
    before = tree_bytes(tmp_path)
    assert json.loads(cli(tmp_path, "export", "pages").stdout)["title"] == "Guide"
    assert tree_bytes(tmp_path) == before


def test_a_private_address_that_redirects_to_a_public_page_is_not_archived(serve, tmp_path):
    public = serve({"/": page("weather")})
    private = serve({"/": page("minutes", "merger"), "/merger": redirect(public.url)})
    write(tmp_path / "homecrawl.toml", f'hosts."{private.host}".username = "me"')
    api.crawl([private.url, public.url], dir=tmp_path)
    assert api.export("warc", dir=tmp_path, out=tmp_path / "a.warc") == 1
