"""What queries find, and in what order."""

from urllib.parse import quote, unquote

import pytest

from homecrawl import api
from tests.helpers import BASE, found, index_of, write
from tests.server import page

FILLER = "Some ordinary sentence stands here to give the page a little length. "
TEXTS = {
    "bed": "go to bed",
    "db": "our database was made in 1987",
    "norm": "normalization and normal forms",
    "passport": "your passport",
    "v1": "Vision 2030",
    "v2": "the vision2030 plan",
    "both": "a Taxpayer Registration Number (TRN) is free",
    "long": "bring your taxpayer registration number",
    "short": "bring your TRN",
    "abbr": '<abbr title="National Insurance Scheme">NIS</abbr>',
    "nis": "the national insurance scheme pays",
    "code": "call shop.cart.addItem() now",
    "ro": "a read-only disk",
    "ro2": "a readonly flag",
    "creme": "crème brûlée",
    "driver": "драйвер Linux",
    "librarian": "図書館員",
    "shape": "図形",
    "weather": "今天天气很好",
    "hindi": "भारत सरकार की योजना",
    "kettle": "🙂 it’s – a kettle",
    "milk": "tea milk",
    "lemon": "tea lemon",
    "fox1": "red fox den",
    "fox2": "fox red den",
    "pairs": "red fox and fox den",
    "near": f"key rotation {FILLER * 3}",
    "far": f"key {FILLER * 3} rotation",
    "civic": "Honda Civic for sale",
    "auto": "an automobile",
    "sums": "a non\u2011profit paid $1,000 for 10kg of Министерство внутренних дел (МВД)",
    "mvd": "приказ МВД",
    "straße/taxi": "cab policies",
    **{f"blue{n}": f"blue van of 1999, number{n}" for n in range(12)},
}
PAGES = {quote(name): f"<p>{text}" for name, text in TEXTS.items()}
PAGES |= {
    f"lang{n}": page(f"All about {name}.", title=name)
    for n, name in enumerate(["C", "C++", "C#", "Cats"])
}
PAGES["r1"] = page(FILLER * 80, title="retry")
PAGES["r2"] = page("Waits.", title="retryDelay")
PAGES["fr"] = '<html lang="fr-CA"><p>les chevaux nationaux'
PAGES["de"] = '<html lang="de"><p>die Häuser der Straße'
PAGES["deep"] = (
    f"<title>Manual</title><h1>Manual</h1>{f'<p>{FILLER}' * 900}<h2 id='a b'>Winches</h2><p>Grease the pawl."
)
PAGES["meta"] = page(
    "Unrelated text.", title="Quay", head='<meta name=description content="Where ships unload">'
)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    write(folder / "homecrawl.toml", '[index]\nsynonyms = [["motor coach", "automobile"]]')
    return index_of(folder, PAGES)


@pytest.mark.parametrize(
    ("query", "pages"),
    [
        ("gorgonzola", ""),
        ("1988", ""),
        ("passports", "passport"),
        ("vision2030", "v1 v2"),
        ("Vision 2030", "v1 v2"),
        ("trn", "both long short"),
        ("taxpayer registration number", "both long short"),
        ("nis", "abbr nis"),
        ("addItem", "code"),
        ("cart.addItem", "code"),
        ("add item", "code"),
        ("read-only", "ro ro2"),
        ("read only", "ro ro2"),
        ("readonly", "ro ro2"),
        ("CREME", "creme"),
        ("драйвер linux", "driver"),
        ("図書館", "librarian"),
        ("図", "librarian shape"),
        ("气很", "weather"),
        ("सरकार", "hindi"),
        ("cheval", "fr"),
        ("haus", "de"),
        ("strasse", "de straße/taxi"),
        ("tea -milk", "lemon"),
        ('"red fox" den', "fox1 pairs"),
        ("“red fox den”", "fox1"),
        ('den -"red fox"', "fox2"),
        ("motor coach", "auto"),
        ("unload", "meta"),
        ("nonprofit", "sums"),
        ("1000", "sums"),
        ("kg", "sums"),
        ("министерство внутренних дел", "sums mvd"),
        ('den -"red fox den"', "fox2 pairs"),
        ("cab -policy", ""),
        ("cab -j", "straße/taxi"),
        ("cab site:example.com/straße/tax/", ""),
        ("cab site:other.com/x site:=www.example.com", "straße/taxi"),
        ("kettle site:example.com", "kettle"),
        ("kettle site:other.com", ""),
        ("tea site:example.com/mi", "milk"),
    ],
)
def test_exactly_these_are_found(index, query, pages):
    extra = {f"blue{n}" for n in range(12)} if "number" in query else set()
    assert set(map(unquote, found(index, query, 50))) - extra == set(pages.split())


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("C", "lang0"),
        ("c++", "lang1"),
        ("C#", "lang2"),
        ("cats", "lang3"),
        ("retry", "r1"),
        ("key rotation", "near"),
    ],
)
def test_this_comes_first(index, query, first):
    assert found(index, query)[0] == first


@pytest.mark.parametrize("typo", ["databsae", "dtabase", "adtabase", "databse", "dattabasee"])
def test_a_typo_is_corrected_and_shown(index, typo):
    answer = index.search(f"our {typo}")
    assert (answer.corrected, answer.results[0].url) == ("our database", f"{BASE}db")


def test_a_word_is_found_while_it_is_typed(index):
    for length in range(3, len("normalization") + 1):
        assert "norm" in found(index, "normalization"[:length])


def test_rare_words_decide_and_missing_ones_are_named(index):
    best = index.search("1999 honda civic blue").results[0]
    assert (best.url, best.missing) == (f"{BASE}civic", ["1999", "blue"])


@pytest.mark.parametrize(
    "query", ["std::map", "note:", '"', "-", "", "site:", "\0", "\ud800", "x y " * 1250, "a" * 5000]
)
def test_no_query_is_an_error(index, query):
    assert index.search(query).truncated == (len(query) > 1000)


def test_exactly_the_word_is_marked(index):
    assert index.search("kettle").results[0].marked == ["🙂 it’s – a ", "kettle", ""]
    assert index.search("气很").results[0].marked == ["今天天", "气很", "好"]


def test_a_result_links_to_its_best_section(index):
    best = index.search("pawl").results[0]
    assert (best.url, best.section, best.snippet) == (
        f"{BASE}deep#a%20b",
        "Winches",
        "Grease the pawl.",
    )
    assert index.search("manual").results[0].url == f"{BASE}deep"
    assert index.search("quay").results[0].snippet == "Where ships unload"


def test_the_explanation_adds_up(index):
    best = index.search("key rotation", explain=True).results[0]
    points = [int(line.split()[0]) for line in best.explanation if "%" not in line]
    assert len(points) == 3 and abs(sum(points) - best.score) <= 3


def test_a_match_higher_in_the_hierarchy_ranks_higher(tmp_path):
    pages = {
        tag: f"<title>Note {tag * 2}</title><h1>Topic</h1><{tag}>zebra</{tag}><p>{FILLER}{tag}x"
        for tag in ("h2", "h3", "h4")
    }
    pages["h1"] = f"<title>Other</title><h1>zebra</h1><p>{FILLER}"
    pages["title"] = f"<title>zebra</title><h1>Topic</h1><p>{FILLER}"
    pages["body"] = f"<title>Third</title><h1>Topic</h1><p>{FILLER} A zebra here."
    assert found(index_of(tmp_path, pages), "zebra") == ["title", "h1", "h2", "h3", "h4", "body"]


def test_a_menu_on_every_page_is_not_their_text(tmp_path):
    menu = '<div><a href="/careers">Careers</a> | <a href="/p0">News</a></div>'
    footer = "<div>Copyright Harbour Office</div>"
    pages = {
        f"p{n}": f"{menu}<h1>Story{n}</h1><p>Words{n}<p>Fee<p>{n} dollars{footer}" for n in range(8)
    }
    index = index_of(
        tmp_path, pages | {"careers": f"{menu}<h1>Work with us</h1><p>Hiring.{footer}"}
    )
    assert found(index, "careers") == ["careers"]
    assert found(index, "copyright") == ["p0"] and len(found(index, "fee")) == 8


def test_one_result_for_duplicates_and_canonical_urls(tmp_path):
    def claiming(url, text):
        return page(text, head=f'<link rel=canonical href="{url}">')

    pages = {name: claiming("/the/original", "alpha") for name in ("a", "a?print", "the/original")}
    pages |= {"b/": page("beta"), "b/index.html": page("beta"), "c?x=1": claiming("/c", "gamma")}
    pages |= {"": page("home")} | {f"own{n}": claiming("/", f"delta story{n}") for n in range(3)}
    index = index_of(tmp_path, pages)
    assert [found(index, word) for word in ("alpha", "beta", "gamma")] == [
        ["the/original"],
        ["b/"],
        ["c?x=1"],
    ]
    assert len(found(index, "delta")) == 3


def test_links_raise_a_page_but_a_farm_cannot_beat_a_title(tmp_path):
    pages = {name: page(f"{FILLER} a walrus {name}", title=name) for name in ("plain", "popular")}
    pages |= {f"farm{n}": page(f"farm{n}", "popular") for n in range(200)}
    pages["titled"] = page(FILLER, title="Walrus")
    assert found(index_of(tmp_path, pages), "walrus") == ["titled", "popular", "plain"]


def test_a_boost_reorders(tmp_path):
    write(tmp_path / "homecrawl.toml", '[[pages]]\nmatch = "/old/"\nboost = 0.05')
    pages = {"old/a": page("walrus", title="Walrus"), "new/a": page(f"{FILLER} walrus")}
    assert found(index_of(tmp_path, pages), "walrus") == ["new/a", "old/a"]


def test_unfetched_pages_are_found_by_their_links_in_a_crawl_of_several_sites(serve, tmp_path):
    other = serve({"/": page("The ferry leaves at noon", title="Ferry times")})
    links = [(f"https://{name}.example/", f"Ferry {name}") for name in ("good", "banned", "hidden")]
    site = serve(
        {
            "/": page(
                "home",
                *links,
                ("/dead", "Ferry dead"),
                ("/barred", "Ferry barred"),
                ("http://10.0.0.1/x.jpg", "Ferry photo"),
            )
        }
    )
    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /barred"
    write(tmp_path / "filters.txt", "banned.example\nhide domain hidden.example")
    api.crawl(site.url, dir=tmp_path)
    assert api.build(tmp_path).unfetched == 0
    api.crawl(other.url, dir=tmp_path)
    api.build(tmp_path)
    results = api.search("ferry", dir=tmp_path).results
    assert results[0].url == f"{other.url}/"
    assert [(r.url, r.name) for r in results if r.unfetched] == [
        ("https://good.example/", "Ferry good")
    ]


def test_fields_are_searched_shown_filtered_and_counted(tmp_path):
    write(
        tmp_path / "homecrawl.toml",
        """[fields]
        colour = {meta = "colour", multiple = true, facet = true, transform = [{split = ","}]}
        price = {meta = "price", type = "float", show = true}
        day = {meta = "day", type = "date"}
        note = {meta = "note", type = "text"}""",
    )

    def item(name, **values):
        return page(
            f"kettle {name}",
            head="".join(f'<meta name={k} content="{v}">' for k, v in values.items()),
        )

    index = index_of(
        tmp_path,
        {
            "a": item(
                "one", colour="Red,Dark Blue", price="9.5", day="2024-05-03", note="Boils quickly"
            ),
            "b": item("two", colour="Red", price="30", day="2025-01-01", keywords="sale, new"),
            "c": item("three", price="n/a"),
        },
    )
    queries = [
        'colour:"dark blue"',
        "price:10..",
        "price:9.50",
        "day:2024",
        "note:quickly",
        "keywords:sale",
        "boils",
    ]
    assert [found(index, query) for query in queries] == [[name] for name in "abaaaba"]
    assert found(index, "kettle -colour:red") == ["c"]
    answer = index.search('kettle colour:"dark blue"')
    assert answer.facets == {"colour": [("Red", 2), ("Dark Blue", 1)]}
    assert answer.results[0].fields == {"price": ["9.5"]}
    assert '"n/a" is not a valid float' in api.build(tmp_path).notes[0]


def test_repeated_text_stays_where_it_is_the_pages_own(tmp_path):
    note = "<p>Bring two photographs."
    pages = {
        f"m{n}": f"<main><h1>Form{n}</h1><p>For case{n}.{note}</main><div>Small print</div>"
        for n in range(5)
    }
    pages |= {f"https://bare.example/{n}": f"<h1>Page{n}</h1><p>only kettles" for n in range(5)}
    index = index_of(tmp_path, pages)
    assert [len(found(index, word)) for word in ("photographs", "print", "kettles")] == [5, 1, 5]


def test_shared_text_and_names_can_always_be_found_somewhere(tmp_path):
    article = "<p>" + "The quagga flickers in the long grass of the plain. " * 3
    pages = {
        f"v{n}/a": f"<title>Guide {n} - Bob's Bakery</title><h1>Guide</h1><p>Version{n}{article}"
        for n in range(5)
    }
    pages |= {
        f"https://m.example/{n}": f"<main><h1>Chair{n}</h1><p>Seat{n}<li>Dry<li>Foldable<li>Light</main>"
        for n in range(4)
    }
    index = index_of(tmp_path, pages)
    assert [len(found(index, word)) for word in ("quagga", "foldable", "bakery")] == [1, 4, 1]
    assert [found(index, f"bakery site:example.com/v{n}") for n in range(5)] == [
        [f"v{n}/a"] for n in range(5)
    ]


def test_a_wrong_canonical_url_loses_no_text(tmp_path):
    head = '<link rel=canonical href="/blog/">'
    index = index_of(
        tmp_path, {name: page(f"{name} story", head=head) for name in ("alpha", "beta")}
    )
    assert found(index, "story") == ["alpha", "beta"]


def test_a_noindex_page_gives_nothing_away_through_its_links(tmp_path):
    secret = page(
        "x",
        ("https://c.example/?token=1", "Payroll sheet"),
        head="<meta name=robots content=noindex>",
    )
    index = index_of(
        tmp_path, {"a": secret, "b": page("one"), "https://other.example/": page("two")}
    )
    assert found(index, "payroll") == []
