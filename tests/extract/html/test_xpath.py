"""A path gives the same on the part of a page that it needs as on the whole page."""

import random

import pytest

from homecrawl.extract.html.xpath import XPathReader
from tests.extract.html.test_whole_page import real_pages
from tests.helpers import needs_data

PATHS = [
    "//h1",
    "//title",
    "//li",
    "//td",
    "//body/div[2]",
    "//table/tbody/tr[last()]/td[1]",
    '//*[@id="main"]//a/@href',
    "//div[contains(@class, 'content')]/p[1]/text()",
    "//meta[@name='description']/@content",
    "//a[starts-with(@href,'#')][@class]",
    "//option[@selected]",
]
PADDING = f"<!--{'x' * 5000}-->"  # a part is used only where it is shorter than the page


def texts(html, path):
    found = XPathReader(html + PADDING).evaluate(path)
    strings = (item.xpath("string()") if hasattr(item, "tag") else item for item in found)
    return [" ".join(text.split()) for text in strings if text.strip()]


def assert_same_as_on_the_whole_page(html, path):
    assert texts(html, path) == texts(html, f"({path})"), path  # brackets need the whole page


@pytest.mark.parametrize(
    ("html", "path", "expected"),
    [
        ("<table><tr><th>Fee<td>40</table>", "//th/following-sibling::td", ["40"]),
        ("<table><tr><th>Fee<td>40</table>", "//td", ["40"]),
        ("<ul><li>a<li>b</ul><ul><li>c<li>d</ul>", "//li[2]", ["b", "d"]),
        ("<p id=a>one<p>two", "//p[not(@id)]", ["two"]),
        ("<div>one<b>two</b></div>", "//b/..", ["onetwo"]),
        ("<h1>one</h1><h2>two</h2>", "//h1 | //h2", ["one", "two"]),
        ("<div>a<div>b</div></div>", "//div", ["ab", "b"]),
        ("<title>Page</title><svg><title>Icon</title></svg>", "//title", ["Page"]),
        ("<p class='prices'>1<p class='&#112;rice'>2", "//p[@class='price']", ["2"]),
        ("<TEMPLATE><b>later</b></TEMPLATE>", "//b", ["later"]),
        ("<p>text", "//h1", []),
    ],
)
def test_paths(html, path, expected):
    assert texts(html, path) == expected


def test_on_seeded_pages():
    chance = random.Random(0)
    tags = ["div", "div id=main", "div class='content x'", "p", "ul", "li", "h1", "a href=#n class"]
    parts = [f"<{tag}>" for tag in tags] + ["</div>", "</ul>", "<table><tr><td>x<td>y</table>"]
    for _ in range(40):
        html = "".join(chance.choice([*parts, f" w{n} "]) for n in range(30))
        for path in PATHS:
            assert_same_as_on_the_whole_page(html, path)


@needs_data("pages")
def test_on_real_pages():
    for _, html in real_pages():
        reader = XPathReader(html)  # it builds the whole tree once
        for path in PATHS:
            whole = reader.evaluate(f"count({path})")
            assert len(reader.evaluate(path)) == whole, path
