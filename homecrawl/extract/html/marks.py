"""Control characters that are put into a page's tree, to show its structure in its text.

The parser can then gather all the text in one call, and string methods do the rest. That is
several times faster than walking the tree from Python.
"""

from collections.abc import Callable, Iterable

from selectolax.lexbor import LexborNode

BREAK = "\0"  # between blocks
# A section starts with START, a label, HEADING, its heading and BODY.
START, HEADING, BODY = "\1\2\3"
CONTENT_START, CONTENT_END = "\4\5"  # around what the user's `content` selector matches
LINK_START, LINK_END = "\6\7"  # around a link in a header, footer or sidebar

# The label of a heading is its level and its anchor. These are the labels of regions.
MAIN_START, MAIN_END, SECONDARY_START, SECONDARY_END = "mest"

type _Insert = Callable[[LexborNode, bytes], None]


def _for_bytes(method: _Insert) -> _Insert:
    """selectolax compiles such a method once for each type of argument. Choosing among those at
    every call takes twice as long as the insertion."""
    by_type: dict[str, _Insert] = getattr(method, "__signatures__", {})
    return by_type.get("bytes", method)


insert_before = _for_bytes(LexborNode.insert_before)
insert_after = _for_bytes(LexborNode.insert_after)


def region_mark(label: str) -> str:
    return f"{START}{label}{HEADING}{BODY}"


def surround(nodes: Iterable[LexborNode], before: str, after: str) -> None:
    opening, closing = before.encode(), after.encode()
    for node in nodes:
        insert_before(node, opening)
        insert_after(node, closing)


def mark_secondary(nodes: Iterable[LexborNode]) -> None:
    surround(nodes, region_mark(SECONDARY_START), region_mark(SECONDARY_END))
