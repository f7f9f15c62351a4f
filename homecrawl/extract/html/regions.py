"""The regions of one page that its own markup shows to be navigation, or secondary text.

Navigation is the only text that is dropped. Text that merely repeats across a site is found
later, by comparing the site's pages.
"""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from homecrawl.extract.html.tree import Tree, has_ancestor, lineage, tag_id, visible_length
from homecrawl.extract.page import one_line
from homecrawl.extract.titles import title_parts


class Hint(Enum):
    """What an element's tag, role, class or id suggests that it is."""

    NAVIGATION = auto()
    MENU = auto()  # navigation if it is mostly links; a restaurant has menus too
    MARGIN = auto()  # a header, footer or sidebar: its lists of links are navigation
    ASIDE = auto()  # a note within the text, or a sidebar
    ADDITION = auto()  # comments, related articles, a notice, a form


_MAY_BE_NAVIGATION = Hint.NAVIGATION, Hint.MENU
_HINT_OF_TAG_ID = {
    tag_id("nav"): Hint.NAVIGATION,
    tag_id("header"): Hint.MARGIN,
    tag_id("footer"): Hint.MARGIN,
    tag_id("aside"): Hint.ASIDE,
    tag_id("dialog"): Hint.ADDITION,
    tag_id("form"): Hint.ADDITION,
    tag_id("figcaption"): Hint.ADDITION,
}
_HINT_OF_ROLE = {
    **dict.fromkeys(("navigation", "menu", "menubar", "search"), Hint.NAVIGATION),
    **dict.fromkeys(("banner", "contentinfo", "complementary"), Hint.MARGIN),
    **dict.fromkeys(("dialog", "alertdialog"), Hint.ADDITION),
}


def _whole_words(names: str) -> re.Pattern[str]:
    """Matches whole parts of a class or id: `nav` is not in "navy"."""
    return re.compile(rf"(?<![a-z])(?:{'|'.join(names.split())})s?(?![a-z])")


_HINT_OF_NAME = {
    Hint.MENU: _whole_words(
        """[a-z]*(?:nav|menu) nav(?:i|bar|igation|header|footer|links?) breadcrumb pagination pager
        paging skip(?:link)? toolbar"""
    ),
    Hint.ADDITION: _whole_words(
        """comment(?:list|form)? kommentare? commentaire comentario disqus respond trackback
        related(?:post|article|link)? recommend(?:ed|ation)? similar popular trending most.?read
        more.?(?:links|stories|news|articles|from|on|like) read.?(?:more|next|also) also.?read
        outbrain taboola
        tag(?:cloud|list)? categories share(?:daddy|this|box)? sharing social addthis
        follow.?us newsletter subscribe subscription signup login cookie consent gdpr modal popup
        overlay ad advert(?:isement|ising)? adsense sponsor(?:ed)? promo(?:tion)? werbung anzeige
        cta donate paywall byline author bio meta(?:data)? postmeta(?:data)? posted dateline
        timestamp date caption credit copyright disclaimer rating feedback print.?(?:link|button)
        licen[cs]e.?info catlinks printfooter"""
    ),
    Hint.MARGIN: _whole_words(
        """[a-z]*footer foot colophon side.?bar(?:left|right)? widget masthead top.?bar banner
        (?:site|page|main|global).?header marginal(?:ie|spalte)? rail"""
    ),
}
# Classes such as `tag-visa` or `has-sidebar` say something about an element, and not what it is.
_DESCRIPTIVE_CLASS = re.compile(
    r"(?<!\S)(?:(?:tag|category|author)-(?!bio|box|info|list|cloud|link|name|desc)"
    r"|has-|with-|no-|is-|elementor-widget)\S*"
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ID = attrgetter("mem_id")
_LONGEST_ID = 24  # a longer one is made from the words of a heading
_NEVER_AROUND_THE_TITLE = "footer", "aside", "nav"
_CONTENT_TAGS = "article", "main", "section"
_HEADINGS_TRIED = 20
_LEAST_ARTICLE = 350  # characters
_SHORT, _LONG = 250, 2000  # characters
_MOST_UNLINKED_IN_A_MENU = 120  # characters: the current page's name, and labels


class Regions(NamedTuple):
    """The outermost elements of each sort."""

    navigation: list[LexborNode]
    margins: list[LexborNode]  # secondary, and lines of nothing but links in them are navigation
    additions: list[LexborNode]  # secondary
    menu_nodes: set[int]  # the ids of every node whose links are part of a menu


@lru_cache(maxsize=5000)
def _hint_of_names(names: str) -> Hint | None:
    names = _DESCRIPTIVE_CLASS.sub("", _CAMEL_HUMP.sub("-", names).lower())
    return next((hint for hint, pattern in _HINT_OF_NAME.items() if pattern.search(names)), None)


def _hint(node: LexborNode) -> Hint | None:
    stated, attributes = _HINT_OF_TAG_ID.get(node.tag_id), node.attributes
    if stated is None and "role" not in attributes and "id" not in attributes:  # most elements
        return _hint_of_names(attributes["class"] or "") if "class" in attributes else None
    stated = _HINT_OF_ROLE.get(attributes.get("role") or "") or stated
    if stated and stated is not Hint.ASIDE:
        return stated
    if named := _hint_of_names(attributes.get("class") or ""):
        return named
    name = attributes.get("id")
    if name and len(name) < _LONGEST_ID and (named := _hint_of_names(name)):
        return stated if _is_section_of_a_manual(node, name) else named
    return stated


def _is_section_of_a_manual(node: LexborNode, name: str) -> bool:
    """Such as `<section id="comments"><h2>Comments</h2>` in a manual of a language's syntax."""
    if node.tag == "section" and not node.attributes.get("class"):
        return True
    return name.isupper() or "sect" in (node.attributes.get("class") or "")


class _PageText:
    """Measures the page only as far as a question needs."""

    def __init__(self, tree: Tree, link_texts: Mapping[int, str]) -> None:
        self._root, self._link_texts, self.has_main = tree.root, link_texts, tree.main is not None

    @cached_property
    def _text(self) -> str:
        return self._root.text()

    @cached_property
    def _length(self) -> int:
        return visible_length(self._text)

    @cached_property
    def unlinked_length(self) -> int:
        return self._length - visible_length("".join(self._link_texts.values()))

    def linked_length(self, nodes: list[int]) -> int:
        """Of the links among the nodes with these ids."""
        return visible_length("".join(filter(None, map(self._link_texts.get, nodes))))

    def exceeds(self, length: int) -> bool:
        return visible_length(self._text[: 8 * length]) > length or self._length > length


def find_regions(tree: Tree, link_texts: Mapping[int, str]) -> Regions:
    """`link_texts` is by node id."""
    regions, page = Regions([], [], [], set()), _PageText(tree, link_texts)
    in_navigation: set[int] = set()
    in_secondary: set[int] = set()
    around_main = {node.mem_id for node in lineage(tree.main)}
    around_heading = {n.mem_id for heading in _main_headings(tree) for n in lineage(heading)}
    for node in tree.boxes + tree.paragraphs:
        if node.mem_id in in_navigation or (hint := _hint(node)) is None:
            continue
        # An unclosed <nav>, or a wrapper around the whole page, holds the main text too.
        if node.mem_id in around_main or (node.mem_id in around_heading and node.tag != "nav"):
            continue
        if node.mem_id in in_secondary and hint not in _MAY_BE_NAVIGATION:
            continue
        members = list(map(_ID, node.traverse()))
        length, linked = visible_length(node.text_lexbor()), page.linked_length(members)
        is_links = 2 * linked >= length > 0
        if _is_navigation(node, hint, length, linked, page):
            found, inside = regions.navigation, in_navigation
        elif node.mem_id in in_secondary or not _is_secondary(node, hint, length, is_links, page):
            continue
        else:
            found = regions.additions if hint is Hint.ADDITION else regions.margins
            inside = in_secondary
        found.append(node)
        inside.update(members)
        if is_links or found is regions.navigation:
            regions.menu_nodes.update(members)
    return regions


def _main_headings(tree: Tree) -> Iterator[LexborNode]:
    """Each <h1> but the site's name, and a lower heading that starts or ends the title."""
    parts = title_parts(tree.page.title)
    names = {parts[0], parts[-1]} - {""}
    for heading in tree.headings[:_HEADINGS_TRIED]:
        if heading.tag == "h1":
            is_main = not (has_ancestor(heading, ("header",)) and _is_site_header(heading, heading))
        else:
            is_in_title = heading.tag in ("h2", "h3") and one_line(heading.text_lexbor()) in names
            is_main = is_in_title and not has_ancestor(heading, _NEVER_AROUND_THE_TITLE)
        if is_main:
            yield heading


def _is_site_header(node: LexborNode, heading: LexborNode) -> bool:
    is_link = heading.css_first("a[href]") is not None or has_ancestor(heading, ("a",))
    return is_link and not has_ancestor(node, _CONTENT_TAGS)


def _is_navigation(node: LexborNode, hint: Hint, length: int, linked: int, page: _PageText) -> bool:
    unlinked = length - linked
    if hint is Hint.NAVIGATION:
        is_unclosed = node.tag == "nav" and (node.next is None or node.next.next is None)
        return unlinked < _SHORT and (linked >= unlinked or not is_unclosed)
    if hint is Hint.MENU and linked >= unlinked and unlinked <= _MOST_UNLINKED_IN_A_MENU:
        return length < _LONG or page.exceeds(2 * length)
    return False


def _is_secondary(
    node: LexborNode, hint: Hint, length: int, is_links: bool, page: _PageText
) -> bool:
    if node.tag == "header" and has_ancestor(node, _CONTENT_TAGS):  # it holds an article's title
        return False
    if node.tag == "header" and not is_links:
        return node.css_first("nav,[role=navigation]") is not None or _has_site_name(node)
    if hint is Hint.MENU and not is_links:  # a trail of breadcrumbs ends in the page's own name
        return length < _SHORT and node.css_first("a[href]") is not None
    if node.tag == "footer" and has_ancestor(node, ("blockquote",)):
        return False
    if hint is Hint.ASIDE and not is_links and "footnote" in (node.attributes.get("class") or ""):
        return False
    if page.has_main and hint is Hint.MARGIN and not has_ancestor(node, ("main",)):
        return True
    # Some sites wrap each page in a <form>, and on a forum the comments are the page.
    if length < _SHORT or is_links:
        return length < _SHORT or page.exceeds(length * 10 // 7)
    is_an_addition = hint is Hint.ADDITION and node.tag != "form"
    least_beside_it = min(_LEAST_ARTICLE, length // 2) if is_an_addition else length // 2
    return page.unlinked_length - length >= least_beside_it


def _has_site_name(header: LexborNode) -> bool:
    heading = header.css_first("h1")
    return _is_site_header(header, heading) if heading else header.css_first("h2,h3") is None
