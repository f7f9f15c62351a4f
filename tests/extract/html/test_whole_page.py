"""Text, links and fields from one page."""

import json
import random

import html5lib
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homecrawl import urls
from homecrawl.extract.html.decoding import Source, decode_html
from homecrawl.extract.html.links import link_targets
from homecrawl.extract.html.tree import Tree
from homecrawl.extract.html.whole_page import read_html
from homecrawl.settings import Settings
from tests.helpers import BASE, SHARED, needs_data


def read(html, **settings):
    return read_html(Tree(BASE, Source(html, "utf-8"), ""), msgspec.convert(settings, Settings))


def outline(page):
    return [(s.level, s.anchor, s.heading, s.text) for s in page.sections]


def real_pages():
    notes = json.loads((SHARED / "pages/annotations.json").read_text(encoding="utf-8"))
    for name, facts in notes.items():
        yield facts, decode_html(facts["url"], "", (SHARED / "pages" / name).read_bytes()).text


def test_text_stands_under_its_headings():
    page = read(
        """<title> A\ntitle </title>before<h1>One<a href="#one">¶</a></h1><p>un<b>der</b>&nbsp; it<br>next
        <section id="two"><h2>Two <br>lines</h2><table><td>a<td>b</table>tail</section>
        <a name="three"></a><h3>Three</h3><script>no()</script><style>p{}</style><dl><dt id="t">Term<dd>means"""
    )
    assert page.title == "A title"
    assert outline(page) == [
        (0, "", "", "before"),
        (1, "", "One", "under it\nnext"),
        (2, "two", "Two lines", "a\nb\ntail"),
        (3, "three", "Three", ""),
        (5, "t", "Term", "means"),
    ]


def test_navigation_is_left_out_but_keeps_its_links():
    prose = "Our kitchen cooks what the boats bring in, every day of the year."
    page = read(
        f"""<nav><a href="/a">Careers</a></nav><div class="has-sidebar"><h1>Food</h1><p>{prose}
        <div class="menu">Fish and chips, 9</div><div class="share"><a href="/s">Share</a></div></div>
        <div id="cookie-banner">We use cookies</div><footer>© Us</footer>"""
    )
    assert page.main_text == f"Food\n{prose}\nFish and chips, 9"
    assert [(link.text, link.menu) for link in page.links] == [("Careers", True), ("Share", True)]


def test_an_unclosed_heading_or_menu_does_not_swallow_the_page():
    text = "A sentence of the page's own. " * 30
    assert outline(read(f"<h2>Top<p>{text}")) == [(2, "", "Top", text.strip())]
    assert text.strip() in read(f"<nav><a href=/>Home</a><div>{text}").text


TAGS = "p div h1 h2 dt b a table td nav script svg template select li noscript frameset".split()  # noqa: SIM905
soup = st.lists(
    st.sampled_from([f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")])
    | st.sampled_from(
        ["<a href=x>", "<h3 id='a\tb'>", "&#1;", "&#3;", "\0", "\x02", "\x04", "\x1b", "<!--"]
    )
    | st.text(max_size=5),
    max_size=25,
).map("".join)


@given(soup, st.sampled_from([[], [{"content": "p,td", "l2": "b", "exclude": ["li", "html"]}]]))
def test_any_soup_gives_clean_lines(html, rules):
    page = read(html, pages=rules)
    for section, _, line in page.lines():
        assert line and min(line + section.anchor) >= " "


def reference(html):
    """The links and the text by html5lib, which follows the standard to the letter."""
    root = html5lib.parse(html, namespaceHTMLElements=False)
    links, text = [], []

    def walk(element):
        if element.tag in ("a", "area") and element.get("href"):
            links.append(element.get("href"))
        if isinstance(element.tag, str) and element.tag != "template":
            text.append(element.text or "")
            for child in element:
                walk(child)
                text.append(child.tail or "")

    walk(root)
    base = root.find(".//base[@href]")
    base = BASE if base is None else urls.join(base.get("href"), BASE)
    found = {urls.normalize(href, base) for href in links if href[0] != "#"}
    return found - {None, BASE}, "".join("".join(text).split())


def assert_parsers_agree(html, arrange=str):
    tree = Tree(BASE, Source(html, "utf-8"), "")
    tree.frames, tree.embedded, tree.refreshes = [], [], []
    links, text = reference(html)
    assert set(link_targets(tree)) == links
    assert arrange("".join(tree.root.text().split())) == arrange(text)


def test_the_fast_parser_agrees_with_html5lib_on_tag_soup():
    chance, tags = (
        random.Random(0),
        ["p", "div", "b", "i", "table", "tr", "td", "li", "h2", "form", "font"],
    )
    parts = [f"<{slash}{tag}>" for tag in tags for slash in ("", "/")] + [
        "</a>",
        "&copy",
        "&amp;",
        "<!--x-->",
        "<",
    ]
    for _ in range(300):
        picks = (chance.choice([*parts, f" w{n} ", f"<a href='/{n}?a&copy=1'>"]) for n in range(40))
        html = "".join(picks)
        # The two can differ on the order of stray text that they move out of a table.
        assert_parsers_agree(html, sorted if "<table>" in html else str)


@needs_data("pages")
def test_the_fast_parser_agrees_with_html5lib_on_real_pages():
    for _, html in real_pages():
        assert_parsers_agree(html)


@needs_data("pages")
def test_main_text_of_real_pages_is_kept():
    kept, dropped = [], []
    for facts, html in real_pages():
        text = " ".join(read(html).main_text.split())
        wanted = [s for s in facts["with"] if s not in facts.get("not_in_page_text", [])]
        kept += [" ".join(snippet.split()) in text for snippet in wanted]
        dropped += [" ".join(snippet.split()) not in text for snippet in facts["without"]]
    print(f"kept {sum(kept)} of {len(kept)}, dropped {sum(dropped)} of {len(dropped)}")
    assert sum(kept) >= 0.95 * len(kept) and sum(dropped) >= 0.8 * len(dropped)


def test_selectors_choose_the_hierarchy_and_the_content():
    html = """<title>Site</title><div class=name>Guide</div><h2>Not one</h2><div class=big id=s>Set-up</div>
        <p>outside<article><p>inside <span class=ad>buy</span>text<nav>kept</nav></article>"""
    rule = {
        "match": "example.com/",
        "l0": ".name",
        "l2": ".big",
        "content": "article",
        "exclude": ".ad",
    }
    page = read(html, pages=[{"match": "/other/", "l0": "h2"}, rule])
    assert (page.title, outline(page)) == ("Guide", [(2, "s", "Set-up", "inside text\nkept")])


PRODUCT = """<title>Kettle</title><meta name=keywords content="a, b"><meta property="og:day" content="3 May 2024">
    <table><tr><td>Price<td> $1,299.50 </table><ul><li>Red<li>blue</ul><time datetime="01/02/2024"></time>
    <script>var stock = "yes"</script>\x01&#2;"""


@pytest.mark.parametrize(
    ("field", "values"),
    [
        ({"meta": "og:day", "type": "date"}, ["2024-05-03"]),
        (
            {"css": "time", "attribute": "datetime", "type": "date", "format": "%d/%m/%Y"},
            ["2024-02-01"],
        ),
        (
            {"css": "li", "multiple": True, "transform": ["lower", {"map": {"red": "crimson"}}]},
            ["crimson", "blue"],
        ),
        ({"css": "li", "transform": ["trim", "upper"]}, ["RED"]),
        ({"css": "s", "type": "integer", "transform": [{"default": 7}]}, [7]),
        ({"regex": 'stock = "(\\w+)"', "type": "boolean"}, [True]),
        ({"system": "id"}, [urls.key(BASE)]),
        ({"system": "type"}, ["html"]),
        ({"xpath": "count(//li)", "type": "integer"}, [2]),
        (
            {
                "xpath": "/html/body/table/tbody/tr/td[2]",
                "type": "float",
                "transform": [{"replace": ["$", ""]}, {"replace": [",", ""]}],
            },
            [1299.5],
        ),
    ],
)
def test_fields(field, values):
    page = read(PRODUCT, fields={"x": field})
    assert (page.fields["keywords"], page.fields["x"]) == (["a", "b"], values)


def test_a_value_that_does_not_convert_is_reported():
    page = read(PRODUCT, fields={"day": {"css": "time", "attribute": "datetime", "type": "date"}})
    assert (
        page.problems == ['field day: "01/02/2024" is not a valid date'] and page.title == "Kettle"
    )


def test_content_is_not_taken_for_navigation():
    html = """<header><h2>Report</h2><p>By the board</header><div class="shareholders navy"><a href=a>Dividend</a></div>
        <button>How do I renew it?</button><button>Close</button><nav><a href=/>Home</a><p>All of the page's own text is here."""
    assert read(html).text.split("\n")[:4] == [
        "Report",
        "By the board",
        "Dividend",
        "How do I renew it?",
    ]
    assert "own text" in read(html).text


def test_a_css_field_is_the_text_that_a_reader_sees():
    html = "<div>12 Main St<br>Kingston<style>p{}</style></div><time>Friday, Sept. 6th, 2024</time>"
    fields = {"at": {"css": "div"}, "on": {"css": "time", "type": "date"}}
    found = read(html, fields=fields).fields
    assert (found["at"], found["on"]) == (["12 Main St Kingston"], ["2024-09-06"])
