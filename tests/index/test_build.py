"""The site folder: what a build may touch, and what survives a failed one."""

import json
import os
import random
import shutil
import sqlite3
import time
from contextlib import closing, suppress

import psutil
import pytest

from homecrawl import api, urls
from homecrawl.index import steps
from homecrawl.storage.packing import decompress
from homecrawl.workspace import Workspace
from tests.helpers import (
    BASE,
    cli,
    fill_cache,
    found,
    index_of,
    start,
    tree_bytes,
    wait_until,
    write,
)
from tests.seeded_site import WORDS, as_pages, random_texts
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


@pytest.mark.parametrize("damage", [bytes, lambda size: b"\x55" * size])
def test_data_files_that_are_garbled_at_their_size_and_date_are_written_again(tmp_path, damage):
    index_of(tmp_path, {str(n): page(f"kettle story{n}") for n in range(30)})
    before = tree_bytes(tmp_path / "site")
    for name in ("w0", "t0"):
        file = next((tmp_path / "site").glob(f"data-*/{name}.bin"))
        status = file.stat()
        file.write_bytes(damage(status.st_size))
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
        with pytest.raises(api.HomecrawlError, match="damaged"):
            api.search("kettle", dir=tmp_path)
        assert api.build(tmp_path).outcome == "built"
        assert tree_bytes(tmp_path / "site") == before


@pytest.mark.parametrize("start", [0, 0.5])
def test_a_spill_file_with_zeros_in_it_is_made_again(tmp_path, start):
    index = index_of(tmp_path, {str(n): page(f"kettle story{n}") for n in range(30)})
    index_of(tmp_path, {"a": page("teapot and saucer")})
    [file] = tmp_path.glob("cache/.state/index/*/spills/*")
    data = file.read_bytes()
    file.write_bytes(data[: int(start * len(data))].ljust(len(data), b"\0"))
    assert sorted(found(index_of(tmp_path, {"b": page("teapot")}), "teapot")) == ["a", "b"]
    assert index.search("saucer").results[0].snippet == "teapot and saucer"


def test_a_killed_build_leaves_the_site_working_and_resumes(tmp_path):
    index = index_of(tmp_path, {"a": page("kettle")})
    fill_cache(tmp_path, as_pages(random_texts(0, 600)))
    shutil.copytree(tmp_path / "cache", tmp_path / "other/cache")
    manifest = (tmp_path / "site/homecrawl.json").read_bytes()
    # Each kill waits for a sign that the build is in a certain step.
    for sign in (
        "cache/.state/scratch/*",
        "cache/.state/index/*/spills/*.spill",
        "site/.homecrawl-building/t9.bin",
        "site/.homecrawl-building/w0.bin",
    ):
        shutil.rmtree(tmp_path / "site/.homecrawl-building", ignore_errors=True)
        process = start(tmp_path, "index")
        wait_until(lambda sign=sign: any(tmp_path.glob(sign)))
        process.kill()
        assert process.wait() != 0 and (tmp_path / "site/homecrawl.json").read_bytes() == manifest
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
        rows = [decompress(row) for (row,) in database.execute("SELECT packed_page FROM pages")]
    assert len(rows) == 2 and not any(b"kettle" in row or b"teapot" in row for row in rows)


def test_very_large_pages_take_turns_among_small_ones(tmp_path):
    sizes = [7, 0, 4, 0, 4, 7, 0]
    fill_cache(
        tmp_path, {str(n): f"<!--{'x' * mb * 10**6}--><p>kettle {n}" for n, mb in enumerate(sizes)}
    )
    assert api.build(tmp_path, jobs=3).pages == len(sizes)


def test_a_large_page_of_chinese_stays_within_its_allowance(tmp_path):
    chance, letters = random.Random(0), [chr(code) for code in range(0x4E00, 0x6E00)]
    lines = [
        "".join(chance.choices(letters, k=100)) for _ in range(10_000)
    ]  # 3 MB, in distinct pairs
    fill_cache(
        tmp_path,
        {
            "a": "<title>Annals</title><meta charset=utf-8><p>kettle<p>"
            + "<p>".join(lines)
            + "<p>kettle"
        },
    )
    process, peak = psutil.Process(start(tmp_path, "index", "--jobs", "1").pid), 0
    with suppress(psutil.Error):
        while process.status() != psutil.STATUS_ZOMBIE:
            with suppress(psutil.NoSuchProcess):
                peak = max([peak, *(p.memory_info().rss for p in process.children(recursive=True))])
            time.sleep(0.01)
    assert 0 < peak < (150 + 40 * 3) * 10**6
    index = api.open_index(tmp_path)
    for query in ("annals", "kettle", f'"{lines[0][:4]}"', f'"{lines[-1][50:53]}"'):
        assert found(index, query) == ["a"]
    assert lines[7777][9:12] in index.search(lines[7777][9:12]).results[0].snippet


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


def test_an_unfetched_link_belongs_to_the_crawler_that_has_it(tmp_path):
    for name in "ab":
        links = (
            (f"https://far.example/{name}", f"Ferry {name}line"),
            ("https://far.example/both", "Ferry union"),
        )
        fill_cache(tmp_path / name, {f"https://{name}.example/": page(f"home of {name}", *links)})
        write(tmp_path / name / "sites.txt", f"https://{name}.example/")
    assert api.build(tmp_path, sources=[tmp_path / "a", tmp_path / "b"]).unfetched == 3
    for name in "ab":
        assert set(found(api.open_index(tmp_path), f"crawler:{name} site:far.example")) == {
            f"https://far.example/{name}",
            "https://far.example/both",
        }


def test_a_field_that_no_page_has_and_a_foreign_month_are_named(tmp_path):
    write(
        tmp_path / "homecrawl.toml",
        'fields.price.css = ".prize"\nfields.name.css = "b"\n'
        'fields.day = {css = "i", type = "date", format = "%d. %B %Y"}',
    )
    fill_cache(tmp_path, {"https://a.example/": "<meta charset=utf-8><b>Tee</b> <i>1. März 2024"})
    notes = "\n".join(api.build(tmp_path).notes)
    assert "for the field price" in notes and "for the field name" not in notes
    assert "1. März 2024" in notes and "English month names" in notes


def test_one_field_with_two_types_is_refused_with_both_workspaces_named(tmp_path):
    for name, kind in (("shop", "float"), ("blog", "string")):
        fill_cache(tmp_path / name, {name: page(name, head="<meta name=price content=5>")})
        write(
            tmp_path / name / "homecrawl.toml", f'[fields.price]\nmeta = "price"\ntype = "{kind}"'
        )
    with pytest.raises(
        api.UsageError, match='price has the type "float" in .*shop and "string" in .*blog'
    ):
        api.build(tmp_path, sources=[tmp_path / "shop", tmp_path / "blog"])


def test_the_build_says_what_would_go_wrong_when_published(tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "_MOST_FILES", 3)
    fill_cache(tmp_path, {"http://localhost:8000/": page("kettle")})
    private, large = api.build(tmp_path).notes
    assert "localhost:8000, a private address" in private and "too large for some hosts" in large


def test_a_build_that_saves_memory_writes_the_same_bytes(tmp_path, monkeypatch):
    fill_cache(
        tmp_path, {f"p{n}": page(f"kettle {n} of tea{n % 7}", f"p{n + 1}") for n in range(60)}
    )
    api.build(tmp_path, jobs=1)
    monkeypatch.setattr("homecrawl.index.request._MANY_PAGES", 1)
    api.build(tmp_path, out=tmp_path / "large", jobs=4)
    assert tree_bytes(tmp_path / "large") == tree_bytes(tmp_path / "site")
