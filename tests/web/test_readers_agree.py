"""The page and the terminal give the same answers."""

import json
import os
import random
from pathlib import Path

import pytest

from homecrawl import api, words
from homecrawl.api.serving import serving
from homecrawl.index.tuning import Tuning
from tests.helpers import fill_cache, write
from tests.search import test_answers, test_search, test_words
from tests.seeded_site import TINY, Model, as_pages, random_texts

SITES = Path.home() / ".cache/homecrawl-sites"


def queries_from(texts, count, extra=()):
    """Words of the pages as people would type them: in runs, cut short, misspelt, with operators."""
    chance = random.Random(0)
    for _ in range(count):
        tokens = words.tokens(chance.choice(texts)) or ["none"]
        start = chance.randrange(len(tokens))
        query, other = (
            " ".join(tokens[start : start + chance.randrange(1, 4)])[:60],
            chance.choice(tokens),
        )
        cut = chance.randrange(len(query))
        yield chance.choice(
            [
                *[query] * 3,
                query[: cut + 1],
                query[:cut] + query[cut + 1 :],
                f'"{query}"',
                f"{query} -{other}",
                f"{other} {query}",
                f"{chance.choice(extra or [''])} {query}",
            ]
        )


def assert_same_answers(tab, site, queries, limit=10, language="en", variants=False):
    index, queries = api.open_index(site=site), list(queries)
    with serving(site) as address:
        tab.goto(address)
        script = "async ([all, options]) => { const out = []; for (const q of all) out.push(await homecrawl.search(q, options)); return JSON.stringify(out) }"
        options = {"limit": limit, "language": language, "variants": variants}
        theirs = json.loads(tab.evaluate(script, [queries, options]))
    for query, shown in zip(queries, theirs, strict=True):
        assert shown == json.loads(json.dumps(index.search(query, **options).as_json())), query
    assert sum(bool(shown["results"]) for shown in theirs) > len(queries) / 2


def test_on_the_search_cases(tab, tmp_path):
    write(tmp_path / "homecrawl.toml", '[index]\nsynonyms = [["motor coach", "automobile"]]')
    fill_cache(tmp_path, test_search.PAGES)
    api.build(tmp_path)
    cases = [query for query, _ in test_search.test_exactly_these_are_found.pytestmark[0].args[1]]
    odd = [
        "std::map",
        '"',
        "-",
        "site:",
        "x y " * 1250,
        "--verbose",
        "İstanbul ﬁ ½",
        "site:example.com",
    ]
    assert_same_answers(
        tab, tmp_path / "site", [*cases, *odd, *queries_from(list(test_search.TEXTS.values()), 300)]
    )


def test_in_every_script(tab, tmp_path):
    fill_cache(tmp_path, test_words.PAGES)
    api.build(tmp_path)
    texts = [text for _, text, _, _ in test_words.SPELLINGS]
    typed = [query for _, _, query, _ in test_words.SPELLINGS]
    others = [
        "bàn",
        "how do I make a will",
        "WHO advice",
        "Muellabfur +postgress",
        "postgress",
        "object.__init__",
        "パッケージ管理",
        '"->>" --',
    ]
    assert_same_answers(
        tab, tmp_path / "site", [*typed, *texts, *others, *queries_from(texts, 150)]
    )


def test_snippets_among_emoji_are_cut_alike(tab, tmp_path):
    chance = random.Random(1)
    bits = ["🙂", "🇯🇲", "𝐀𝐁", "word", "more text.", "𠀋𠀌", "👩‍🔬x", "kettle"]
    lines = (
        " ".join(chance.choices(bits, [9, 9, 3, 5, 2, 3, 3, 0.5], k=chance.randrange(8, 160)))
        for _ in range(150)
    )
    fill_cache(
        tmp_path, {str(n): f"<p>{next(lines)}<p>{next(lines)}<p>{next(lines)}" for n in range(50)}
    )
    api.build(tmp_path)
    assert_same_answers(
        tab, tmp_path / "site", ["kettle", "𠀋𠀌", "𠀋", "more kettle", "ab"], limit=50
    )


def test_on_a_layout_with_tails_directories_and_fields(tab, tmp_path):
    pages = as_pages(random_texts(5, 400))
    write(
        tmp_path / "homecrawl.toml",
        """[fields]\nn = {system = "url", type = "integer", facet = true, show = true, transform = [{replace = ["https://site1.example/", ""]}]}\nt = {css = "p", type = "text"}""",
    )
    fill_cache(tmp_path, pages)
    api.build(tmp_path, tuning=Tuning(layout=TINY))
    filters = [
        "site:site1.example",
        "-site:site2.example",
        "n:10..99",
        "t:kakakak",
        "site:site0.example/3",
    ]
    texts = [html.replace("<p>", " ") for html in pages.values()]
    assert_same_answers(tab, tmp_path / "site", [*filters, *queries_from(texts, 60, filters)])


def test_with_a_recent_segment_dead_pages_and_variants(tab, tmp_path):
    model, chance = Model(tmp_path, 7, pages=150), random.Random(7)
    api.build(tmp_path, tuning=Tuning(layout=TINY))
    model.change(edited=5, added=6, removed=5)
    assert api.build(tmp_path, tuning=Tuning(layout=TINY)).recent == 11
    queries = [model.random_query(chance)[0] for _ in range(120)]
    assert_same_answers(
        tab, tmp_path / "site", [*queries, "kakakk", "lolo"], language="fr", variants=True
    )


def test_on_filters_sorts_and_pins(tab, tmp_path):
    write(tmp_path / "homecrawl.toml", test_answers.SHOP_SETTINGS)
    fill_cache(tmp_path, test_answers.SHOP | test_answers.MANUAL)
    api.build(tmp_path)
    cases = [query for query, _ in test_answers.test_filters_and_sorts.pytestmark[0].args[1]]
    others = [
        "price:cheap",
        "day:May",
        "sort:topic",
        "gift ideas",
        "kettle",
        "constructor",
        "raid",
        "raid lang:pt",
        "lang:=pt-br",
    ]
    assert_same_answers(tab, tmp_path / "site", cases + others, language="pt-PT")


@pytest.mark.parametrize("name", ["postgres", "handbook"])
def test_on_a_real_site(tab, tmp_path, name):
    if not (SITES / name).is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"run `python -m benchmarks.sites get {name}`"
        )
    api.crawl(str(SITES / name), as_url="https://real.example/", dir=tmp_path, per_host=4)
    api.build(tmp_path)
    texts = [page.text for page in api.pages(tmp_path)]
    assert_same_answers(
        tab, tmp_path / "site", ["vacuum", '"create index"', *queries_from(texts, 150)]
    )
