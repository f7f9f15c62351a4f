"""Parse HTML and sort its elements by the part they play, in a single walk.

One walk from Python is several times cheaper than a CSS query or a `strip_tags` for each role.
"""

import re
from collections.abc import Iterator
from functools import cache
from html import escape

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from homecrawl import urls
from homecrawl.extract.page import Page, one_line
from homecrawl.settings import AGENT

_ROLES = {
    "blocks": "p li td th tr dd pre br ol dl blockquote details summary figure figcaption caption "
    "hr address fieldset legend center option article main menu",
    "boxes": "div ul section aside header footer nav form table dialog",
    "headings": "h1 h2 h3 h4 h5 h6 dt",
    "defined": "dfn",
    "links": "a area",
    "frames": "frame iframe",
    "about": "meta link base title abbr acronym",
    "unseen": "script style svg select textarea button rt rp noembed noframes canvas audio video "
    "noscript datalist",
}
_TEXT_ROLES = 4  # the first ones, which a crawl does not need
_SLICE, _PROBE = 250_000, "homecrawl-cut"
_REFRESH = re.compile(r"\s*([\d.]+)\s*[;, ]\s*(?:url\s*=\s*)?(['\"]?)(.+?)\2?\s*$", re.I | re.S)
_PROMPT_SECONDS = 10
_AGENT_PREFIX = re.compile(r"\s*([\w-]+)\s*:(.*)", re.S)
_VALUED_DIRECTIVES = ("unavailable_after", "max-")


@cache
def _role_of_tag(links_only: bool) -> dict[int, int]:
    document = LexborHTMLParser("")
    return {
        document.create_node(tag).tag_id: role
        for role, tags in enumerate(_ROLES.values())
        for tag in tags.split()
        if role >= _TEXT_ROLES or not links_only
    }


class Tree:
    """A parsed page, and in `page` what its head and headers say about it."""

    def __init__(self, url: str, source: str, robots_header: str, links_only: bool = False) -> None:
        self.source = source
        self.document = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
        root = self.document.root
        assert root is not None  # the parser makes one if need be
        self.root = root
        groups: list[list[LexborNode]] = [[] for _ in _ROLES]
        roles = _role_of_tag(links_only)
        for node in root.traverse():
            if (tag := node.tag_id) in roles:
                groups[roles[tag]].append(node)
        self.blocks, self.boxes, self.headings, self.defined = groups[:_TEXT_ROLES]
        self.links, self.frames, about, self.unseen = groups[_TEXT_ROLES:]
        self.page = Page(url, language=one_line(root.attrs.sget("lang")))
        self.meta: dict[str, list[str]] = {}
        self.base = url
        self.refreshes: list[str] = []
        self._read_about(about)
        robots = self.meta.get("robots", []) + self.meta.get(AGENT, [])
        if robots_header or robots:
            obey_robots(self.page, [robots_header, *robots])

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
                if not page.canonical and "canonical" in (get("rel") or "").lower().split():
                    page.canonical = urls.normalize(get("href") or "", self.base) or ""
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
        page.language = page.language or self._first("content-language")

    def _first(self, name: str) -> str:
        return one_line(self.meta.get(name, [""])[0])

    def _read_refresh(self, node: LexborNode) -> None:
        found = _REFRESH.match(node.attrs.sget("content"))
        target = found and urls.normalize(found[3], self.base)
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


def link_trees(url: str, source: str, robots_header: str) -> Iterator[Tree]:
    """A page in slices, for its links: a tree takes twelve times the memory of its source.

    Each slice ends where a link starts. A made-up link is put there, and the cut counts only if
    the parser finds it, so no slice ends inside a script, a comment or an attribute.
    """
    start, size, base = 0, _SLICE, ""
    while (end := source.find("<a ", start + size)) >= 0:
        tree = Tree(url, f"{base}{source[start:end]}<a {_PROBE}>", robots_header, links_only=True)
        if tree.links and _PROBE in tree.links[-1].attrs:
            start, size, base = end, _SLICE, f'<base href="{escape(tree.base)}">'
            yield tree
        else:
            size *= 2
    yield Tree(url, base + source[start:], robots_header, links_only=True)
