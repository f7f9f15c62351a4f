"""Regex rules are searched together, and each must still mean what it means alone."""

import pytest

from homecrawl.errors import UsageError
from homecrawl.rules.filters import Filters

PATTERNS = [r"/(a)+/x$", r"/(\w)\1/", r"(?i)/upper", r"/lower|/small", r"/low", r"/(?P<n>\d)(?P=n)"]
RULES = "".join(f"exclude regex {pattern}\n" for pattern in PATTERNS)


@pytest.mark.parametrize(
    ("path", "first"),
    [("aa/x", 0), ("bb/", 1), ("UPPER", 2), ("lower", 3), ("lowly", 4), ("77", 5), ("LOW", None)],
)
def test_the_first_rule_that_matches_is_named(path, first):
    rule = Filters(RULES).exclude.match(f"https://example.com/{path}")
    assert (rule and PATTERNS.index(rule.value)) == first


def test_the_slow_one_among_them_is_named():
    rules = Filters(RULES + r"exclude regex /(\w|\w\w)+$").exclude
    with pytest.raises(UsageError, match=r"\b7\b.*takes too long"):
        rules.match(f"https://example.com/{'a' * 60}!")
