"""The parts of one page that its own markup shows to be navigation, not content.

Text that merely repeats across a site is found later, by index/templates.py.
"""

import re
from functools import cached_property, lru_cache

from selectolax.lexbor import LexborNode

from homecrawl.extract.tree import Tree, has_ancestor

_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog"}
_LANDMARKS = {"nav", "header", "footer", "dialog"}
_CONTENT = "article", "main", "section"
_NOTICE = re.compile(r"(?:cookie|consent|gdpr)[-_]?(?:bar|banner|notice|popup|law|consent)", re.I)
_LINK_LIST = re.compile(  # whole parts of a class or id: not "navy" or "shareholders"
    r"(?<![a-z])(?:[a-z]*(?:nav|menu)|nav(?:bar|igation|header|footer)|breadcrumb|footer|sidebar"
    r"|share|sharing|social.?(?:link|icon|media)|related|pagination|pager|skip|widget|tag)s?(?![a-z])",
    re.IGNORECASE,
)
_SHORT, _LONG = 250, 2000  # characters
_NOTHING, _IF_MOSTLY_LINKS, _SURELY = range(3)


@lru_cache(maxsize=5000)
def _hint(names: str) -> int:
    if _NOTICE.search(names):
        return _SURELY
    return _IF_MOSTLY_LINKS if _LINK_LIST.search(names) else _NOTHING


def _length(text: str) -> int:
    return len(text.encode().translate(None, b" \n\t\0"))


class _PageText:
    def __init__(self, root: LexborNode) -> None:
        self._root = root

    @cached_property
    def _text(self) -> str:
        return self._root.text_lexbor()

    @cached_property
    def _length(self) -> int:
        return _length(self._text)

    def exceeds(self, length: int) -> bool:
        return _length(self._text[: 8 * length]) > length or self._length > length


def find_chrome(tree: Tree) -> tuple[list[LexborNode], set[int]]:
    """The outermost such elements, and the ids of every node in them."""
    found: list[LexborNode] = []
    inside: set[int] = set()
    page = _PageText(tree.root)
    for node in tree.boxes:
        get, tag = node.attributes.get, node.tag
        if tag in _LANDMARKS or get("role") in _ROLES:
            hint = _SURELY
        else:
            hint = _IF_MOSTLY_LINKS if tag == "aside" else _hint(get("class") or "")
            if not hint and (name := get("id")) and len(name) < 24 and tag != "section":
                hint = _hint(name)
        if hint and node.mem_id not in inside and _is_chrome(node, hint, page):
            found.append(node)
            inside.update([child.mem_id for child in node.traverse()])
    return found, inside


def _is_chrome(node: LexborNode, hint: int, page: _PageText) -> bool:
    is_unclosed = node.tag == "nav" and (node.next is None or node.next.next is None)
    is_the_contents = node.tag == "footer" and has_ancestor(node, _CONTENT)
    if node.tag == "header" or is_unclosed or is_the_contents:
        hint = _IF_MOSTLY_LINKS
    # An unclosed <nav> or a wrapper such as class="has-sidebar" holds the content too.
    if node.css_first("main,[role=main]" if node.tag == "nav" else "h1,main,[role=main]"):
        return False
    length = _length(node.text_lexbor())
    if hint == _SURELY and length < _SHORT:
        return True
    if length and _length("".join([a.text_lexbor() for a in node.css("a")])) * 2 >= length:
        return hint == _SURELY or length < _LONG or page.exceeds(2 * length)
    return hint == _SURELY and page.exceeds(2 * length)
