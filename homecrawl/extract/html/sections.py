"""A page's text, block by block, under its headings."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from homecrawl.extract.html import marks
from homecrawl.extract.html.marks import BODY, BREAK, CONTENT_END, CONTENT_START, HEADING, START
from homecrawl.extract.html.tree import Tree, tag_id
from homecrawl.extract.page import TERM, Section
from homecrawl.settings import PageRule

LONGEST_HEADING = 300
_LEVELS = {tag_id(f"h{level}"): level for level in range(1, TERM)}
_LAST_SECTION_MARK = ord(CONTENT_END)
_BLANK_CONTROLS = bytes(32 if _LAST_SECTION_MARK < b < 32 or b == 127 else b for b in range(256))
_C1_START, _C1_CONTROL = b"\xc2", re.compile(rb"\xc2[\x80-\x9f]")
_NO_BREAK_SPACE, _ZERO_WIDTH_SPACE = "\u00a0", "\u200b"
_STRAY_MARKS = re.compile(f"[{START}-{CONTENT_END}]")
_CONTENT_MARK = re.compile(f"([{CONTENT_START}{CONTENT_END}])")
_MARKED_LINK = re.compile(
    f"{marks.LINK_START}[^{marks.LINK_START}{marks.LINK_END}]*{marks.LINK_END}"
)
_SECTION_LABEL = re.compile(f"{START}[^{HEADING}]*{HEADING}")
_WORD_CHARACTER = re.compile(r"[^\W_]")
_CONTACTS = "mailto:", "tel:"
_ANCESTORS_FOR_ANCHOR = 4


def mark_blocks(tree: Tree) -> None:
    start = BREAK.encode()
    for node in tree.items:
        marks.insert_before(node, start)
    marks.surround(tree.blocks + tree.paragraphs + tree.boxes, BREAK, BREAK)


def mark_menu_links(margins: list[LexborNode]) -> None:
    """So that lines of nothing but links can be left out. An e-mail address is text."""
    links = (link for margin in margins for link in margin.css("a[href]"))
    to_pages = [link for link in links if not link.attrs.sget("href").startswith(_CONTACTS)]
    marks.surround(to_pages, marks.LINK_START, marks.LINK_END)


def read_sections(tree: Tree, rule: PageRule) -> list[Section]:
    """The sections of a tree whose blocks are marked."""
    headings = [(_LEVELS.get(node.tag_id, TERM), node) for node in tree.headings]
    if any(rule.levels[1:]):
        headings = _chosen_headings(tree, rule, headings)
    opening, closing = (
        (CONTENT_START + START, BODY + CONTENT_END) if rule.content else (START, BODY)
    )
    for level, node in headings:
        if level or not rule.content:
            label = f"{opening}{level}{node.id or _anchor(node, level)}{HEADING}"
            marks.insert_before(node, label.encode())
            marks.insert_after(node, closing.encode())
    if rule.content:
        marks.surround(tree.document.css(rule.content), CONTENT_START, CONTENT_END)
    elif main := tree.main or tree.document.css_first("article"):
        marks.surround([main], *map(marks.region_mark, (marks.MAIN_START, marks.MAIN_END)))
    body = tree.document.body
    text = body.text() if body else ""
    if marks.LINK_START in text:
        text = _without_menu_lines(text)
    return _split(_only_content(text) if rule.content else text)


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


def _without_menu_lines(text: str) -> str:
    def kept(block: str) -> str:
        unlinked = _MARKED_LINK.sub("", block)
        if _WORD_CHARACTER.search(_SECTION_LABEL.sub("", unlinked)):
            return block.replace(marks.LINK_START, "").replace(marks.LINK_END, "")
        return "".join(label + BODY for label in _SECTION_LABEL.findall(block))

    # A link can hold blocks of its own.
    text = _MARKED_LINK.sub(lambda link: link[0].replace(BREAK, " "), text)
    parts, done = list[str](), 0
    while (link := text.find(marks.LINK_START, done)) >= 0:
        start, end = (
            max(done, text.rfind(BREAK, done, link)),
            text.find(BREAK, link) % (len(text) + 1),
        )
        parts += text[done:start], BREAK, kept(text[start:end])
        done = end
    return "".join([*parts, text[done:]])


def _only_content(text: str) -> str:
    kept, depth = [], 0
    for piece in _CONTENT_MARK.split(text):
        if piece in (CONTENT_START, CONTENT_END):
            depth += 1 if piece == CONTENT_START else -1
            kept.append(BREAK if depth == 0 else "")
        elif depth > 0:
            kept.append(piece)
    return "".join(kept)


def _as_lines(text: str) -> str:
    """A line for each block, with single spaces between the words."""
    text = text.replace(_NO_BREAK_SPACE, " ").replace(_ZERO_WIDTH_SPACE, "")
    # As bytes, because a single wide character would slow every step on the whole string.
    data = text.encode().translate(_BLANK_CONTROLS)
    if _C1_START in data:
        data = _C1_CONTROL.sub(b" ", data)
    data = b"\n".join(_stripped_parts(data, BREAK.encode()))
    return b" ".join(_stripped_parts(data, b"  ")).decode()


def _stripped_parts(data: bytes, separator: bytes) -> Iterator[bytes]:
    return filter(None, map(bytes.strip, data.split(separator)))


def _split(text: str) -> list[Section]:
    first, *rest = _as_lines(text).split(START)
    sections = [Section(0, "", "", _tidy(first))]
    in_main, secondary_depth = False, 0
    for piece in rest:
        label, _, piece = piece.partition(HEADING)
        heading, _, body = piece.partition(BODY)
        if len(heading) > LONGEST_HEADING:  # never closed, or a paragraph set in big type
            cut = max(heading.find("\n", 1, LONGEST_HEADING), 0)
            heading, body = heading[:cut], f"{heading[cut:]}\n{body}"
        heading, body = _tidy(heading).replace("\n", " "), _tidy(body)
        if heading and "1" <= label[:1] <= str(TERM):
            level, anchor = int(label[0]), label[1:].replace("\n", "")
            sections.append(Section(level, anchor, heading, body, in_main, secondary_depth > 0))
            continue
        if label in (marks.MAIN_START, marks.MAIN_END):
            in_main = label == marks.MAIN_START
        elif label in (marks.SECONDARY_START, marks.SECONDARY_END):
            secondary_depth += 1 if label == marks.SECONDARY_START else -1
        last, is_secondary = sections[-1], secondary_depth > 0
        if (last.in_main, last.is_secondary) == (in_main, is_secondary):
            last.text = "\n".join(filter(None, (last.text, heading, body)))
        elif heading or body:
            text = "\n".join(filter(None, (heading, body)))
            sections.append(Section(0, "", "", text, in_main, is_secondary))
    return [section for section in sections if section.heading or section.text]


def _tidy(text: str) -> str:
    if BODY in text or HEADING in text or CONTENT_START in text or CONTENT_END in text:
        lines = _STRAY_MARKS.sub("\n", text).split("\n")
        return "\n".join(filter(None, map(str.strip, lines)))
    return text.strip()
