"""Patterns of URLs."""

import re

from hypothesis import given
from hypothesis import strategies as st

from homecrawl import urls
from homecrawl.crawl.learning.patterns import Family, Pattern, take_apart
from homecrawl.rules.filters import Filters


def patterns_of(paths):
    parts = [take_apart(urls.join(path, "https://a.example/")) for path in paths]
    families = {one.skeleton: Family(one.skeleton) for one in parts}
    for one in parts:
        families[one.skeleton].add(one)
    return [Pattern(one.host, one.skeleton, families[one.skeleton].features(one)) for one in parts]


def test_what_many_urls_share_is_kept_and_the_rest_is_a_wildcard():
    names = [a + b for a in "abcdef" for b in "uvwxyz"]
    paths = [f"/w.php?title={name}&action={verb}" for name in names for verb in ("edit", "raw")]
    paths += [f"/2020/07/{name}/" for name in names] + [f"/wiki/Talk:{name}" for name in names]
    assert set(map(str, patterns_of(paths))) == {
        "/w.php?action=edit&title=*",
        "/w.php?action=raw&title=*",
        "/#/#/*/",
        "/wiki/Talk:*",
    }


@given(st.lists(st.text("ab12/?&=.-:*%+é(", max_size=14).map("/x".__add__), min_size=1, max_size=8))
def test_the_line_for_a_pattern_matches_its_urls(paths):
    for path, pattern in zip(paths, patterns_of(paths), strict=True):
        assert Filters(f"allow regex {pattern.regex()}").allow.match(
            urls.join(path, "https://a.example/")
        )
        assert not re.search(pattern.regex(), urls.join(path, "https://b.example/"))
