"""Small rebuilds: what they write, what they remove, and that no query can tell."""

import base64
import json
import random
import time
import zlib
from collections import Counter

import pytest

from homecrawl import api, site_format, urls
from homecrawl.index.site import output
from homecrawl.index.tuning import Tuning
from homecrawl.search.lookup import Budget
from homecrawl.search.searcher import Searcher
from homecrawl.storage.cache import Cache, Entry
from tests.helpers import BASE, fill_cache, found, index_of, tree_bytes, withdraw, write
from tests.seeded_site import TINY, Model
from tests.server import page

PAGES = {f"p{n:02}": page(f"kettle story{n} told once") for n in range(40)}
SECRET = "the quagga owes a wombat money"
PAGES["p07"] = page(f"kettle {SECRET}", title="Embarrassing matters")
PAGES["p08"] = "".join(f"<p>Long gossip {n * 7919} that fills {n**3} blocks" for n in range(2000))


def unpacked(site):
    """Everything that can be read out of the published files: text blocks, and the others."""
    texts, others = [], []
    for file in site.glob("data-*/*"):
        data = file.read_bytes()
        data = base64.b64decode(data.split(b'"')[1]) if file.suffix == ".js" else data
        if file.name.startswith(site_format.TEXT):
            texts += [zlib.decompress(piece) for _, piece in site_format.split_block(data)]
        else:
            others.append(zlib.decompress(data))
    return b"\n".join(texts), b"\n".join(others)


@pytest.mark.parametrize("seed", [1, 2])
def test_every_query_form_agrees_with_a_scan_in_any_state_of_the_segments(tmp_path, seed):
    model, chance = Model(tmp_path, seed, pages=90), random.Random(seed)
    searcher, states = None, Counter()
    for step in range(5):
        result = api.build(tmp_path, jobs=1, tuning=Tuning(layout=TINY._replace(recent_share=0.2)))
        states[bool(result.recent), bool(result.dead)] += 1
        searcher = searcher or Searcher(tmp_path / "site", Budget(200, 1, 3))
        for _ in range(45):
            query, matches, prices = model.random_query(chance)
            groups, limit = set(map(model.group, matches)), chance.choice([3, 3, 10, 500])
            answer = searcher.search(query, limit)
            shown = [result.url for result in answer.results]
            assert set(shown) <= matches, query
            assert len(set(map(model.group, shown))) == len(shown) == min(limit, len(groups)), query
            assert min(limit + 1, len(groups)) <= answer.total <= len(groups), query
            assert answer.total == len(groups) or not answer.total_exact, query
            if prices is not None:
                assert [model.price(url) for url in shown] == prices[:limit], query
            if "colour:" not in query:
                truth = Counter(
                    colour for colour, _ in {(model.colour(u), model.group(u)) for u in matches}
                )
                counted = Counter(dict(answer.facets["colour"]))
                assert counted == truth if answer.facets_exact else counted <= truth, query
        model.change(
            edited=4 * (step > 0), added=3 * (step + seed != 1), removed=3 * (step + seed != 2)
        )
    assert states[False, False] and states[True, True]


def test_a_small_change_keeps_the_base_and_a_compaction_gives_the_bytes_of_a_first_build(tmp_path):
    kept, fresh = tmp_path / "kept", tmp_path / "fresh"
    index = index_of(kept, PAGES)
    before = tree_bytes(kept / "site")
    changes = {"p03": page("kettle rewritten"), "new": page("kettle newcomer")}
    fill_cache(kept, changes)
    result = api.build(kept)
    after = tree_bytes(kept / "site")
    new = after.keys() - before.keys()
    assert (result.compacted, result.recent, result.dead) == (False, 2, 1)
    assert (result.new_files, result.new_bytes) == (len(new), sum(len(after[name]) for name in new))
    assert [name for name in before if after.get(name, before[name]) != before[name]] == [
        "homecrawl.json"
    ]
    assert len(before.keys() - after.keys()) == 1  # the text block of the edited page
    assert sorted(found(index, "rewritten newcomer ")) == ["new", "p03"]
    assert index.search("story3 ").corrected is None and "p03" not in found(index, '"story3"')
    assert api.build(kept).outcome == "unchanged"
    assert api.build(kept, compact=True).compacted
    assert api.build(kept, compact=True).outcome == "unchanged"
    index_of(fresh, PAGES | changes)
    assert tree_bytes(kept / "site") == tree_bytes(fresh / "site")


@pytest.mark.parametrize("offline", [False, True])
def test_withdrawn_text_goes_at_once_and_its_words_within_thirty_days(
    tmp_path, monkeypatch, offline
):
    index, site = index_of(tmp_path, PAGES, offline=offline), tmp_path / "site"
    assert SECRET.encode() in unpacked(site)[0]
    for name, text in (("p07", b"Embarrassing"), ("p08", b"gossip")):
        withdraw(tmp_path, BASE + name)
        assert not api.build(tmp_path, offline=offline).compacted
        assert text not in unpacked(site)[0] and b"quagga" not in unpacked(site)[0]
    for query in ("quagga", "quag", "quaga", '"quagga owes"', "site:example.com/p07"):
        answer = index.search(query)
        assert (answer.total, answer.corrected) == (0, None)
    assert len(found(index, "kettle", 50)) == 38
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 29 * 86_400)
    assert api.build(tmp_path, offline=offline).outcome == "unchanged"
    monkeypatch.setattr(time, "time", lambda: now + 31 * 86_400)
    assert api.build(tmp_path, offline=offline).compacted
    assert b"quagga" not in b"".join(unpacked(site))


def by_a_rule(folder):
    write(folder / "filters.txt", "hide suffix /p07")


def by_a_login(folder):
    write(folder / "homecrawl.toml", '[hosts."example.com"]\nusername = "me"\npassword = "pw"')
    cache = Cache(folder / "cache")
    cache.write(Entry(f"{BASE}p07", format=1, login=True), PAGES["p07"].encode())


def by_pruning(folder):
    withdraw(folder, f"{BASE}p07")
    api.build(folder)
    Cache(folder / "cache").delete(urls.key(f"{BASE}p07"))


@pytest.mark.parametrize("remove", [by_a_rule, by_a_login, by_pruning])
def test_a_page_that_the_user_removes_leaves_no_word_behind(tmp_path, remove):
    index_of(tmp_path, PAGES)
    remove(tmp_path)
    assert api.build(tmp_path).pages == len(PAGES) - 1
    assert b"quagga" not in b"".join(unpacked(tmp_path / "site"))


def test_a_page_that_comes_back_is_found_again(tmp_path):
    index = index_of(tmp_path, PAGES)
    withdraw(tmp_path, f"{BASE}p07")
    api.build(tmp_path)
    fill_cache(tmp_path, {"p07": PAGES["p07"]})
    assert api.build(tmp_path).recent == 1
    assert SECRET in index.search("quagga").results[0].snippet


def test_a_change_in_markup_alone_or_in_the_pins_uploads_no_data(tmp_path):
    index = index_of(tmp_path, PAGES)
    fill_cache(tmp_path, {name: f"{html}<!-- made at noon -->" for name, html in PAGES.items()})
    write(tmp_path / "homecrawl.toml", f'[[index.pins]]\nqueries = "kettle"\nurl = "{BASE}p30"')
    result = api.build(tmp_path)
    assert (result.outcome, result.new_files, found(index, "kettle")[0]) == ("built", 0, "p30")


class Cut(BaseException):
    """Stands for a kill: nothing in the build catches it."""


@pytest.mark.parametrize("step", ["add_to_base", "add_lone_file", "publish", "_remove_outdated"])
def test_a_small_rebuild_that_is_cut_off_leaves_a_working_site(tmp_path, monkeypatch, step):
    index = index_of(tmp_path, PAGES)
    fill_cache(tmp_path, {"p07": page("kettle mended")})

    def cut(*_):
        raise Cut

    with monkeypatch.context() as patch, pytest.raises(Cut):
        patch.setattr(output.Output, step, cut)
        api.build(tmp_path)
    assert len(found(index, "kettle", 50)) == 39 and found(index, "quagga mended ") == ["p07"]
    api.build(tmp_path)
    assert found(index, "mended") == ["p07"] and b"quagga" not in unpacked(tmp_path / "site")[0]


def test_a_format_1_site_is_named_by_search_and_replaced_by_index(tmp_path):
    fill_cache(tmp_path, PAGES)
    write(tmp_path / "site/homecrawl.json", json.dumps({"homecrawl": 1, "folder": f"data-{0:016}"}))
    write(tmp_path / f"site/data-{0:016}/w0.bin", "old")
    with pytest.raises(api.HomecrawlError, match="format 1.*run `homecrawl index`"):
        api.search("kettle", dir=tmp_path)
    api.build(tmp_path)
    assert api.search("kettle", dir=tmp_path).total == 39
    assert not (tmp_path / f"site/data-{0:016}").exists()
