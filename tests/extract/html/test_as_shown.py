"""A page's text is what a reader sees or hears."""

import pytest

from tests.helpers import found, index_of
from tests.kinds.pages import parsed

FINDS = {
    '<span class="block">harbour</span><span class="block">dues</span>': "harbour dues",
    "<span>tide</span><span>gauge</span>": "tide gauge tidegauge",
    "<span>Gov</span><span>ernment</span>": "government",
    "<b>L</b>ighthouse": "lighthouse",
    "Muñoz<sup>1</sup>": "muñoz",
    "CO<sub>2</sub>": "co2",
    '<button aria-expanded="false">Boat licences</button>': "licences",
    "<p>Text<button>Book pilotage</button>": "pilotage",
    '<p>Text<img src="a.jpg" alt="A dredger at work">': "dredger",
    '<my-card><template shadowrootmode="open"><p>Capstan</p></template></my-card>': "capstan",
    "<p>Text<svg><text>Sandbank</text></svg>": "sandbank",
    "<ruby>灯台<rt>とうだい</rt></ruby>です": "灯台 とうだい",
    "<p>Text<select><option>Trawler<option>Yacht</select>": "trawler yacht",
    '<span aria-hidden="true">Chandlery</span>': "chandlery",
}


def test_what_is_shown_or_read_aloud_finds_its_page(tmp_path):
    index = index_of(tmp_path, {str(n): html for n, html in enumerate(FINDS)})
    for n, queries in enumerate(FINDS.values()):
        for query in queries.split():
            assert found(index, f"{query} ") == [str(n)] and not index.search(f"{query} ").corrected


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<span class="d-block">harbour</span><span class="d-block">dues</span>', "harbour dues"),
        ('<a href="/a">Boats</a><a href="/b">ferries</a>', "Boats ferries"),
        ("<strong>Next</strong><span>Tides</span>", "Next Tides"),
        (
            "<p>40 m<sup>2</sup> on the 1<sup>st</sup>, as <code>NULL</code>s",
            "40 m2 on the 1st, as NULLs",
        ),
        ('<h2>Dues<span aria-hidden="true">link</span><button>Copy</button></h2>', "Dues"),
        ('<p><i class="material-icons">anchor</i> Moorings', "Moorings"),
        (
            '<span class="katex-mathml"><math><mi>x</mi><annotation>\\chi</annotation></math></span>'
            '<span class="katex-html" aria-hidden="true">x</span>',
            "x",
        ),
        (
            '<table><td class="linenos"><pre>1\n2</pre><td><pre>a\nb<button>Copy</button></pre></table>',
            "a b",
        ),
        ('<p>Text<img alt="IMG_1.jpg"><template><p>Never shown</template>', "Text"),
    ],
)
def test_the_text_reads_as_it_is_shown(html, text):
    assert parsed(html).text == text
