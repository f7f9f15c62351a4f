"""Results on an untidy web of many hosts, with default settings."""

import pytest

from homecrawl import api
from homecrawl.corpus.build_record import read_record, variants_of
from homecrawl.reasons import Reason
from homecrawl.workspace import Workspace
from tests.government_web import address, answer, crawl_it
from tests.server import Site


class Web:
    def __init__(self, site, folder):
        self.site, self.workspace, self.index = site, Workspace(folder), api.open_index(folder)

    def short(self, url):
        name = url.partition("#")[0].removeprefix("http://").removeprefix("www.")
        return name.replace(f".localhost:{self.site.server_port}", "")

    def results(self, query, limit=10):
        return {self.short(r.url): r for r in self.index.search(query, limit).results}

    def top(self, query, limit=10):
        return [self.short(r.url) for r in self.index.search(query, limit).results]

    def record(self, name):
        host, _, path = name.partition("/")
        return read_record(self.workspace, f"{address(self.site, host)}/{path}")


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    site, folder = Site(fallback=answer), tmp_path_factory.mktemp("government")
    try:
        crawl_it(site, folder)
    finally:
        site.stop()
    api.build(folder)
    return Web(site, folder)


@pytest.mark.parametrize("topic", ["tax", "visa", "passport", "tourism"])
def test_a_topic_finds_articles_and_at_most_the_first_page_of_its_tag(web, topic):
    archives = [url for url in web.top(topic, 200) if url[:5] == "news/" and "story" not in url]
    assert archives == [f"news/tag/{topic}/"]


def test_text_that_an_archive_borrows_finds_its_article(web):
    assert all("/story-" in url for url in web.top("senator radio site:news.localhost", 200))
    assert web.record("news/tag/visa/").verdict.kind == "listing"


def test_a_hub_is_found_by_its_own_words(web):
    assert web.record("gov/services").verdict.kind == "listing"
    assert web.top("alphabetically") == ["gov/services"]


@pytest.mark.parametrize(
    ("page", "reason", "link_text"),
    [
        ("tax/Old.aspx", Reason.NOT_FOUND, "amnesty"),
        ("archives/", Reason.OBSTACLE, "suspended"),
        ("gov/protected", Reason.OBSTACLE, "moment"),
    ],
)
def test_error_pages_that_answer_200_are_left_out(web, page, reason, link_text):
    assert web.record(page).refusal.reason is reason
    assert page not in web.top(link_text)


def test_an_empty_calendar_and_attachment_pages_give_no_results(web):
    assert web.top("planned") == web.top("img") == []
    assert len(web.top("regatta")) == 3


def test_one_page_at_many_addresses_is_one_result(web):
    assert [url.lower().partition("?")[0] for url in web.top("compliance")] == ["tax/fees.aspx"]
    assert len(variants_of(web.workspace, web.record("tax/Income.aspx"))) == 1


def test_a_press_release_on_five_sites_is_one_result_and_each_contact_is_found(web):
    assert len(web.top("seedlings")) == 1
    for name, host in {"perpetua": "health", "ignatius": "labour", "bartholomew": "gov"}.items():
        assert web.top(name) == [f"{host}/release"]


@pytest.mark.parametrize(
    ("query", "home"),
    [("passport", "passports"), ("tax", "tax"), ("tourism", "tourism"), ("revenue house", "tax")],
)
def test_a_site_is_found_by_its_name_and_by_what_others_call_it(web, query, home):
    assert {f"{home}/", f"{home}/Default.aspx"} & set(web.top(query, 2))


def test_the_newest_notice_comes_first_unless_a_year_is_asked_for(web):
    notices = list(web.results("passport fees", 3).values())
    assert [notice.date for notice in notices] == ["2026-04-01", "2019-04-01", "2015-04-01"]
    assert web.top("passport fees 2015")[0] == "passports/notices/2015"


def test_results_with_one_name_show_their_sites(web):
    names = {r.site_name for r in web.results("careers").values() if r.name == "Careers"}
    assert names == {f"Ministry of {n}" for n in ("Health", "Labour", "Works")} | {
        "Tax Administration"
    }


def test_a_description_that_many_pages_share_is_not_theirs(web):
    assert web.top("archipelago") == []
    assert "waterfalls" in web.results("waterfalls")["tourism/waterfalls"].snippet


def test_a_document_is_named_by_its_row_and_has_its_own_date(web):
    form = web.results("exporters")["tax/f17.pdf"]
    assert form.name.startswith("Application for a zero rating")
    assert (form.filetype, form.date) == ("pdf", "2024-03-05")


@pytest.mark.parametrize(
    ("query", "name"), [("playas", "Playas"), ("diving", "Diving"), ("cuisine", "Cuisine")]
)
def test_what_a_site_puts_around_a_link_is_not_in_the_name(web, query, name):
    assert web.index.search(query).results[0].name == name


@pytest.mark.parametrize(
    ("language", "page"), [("es", "es/beaches"), ("de", "de-DE/beaches"), ("fr", "plages")]
)
def test_a_language_is_known_by_markup_folder_or_text(web, language, page):
    assert web.top(f"lang:{language}") == [f"tourism/{page}"]


def test_a_comment_is_found_but_is_in_a_snippet_only_for_its_own_words(web):
    assert "Who will pay" in next(iter(web.results('"who will pay"').values())).snippet
    assert not any("Who will pay" in r.snippet for r in web.results("senator").values())
