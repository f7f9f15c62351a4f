"""Bytes to text, and what kind of file they are."""

import io

import docx
import pytest
from docx.oxml import parse_xml
from hypothesis import given
from hypothesis import strategies as st

from homecrawl import api, urls
from homecrawl.extract.documents import read_document
from homecrawl.extract.file_types import sniff
from homecrawl.extract.html.decoding import decode_html
from homecrawl.extract.sitemap import read_sitemap
from homecrawl.settings import load_settings
from tests.helpers import BASE, write
from tests.pdf import pdf
from tests.server import Reply, page

PIECES = [
    b"<meta",
    b"<META",
    b" charset=",
    b'"',
    b"<!--",
    b">",
    b"/>",
    b"<?xml ",
    b"<script",
    b"\xe9",
]


@given(st.lists(st.sampled_from(PIECES), max_size=6))
def test_no_ending_breaks_a_decoder(pieces):
    body = b"kettle " + b"".join(pieces)
    assert decode_html(BASE, "", body).text.startswith("kettle")
    assert read_document(BASE, "txt", "", body, {}).text.startswith("kettle")
    assert list(read_sitemap(BASE, body, 999)) == []


def test_a_meta_tag_in_plain_text_does_not_choose_the_encoding(tmp_path):
    text = "<meta charset=koi8-r> café"
    write(tmp_path / "homecrawl.toml", f'index.title = "{text}"')
    assert load_settings(tmp_path / "homecrawl.toml").index.title == text
    assert read_document(BASE, "txt", "text/plain", text.encode(), {}).text == text


def test_a_sitemap_is_read_in_the_encoding_that_it_declares():
    text = '<?xml version="1.0" encoding="ISO-8859-2"?><urlset><url><loc>/ř</loc></url></urlset>'
    assert [item.url for item in read_sitemap(BASE, text.encode("latin2"), 999)] == [
        f"{BASE}%C5%99"
    ]


def test_only_a_links_query_takes_the_pages_encoding():
    link = urls.with_encoded_query("/Омск?city=Омск&x=雪#Омск", "cp1251")
    assert link == "/Омск?city=%CE%EC%F1%EA&x=%26%2338634%3B#Омск"
    assert urls.with_encoded_query("?city=Омск", "utf-16-le") == "?city=Омск"


def test_pages_that_browsers_read_are_indexed(serve, tmp_path):
    xhtml = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="a.js"/></head><body><p>%s</p></body></html>'
    routes = {
        "/cut": '<p>kettle <a href="/more">more</a><meta',
        "/x": Reply(200, xhtml % "<![CDATA[teapot]]>", {"Content-Type": "application/xhtml+xml"}),
        "/y": xhtml % "saucer",
        "/z": Reply(200, xhtml % "strainer", {"Content-Type": "text/xml"}),
        "/a.pdf": Reply(200, "\r\n0\r\n" + pdf("dredging"), {"Content-Type": "application/pdf"}),
    }
    site = serve(routes | {"/": page("home", *routes), "/more": "<p>spoon"})
    write(tmp_path / "homecrawl.toml", "crawl.documents = true")
    api.crawl(site.url, dir=tmp_path)
    api.build(tmp_path, jobs=1)
    words = ["kettle", "spoon", "teapot", "saucer", "strainer", "dredging"]
    assert [word for word in words if not api.search(word, dir=tmp_path).total] == []


def test_html_that_only_speaks_of_xhtml_or_pdf_stays_as_it_is():
    html = (
        """<?xml version="1.0"?><script>write('<script src="a"/>')</script><!-- <title/> --><br/>"""
    )
    assert decode_html(BASE, "text/html", html.encode()).text == html
    quoted = b"<p>A file starts:<pre>%PDF-1.7\n1 0 obj"
    assert sniff(BASE, "text/html", quoted, False) == "html"
    assert (
        sniff(BASE, "text/plain", b"Each such file starts with %PDF-1.7\n1 0 obj", False) == "txt"
    )
    assert sniff(f"{BASE}a.pdf", "", b"<b>Warning</b>: x\n%PDF-1.7\n1 0 obj", False) == "pdf"


def run(text):
    return f"<w:r><w:t xml:space='preserve'>{text}</w:t></w:r>"


BOX = f"<w:txbxContent><w:p>{run('boxed')}</w:p></w:txbxContent>"


@pytest.mark.parametrize(
    ("inside", "text"),
    [
        (
            f"<w:ins>{run('new')}</w:ins><w:del><w:r><w:delText>old</w:delText></w:r></w:del>",
            "a new",
        ),
        (f"<w:moveFrom>{run('moved')}</w:moveFrom><w:moveTo>{run('moved')}</w:moveTo>", "a moved"),
        (f"<w:sdt><w:sdtContent>{run('control')}</w:sdtContent></w:sdt>", "a control"),
        (f"<w:smartTag>{run('Kings')}</w:smartTag>{run('ton')}", "a Kingston"),
        (f"<w:fldSimple w:instr='DATE'>{run('May')}</w:fldSimple>", "a May"),
        (
            f"<w:r><w:instrText>PAGE</w:instrText></w:r>{run('7')}<w:r><w:tab/></w:r>{run('8')}",
            "a 7 8",
        ),
        (
            f"<w:r><mc:AlternateContent><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent></w:r>",
            "a\nboxed",
        ),
    ],
    ids=range(7),
)
def test_each_piece_of_a_word_document_is_read_once(inside, text):
    document, data = docx.Document(), io.BytesIO()
    names = f'{docx.oxml.ns.nsdecls("w")} xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    document.element.body.insert(0, parse_xml(f"<w:p {names}>{run('a ')}{inside}</w:p>"))
    section = document.sections[0]
    section.header.paragraphs[0].text = section.first_page_header.paragraphs[0].text = "Ministry"
    document.save(data)
    assert read_document(BASE, "docx", "", data.getvalue(), {}).text == f"{text}\nMinistry"


@pytest.mark.parametrize(
    ("name", "start", "kind"),
    [
        ("post", b"<!-- title: Tea -->\n# Tea", None),
        ("index.md", b"<!-- title: Tea -->\n<p>Tea", None),
        ("data", b"<?xml version='1.0'?><prices>", None),
        ("post", b" <!-- a --><!-- b -->\n<!DOCTYPE html>", "html"),
        ("post", b"<P>Tea", "html"),
        ("post", b"<!--" + b" licence" * 200, "html"),
    ],
    ids=range(6),
)
def test_an_unlabelled_file_is_html_only_if_it_starts_as_html_does(name, start, kind):
    assert sniff(BASE + name, "application/octet-stream", start, False) == kind
