import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from homecrawl.errors import UsageError
from homecrawl.rules.filter_editing import STARTER
from homecrawl.rules.filter_syntax import VERBS
from homecrawl.rules.filters import Filters
from tests.helpers import ROOT


@pytest.mark.parametrize(
    ("line", "hit", "miss"),
    [
        ("exclude tld .nz, .co.uk", "http://a.b.co.uk/", "http://benz/"),
        ("exclude domain ads.example.com", "http://x.ads.example.com/", "http://bads.example.com/"),
        ("EXCLUDE\tExt pdf .ZIP *.jpg", "http://h.com/a.Zip?x=1", "http://h.zip/a?f=b.pdf"),
        ("exclude prefix https://h.com/tag/", "http://www.h.com/Tag/a", "http://h.com/tags"),
        ("exclude prefix /tag/", "http://h.com/tag/a", "http://h.com/a/tag/"),
        ("exclude contains /café/", "http://h.com/a/caf%C3%A9/b", "http://h.com/cafe/"),
        ("exclude suffix ?print=1 # why", "http://h.com/a?print=1", "http://h.com/a?print=12"),
        (r"exclude regex /20\d\d/[A-Z]#?$", "http://h.com/2024/A", "http://h.com/2024/a"),
        ("example.com", "http://www.example.com/", "http://example.com.au/"),
        ("bücher.example", "http://xn--bcher-kva.example/", "http://bucher.example/"),
        (".nz", "http://a.nz/", "http://a.com/b.nz"),
        ("*.zip", "http://h.com/a.zip", "http://h.zip/"),
        ("https://h.com/a/", "http://h.com/a/b", "http://h.com/b/a/"),
        ("localhost:8000", "http://localhost:8000/a", "http://localhost:8001/"),
        ("/calendar/", "http://h.com/a/calendar/1", "http://h.com/calendars"),
    ],
)
def test_each_kind_of_rule(line, hit, miss):
    rules = Filters(f"# first\n{line}").exclude
    assert rules.match(hit).line == 2
    assert rules.match(miss) is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (".zip", '"exclude tld .zip" or "exclude ext zip"'),
        ("calendar", '"exclude contains calendar"'),
        ("report.pdf", "more than one thing"),
        ("exlude domain a.com", "did you mean exclude"),
        ("exclude domian a.com", "did you mean domain"),
        ("exclude domain", "needs a value"),
        ("exclude domain a.com/docs", "use prefix"),
        ("exclude regex (", "not valid"),
        ("exclude contains /a/*/b", "wildcard"),
        ("exclude tld pdf", "did you mean ext"),
        ("follow prefix https://a.com/", "not a kind here"),
    ],
)
def test_a_bad_line_names_its_number_and_the_cure(line, message):
    with pytest.raises(UsageError, match=r"filters\.txt line 2") as error:
        Filters(f"\n{line}")
    assert message in str(error.value)


def test_an_include_prefix_concerns_its_own_host_only():
    filters = Filters("include prefix https://a.com/docs/")
    assert filters.unmet_include("https://a.com/blog/")
    assert not filters.unmet_include("https://a.com/docs/x")
    assert not filters.unmet_include("https://b.com/blog/")
    assert Filters("include contains /en/").unmet_include("https://b.com/fr/")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_notepad_reads_like_a_clean_one(tmp_path, encoding):
    (tmp_path / "f").write_bytes(
        "exclude\tdomain A.com\r\nexclude contains /café/\r\n".encode(encoding)
    )
    values = [rule.value for rule in Filters.read(tmp_path / "f").exclude.rules]
    assert values == ["a.com", "/café/"]


def test_the_starter_is_the_checkouts_file_and_its_examples_are_valid():
    text = STARTER.read_text(encoding="utf-8")
    assert text == (ROOT / "filters.txt").read_text(encoding="utf-8")
    examples = [line[2:] for line in text.split("\n") if line[2:].startswith(tuple(VERBS))]
    assert len(Filters("\n".join(examples)).exclude.rules) == 10


WORDS = [
    *VERBS,
    *VERBS["exclude"],
    "param",
    "a.com",
    ".nz",
    "*.",
    "http://",
    "/",
    "#",
    "(",
    '"',
    ",",
    ":",
    "[",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*WORDS, " ", " ", " ", "\n"]) | st.text(max_size=3), max_size=12))
def test_any_text_gives_rules_or_a_message(parts):
    try:
        filters = Filters("".join(parts))
    except UsageError as error:
        assert str(error).startswith("filters.txt line ")
    else:
        rule = filters.exclude.match("https://a.com/x?y=1")
        assert rule is None or rule.verb == "exclude"


@given(st.lists(st.text("ab/", min_size=1, max_size=6), max_size=150), st.text("ab/", max_size=12))
def test_many_rules_match_as_a_plain_search_would(values, path):
    url = f"http://h/{path}"
    rules = Filters("\n".join(f"exclude contains {value}" for value in values)).exclude
    assert bool(rules.match(url)) == any(value in url for value in values)
