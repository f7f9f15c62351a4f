"""Which pages form a group, and look-alikes that must not."""

import pytest

from homecrawl import api
from homecrawl.corpus.build_record import read_records
from homecrawl.workspace import Workspace
from tests.helpers import BASE, fill_cache, found, index_of

TEXT = (
    "<p>The holder of this permit may land fish at any public wharf between dawn and dusk."
    "<p>Nets must be marked with the number of the vessel, and hauled at least once in a day."
    "<p>The permit is to be kept on board, and shown to any officer who asks to see it."
)
A, B = "https://a.example/", "https://b.example/"


def doc(text=TEXT, title="Permit", head="", lang="en"):
    return f'<html lang="{lang}"><title>{title}</title>{head}<h1>{title}</h1>{text}'


def alternates(*urls):
    return "".join(f'<link rel="alternate" hreflang="x{n}" href="{u}">' for n, u in enumerate(urls))


GROUPS = {
    "mirror": {f"{A}m": doc("<p>Short"), f"{B}m": doc("<p>Short")},
    "reprint": {
        f"{A}r": doc(TEXT + "<p>Reprint.<p>Ask for Ann at the front desk of the town hall."),
        f"{B}r": doc(TEXT + "<p>Reprint.<p>Tel 555-0102", "New permits"),
    },
    "counter": {
        "c.aspx": doc("<p>Counted words<p>Kaunta 1"),
        "C.aspx": doc("<p>Counted words<p>Kaunta 2"),
    },
    "print view": {
        "n/5": doc(TEXT + "<p>Five"),
        "print.php?n=5": doc(TEXT + "<p>Five") + "<footer>Printed</footer>",
    },
    "hreflang": {
        "sea": doc("<p>Sea", head=alternates("/mer")),
        "mer": doc("<p>Mer", head=alternates("/sea"), lang="fr"),
    },
    "language folder": {
        "tides": doc("<p>Tides"),
        "fr/tides": doc("<p>Marées", lang="fr"),
        "pt-BR/tides": doc("<p>Marés", lang=""),
    },
    "language parameter": {
        "w?id=1&lang=en": doc("<p>Wind"),
        "w?id=1&lang=es": doc("<p>Viento", lang="es"),
    },
    "versions": {
        "1.0/setup": doc("<p>Old way"),
        "2.0/setup": doc("<p>New way"),
        "latest/setup": doc("<p>New way"),
    },
}
APART = {
    "records": {f"rec{n}": doc(f"{TEXT}<p>Quota: {n} tonnes") for n in (1, 2)},
    "records in words": {
        f"w{n}": doc(f"{TEXT}<p>Words<p>This permit has been {n} by the board.")
        for n in ("revoked", "renewed")
    },
    "offices": {f"office{n}": doc(f"{TEXT}<p>Office<p>Tel 555-010{n}") for n in (1, 2)},
    "years": {
        f"{host}y": doc(f"{TEXT}<p>Yearly", f"Permits {year}")
        for host, year in ((A, 2019), (B, 2026))
    },
    "fees of two towns": {
        f"{host}f": doc(f"{TEXT}<p>The fee for each vessel is {fee} dollars.")
        for host, fee in ((A, 40), (B, 50))
    },
    "departments": {f"{code}/staff": doc(f"<p>The {code} team") for code in ("it", "hr")},
    "sections of an act": {f"act/1.{n}/": doc(f"<p>Rule {n}", f"Section 1.{n}") for n in (1, 2)},
    "hreflang to the home page": {
        f"h{n}": doc(f"<p>Story {n}", head=alternates("/", "/fr/")) for n in (1, 2)
    },
    "numbered pages": {f"item/{n}/": doc(f"<p>Item {n}") for n in (1, 2)},
}


@pytest.fixture(scope="module")
def group_of(tmp_path_factory):
    """The cases have their own hosts, so that the text they share is no site's template."""
    folder, groups = tmp_path_factory.mktemp("variants"), {}
    for n, pages in enumerate((GROUPS | APART).values()):
        urls = [
            (url if "://" in url else BASE + url).replace("://", f"://case{n}.") for url in pages
        ]
        fill_cache(
            folder,
            {
                url: html.replace("permit", f"permit{'x' * n}")
                for url, html in zip(urls, pages.values(), strict=True)
            },
        )
        groups[list(GROUPS | APART)[n]] = urls
    assert api.build(folder).left_out == {}
    records = {record.url: record.group for record in read_records(Workspace(folder))}
    return {name: {records[url] for url in urls} for name, urls in groups.items()}


@pytest.mark.parametrize("name", GROUPS)
def test_variants_form_one_group(group_of, name):
    assert len(group_of[name]) == 1 and None not in group_of[name]


@pytest.mark.parametrize("name", APART)
def test_pages_that_differ_in_their_facts_are_no_group(group_of, name):
    assert group_of[name] == {None}


def test_the_newest_version_is_shown_and_a_filter_finds_an_identical_older_one(tmp_path):
    index = index_of(
        tmp_path, {f"{version}/page": doc("<p>timeout") for version in ("1.9", "1.10")}
    )
    assert found(index, "timeout") == ["1.10/page"]
    assert found(index, "timeout site:example.com/1.9") == ["1.9/page"]
