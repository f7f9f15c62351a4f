"""Edits to a page's source that make its text read as it is shown.

Only a style sheet knows whether `<span>harbour</span><span>dues</span>` is one word or two. The
text gets the likelier reading, and the other is kept so that it finds the page as well.
"""

import re
from html import unescape
from typing import NamedTuple

_INLINE = "abbr|a|span|code|b|strong|img|input|i|em|small|sup|sub|label|time|cite|font|u|mark"
# It starts with a plain `<`, which the regex engine finds quickly.
_TAG_END = rf"/?+(?>{_INLINE})\b[^<>]*+>"
_TAGS_WITHIN_A_WORD = re.compile(rf"<(?<=[^\W_]<){_TAG_END}(?:<{_TAG_END}){{0,5}}+(?=[^\W_])")
_WORD_BEFORE, _WORD_AFTER = re.compile(r"[\w&#;]+$"), re.compile(r"[\w&#;]+")
_LONGEST_WORD = 40
_ONE_AFTER_ANOTHER = re.compile(r"</\w+><\w")
_SET_APART = re.compile(
    r"""display: ?(?:block|flex|grid|table|inline-block)|<(?:img|input|label)|</label|</a><a\b"""
    r"""|class=["']?[^"'>]*(?:block|badge|label|sr-only|visually-?hidden|screen-reader)"""
)
_FIRST_DENSE_SCRIPT = "\u0e00"  # from Thai on, most scripts put no spaces between words anyway
_SHORTEST_ANNOTATED = 3  # letters before a footnote's number; m² has fewer
_MOST_READINGS = 500
_TEMPLATE_TAG = re.compile(r"<(/?)template\b([^>]*)>", re.IGNORECASE)


class AsShown(NamedTuple):
    """`other_readings` maps words as they stand in the text to the other way to read them."""

    source: str
    other_readings: dict[str, str]


def as_shown(source: str) -> AsShown:
    source = with_shadow_roots_open(source)
    readings: dict[str, str] = {}

    def read(tags: re.Match[str]) -> str:
        start, end = tags.span()
        before = _WORD_BEFORE.search(source, max(0, start - _LONGEST_WORD), start)
        after = _WORD_AFTER.match(source, end, end + _LONGEST_WORD)
        assert before and after  # the pattern has seen a letter on either side
        left, right = unescape(before[0]).strip(), unescape(after[0]).strip()
        if not left or not right or max(left[-1], right[0]) >= _FIRST_DENSE_SCRIPT:
            return tags[0]
        is_apart = _is_apart(left, tags[0], right)
        if len(readings) < _MOST_READINGS and (
            is_apart or min(len(left), len(right)) > 1 or right.isdigit()
        ):
            joined, apart = left + right, f"{left} {right}"
            readings.update({apart: joined} if is_apart else {joined: apart})
        return f" {tags[0]}" if is_apart else tags[0]

    return AsShown(_TAGS_WITHIN_A_WORD.sub(read, source), readings)


def _is_apart(left: str, tags: str, right: str) -> bool:
    if len(left) == 1 and left.isalpha():
        return False  # an initial in large type, or a variable with an index
    if "<sup" in tags:
        return len(left) >= _SHORTEST_ANNOTATED and left.isalpha() and right.isdigit()
    if _SET_APART.search(tags):
        return True
    is_new_start = right[0].isupper() and not left[-1].isupper()
    return is_new_start and "<code" not in tags and _ONE_AFTER_ANOTHER.search(tags) is not None


def with_shadow_roots_open(source: str) -> str:
    """A browser shows a template that declares a shadow root, and no other."""
    if "shadowrootmode" not in source:
        return source
    is_shown: list[bool] = []

    def rename(tag: re.Match[str]) -> str:
        if tag[1]:
            return "</div>" if is_shown and is_shown.pop() else tag[0]
        is_shown.append("shadowrootmode" in tag[2])
        return "<div>" if is_shown[-1] else tag[0]

    return _TEMPLATE_TAG.sub(rename, source)
