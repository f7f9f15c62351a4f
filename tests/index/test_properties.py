"""The index against a brute-force scan, and against itself however it was built."""

import random
from collections import Counter

import pytest

from homecrawl import api, urls
from homecrawl.index.postings.shards import Layout, Size
from homecrawl.index.tuning import Tuning
from homecrawl.search.lookup import UNLIMITED, Budget
from homecrawl.search.searcher import Searcher
from tests.helpers import fill_cache, found, index_of, tree_bytes
from tests.seeded_site import TINY, WORDS, as_pages, random_texts, sentence
from tests.server import page

TEXTS = random_texts(1, 150)
LAYOUTS = [
    Layout(),
    TINY,
    Layout(
        word_shard=Size(700, 700),
        text_block=Size(9000, 9000),
        longest_whole=40,
        head=25,
        tail_chunk=30,
    ),
]


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layouts")
    fill_cache(folder, as_pages(TEXTS))
    for n, layout in enumerate(LAYOUTS):
        api.build(folder, out=folder / f"site{n}", tuning=Tuning(layout=layout))
    return [folder / f"site{n}" for n in range(len(LAYOUTS))]


def having(test):
    return {
        url for url, lines in TEXTS.items() if any(test(f" {' '.join(line)} ") for line in lines)
    }


def random_query(chance):
    """A query, and the pages that a scan of the text finds for it."""
    picked = sentence(chance, chance.randrange(1, 4))
    query, pages = " ".join(picked), having(lambda line: any(word in line for word in picked))
    kind = chance.choice(["words", "phrase", "prefix", "minus", "site"])
    if kind == "phrase":
        return f'"{query}"', having(lambda line: f" {query} " in line)
    if kind == "prefix":
        prefix = picked[0][: chance.randrange(1, 6)]
        return prefix, having(lambda line: f" {prefix}" in line)
    if kind == "minus":
        unwanted = chance.choice(WORDS[:30])
        return f"{query} -{unwanted}", pages - having(lambda line: unwanted in line)
    if kind == "site":
        return f"site:site1.example {query}", {url for url in pages if "site1" in url}
    return query, pages


def test_every_layout_finds_what_a_scan_finds_in_the_same_order(sites):
    chance, searchers = random.Random(2), [Searcher(site, UNLIMITED) for site in sites]
    for n in range(60):
        query, pages = random_query(chance)
        answers = [
            searcher.search(query, limit=1000 if n % 4 == 0 else 5) for searcher in searchers
        ]
        first = answers[0]
        is_whole = n % 4 == 0 or '"' not in query  # a phrase is checked only as far as it is shown
        assert first.total_exact or not is_whole, query
        assert first.total == len(pages) or (not first.total_exact and 5 < first.total < len(pages))
        assert {r.url for r in first.results} <= pages and len(first.results) == min(
            len(pages), 1000 if n % 4 == 0 else 5
        )
        if "site:" not in query and is_whole:
            assert dict(first.facets["site"]) == Counter(map(urls.host, pages))
        assert answers[1] == first, query
        # Larger text blocks give the snippets more to choose from, and change nothing else.
        assert [(r.url, r.score) for r in answers[2].results] == [
            (r.url, r.score) for r in first.results
        ]


def test_a_tight_budget_gives_estimates_and_never_a_wrong_page(sites):
    chance, searcher, estimates = random.Random(3), Searcher(sites[1], Budget(tail_bytes=300)), 0
    for _ in range(100):
        query, pages = random_query(chance)
        answer = searcher.search(query, limit=5)
        assert {r.url for r in answer.results} <= pages, query
        assert answer.total == len(pages) or not answer.total_exact, query
        estimates += not answer.total_exact
    assert estimates > 10


def test_a_rebuild_parses_what_changed_and_gives_the_bytes_of_a_fresh_build(tmp_path):
    chance, pages = random.Random(4), {}
    for step in range(5):
        changed = {}
        for n in chance.sample(range(90), 60 if step == 0 else 6):
            links = [(f"/{chance.randrange(99)}", " ".join(sentence(chance, 2))) for _ in range(4)]
            changed[f"https://s{n % 2}.example/{n}"] = page(
                " ".join(sentence(chance, 40)) + " walking", *links
            )
        pages |= changed
        fill_cache(tmp_path / "kept", pages)  # every file is touched
        for file in (tmp_path / "kept/cache").glob(f"{urls.key(gone := next(iter(pages)))}.*"):
            file.unlink()
        del pages[gone]
        assert api.build(tmp_path / "kept", compact=step == 4).parsed == len(
            changed.keys() - {gone}
        )
    fill_cache(tmp_path / "fresh", pages)
    api.build(
        tmp_path / "fresh", jobs=2, tuning=Tuning(layout=Layout(spill=Size(900, 900), heap=7))
    )
    assert tree_bytes(tmp_path / "kept/site") == tree_bytes(tmp_path / "fresh/site")


def test_more_words_than_a_worker_remembers_are_all_found(tmp_path):
    def word(n):
        return "q" + "".join("bcdfghjkmp"[int(digit)] for digit in f"{n:06}")

    pages = {str(n): " ".join(map(word, range(1000 * n, 1000 * n + 1001))) for n in range(120)}
    spill_files = set()
    index = index_of(
        tmp_path,
        pages,
        tuning=Tuning(layout=Layout(spill=Size(10**7, 10**7))),
        progress=lambda *_: spill_files.update(tmp_path.glob("cache/.state/index/*/spills/*")),
    )
    assert len(spill_files) > 1
    for n in range(1, 120, 7):
        assert sorted(map(int, found(index, f"{word(1000 * n)} "))) == [n - 1, n]
