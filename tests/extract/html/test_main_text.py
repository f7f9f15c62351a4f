"""Main text, secondary text, and what a page says of itself."""

import pytest

from homecrawl.extract.html.decoding import decode_html
from homecrawl.extract.html.links import link_targets
from homecrawl.extract.html.tree import Tree
from tests.kinds.pages import PROSE, parsed

ARTICLE = f"<h1>Register</h1><p>{PROSE * 3}<p>{PROSE * 3}"
TEASER = (
    '<h3><a href="/other">Ferry news</a></h3><p>Extra sailings are planned for the summer holidays.'
)


@pytest.mark.parametrize(
    "html",
    [
        f'{ARTICLE}<div id="comments"><p>Extra remarks from a reader, at some length.</div>',
        f'{ARTICLE}<div class="relatedPosts"><a href="/other">Extra reading</a></div>',
        f'{ARTICLE}<div class="comments">{"<p>Extra remarks from a reader, at some length." * 99}</div>',
        f"{ARTICLE}{TEASER}",
        f"<main>{ARTICLE}</main><div>Extra words beside it</div>",
        f"<div><div>{ARTICLE}</div><span>Extra words in an unnamed box</span></div>",
        f"<table><tr><td>Extra words in a column<td>{ARTICLE}</table>",
        f"{ARTICLE}<p>Photo: Extra Pictures",
        f'{ARTICLE}<dialog>Extra offer</dialog><footer><a href="/">Start</a><br>Extra Street</footer>',
    ],
)
def test_secondary_text_is_kept_apart_from_the_main_text(html):
    page = parsed(html)
    assert PROSE.strip() in page.main_text and "Extra" not in page.main_text
    assert "Extra" in page.text and "Start" not in page.text


@pytest.mark.parametrize(
    "html",
    [
        f'<title>Blog: Ships</title><div class="widget"><h3>Ships</h3><p>Wanted. {PROSE * 4}</div><p>{PROSE * 4}',
        f"<form>{ARTICLE}<p>Wanted</form>",
        f'<h1>Thread</h1><div class="comments"><p>{PROSE * 9}<p>Wanted</div>',
        f'<div class="post tag-share category-comments"><p>Wanted</div>{ARTICLE}',
        f'{ARTICLE}<section id="comments"><h2>Comments</h2><p>Wanted syntax</section>',
        f"<div><h1>Ship</h1><table><tr><td>Wanted<td>7</table><div><p>{PROSE * 9}</div></div>",
        f'<div class="part">{ARTICLE * 3}</div><div class="part"><p>Wanted. {PROSE}</div>',
        f"<article><header><h1>Ship</h1><p>Wanted summary</header><p>{PROSE * 9}</article>",
        f"{ARTICLE}<blockquote>Heave to.<footer>Wanted captain</footer></blockquote>",
        f"<h1>Wanted</h1><main><p>{PROSE * 9}</main>",
        '<h1>Chapter</h1><ul><li><a href="/a">Wanted section</a><li><a href="/b">Other</a></ul>',
    ],
)
def test_main_text_that_looks_secondary(html):
    assert "Wanted" in parsed(html).main_text


@pytest.mark.parametrize(
    ("html", "date"),
    [
        (
            '<meta property="article:published_time" content="2024-03-05T23:00:00-05:00">',
            "2024-03-05",
        ),
        ('<meta name="DC.date" content="5.3.2024">', "2024-03-05"),
        ('<meta name="last-modified" content="Tue, 05 Mar 2024 10:00:00 GMT">', "2024-03-05"),
        (
            '<script type="application/ld+json">{"@graph": [{"datePublished": "2024-03-05"}]}</script>',
            "2024-03-05",
        ),
        (
            '<time datetime="2025-01-01"></time><time class="published">March 5th, 2024</time>',
            "2024-03-05",
        ),
        ('<main><nav><ul><li><time datetime="2024-03-05"></time></ul></nav></main>', "2024-03-05"),
        (
            '<main><nav><li><a href=/b>Other</a><time datetime="2024-03-05"></time></nav></main>',
            None,
        ),
        ('<aside><li><time datetime="2024-03-05">Today</time></aside><main><p>Text</main>', None),
        ('<meta name="date" content="03/05/2024">', None),
        (
            '<meta name="date" content="1970-01-01"><script type="application/ld+json">{oops</script>',
            None,
        ),
        (
            '<p>It opened on 5 March 2024.<div class="comment"><time datetime="2024-03-06"></time></div>',
            None,
        ),
    ],
)
def test_a_date_is_one_that_the_page_states_of_itself(html, date):
    assert parsed(html).fields.get("date", [None]) == [date]


@pytest.mark.parametrize(
    ("html", "path", "language"),
    [
        ('<html lang="pt_BR"><p>Text', "de-DE/a", "pt-br"),
        ("<p>Text", "de-DE/a", "de-de"),
        ("<p>Text", "a?lang=fr", "fr"),
        (f"<p>{PROSE}", "it/staff", "en"),
        ("<p>Die Gebühren sind bei der Abholung zu zahlen, und nicht vorher.", "a", "de"),
        ("<p>Мы не принимаем заявления, если они уже были поданы вчера.", "a", "ru"),
        ("<p>図書館は月曜日に休みです。", "a", "ja"),
        ("<p>图书馆星期一休息。", "a", "zh"),
        ("<p>Kettle 1200 W", "a", None),
    ],
)
def test_a_language_is_declared_or_else_shown_by_the_url_or_the_text(html, path, language):
    assert parsed(html, path).fields.get("lang", [None]) == [language]


def test_a_query_in_a_link_is_encoded_like_its_page():
    body = '<a href="/Омск?city=Омск">x</a>'.encode("cp1251")
    source = decode_html("https://a.example/", "text/html; charset=windows-1251", body)
    assert link_targets(Tree("https://a.example/", source, "")) == [
        "https://a.example/%D0%9E%D0%BC%D1%81%D0%BA?city=%CE%EC%F1%EA"
    ]
