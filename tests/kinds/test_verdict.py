"""Each kind of page, and real content that looks like it."""

import pytest

from homecrawl.kinds.host_profile import learn_profile
from homecrawl.kinds.outline import outline
from homecrawl.kinds.verdict import PageKind, judge
from tests.kinds.pages import PROSE, framed, parsed

ORDINARY = {f"ship{n}": framed(f"Ship {n}", f"<p>{PROSE}Number {n}.") for n in range(20)}
TEASERS = "".join(f'<h2><a href="/ship{n}">Ship {n}</a></h2><p>{PROSE}…' for n in range(3))
LINKS = "".join(f'<li><a href="/ship{n}">The good ship number {n}</a>' for n in range(4))
CHECK = '<script src="https://ct.captcha-delivery.com/c.js"></script>'


def kinds(pages, made_up=None):
    outlines = {path: outline(parsed(html, path)) for path, html in (ORDINARY | pages).items()}
    answer = made_up and outline(parsed(made_up, "no-such-page-3f9a"))
    host = learn_profile(outlines.values(), answer)
    return [judge(outlines[path], host).kind for path in pages]


@pytest.mark.parametrize(
    ("html", "kind"),
    [
        (framed("Oops! That page can’t be found.", "<p>Try a search."), PageKind.NOT_FOUND),
        (framed("404 – Seite nicht gefunden", ""), PageKind.NOT_FOUND),
        (framed("Ошибка 404", "<p>Страница не найдена"), PageKind.NOT_FOUND),
        (framed("Ships", "<p>Sorry, the page you asked for does not exist."), PageKind.NOT_FOUND),
        ("<title>Account Suspended</title>Call your provider.", PageKind.OBSTACLE),
        (f"<title>example.com is for sale</title><p>{PROSE * 8}", PageKind.OBSTACLE),
        (framed("Ship 3", "<p>We cannot reach the database."), PageKind.OBSTACLE),
        (f"<title>Un instant</title><p>Activez JavaScript{CHECK}", PageKind.OBSTACLE),
        (framed("Вход", "<form>Имя <input><input type=password></form>"), PageKind.OBSTACLE),
        ('<title>Ships</title><div id="app"></div><script src="a.js"></script>', PageKind.EMPTY),
        (framed("Diary", "<p>There are no events."), PageKind.EMPTY),
        (framed("IMG_2041", '<img src="a.jpg">'), PageKind.EMPTY),
        (framed("Новости", TEASERS), PageKind.LISTING),
        (framed("2019", LINKS.replace("<li>", "<li>2019-12-29 10:00")), PageKind.LISTING),
        (framed("May 2019", LINKS.replace("<li>", "<dt>Thu 2 May 2019<dd>")), PageKind.LISTING),
        (framed("Fleet", f"<ul>{LINKS}</ul>"), PageKind.LISTING),
    ],
)
def test_a_page_that_shows_its_kind_by_itself(html, kind):
    assert kinds({"page": html}) == [kind]


@pytest.mark.parametrize(
    "html",
    [
        framed("404 Not Found", f"<p>What this status code means. {PROSE * 8}"),
        framed("Why is my account suspended?", "<p>Unpaid dues are the usual cause."),
        framed("Missing dinghy not found", "<p>The search goes on."),
        framed("Form 404", "<p>Use it to register a tender."),
        framed("Maintenance of the north quay", "<p>It is closed until March."),
        framed("Contact", '<p>Write to us.<form><div class="g-recaptcha"></div></form>'),
        framed("Online filing", f"<p>{PROSE * 2}<form><input type=password></form>"),
        framed("Vacancies", "<p>There are no vacancies at present."),
        framed("Organisation chart", '<img src="chart.png">'),
        framed(
            "IMG_2041", '<figure><img src="a.jpg"><figcaption>The old pier</figcaption></figure>'
        ),
        framed("Map of the berths", '<iframe src="/map"></iframe><script></script>'),
        framed("Annual report", '<a href="r.pdf"><img src="icon.png"></a><script></script>'),
        framed("Ship 7", "<p>7<script></script>"),
        framed(
            "A short notice", '<p><a href="/authors/jo">Jo Marsh</a><p>The ferry is late today.'
        ),
        framed("History", f"<p>{PROSE * 9}<h2>See also</h2><ul>{LINKS}</ul>"),
    ],
)
def test_content_that_looks_like_another_kind(html):
    assert kinds({"page": html}) == [PageKind.CONTENT]


def test_the_answer_to_a_made_up_address_shows_missing_pages_in_any_language():
    def missing(path):
        return framed("Hakuna", f"<p>Ukurasa /{path} haupo. Saa 10:{len(path):02}:07")

    pages = {"old-page": missing("old-page"), "real": framed("Hakuna", "<p>Hakuna matata.")}
    assert kinds(pages) == [PageKind.CONTENT] * 2
    assert kinds(pages, missing("no-such-page-3f9a")) == [PageKind.NOT_FOUND, PageKind.CONTENT]


def test_records_are_not_like_a_made_up_record_that_differs_in_figures():
    record = framed("Record", "<p>Tonnage: {}").format
    assert kinds({"r?id=1": record(540)}, made_up=record(0)) == [PageKind.CONTENT]


def test_a_host_that_answers_everything_with_its_home_page_keeps_that_page():
    home = framed("Welcome", "<p>To the registry.")
    assert kinds({"": home, "gone": home}, made_up=home) == [PageKind.CONTENT, PageKind.NOT_FOUND]


def test_days_that_differ_only_in_their_date_are_empty_in_any_language():
    days = {f"cal?d={d}": framed(f"Matukio {d} Machi 2026", "<p>Hakuna kitu") for d in range(1, 8)}
    days["cal?d=9"] = framed("Matukio 9 Machi 2026", "<p>Mashindano ya mashua")
    assert kinds(days) == [PageKind.EMPTY] * 7 + [PageKind.CONTENT]


@pytest.mark.parametrize(
    "page",
    [
        lambda n: framed(f"Rates for {n} March 2026", f"<p>Dollar: 1.{n}"),
        lambda n: framed(f"Dues {2010 + n}", "<p>The dues are forty dollars."),
        lambda n: framed(f"Licence {4000 + n}", "<p>Valid"),
        lambda n: framed(f"Gazette of {n} March 2026", f'<p><a href="{n}.pdf">Download</a>'),
    ],
    ids=["figures", "yearly notice", "records", "downloads"],
)
def test_a_series_of_short_pages_with_facts_is_not_a_calendar(page):
    assert set(kinds({f"p{n}": page(n) for n in range(1, 9)})) == {PageKind.CONTENT}
