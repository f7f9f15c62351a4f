import pytest

from homecrawl.index.analysis.naming import LinkText, choose_name, spelt_out
from tests.helpers import BASE, index_of
from tests.server import page

LONG = "How to apply for, renew or replace an adult passport when you live in another country"


@pytest.mark.parametrize(
    ("link", "title", "name"),
    [
        ("click here", "Passport fees", "Passport fees"),
        ("https://example.com/p", "Passport fees", "Passport fees"),
        ("Section 5.3", "Constraints", "Constraints"),
        ("Passport fees", "Untitled", "Passport fees"),
        ("Passport fees", "404", "Passport fees"),
        ("Travel documents", "Passport fees", "Travel documents + Passport fees"),
        ("30 November - Passport fees", "Passport fees", "Passport fees"),
        ("fees", "Passport fees", "Passport fees"),
        ("Passport fees for children", "Passport fees", "Passport fees for children"),
        ("the table", "Tables", "Tables"),
        ("Travel documents", LONG, LONG),
        ("read more", "Untitled Document", "The heading"),
    ],
)
def test_a_name_from_a_link_text_and_a_title(link, title, name):
    assert choose_name(BASE, title, False, "The heading", [LinkText(link, 1, 1, False)]) == name


def test_with_nothing_better_the_link_text_or_the_address_is_the_name():
    assert choose_name(f"{BASE}a", "", False, "", []) == "example.com/a"
    assert choose_name(f"{BASE}a", "Untitled", False, "", [LinkText("More", 1, 1, True)]) == "More"


def test_an_arrow_is_no_name():
    assert choose_name(f"{BASE}2021/10/", "10", False, "", [LinkText("→", 1, 1, False)]) == "10"


@pytest.mark.parametrize(
    ("title", "heading", "name"),
    [
        ("Guides/lost-passport", "Lost passport", "Lost passport"),
        ("TCP/IP", "Networks for beginners", "TCP/IP"),
        ("pg_dump", "pg_dump", "pg_dump"),
    ],
)
def test_a_title_that_is_a_path_gives_way_to_the_heading_that_spells_it_out(title, heading, name):
    assert spelt_out(title, heading) == name


def test_links_by_a_pages_title_add_nothing_to_it_and_other_texts_do(tmp_path):
    def score(folder, text):
        padding = "other " * (4 - len(text.split()))  # so that the pages' lengths stay the same
        pages = {"a": page("quay", title="Harbour dues"), "b": page(padding, ("a", text))}
        results = index_of(tmp_path / folder, pages).search("dues").results
        return next(result.score for result in results if result.url == f"{BASE}a")

    assert score("title", "Harbour dues") == score("next", "Next: Harbour dues")
    assert score("title", "Harbour dues") < score("other", "Dues for yachts")


def test_names_on_a_site(tmp_path):
    def titled(title, *links):
        return page(f"word {title} {len(links)}", *links, title=f"{title} | Harbour Office")

    pages = {
        "": titled(
            "Home", ("a#part", "Fragment text"), ("b", "Dues"), ("s1", "Mooring"), ("a", "Onwards")
        ),
        "a": titled("Pilots", ("b", "Berth charges"), ("c", "Onwards"), ("s2", "Fuel")),
        "b": titled("Untitled", ("s1", "Onwards"), ("s3", "Water")),
        "c": titled("Tides", ("b", "Berth charges")),
    }
    pages |= {f"s{n}": titled("Services") + f"<p>service{n}" for n in (1, 2, 3)}
    names = {
        r.url.removeprefix(BASE): r.name for r in index_of(tmp_path, pages).search("word").results
    }
    assert names == {
        "": "Harbour Office",
        "a": "Pilots",
        "b": "Berth charges",
        "c": "Tides",
        "s1": "Mooring",
        "s2": "Fuel",
        "s3": "Water",
    }
