"""Which of a page's text is its main text, where the markup does not say.

What is judged not to be is only marked as secondary: it counts for less, and can still be found.
"""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from homecrawl.extract.html import marks
from homecrawl.extract.html.tree import Tree, lineage, visible_length, without_spaces
from homecrawl.extract.line_fates import Fate, apply_fates
from homecrawl.extract.page import PROSE_LENGTH, Section

_SECONDARY_SPAN = re.compile(  # from one mark to the next, which is faster than `.*?`
    f"{marks.region_mark(marks.SECONDARY_START)}(?:{marks.START}?+[^{marks.START}]*+)*?"
    f"{marks.region_mark(marks.SECONDARY_END)}"
)
_SMALL_PRINT = re.compile(
    r"\n(?:\(?©|Copyright (?:©|\(c\)|\d{4})|\(?(?:Photo|Foto|Image|Bild|Credit)s?(?: credit)?:"
    r"|(?:Visitors?|Hits|Views|Besucher):? ?\d|You are (?:here|visitor)|Sie sind hier"
    r"|Share (?:this|on)|Follow .{1,30} on (?:Twitter|Facebook|Instagram)|Read (?:also|more):"
    r"|(?:Related|Lesen Sie auch|Lire aussi|Lee también|Czytaj też|Tags|Schlagwörter) ?:"
    r"|[- ]*(?:Advertisement|ADVERTISEMENT|Anzeige|Werbung|Publici[td]\w+|Reklama)[-: ]*(?=\n|$))"
    r"[^\n]{0,200}(?=\n|$)"
)
_CONTAINERS = {"div", "main", "article", "section", "form", "center", "font", "span", "header"}
_LAYOUT_TABLE = {"table", "tbody", "tr", "td"}
_RUNNING_TEXT = {"p", "pre", "blockquote", "dl", "ol", "h1", "h2", "h3", "h4"}
_HEADINGS = "h1,h2,h3"
_LEAST_PROSE = 200  # characters; a page with less gives too little to go by
_LARGEST_SEARCHED = 60_000  # characters; beside so much text, what surrounds it does not matter
_LARGEST_SOURCE = 1_000_000  # characters of HTML
_MOST_HEADINGS = 5
_MOST_CHILDREN = 40  # an element with more is the text itself, and not a layout
_MOST_STRAY_PARAGRAPHS = 3
_PROSE_LETTERS = 50
_BULK = 0.65  # of the prose
_LINKED_SHARE = 0.3
_LONGEST_TAIL = 1500


def find_surroundings(tree: Tree, link_texts: Iterable[str]) -> Iterator[LexborNode]:
    """The elements beside the one that holds the page's heading and the bulk of its prose."""
    node = tree.document.body
    if node is None:
        return
    if tree.main is not None and _has_text(tree.main):
        yield from _outside(tree.main, node)
        node = tree.main
    if len(tree.source) > _LARGEST_SOURCE or _is_a_reference(tree):
        return
    within, around_heading = node, None
    long_links = {without_spaces(text) for text in link_texts if len(text) >= PROSE_LENGTH}
    while True:
        children = [child for child in node.iter() if child.first_child is not None]
        if not children or _is_the_text_itself(node, children):
            return
        if len(children) == 1 and _is_container(children[0]):
            node = children[0]
            continue
        sizes = [_prose(child, long_links) for child in children]
        place = sizes.index(max(sizes))
        bulk = children[place]
        if sizes[place] < max(_LEAST_PROSE, _BULK * sum(sizes)) or not _is_container(bulk):
            return
        around_heading = around_heading or {n.mem_id for n in lineage(_main_heading(tree, within))}
        others = [(c, size) for c, size in zip(children, sizes, strict=True) if c is not bulk]
        if bulk.mem_id in around_heading:
            yield from (other for other, size in others if not _continues(other, size, bulk))
        elif any(_continues(other, size, bulk) for other, size in others):
            return
        else:  # its heading, a summary or a table of facts can stand above the prose
            above = [c for c in children[:place] if not c.css_first(_HEADINGS)]
            beside = (c for c in above + children[place + 1 :] if c.mem_id not in around_heading)
            yield from filter(_is_rich_in_links, beside)
        node = bulk


def _has_text(main: LexborNode) -> bool:
    """Some sites mark only a heading, or an empty place for a skip link to lead to."""
    length = 0
    for node in main.traverse(include_text=True):
        if (
            node.is_text_node
            and (length := length + visible_length(node.text_content or "")) > PROSE_LENGTH
        ):
            return True
    return False


def _is_a_reference(tree: Tree) -> bool:
    """All of the <main> of a page with many terms or anchored headings is its text."""
    minor = (heading for heading in tree.headings if heading.tag == "dt" or heading.id)
    return tree.main is not None and next(islice(minor, _MOST_HEADINGS, None), None) is not None


def _outside(main: LexborNode, body: LexborNode) -> Iterator[LexborNode]:
    """Some sites put the page's heading above <main>."""
    lacks_heading = main.css_first("h1") is None
    for node in lineage(main):
        if node.mem_id == body.mem_id or node.parent is None:
            return
        for other in node.parent.iter():
            is_other = other.mem_id != node.mem_id and other.first_child is not None
            if is_other and not (lacks_heading and other.css_first("h1")):
                yield other


def _main_heading(tree: Tree, within: LexborNode) -> LexborNode | None:
    """The longest heading that the title repeats, or else the first."""
    headings = within.css(_HEADINGS)[:_MOST_CHILDREN]
    title = " ".join(tree.page.title.lower().split())
    texts = [" ".join(h.text_lexbor().replace(marks.BREAK, " ").lower().split()) for h in headings]
    if repeated := [text for text in texts if text and text in title]:
        return headings[texts.index(max(repeated, key=len))]
    return within.css_first("h1") or next(iter(headings), None)


def _length(node: LexborNode) -> int:
    return visible_length(node.text_lexbor()[:_LARGEST_SEARCHED])


def _prose(node: LexborNode, long_links: Container[bytes]) -> int:
    text = node.text()
    if marks.START in text:
        text = _SECONDARY_SPAN.sub(marks.BREAK, text)
    blocks = without_spaces(text).split(marks.BREAK.encode())
    return sum([len(b) for b in blocks if len(b) >= _PROSE_LETTERS and b not in long_links])


def _is_the_text_itself(node: LexborNode, children: list[LexborNode]) -> bool:
    paragraphs = sum([child.tag in _RUNNING_TEXT for child in children])
    if len(children) > _MOST_CHILDREN or paragraphs > _MOST_STRAY_PARAGRAPHS:
        return True
    return visible_length(node.text(deep=False)) > 2 * PROSE_LENGTH


def _is_container(node: LexborNode) -> bool:
    if node.tag in _LAYOUT_TABLE:  # a cell of a table of data holds no heading or paragraphs
        return len(node.css(f"{_HEADINGS},p,br")) > 2
    return node.tag in _CONTAINERS


def _continues(other: LexborNode, prose: int, bulk: LexborNode) -> bool:
    """Whether an element beside the bulk of the text is more of that text."""
    if other.tag in _RUNNING_TEXT:
        return prose > 0 or other.tag != "p"
    is_twin = other.tag == bulk.tag and _first_class(other) == _first_class(bulk)
    return is_twin and prose > 0 and not _is_rich_in_links(other)


def _first_class(node: LexborNode) -> str:
    return (node.attributes.get("class") or "").partition(" ")[0].rstrip("0123456789")


def _is_rich_in_links(node: LexborNode) -> bool:
    return sum(map(_length, node.css("a"))) >= _LINKED_SHARE * _length(node) > 0


def demote_small_print(sections: list[Section]) -> list[Section]:
    """Mark the lines that are credits, copyright notices, counters or the labels of adverts."""
    if sum(len(section.text) for section in sections) > _LARGEST_SEARCHED:
        return sections
    if not _SMALL_PRINT.search("\n".join(["", *[s.text for s in sections if not s.is_secondary]])):
        return sections  # most pages, in one search
    found: list[Section] = []
    for section in sections:
        if section.is_secondary or not _SMALL_PRINT.search(f"\n{section.text}"):
            found.append(section)
        else:
            lines = section.text.split("\n")
            fates = [
                Fate.DEMOTE if _SMALL_PRINT.match(f"\n{line}") else Fate.KEEP for line in lines
            ]
            found += apply_fates(section, [Fate.KEEP, *fates] if section.heading else fates)
    return found


def demote_tail(sections: list[Section], link_texts: Container[str]) -> list[Section]:
    """Mark the lists of links and the teasers that follow the prose of an article."""
    main = [n for n, section in enumerate(sections) if not section.is_secondary]
    size = linked = 0
    for n in reversed(main):
        section, lines = sections[n], sections[n].lines
        is_teaser = section.level > 1 and section.heading in link_texts
        for place in range(len(lines) - 1, -1, -1):
            line = lines[place]
            if is_teaser or line in link_texts:
                linked += len(line)
            elif len(line) >= PROSE_LENGTH and (place or not section.heading):
                before = sum(len(sections[m].text) for m in main if m <= n) - size
                is_article = before >= max(2 * _LEAST_PROSE, size)
                if is_article and linked >= _LINKED_SHARE * size > 0:
                    return _demoted_from(sections, n, place + 1 - bool(section.heading))
                return sections
            size += len(line)
        if size > _LONGEST_TAIL:
            break
    return sections


def _demoted_from(sections: list[Section], last: int, blocks_kept: int) -> list[Section]:
    section, blocks = sections[last], sections[last].text.split("\n")
    section.text, rest = "\n".join(blocks[:blocks_kept]), "\n".join(blocks[blocks_kept:])
    tail = [Section(0, "", "", rest, section.in_main)] if rest else []
    for demoted in (tail := tail + sections[last + 1 :]):
        demoted.is_secondary = True
    return sections[: last + 1] + tail
