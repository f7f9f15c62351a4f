import pytest

from homecrawl.crawl.politeness.robots import Rules


@pytest.mark.parametrize(
    ("agent", "is_ours"),
    [
        ("home", False),
        ("h", False),
        ("homecrawler", False),
        ("homecrawl-news", False),
        ("", False),
        ("HomeCrawl", True),
        ("homecrawl/0.2.0", True),
        ("homecrawl (a personal search engine) # us", True),
        ("homecrawl*", True),
        ("*", True),
        ("*# all", True),
    ],
)
def test_a_group_is_ours_only_by_our_whole_name(agent, is_ours):
    rules = Rules("", f"User-agent: {agent}\rDisallow: /\rCrawl-delay: 3")
    assert (rules.allows("https://a.example/x"), rules.delay) == (not is_ours, 3 if is_ours else 0)


def test_our_own_group_replaces_the_general_one():
    rules = Rules("", "User-agent: *\nDisallow: /\n\nUser-agent: homecrawl/1\nDisallow: /a")
    assert [rules.allows(f"https://a.example/{path}") for path in "ab"] == [False, True]


def test_an_allowed_index_page_does_not_open_its_folder():
    rules = Rules("", "User-agent: *\nDisallow: /\nAllow: /index.html\nallow:/d/index.html # x")
    paths = ["", "d/", "index.html", "d/index.html?a"]
    assert [rules.allows(f"https://a.example/{p}") for p in paths] == [False, False, True, True]
