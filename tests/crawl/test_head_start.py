"""A crawl with time to spare parses its pages for the build, and the build cannot tell."""

import shutil

import pytest

from homecrawl import api
from homecrawl.workspace import Workspace
from tests.helpers import cached, cli, found, tree_bytes, write
from tests.server import Reply, page

PAGES = 40
POLITE = "--delay", 0.05


@pytest.fixture
def site(serve):
    def article(request):
        name = request.path.strip("/")
        text = f"Notice {name} tells of the harbour{name}. <b class=fee>{len(name)}</b>"
        headers = {"X-Robots-Tag": "noindex"} if name == f"n{PAGES - 1}" else {}
        return Reply(200, page(text, ("/", "Port office"), title=f"Notice {name}"), headers)

    links = [(f"/n{n}", f"Notice n{n}") for n in range(PAGES)]
    return serve({"/": page("The port office", *links)}, article)


def assert_same_as_a_fresh_build(folder):
    built = tree_bytes(folder / "site")
    for derived in (folder / "site", Workspace(folder).parsed):
        shutil.rmtree(derived)
    assert api.build(folder).parsed == len(cached(folder))
    assert tree_bytes(folder / "site") == built


def test_the_build_parses_only_what_the_crawl_has_not(site, tmp_path):
    write(tmp_path / "homecrawl.toml", '[fields.fee]\nxpath = "//b"\ntype = "integer"')
    assert cli(tmp_path, "crawl", site.url, *POLITE).returncode == 0
    result = api.build(tmp_path)
    assert result.parsed < PAGES
    assert result.left_out == {"noindex": 1}
    assert len(found(api.open_index(tmp_path), "fee:3", limit=PAGES)) == PAGES - 11
    assert_same_as_a_fresh_build(tmp_path)


def test_other_settings_have_the_pages_parsed_again(site, tmp_path):
    cli(tmp_path, "crawl", site.url, *POLITE)
    write(tmp_path / "homecrawl.toml", '[fields.fee]\ncss = ".fee"')
    assert api.build(tmp_path).parsed == PAGES + 1


def test_the_crawl_leaves_the_store_alone_during_a_build(site, tmp_path):
    with Workspace(tmp_path).indexing():
        assert cli(tmp_path, "crawl", site.url, *POLITE).returncode == 0
    assert api.build(tmp_path).parsed == PAGES + 1


def test_a_damaged_store_is_replaced(site, tmp_path):
    write(Workspace(tmp_path).parsed / "pages.db", "not a database " * 100)
    assert cli(tmp_path, "crawl", site.url, *POLITE).returncode == 0
    result = api.build(tmp_path)
    assert result.parsed < result.pages == PAGES


def test_a_field_that_hangs_is_left_for_the_build_to_report(site, tmp_path):
    write(tmp_path / "homecrawl.toml", "[fields.slow]\nregex = '((a|aa)+)$'")
    site.routes[f"/n{PAGES - 5}"] = page("a" * 60 + "!", "/")
    assert cli(tmp_path, "crawl", site.url, *POLITE).returncode == 0
    assert len(cached(tmp_path)) == PAGES + 1
    assert "fields.slow.regex" in cli(tmp_path, "index").stderr


def test_links_in_a_shadow_root_are_found_without_a_full_parse(site, tmp_path):
    shadow = "<template shadowrootmode=open><a href=/inside>Inside</a></template>"
    site.routes[f"/n{PAGES - 5}"] = page(f"The harbour dues{shadow}", "/", title="Dues")
    api.crawl(site.url, dir=tmp_path)
    assert f"{site.url}/inside" in cached(tmp_path)


def test_a_page_that_is_too_much_for_a_full_parse_still_gives_its_links(site, tmp_path):
    write(tmp_path / "homecrawl.toml", '[fields.all]\nxpath = "count(//i[count(//i[//i]) > 0])"\n'
          "[limits]\nparse_seconds = 0.5")  # fmt: skip
    site.routes[f"/n{PAGES - 2}"] = page("<i>x</i>" * 2000, "/beyond")
    cli(tmp_path, "crawl", site.url, *POLITE)
    assert f"{site.url}/beyond" in cached(tmp_path)
