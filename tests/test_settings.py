"""homecrawl.toml and sites.txt."""

import re

import msgspec
import pytest

from homecrawl import settings
from homecrawl.errors import UsageError
from homecrawl.extract.fields import check_selectors
from homecrawl.rules.sites import Site, read_sites, save_sites
from homecrawl.settings import CrawlSettings, load_settings
from tests.helpers import ROOT, write


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[crawl]\nmax_page = 3", "did you mean `max_pages` in [crawl]"),
        ("delay = 1", "did you mean `delay` in [crawl]"),
        ("[crawl]\ndelay = -1", "crawl.delay"),
        ("[crawl\n", "not valid TOML"),
        ('[index]\naccent = "red;}"', "accent"),
        ('[fields.price]\ncss = "b"\ntype = "money"', "fields.price.type"),
        ('[fields.price]\ntype = "float"', "exactly one of"),
        ('[fields.price]\ncss = "b["', 'fields.price.css: "b["'),
        ('[fields.price]\nxpath = "//["', "fields.price.xpath"),
        ('[fields.price]\nregex = "("', "fields.price.regex"),
        ('[[pages]]\nexclude = ["nav", ">>"]', "pages[0].exclude"),
        ('[hosts."a.com"]\npasword = "x"', "hosts.a.com"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    write(tmp_path / "homecrawl.toml", text)
    with pytest.raises(UsageError, match=re.escape(message)):
        check_selectors(load_settings(tmp_path / "homecrawl.toml"))


def test_every_setting_is_documented():
    text = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    for section in settings.Section.__subclasses__():
        for field in msgspec.structs.fields(section):
            assert re.search(rf"[`\[{{ \n]{field.name}(?:[`\].]| =)", text), field.name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_sites_as_people_type_them(tmp_path, encoding):
    lines = ["# mine", "Example.COM/docs/\tDepth = 2  SCOPE=Host # why", '"localhost:8000"', ""]
    (tmp_path / "sites.txt").write_bytes("\r\n".join(lines).encode(encoding))
    assert read_sites(tmp_path / "sites.txt", CrawlSettings()) == [
        Site("https://example.com/docs/", "host", 2, 0),
        Site("http://localhost:8000/", "path", 0, 0),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "a.com b.com",
        "a.com depth=x",
        "a.com dept=1",
        "./public",
        "https://me:pw@a.com/",
        "a.com,b.com",
    ],
)
def test_a_bad_site_line_is_named(tmp_path, line):
    write(tmp_path / "sites.txt", f"ok.com\n{line}")
    with pytest.raises(UsageError, match=r"sites\.txt line 2") as error:
        read_sites(tmp_path / "sites.txt", CrawlSettings())
    assert "pw" not in str(error.value)


def test_flags_are_saved_and_comments_stay(tmp_path):
    path = tmp_path / "sites.txt"
    write(path, "# mine\na.com depth=1 # why")
    save_sites(path, ["b.com", "https://a.com/"], {"hops": None})
    save_sites(path, [], {"depth": 3})
    expected = "# mine\nhttps://a.com/ depth=3 # why\nhttps://b.com/ depth=3\n"
    assert path.read_text(encoding="utf-8") == expected
