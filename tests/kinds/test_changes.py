"""Telling news about a page from an accident to its host."""

import random

import pytest

from homecrawl.kinds.changes import Change, compare, judge_changes
from homecrawl.kinds.host_profile import learn_profile
from homecrawl.kinds.outline import outline
from tests.kinds.pages import PROSE, framed, parsed

PAGES = 12


def record(n):
    return framed(f"Record {n}", f"<p>Tonnage<p>{500 + 7 * n}<p>Berth<p>{900 + n}")


def article(n):
    words = random.Random(n).choices(
        PROSE.split() + [f"word{n}{c}" for c in "abcdefghijklmnop" * 3], k=60
    )
    return framed(f"Article {n}", f"<p>{' '.join(words)}")


def adverts(n):
    offers = random.Random(n).sample(
        ["loans", "hotels", "flights", "casino", "shoes", "diets", "cars", "pills"], 5
    )  # noqa: SIM905
    return (
        f"<title>{offers[0]}</title><p>Tovuti hii inauzwa<p>Best {' and cheap '.join(offers)} {n}"
    )


def changes(old, new, changed=PAGES):
    before = [parsed(old(n), f"p{n}") for n in range(PAGES)]
    differences = [compare(before[n], parsed(new(n), f"p{n}")) for n in range(changed)]
    verdicts = judge_changes(differences, PAGES, learn_profile(map(outline, before)))
    return {verdict.change for verdict in verdicts}


@pytest.mark.parametrize("old", [record, article])
@pytest.mark.parametrize("changed", [3, PAGES])
@pytest.mark.parametrize(
    "notice",
    [
        lambda n: framed(f"Record {n}", f"<p>Hifadhidata haipatikani kwa sasa, kosa {n * 977}"),
        lambda n: f'<title>Record {n}</title><div id="app"></div><script src="a.js"></script>',
        lambda n: f"<title>Subiri</title><meta name=robots content=noindex><p>Tunakagua /p{n}",
        adverts,
    ],
    ids=["error in the template", "script shell", "bot check", "parking"],
)
def test_pages_that_turn_alike_in_any_language_are_an_obstacle(old, notice, changed):
    assert changes(old, notice, changed) == {Change.OBSTACLE}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (record, lambda n: record(n).replace("<p>5", "<p>8")),
        (
            lambda n: record(n) + "<p>" + ["open", "pending"][n % 2],
            lambda n: record(n) + "<p>closed",
        ),
        (lambda n: framed(f"Tender {n}", "<p>open"), lambda n: framed(f"Tender {n}", "<p>closed")),
        (
            lambda n: framed("Tender", f"<p>Tender {n} for {n * 77} dollars is open to bids."),
            lambda n: framed("Tender", f"<p>Tender {n} for {n * 77} dollars is closed."),
        ),
        (article, lambda n: "<p>Service unavailable on Sunday" + article(n)),
        (article, lambda n: article(n).replace("Registry of Ships", "The new Maritime Registry")),
    ],
    ids=["figures", "status", "status alone", "status in a sentence", "banner", "redesign"],
)
def test_real_changes_to_every_page_are_taken(old, new):
    assert changes(old, new) == {Change.CHANGED}


def test_pages_that_were_cached_during_an_outage_are_replaced_when_it_ends():
    outage = framed("Samahani", "<p>Tovuti haipatikani kwa sasa")
    back = framed("Picha", "<p>A photograph from the opening of the new pier")
    assert changes(lambda n: outage, lambda n: back) == {Change.REWRITTEN}


def test_pages_that_are_each_rewritten_around_their_own_code_are_not_alike():
    old, new = (lambda n, edition=edition: f"<p>{f'item{n}{edition} ' * 30}" for edition in "ab")
    assert changes(old, new) == {Change.REWRITTEN}


@pytest.mark.parametrize(
    ("new", "change"),
    [
        (lambda n: article(n + 100), Change.REWRITTEN),
        (lambda n: framed(f"Article {n}", "<p>Withdrawn."), Change.LOST_MOST),
        (lambda n: framed("Page not found", ""), Change.NOT_FOUND),
        (lambda n: "<title>Just a moment...</title>", Change.OBSTACLE),
    ],
)
def test_one_page_that_loses_its_text(new, change):
    assert changes(article, new, changed=1) == {change}


@pytest.mark.parametrize(
    "counter", ["<p>Visitors: {}", "<p>Wageni {}", "<p>10:15:{}", "<!-- {} -->"]
)
def test_a_counter_or_a_clock_is_no_change(counter):
    def at(moment):
        return lambda n: article(n) + counter.format(moment + n)

    assert changes(at(10), at(40)) == {Change.SAME}


def test_stubs_that_become_articles_are_rewritten():
    def bare_article(n):
        return f"<title>Article {n}</title><p>" + " ".join(f"word{n}{c}" for c in "abcdefghij" * 4)

    assert changes(lambda n: "<title>Soon</title><p>To follow", bare_article) == {Change.REWRITTEN}
