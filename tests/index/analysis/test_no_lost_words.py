"""Each visible word of a page finds it, unless it is navigation, the site's template, or borrowed."""

import json
import random
import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from homecrawl import api
from homecrawl.extract.html.decoding import decode_html
from tests.helpers import SHARED, fill_cache, found, index_of, needs_data, write

WRAPPERS = [
    "<p>{}</p>",
    '<div role="dialog">{}</div>',
    "<blockquote>So be it.<footer>{}</footer></blockquote>",
    '<footer><a href="/">Start</a> <a href="/about">About us</a><address>{}</address></footer>',
    "<aside>{}</aside>",
    '<div id="comments">{}</div>',
    '<div class="sidebar"><ul><li><a href="/">Start</a></ul><p>{}</div>',
    '<div class="menu">{}</div>',
    '<div class="cookie-banner">{}</div>',
    "<header>{}</header>",
    "<table><tr><td>{}</table>",
]


def word(chance):
    return "".join(chance.choice("bdfgklmprtvz") + chance.choice("aiou") for _ in range(4)) + "k"


def holders(index, query):
    return set(found(index, f'"{query}"', 200))


@pytest.mark.parametrize("seed", range(4))
def test_on_a_generated_site(tmp_path, seed):
    chance = random.Random(seed)
    slogan, common, rare, of_folder = (word(chance) for _ in range(4))
    value_place, opening = chance.choice(WRAPPERS), chance.choice(["<main>", "<div>"])
    pages, expected = {}, {}
    for n in range(40):
        name, own = f"{'ab'[n % 2]}/{n}", [word(chance) for _ in range(5)]
        value = rare if n == 7 or chance.random() < seed / 10 else common
        head = chance.choice(
            ["", '<link rel="canonical" href="/a/0">', '<link rel="canonical" href="/">']
        )
        pages[name] = (
            f'<title>Register</title>{head}<div><a href="/">Start</a> | <a href="/about">About</a></div>'
            f"{opening}<p>{own[0]} {'has been entered in the register of this island. ' * chance.randrange(6)}"
            f"{opening.replace('<', '</')}{''.join(chance.choice(WRAPPERS).format(w) for w in own[1:])}"
            f"{f'<p>{of_folder}</p>' if n % 2 else ''}{value_place.format(f'Licence: {value}')}<p>{slogan}"
        )
        for visible in (*own, value, *[of_folder] * (n % 2)):
            expected.setdefault(visible, set()).add(name)
    index = index_of(tmp_path, pages)
    assert {visible: holders(index, visible) for visible in expected} == expected
    assert len(holders(index, slogan)) >= 1


@pytest.mark.parametrize("revoked", [70, 99])
def test_one_of_several_values_in_a_place_is_not_the_template(tmp_path, revoked):
    pages = {
        str(
            n
        ): f"<h1>Trader {n}</h1><p>Stall {n * 7}<p>Licence: {'revoked' if n < revoked else 'valid'}"
        "<div>Market Authority</div>"
        for n in range(100)
    }
    index = index_of(tmp_path, pages)
    assert [index.search(q).total for q in ("revoked", "valid", "authority")] == [
        revoked,
        100 - revoked,
        1,
    ]


def test_pages_of_a_law_that_name_its_first_as_canonical_keep_their_text(tmp_path):
    head = '<title>Harbour Act</title><link rel="canonical" href="/act">'
    parts = {"act": "anchors", **{f"act?page={n}": f"clause{'abcd'[n - 2]}" for n in range(2, 6)}}
    index = index_of(tmp_path, {url: f"{head}<p>On {text}" for url, text in parts.items()})
    assert [found(index, text) for text in parts.values()] == [[url] for url in parts]
    assert len(list(api.pages(tmp_path))) == 5


def test_borrowed_text_finds_the_listing_again_when_its_owner_is_not_indexed(tmp_path):
    text = "Pelicans nest on the old breakwater from March until June, and must not be disturbed."
    entry = f'<h2><a href="/birds">Nesting season</a></h2><p>{text[:70]}… Recommended by Ottoline'
    pages = {
        "list": f"<h1>Archive</h1>{entry}",
        "birds": f"<title>Nesting season</title><h1>Nesting season</h1><p>{text}",
    }
    index = index_of(tmp_path, pages)
    assert [found(index, q) for q in ("pelicans", "season", "ottoline")] == [
        ["birds"],
        ["birds"],
        ["list"],
    ]
    write(tmp_path / "filters.txt", "hide title nesting")
    api.build(tmp_path)
    assert found(index, "pelicans") == found(index, "season") == ["list"]


def test_keep_overrules_a_kind(tmp_path):
    index = index_of(tmp_path, {"a": "<h1>Access denied</h1><p>A poem", "b": "<p>Prose"})
    assert found(index, "poem") == []
    write(tmp_path / "filters.txt", "keep suffix /a")
    api.build(tmp_path)
    assert found(index, "poem") == ["a"]


NAVIGATION = re.compile(r"nav|menu|breadcrumb|pag(?:in|er)|skip|toolbar|search", re.IGNORECASE)


def words_outside_navigation(html):
    document = LexborHTMLParser(html)
    document.strip_tags(
        [
            "script",
            "style",
            "svg",
            "select",
            "textarea",
            "button",
            "rt",
            "noscript",
            "iframe",
            "a",
            "nav",
            "video",
        ]
    )  # noqa: SIM905
    for node in document.css("[class],[id],[role]"):
        if node.tag not in ("html", "body") and NAVIGATION.search(str(node.attributes)):
            node.decompose(recursive=False)
    return set(re.findall(r"(?<!\S)[a-z]{7,}(?= )", document.body.text(separator="\n")))


@needs_data("pages")
def test_on_real_pages(tmp_path):
    notes = json.loads((SHARED / "pages/annotations.json").read_text(encoding="utf-8"))
    bodies = {
        f"https://site{n}.example/page": (SHARED / "pages" / name).read_bytes()
        for n, name in enumerate(notes)
    }
    fill_cache(tmp_path, bodies)
    assert api.build(tmp_path).left_out == {}
    index, chance, lost = api.open_index(tmp_path), random.Random(0), []
    for url, body in bodies.items():
        visible = sorted(words_outside_navigation(decode_html(url, "", body).text))
        for sampled in chance.sample(visible, min(len(visible), 40)):
            if index.search(f"{sampled} site:{url.split('/')[2]} ", 1).total == 0:
                lost.append((url, sampled))
    assert lost == []
