"""Answers are complete: filters, paging, counts, variants, order, sections and pins."""

import json

import pytest

from homecrawl import api
from homecrawl.index.tuning import Tuning
from homecrawl.search.lookup import Budget
from homecrawl.search.searcher import Searcher
from tests.helpers import BASE, cli, found, index_of, write
from tests.seeded_site import TINY
from tests.server import page

FILLER = "Some ordinary sentence stands here to give the page a little length. "
SHOP_SETTINGS = """
[fields]
price = {meta = "price", type = "float", facet = true}
day = {meta = "day", type = "date"}
topic = {meta = "topic", facet = true}
note = {meta = "note", type = "text"}

[[index.pins]]
queries = ["Gift ideas", "kettle"]
url = "example.com/item3"

[[index.pins]]
queries = "mugs"
url = "https://example.com/nowhere"
"""
ITEMS = [
    {"price": 5, "day": "2024-01-15", "topic": "tea", "note": "boils fast"},
    {"price": 10, "day": "2024-10-02", "topic": "tea", "note": "boils slowly"},
    {"price": 15.5, "day": "2023-01-20", "topic": "coffee", "note": "grinds"},
    {"price": 20, "topic": "coffee"},
    {"price": 100, "day": "2025-03-01", "topic": "cocoa"},
    {"price": -2},
    {},
]
SHOP = {
    f"item{n}": page(
        f"kettle model{'x' * n} {FILLER * n}",
        head="".join(f'<meta name={name} content="{value}">' for name, value in values.items()),
    )
    for n, values in enumerate(ITEMS)
}
TOPICS = {
    "en": "How a raid array keeps {} safe when one disk fails.",
    "fr": "Comment une grappe raid protège {} quand un disque meurt.",
    "pt-BR": "Como um arranjo raid protege {} quando um disco falha.",
    "pt-PT": "Como uma matriz raid guarda {} quando um disco avaria.",
}
MANUAL_SETTINGS = '[fields.version]\nurl = "/v/([^/]+)/"\nfacet = true'
MANUAL = {
    f"{tag}/{name}": f'<html lang="{tag}"><title>{name} {tag}</title><p>{text.format(name)}'
    for tag, text in TOPICS.items()
    for name in ("backups", "mail", "photos")
} | {
    f"v/{version}/limits": page("Set the timeout in seconds.", title="Limits")
    for version in ("1.0", "2.0")
}


@pytest.fixture(scope="module")
def shop_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    write(folder / "homecrawl.toml", SHOP_SETTINGS)
    index_of(folder, SHOP)
    return folder


@pytest.fixture(scope="module")
def shop(shop_folder):
    return api.open_index(shop_folder)


@pytest.fixture(scope="module")
def manual_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    write(folder / "homecrawl.toml", MANUAL_SETTINGS)
    index_of(folder, MANUAL)
    return folder


@pytest.fixture(scope="module")
def manual(manual_folder):
    return api.open_index(manual_folder)


def items(index, query):
    return "".join(name.removeprefix("item") for name in found(index, query))


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Many strong matches that a filter or a phrase rules out, and a few weak ones that it keeps."""
    pages = {
        f"news/{n}": page(f"in the story{n}, the database", title=f"Tax {n}") for n in range(80)
    }
    pages |= {
        f"{folder}/{n}": page(f"{FILLER * 3} Your tax for {folder}{n} is in the database.")
        for folder, count in (("help", 3), ("Zoo", 9))
        for n in range(count)
    }
    folder = tmp_path_factory.mktemp("crowded")
    index_of(folder, pages, tuning=Tuning(layout=TINY))
    return Searcher(folder / "site", Budget(tail_bytes=50, prefix_shards=1, completions=2))


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("tax site:example.com/help", 3),
        ("tax site:example.com/zoo/", 9),
        ("tax -site:example.com/news -site:example.com/zoo", 3),
        ("site:example.com/help/1", 1),
        ('tax "in the database" -site:example.com/zoo', 3),
    ],
)
def test_matches_behind_many_better_pages_are_all_listed(crowded, query, count):
    answer = crowded.search(query)
    assert (len(answer.results), answer.total, answer.total_exact) == (count, count, True)


@pytest.mark.parametrize(
    ("query", "count"),
    [('"in the database"', 12), ("tax ", 92), ("stor", 80), ('database -"in the database"', 80)],
)
def test_a_list_can_be_paged_to_its_true_end(crowded, query, count):
    for limit in range(10, 110, 10):
        answer = crowded.search(query, limit)
        assert len(answer.results) == min(limit, count)
        assert min(limit + 1, count) <= answer.total <= count
        assert answer.total == count or not answer.total_exact
    assert answer.total_exact


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("day:2024-1", "0"),
        ("day:2024/10/2", "1"),
        ("day:2023-2024", "012"),
        ("day:>2024", "4"),
        ("day:<=2024-1", "02"),
        ("price:<20", "0125"),
        ("price:>=20", "34"),
        ("price:10-20", "123"),
        ("price:-5-5", "05"),
        ("price:-2", "5"),
        ("price:..5 price:100", "045"),
        ("-topic:tea", "23456"),
        ("-modelx -modelxx", "03456"),
        ("note:fast note:grinds", "02"),
        ('-note:"slowly boils" topic:tea', "0"),
        ("filetype:pdf", ""),
        ("sort:price", "5012346"),
        ("sort:-price", "4321056"),
        ("kettle topic:tea topic:coffee sort:-day", "1023"),
    ],
)
def test_filters_and_sorts(shop, query, expected):
    assert items(shop, query) == expected
    assert shop.search(query).problems == []


@pytest.mark.parametrize(
    ("query", "total", "problem"),
    [
        ("price:cheap", 0, "10..20"),
        ("day:May", 0, "2024-05"),
        ("kettle sort:topic", 7, "day, price"),
    ],
)
def test_a_filter_that_cannot_be_understood_says_so(shop, query, total, problem):
    answer = shop.search(query)
    assert answer.total == total and problem in answer.problems[0]


@pytest.mark.parametrize("query", ["price:10..20", "topic:tea price:10..20", "kettle -topic:cocoa"])
def test_facet_counts_are_those_of_the_lists_that_they_lead_to(shop, query):
    for name, values in shop.search(query).facets.items():
        others = " ".join(part for part in query.split() if not part.startswith(f"{name}:"))
        assert values
        for value, count in values:
            assert len(found(shop, f'{others} {name}:"{value}"')) == count


def test_a_pin_is_first_for_its_queries_within_the_filters(shop, shop_folder):
    assert items(shop, "KETTLE")[0] == "3" and items(shop, "kettle model")[0] == "0"
    gifts = shop.search("gift ideas")
    assert (gifts.total, gifts.results[0].pinned, gifts.results[0].missing) == (1, True, [])
    assert items(shop, "kettle topic:tea") == "01"
    assert "https://example.com/nowhere" in api.build(shop_folder).notes[0]


def test_a_corrected_query_gets_the_answer_to_its_correction(tmp_path):
    pages = {f"n{n}": page(f"pg tools, stat number{n} and activity") for n in range(12)}
    index = index_of(
        tmp_path, pages | {"activty/view": page("x"), "view": page("pg_stat_activity")}
    )
    answer = index.search("pg_stat_activiy -site:example.com/activiy")
    assert answer.corrected == "pg_stat_activity -site:example.com/activiy"
    assert answer._replace(
        query=answer.corrected, corrected=None, exact_query=None
    ) == index.search(answer.corrected)
    assert answer.total == 1


@pytest.mark.parametrize(
    ("query", "language", "folder"),
    [
        ("raid", "", "en"),
        ("raid", "fr-CA", "fr"),
        ("raid", "pt-PT", "pt-PT"),
        ("raid", "sv", "en"),
        ("raid disque", "en", "fr"),
        ("raid lang:fr", "en", "fr"),
        ("raid site:example.com/pt-br/", "en", "pt-BR"),
    ],
)
def test_translations_show_once_in_the_language_that_fits(manual, query, language, folder):
    answer = manual.search(query, language=language)
    assert answer.total == 3
    assert sorted(r.url for r in answer.results) == [
        f"{BASE}{folder}/{n}" for n in ("backups", "mail", "photos")
    ]


def test_a_match_in_a_foreign_translation_alone_comes_later_unless_it_has_more(tmp_path):
    texts = {
        "en/bread": "Baking bread",
        "fr/bread": "Le pain et la farine, pain",
        "en/health": f"{FILLER} Some pain",
        "fr/health": "La douleur",
    }
    index = index_of(
        tmp_path, {name: f"<html lang={name[:2]}><p>{text}" for name, text in texts.items()}
    )
    assert found(index, "pain") == ["en/health", "fr/bread"]
    assert found(index, "pain farine")[0] == "fr/bread"
    assert index.search("pain", language="fr").results[0].url == f"{BASE}fr/bread"


def test_variants_are_listed_on_request(manual_folder):
    done = cli(manual_folder, "search", "raid mail", "--json", "--variants", "--language", "fr")
    best = json.loads(done.stdout)["results"][0]
    assert (best["lang"], best["variant_count"]) == ("fr", 3)
    assert [variant["lang"] for variant in best["variants"]] == ["en", "pt-br", "pt-pt"]
    assert "3 other versions" in cli(manual_folder, "search", "raid mail").stdout


def test_the_newest_version_shows_unless_another_is_asked_for(manual):
    assert found(manual, "timeout") == ["v/2.0/limits"]
    assert found(manual, "timeout version:1.0") == ["v/1.0/limits"]
    assert found(manual, "timeout site:example.com/v/1.0") == ["v/1.0/limits"]
    assert manual.search("timeout").facets == {"version": [("1.0", 1), ("2.0", 1)]}


def test_a_press_release_on_five_sites_is_one_result(tmp_path):
    text = "<h1>Harbour reopens</h1>" + "".join(
        f"<p>The harbour reopens {day}. {FILLER * 2}" for day in ("today", "fully", "soon")
    )
    names = ["anna", "boris", "carmen", "dexter", "elspeth"]
    index = index_of(
        tmp_path,
        {
            f"https://{n}.example/news": f"{text}<p>Contact {n}son at press@{n}.example"
            for n in names
        },
    )
    answer = index.search("harbour", variants=True)
    assert (answer.total, len(answer.results[0].variants)) == (1, 4)
    assert [count for _, count in answer.facets["site"]] == [1] * 5
    assert found(index, "harbour dexterson") == ["https://dexter.example/news"]


def test_one_host_does_not_fill_the_first_ten(tmp_path):
    pages = {
        f"https://news.example/{n}": page(f"passport passport tale{n}", title=f"Passport story{n}")
        for n in range(30)
    }
    pages["https://agency.example/apply"] = page(f"{FILLER} passport", title="Apply for a passport")
    pages["https://farm.example/sheep"] = page(f"{FILLER * 9} a passport", title="Sheep")
    index = index_of(tmp_path, pages)
    first, longer = found(index, "passport"), found(index, "passport", 40)
    assert "https://agency.example/apply" in first[1:6]
    assert longer[:10] == first and len(set(longer)) == 32
    assert longer[-1] == "https://farm.example/sheep"  # it does not match nearly as well
    assert found(index, "passport site:example", 40)[-2] == "https://agency.example/apply"


def test_a_result_links_to_three_sections_however_far_apart(tmp_path):
    names = ["Intro", "Read timeout", "Colours", "Lock timeout", "Sizes", "Idle timeout", "End"]
    body = "".join(
        f"<h2 id=s{n}>{name}</h2>" + "".join(f"<p>{FILLER}{n}x{k}" for k in range(150))
        for n, name in enumerate(names)
    )
    index = index_of(tmp_path, {"a": f"<title>Settings</title><h1>Settings</h1>{body}"})
    assert sorted(index.search("timeout").results[0].sections) == sorted(
        (names[n], f"{BASE}a#s{n}") for n in (1, 3, 5)
    )
    assert index.search("lock timeout").results[0].sections == [("Lock timeout", f"{BASE}a#s3")]
    assert index.search("settings").results[0].sections == []


def test_a_phrase_is_in_its_snippet(tmp_path):
    index = index_of(
        tmp_path, {"a": f"<h1>Notes</h1><p>Fox and red, {FILLER * 4}<p>Then a red fox came."}
    )
    assert index.search('"red fox"').results[0].marked == ["Then a ", "red fox", " came."]


def test_secondary_text_is_a_snippet_only_where_the_match_is(tmp_path):
    article = (
        f"<main><article><h1>Ferry</h1><p>It sails at noon to the island, {FILLER}</article></main>"
    )
    index = index_of(
        tmp_path,
        {
            "a": f"{article}<aside class=comments><p>I sailed and saw a dolphin.<p>Nice post.</aside>"
        },
    )
    assert index.search("dolphin").results[0].snippet == "I sailed and saw a dolphin."
    for query in ("ferry", "sails", "island"):
        assert (
            index.search(query).results[0].snippet
            == f"It sails at noon to the island, {FILLER}".strip()
        )


def test_results_show_their_date_and_with_several_hosts_their_site(tmp_path):
    head = '<meta property="article:published_time" content="2024-05-03T10:00:00Z"><meta property="og:site_name" content="Port Office">'
    pages = {"a": page("ferry fares", title="Fares", head=head)}
    assert index_of(tmp_path, pages).search("ferry").results[0].site_name == ""
    best = index_of(tmp_path, {"https://other.example/": page("buses")}).search("ferry").results[0]
    assert (best.date, best.site_name, best.filetype) == ("2024-05-03", "Port Office", "")
    assert "Port Office · 2024-05-03" in cli(tmp_path, "search", "ferry").stdout
