"""A page's text, block by block, under its headings.

Marks are put into the tree around blocks and headings, so that the parser can gather all the
text in one call and string methods can do the rest.
"""

import re

from selectolax.lexbor import LexborNode

from homecrawl import words
from homecrawl.extract.page import TERM, Section
from homecrawl.extract.tree import Tree
from homecrawl.settings import PageRule

LONGEST_HEADING = 300
_BREAK, _START, _TEXT, _END, _KEEP, _STOP = "\0\1\2\3\4\5"
_MAIN, _AFTER_MAIN = "m", "e"
_LEVELS = {"h1": 1, "h2": 2, "h3": 3, "h4": 4}
_BLANK_CONTROLS = bytes(32 if 5 < byte < 32 or byte == 127 else byte for byte in range(256))
_UPPER_BLANKS = re.compile(rb"\xc2[\x80-\xa0]")  # the C1 controls, and the no-break space
_STRAY_MARKS = re.compile("[\1-\5]")
_KEPT = re.compile(f"([{_KEEP}{_STOP}])")
_ANCESTORS_FOR_ANCHOR = 4


def mark_blocks(tree: Tree) -> None:
    for node in tree.blocks + tree.boxes:
        node.insert_before(b"\0")
        node.insert_after(b"\0")


def read_sections(tree: Tree, rule: PageRule) -> list[Section]:
    """The sections of a tree whose blocks are marked."""
    headings = [(_LEVELS.get(node.tag or "", TERM), node) for node in tree.headings]
    if any(rule.levels[1:]):
        headings = _chosen_headings(tree, rule, headings)
    opening, closing = (_KEEP + _START, _END + _STOP) if rule.content else (_START, _END)
    for level, node in headings:
        if level or not rule.content:
            node.insert_before(f"{opening}{level}{node.id or _anchor(node, level)}{_TEXT}")
            node.insert_after(closing)
    if rule.content:
        for node in tree.document.css(rule.content):
            node.insert_before(_KEEP)
            node.insert_after(_STOP)
    elif main := tree.document.css_first("main,article"):
        main.insert_before(f"{_START}{_MAIN}{_TEXT}{_END}")
        main.insert_after(f"{_START}{_AFTER_MAIN}{_TEXT}{_END}")
    body = tree.document.body
    text = body.text_lexbor() if body else ""
    return _split(_only_kept(text) if rule.content else text)


def _chosen_headings(
    tree: Tree, rule: PageRule, defaults: list[tuple[int, LexborNode]]
) -> list[tuple[int, LexborNode]]:
    chosen = {
        node.mem_id: (level, node)
        for level, selector in enumerate(rule.levels)
        if level and selector
        for node in tree.document.css(selector)
    }
    for level, node in defaults:  # a level with a selector loses its usual tag
        replaced = level < TERM and rule.levels[level]
        chosen.setdefault(node.mem_id, (0 if replaced else level, node))
    return list(chosen.values())


def _anchor(node: LexborNode, level: int) -> str:
    """An id that scrolls to a heading without one: in it, just before it or around it."""
    child = node.first_child
    while child is not None and child.is_text_node:
        child = child.next
    if child is not None and (name := _name(child)):
        return name
    if level == TERM:
        return ""
    for _ in range(_ANCESTORS_FOR_ANCHOR):
        before = node.prev
        while before is not None and not before.is_element_node:
            before = before.prev
        if before is not None and before.first_child is not None:
            return ""
        if before is not None and (name := _name(before)):
            return name
        parent = node.parent
        if parent is None or parent.tag == "body":
            return ""
        if own := parent.id:
            return own
        node = parent
    return ""


def _name(node: LexborNode) -> str | None:
    return node.id or (node.attributes.get("name") if node.tag == "a" else None)


def _only_kept(text: str) -> str:
    kept, depth = [], 0
    for piece in _KEPT.split(text):
        if piece in (_KEEP, _STOP):
            depth += 1 if piece == _KEEP else -1
            kept.append(_BREAK if depth == 0 else "")
        elif depth > 0:
            kept.append(piece)
    return "".join(kept)


def _split(text: str) -> list[Section]:
    # As bytes, because a single wide character would slow every step on the whole string.
    data = _UPPER_BLANKS.sub(b" ", text.encode().translate(_BLANK_CONTROLS))
    data = b" ".join([b" ".join(part) for part in words.split_in_slices(data) if part])
    data = data.replace(b"\xe2\x80\x8b", b"")  # a zero-width space
    data = b"\n".join(filter(None, map(bytes.strip, data.split(b"\0"))))
    first, *rest = data.decode().split(_START)
    sections = [Section(0, "", "", _tidy(first))]
    for piece in rest:
        label, _, piece = piece.partition(_TEXT)
        heading, _, body = piece.partition(_END)
        if len(heading) > LONGEST_HEADING:  # never closed, or a paragraph set in big type
            cut = heading.find("\n", 1, LONGEST_HEADING)
            heading, body = heading[: max(cut, 0)], f"{heading[max(cut, 0) :]}\n{body}"
        heading, body = _tidy(heading).replace("\n", " "), _tidy(body)
        if heading and "1" <= label[:1] <= "5":
            anchor = label[1:].replace("\n", "")
            sections.append(Section(int(label[0]), anchor, heading, body, sections[-1].in_main))
        elif label in (_MAIN, _AFTER_MAIN):
            sections.append(Section(0, "", "", body, label == _MAIN))
        else:
            sections[-1].text = "\n".join(filter(None, (sections[-1].text, heading, body)))
    return [section for section in sections if section.heading or section.text]


def _tidy(text: str) -> str:
    if _END in text or _TEXT in text or _KEEP in text or _STOP in text:
        lines = _STRAY_MARKS.sub("\n", text).split("\n")
        return "\n".join(filter(None, map(str.strip, lines)))
    return text.strip()
