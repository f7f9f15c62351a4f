"""The site folder: what a build may touch, and what survives a failed one."""

import json
import random
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from homecrawl import api, urls
from homecrawl.index import pipeline
from homecrawl.workspace import Workspace
from tests.corpus import WORDS, as_pages, random_texts
from tests.helpers import BASE, cli, fill_cache, found, index_of, start, tree_bytes, write
from tests.server import page


def test_an_unchanged_cache_is_not_built_again_unless_the_site_is_damaged(tmp_path):
    index_of(tmp_path, {"a": page("kettle")})
    before = tree_bytes(tmp_path / "site")
    assert api.build(tmp_path).outcome == "unchanged"
    next((tmp_path / "site").glob("data-*/w0.bin")).unlink()
    with pytest.raises(api.HomecrawlError, match="damaged"):
        api.search("kettle", dir=tmp_path)
    assert api.build(tmp_path).outcome == "built"
    assert tree_bytes(tmp_path / "site") == before


def test_filters_apply_at_index_time(tmp_path):
    index = index_of(tmp_path, {"a": page("kettle one"), "b": page("kettle two")})
    write(tmp_path / "filters.txt", "exclude suffix /a")
    assert api.build(tmp_path).left_out == {"excluded": 1}
    assert found(index, "kettle") == ["b"]


def test_files_that_homecrawl_did_not_write_are_never_touched(tmp_path):
    fill_cache(tmp_path, {"a": page("kettle")})
    out, said = tmp_path / "public", []
    write(out / "index.html", "mine")
    with pytest.raises(api.UsageError, match="not written by homecrawl"):
        api.build(tmp_path, out=out)
    (out / "index.html").rename(out / "other.html")
    api.build(tmp_path, out=out)
    [data] = out.glob("data-*")
    write(data / "notes.txt", "mine")
    write(
        out / "homecrawl.css",
        (out / "homecrawl.css").read_text(encoding="utf-8") + "a { color: red }",
    )
    mine = {
        name: body for name, body in tree_bytes(out).items() if body == b"mine" or b"red }" in body
    }
    fill_cache(tmp_path, {"b": page("teapot")})
    api.build(tmp_path, out=out, say=said.append)
    assert len(mine) == 3 and mine.items() <= tree_bytes(out).items() and "edited" in said[0]
    assert [file.name for file in data.iterdir()] == ["notes.txt"]


def test_a_killed_build_leaves_the_site_working_and_resumes(tmp_path):
    index, chance = index_of(tmp_path, {"a": page("kettle")}), random.Random(0)
    fill_cache(tmp_path, as_pages(random_texts(0, 600)))
    shutil.copytree(tmp_path / "cache", tmp_path / "other/cache")
    for _ in range(5):
        process = start(tmp_path, "index")
        time.sleep(0.3 + chance.random())
        process.kill()
        process.wait()
        assert found(index, "kettle") == ["a"]
    api.build(tmp_path)
    api.build(tmp_path / "other")
    assert tree_bytes(tmp_path / "site") == tree_bytes(tmp_path / "other/site")


def test_a_worker_that_outlives_its_build_cannot_write_into_the_next(tmp_path):
    with Workspace(tmp_path).scratch() as killed, Workspace(tmp_path).scratch() as current:
        with pytest.raises(FileNotFoundError):
            (killed / "texts").write_bytes(b"late")
        assert not list(current.iterdir())


def test_bursts_of_any_length_finish_a_build(tmp_path):
    fill_cache(tmp_path, as_pages(random_texts(0, 1200)))
    outcomes = []
    while "built" not in outcomes:
        outcomes.append(api.build(tmp_path, max_seconds=0.001, jobs=1).outcome)
        assert len(outcomes) < 30
    assert outcomes[0] == "stopped" and api.search(WORDS[0], dir=tmp_path).total > 1000


def test_a_damaged_pair_is_reported_and_the_rest_is_indexed(tmp_path):
    fill_cache(tmp_path, {"a": page("kettle"), "b": "", "c": page("teapot")})
    (tmp_path / "cache" / f"{urls.key(BASE + 'c')}.url").write_bytes(b"\xff\xfe")
    write(tmp_path / f"cache/{urls.key('junk')}.url", "junk\nFormat: 1\nBody: none\nEnd: .")
    result = api.build(tmp_path)
    assert (result.pages, result.left_out) == (1, {"damaged": 3})


def test_the_state_keeps_nothing_of_pages_that_changed_or_went(tmp_path):
    index_of(tmp_path, {"a": page("kettle"), "b": page("teapot"), "c": page("saucer")})
    for file in (tmp_path / "cache").glob(f"{urls.key(BASE + 'a')}.*"):
        file.unlink()
    assert found(index_of(tmp_path, {"b": page("urn")}), "kettle teapot urn saucer") == ["b", "c"]
    with closing(sqlite3.connect(tmp_path / "cache/.state/parsed/pages.db")) as database:
        rows = [row for (row,) in database.execute("SELECT page FROM pages")]
    assert len(rows) == 2 and not any(b"kettle" in row or b"teapot" in row for row in rows)


def test_very_large_pages_take_turns_among_small_ones(tmp_path):
    sizes = [7, 0, 4, 0, 4, 7, 0]
    fill_cache(
        tmp_path, {str(n): f"<!--{'x' * mb * 10**6}--><p>kettle {n}" for n, mb in enumerate(sizes)}
    )
    assert api.build(tmp_path, jobs=3).pages == len(sizes)


def test_a_page_without_words_still_makes_an_index(tmp_path):
    assert index_of(tmp_path, {"https://-/-": "<p>"}).search("kettle").total == 0


def test_an_unknown_format_is_refused_by_name(tmp_path):
    index_of(tmp_path, {"a": page("kettle")})
    write(tmp_path / "site/homecrawl.json", json.dumps({"homecrawl": 99}))
    done = cli(tmp_path, "search", "kettle")
    assert done.returncode == 1 and "format 99" in done.stderr


def test_several_crawlers_feed_one_index_each_under_its_own_rules(tmp_path):
    fill_cache(
        tmp_path / "docs",
        {"shared": page("kettle both"), "a": page("kettle docs"), "x": page("kettle x")},
    )
    fill_cache(
        tmp_path / "blog",
        {"shared": page("kettle both"), "https://blog.example/x": page("kettle blog")},
    )
    write(tmp_path / "docs/filters.txt", "exclude suffix /x")
    assert cli(tmp_path, "index", "--from", "docs", "--from", "blog").returncode == 0
    index = api.open_index(tmp_path)
    assert index.search("kettle").total == 3
    assert index.search("kettle").facets["crawler"] == [("blog", 2), ("docs", 2)]
    assert sorted(found(index, "kettle crawler:blog")) == ["https://blog.example/x", "shared"]
    assert api.build(tmp_path / "docs").parsed == 0


def test_the_build_says_what_would_go_wrong_when_published(tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "_MOST_FILES", 3)
    fill_cache(tmp_path, {"http://localhost:8000/": page("kettle")})
    private, large = api.build(tmp_path).notes
    assert "localhost:8000, a private address" in private and "too large for some hosts" in large
