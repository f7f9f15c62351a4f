import pytest
from hypothesis import given
from hypothesis import strategies as st

from homecrawl import urls
from homecrawl.extract.html.links import _Resolver

BITS = ["http://", "https://", "a.com", "ü", "/", "//", "../", "./", "?", "&", "#", "%", "%2e", "@"]
BITS += [":", "8080", "[", "]", " ", "\t", "\\", "x", "=", "utm_source=1", ";jsessionid=1", "."]
BITS += ["http://h.com/", "x/", "..", "~", "-", "_"]
hrefs = st.lists(st.sampled_from(BITS), max_size=9).map("".join) | st.text(max_size=30)
bases = st.sampled_from(["http://h.com/", "https://h.com:81/a/b/c.html?q=/1", "http://h.com/a//b/"])


@pytest.mark.parametrize(
    ("given_url", "normal"),
    [
        ("HTTP://Example.COM:80/a/../b#top", "http://example.com/b"),
        ("https://me:secret@example.com/a@b", "https://example.com/a@b"),
        ("http://h.com/?b=1&utm_source=x&a=2&PHPSESSID=3", "http://h.com/?b=1&a=2"),
        ("http://h.com/a;jsessionid=1F?gclid=2", "http://h.com/a"),
        ("http://bücher.example/ä b/", "http://xn--bcher-kva.example/%C3%A4%20b/"),
        ("http://h.com/d/a//b?sid=4&raw", "http://h.com/d/a//b?sid=4&raw"),
        ("mailto:a@b.c", None),
        ("http://[oops/", None),
    ],
)
def test_normalising_is_conservative(given_url, normal):
    assert urls.normalize(given_url) == normal


@given(hrefs, bases)
def test_a_normal_url_stays_as_it_is_and_comes_apart(href, base):
    if url := urls.normalize(href, base):
        assert urls.normalize(url) == url
        assert "#" not in url and "@" not in urls.host(url) and url.isascii()
        assert url.startswith(urls.folder(url)) and url.startswith(
            urls.origin(url) + urls.path(url)
        )
        assert urls.hostname(url) in urls.host(url)


@given(hrefs, bases)
def test_the_shortcut_for_links_agrees_with_plain_joining(href, base):
    assert _Resolver(base, "utf-8")[href] == urls.normalize(href, base)


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.com", "https://example.com/"),
        ("localhost:8000/docs/", "http://localhost:8000/docs/"),
        ("192.168.1.5", "http://192.168.1.5/"),
        ("ftp://example.com", None),
    ],
)
def test_a_typed_url_needs_no_scheme(typed, url):
    assert urls.from_typed(typed) == url


def test_sites_are_told_apart_by_registered_domain():
    names = ["a.b.co.uk", "a.github.io", "gov.jm", "localhost", "127.0.0.1"]
    assert list(map(urls.domain, names)) == ["b.co.uk", *names[1:]]
