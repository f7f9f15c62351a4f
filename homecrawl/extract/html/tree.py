"""Parse HTML and sort its elements by the part they play, in a single walk.

One walk from Python is several times cheaper than a CSS query or a `strip_tags` for each role.
"""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from functools import cache, cached_property
from html import escape

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from homecrawl import urls
from homecrawl.extract.html.as_shown import AsShown, as_shown, with_shadow_roots_open
from homecrawl.extract.html.decoding import Source
from homecrawl.extract.page import HeadLink, Page, Relation, one_line
from homecrawl.settings import AGENT


class _Group(IntEnum):
    """The part that an element plays."""

    ITEMS = 0  # blocks that end where the next begins
    BLOCKS = auto()
    MAINS = auto()
    CODE = auto()
    FORMULAS = auto()
    PARAGRAPHS = auto()  # blocks whose class may say that they are not main text
    BOXES = auto()
    HEADINGS = auto()
    DEFINED = auto()
    TIMES = auto()
    IMAGES = auto()
    LINKS = auto()  # a crawl needs only this group and those after it
    FRAMES = auto()
    EMBEDDED = auto()
    ABOUT = auto()
    UNSEEN = auto()


_TAGS = {
    _Group.ITEMS: "td th br hr option",
    _Group.BLOCKS: "li dd ol dl blockquote details summary figure caption "
    "address fieldset legend center article menu hgroup",
    _Group.MAINS: "main",
    _Group.CODE: "pre",
    _Group.FORMULAS: "math",
    _Group.PARAGRAPHS: "p figcaption",
    _Group.BOXES: "div ul section aside header footer nav form table dialog",
    _Group.HEADINGS: "h1 h2 h3 h4 h5 h6 dt",
    _Group.DEFINED: "dfn",
    _Group.TIMES: "time",
    _Group.IMAGES: "img",
    _Group.LINKS: "a area",
    _Group.FRAMES: "frame iframe",
    _Group.EMBEDDED: "embed object",
    _Group.ABOUT: "meta link base title abbr acronym",
    _Group.UNSEEN: "script style svg select textarea button rt rp noembed noframes canvas audio "
    "video noscript datalist",
}
_RELATIONS = {
    "canonical": Relation.CANONICAL,
    "next": Relation.SEQUENCE,
    "prev": Relation.SEQUENCE,
    "previous": Relation.SEQUENCE,
    "sitemap": Relation.SITEMAP,
}
_FEED_TYPES = "application/rss+xml", "application/atom+xml"
_SLICE, _PROBE = 250_000, "homecrawl-cut"
_REFRESH = re.compile(r"\s*([\d.]+)\s*[;, ]\s*(?:url\s*=\s*)?(['\"]?)(.+?)\2?\s*$", re.I | re.S)
_PROMPT_SECONDS = 10
_AGENT_PREFIX = re.compile(r"\s*([\w-]+)\s*:(.*)", re.S)
_VALUED_DIRECTIVES = ("unavailable_after", "max-")


_EMPTY_DOCUMENT = LexborHTMLParser("")


def tag_id(tag: str) -> int:
    """Of a standard element. Reading a node's number is faster than reading its name."""
    return _EMPTY_DOCUMENT.create_node(tag).tag_id


@cache
def _group_of_tag(links_only: bool) -> dict[int, int]:
    return {
        tag_id(tag): group.value
        for group, tags in _TAGS.items()
        for tag in tags.split()
        if group >= _Group.LINKS or not links_only
    }


class Tree:
    """A parsed page, and in `page` what its head and headers say about it."""

    def __init__(
        self, url: str, source: Source, robots_header: str, links_only: bool = False
    ) -> None:
        self.source, self.encoding = source
        shown = AsShown(self.source, {}) if links_only else as_shown(self.source)
        self.document = LexborHTMLParser(shown.source, options=LexborDocumentOptions.WO_EVENTS)
        root = self.document.root
        assert root is not None  # the parser makes one if need be
        self.root = root
        groups: list[list[LexborNode]] = [[] for _ in range(len(_Group))]
        group_of = _group_of_tag(links_only)
        for node in root.traverse():
            if (tag := node.tag_id) in group_of:
                groups[group_of[tag]].append(node)
        self.items = groups[_Group.ITEMS]
        self._mains, self.paragraphs = groups[_Group.MAINS], groups[_Group.PARAGRAPHS]
        self.code, self.formulas = groups[_Group.CODE], groups[_Group.FORMULAS]
        self.blocks = groups[_Group.BLOCKS] + self._mains + self.code
        self.boxes, self.headings = groups[_Group.BOXES], groups[_Group.HEADINGS]
        self.defined, self.times = groups[_Group.DEFINED], groups[_Group.TIMES]
        self.links, self.frames = groups[_Group.LINKS], groups[_Group.FRAMES]
        self.embedded, self.unseen = groups[_Group.EMBEDDED], groups[_Group.UNSEEN]
        self.images = groups[_Group.IMAGES]
        self.page = Page(url, other_readings=shown.other_readings)
        self.meta: dict[str, list[str]] = {}
        self.base = url
        self.refreshes: list[str] = []
        self._read_about(groups[_Group.ABOUT])
        robots = self.meta.get("robots", []) + self.meta.get(AGENT, [])
        if robots_header or robots:
            obey_robots(self.page, [robots_header, *robots])

    @cached_property
    def main(self) -> LexborNode | None:
        """The element that the page itself marks as its main content."""
        return self._mains[0] if self._mains else self.document.css_first("[role=main]")

    def resolve(self, href: str) -> str | None:
        """The URL that a browser would ask for."""
        return urls.normalize(urls.with_encoded_query(href, self.encoding), self.base)

    def _read_about(self, nodes: list[LexborNode]) -> None:
        page = self.page
        bases = [n.attrs.sget("href") for n in nodes if n.tag == "base" and "href" in n.attrs]
        self.base = (bases and urls.join(bases[0], page.url)) or page.url
        for node in nodes:
            tag, get = node.tag, node.attributes.get
            if tag == "title":
                if not page.title and not has_ancestor(node, ("svg",)):
                    page.title = one_line(node.text())
            elif tag == "link":
                self._read_head_link(node)
            elif tag == "meta":
                name = get("name") or get("property") or get("http-equiv") or get("itemprop")
                name = (name or "").strip().lower()
                self.meta.setdefault(name, []).append(get("content") or "")
                if name == "refresh":
                    self._read_refresh(node)
            elif tag != "base" and (meaning := one_line(get("title") or "")):
                page.abbreviations[one_line(node.text())] = meaning
        page.title = page.title or self._first("og:title")
        page.description = self._first("description") or self._first("og:description")
        page.language = self._declared_language()
        canonicals = (link.url for link in page.head_links if link.relation is Relation.CANONICAL)
        page.canonical = next(canonicals, "")

    def _declared_language(self) -> str:
        elements = filter(None, (self.root, self.document.body))
        stated = [node.attrs.sget(name) for node in elements for name in ("lang", "xml:lang")]
        stated += map(self._first, ("content-language", "dc.language"))
        return next(filter(None, map(one_line, stated)), "")

    def _read_head_link(self, node: LexborNode) -> None:
        get = node.attributes.get
        for rel in (get("rel") or "").lower().split():
            relation = _RELATIONS.get(rel)
            if rel == "alternate" and (get("type") or "").lower() in _FEED_TYPES:
                relation = Relation.FEED
            elif rel == "alternate" and get("hreflang") not in (None, "x-default"):
                relation = Relation.TRANSLATION
            if relation and (url := self.resolve(get("href") or "")):
                self.page.head_links.append(HeadLink(url, relation))

    def _first(self, name: str) -> str:
        return one_line(self.meta.get(name, [""])[0])

    def _read_refresh(self, node: LexborNode) -> None:
        found = _REFRESH.match(node.attrs.sget("content"))
        target = found and self.resolve(found[3])
        if not found or not target or target == self.page.url:
            return
        self.refreshes.append(target)
        # A slow refresh is a session timeout or a slide show: the page is still a page.
        prompt = int(found[1].partition(".")[0][:9] or 0) <= _PROMPT_SECONDS
        if prompt and not self.page.redirect and not has_ancestor(node, ("noscript",)):
            self.page.redirect = target


def visible_text(node: LexborNode) -> str:
    """In one line, for a tree whose blocks are marked. Whoever picks a script gets its text."""
    if node.tag != "script" and node.css_first("script,style"):
        node = node.clone()
        node.strip_tags(["script", "style"])
    return one_line(node.text())


def without_spaces(text: str) -> bytes:
    return text.encode().translate(None, b" \r\n\t")


def visible_length(text: str) -> int:
    """In bytes, without white space and the marks between blocks."""
    return len(text.encode().translate(None, b" \r\n\t\0"))


def lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    """The node and its ancestors."""
    while node is not None:
        yield node
        node = node.parent


def has_ancestor(node: LexborNode, tags: tuple[str, ...]) -> bool:
    parent = node.parent
    while parent is not None and parent.tag not in tags:
        parent = parent.parent
    return parent is not None


def obey_robots(page: Page, values: list[str]) -> None:
    """Apply robots meta tags and X-Robots-Tag headers. `otherbot: noindex` is not for us."""
    directives = set()
    for value in (part for joined in values for part in joined.lower().split("|")):
        ours = True
        for item in value.split(","):
            named = _AGENT_PREFIX.match(item)
            if named and named[1].startswith(_VALUED_DIRECTIVES):
                continue
            if named:
                ours, item = named[1] == AGENT, named[2]
            if ours:
                directives.update(item.replace(";", " ").split())
    page.noindex = bool(directives & {"noindex", "none"})
    page.nofollow = bool(directives & {"nofollow", "none"})


def link_trees(url: str, source: Source, robots_header: str) -> Iterator[Tree]:
    """A page in slices, for its links: a tree takes twelve times the memory of its source.

    Each slice ends where a link starts. A made-up link is put there, and the cut counts only if
    the parser finds it, so no slice ends inside a script, a comment or an attribute.
    """
    text, encoding = with_shadow_roots_open(source.text), source.encoding
    start, size, base = 0, _SLICE, ""
    while (end := text.find("<a ", start + size)) >= 0:
        part = Source(f"{base}{text[start:end]}<a {_PROBE}>", encoding)
        tree = Tree(url, part, robots_header, links_only=True)
        if tree.links and _PROBE in tree.links[-1].attrs:
            start, size, base = end, _SLICE, f'<base href="{escape(tree.base)}">'
            yield tree
        else:
            size *= 2
    yield Tree(url, Source(base + text[start:], encoding), robots_header, links_only=True)
