import pytest

from homecrawl.index.analysis.naming import LinkText, choose_name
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
