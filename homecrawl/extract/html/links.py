"""Where a page's links lead, and what they are called."""

import re
from collections.abc import Container, Iterable
from functools import lru_cache

from selectolax.lexbor import LexborNode

from homecrawl import urls
from homecrawl.extract.html import marks
from homecrawl.extract.html.tree import Tree
from homecrawl.extract.page import Link, one_line

LONGEST_TEXT = 200
_NO_VOTE = {"nofollow", "ugc", "sponsored"}
_LONGEST_ROW = 1000
_DOCUMENTS = ".pdf", ".doc", ".docx", ".rtf", ".odt", ".xls", ".xlsx"
_DOWNLOAD_BUTTON = re.compile(
    r"(?:[\W\d_]|pdf|docx?|word|rtf|[km]b|icon|file|download|view|open|get|here|click|herunterladen"
    r"|télécharger|descargar|baixar|scarica|скачать){0,30}+",
    re.IGNORECASE,
)
_MOST_HREFS = 1500  # remembered for one folder
# Folders and a file's name in which a URL parser would change nothing.
_PLAIN_PATH = re.compile(r"(?:\w[\w.~-]*+/)*+(?:\w[\w.~-]*+)?", re.ASCII)
_normalize = lru_cache(maxsize=4000)(urls.normalize)


class _Resolver(dict[str, str | None]):
    """href to URL, for the pages of one folder. Each is joined to the shortest base that gives
    the same result, so that other folders share the work too."""

    def __init__(self, folder: str, encoding: str) -> None:
        self.base, self._encoding = folder, encoding
        parts = folder.split("/")[:-1]
        self.folders = ["/".join(parts[:n]) + "/" for n in range(len(parts), 2, -1)]

    def __missing__(self, written: str) -> str | None:
        href, ups = urls.with_encoded_query(written, self._encoding), 0
        while href.startswith("../", 3 * ups):
            ups += 1
        root = self.folders[-1]
        if ups:
            folder, path = self.folders[min(ups, len(self.folders) - 1)], href[3 * ups :]
            href = f"./{path}"
        elif href.startswith(("/", "http://", "https://")):
            folder, path = root, href[1:] if href[0] == "/" else href.removeprefix(root)
        elif href[:1].isalnum() and ":" not in href:
            folder, path = self.folders[0], href
        else:  # it may depend on the page's own name
            return urls.normalize(href, self.base)
        is_plain = _PLAIN_PATH.fullmatch(path) and ";" not in folder  # as in ;jsessionid=
        url = self[written] = folder + path if is_plain else _normalize(href, folder)
        return url

    def trim(self) -> None:
        """After each page, so that an index of thousands of links is not kept."""
        if len(self) > _MOST_HREFS:
            self.clear()


_of_folder = lru_cache(maxsize=8)(_Resolver)


def _resolver(tree: Tree) -> _Resolver:
    resolver = _of_folder(urls.folder(tree.base), tree.encoding)
    resolver.base = tree.base
    return resolver


def _embedded(tree: Tree) -> list[str | None]:
    sources = [
        node.attrs.get("src") or node.attrs.get("data") for node in tree.frames + tree.embedded
    ]
    return [*(tree.resolve(source) for source in sources if source), *tree.refreshes]


def link_targets(tree: Tree) -> list[str]:
    """The distinct URLs that the page leads to: all that a crawl needs."""
    hrefs = dict.fromkeys([node.attributes.get("href") for node in tree.links])
    resolver = _resolver(tree)
    found = [resolver[href.partition("#")[0]] for href in hrefs if href and href[0] != "#"]
    resolver.trim()
    return [url for url in dict.fromkeys(found + _embedded(tree)) if url and url != tree.page.url]


def named_links(tree: Tree, texts: Iterable[str], in_menu: Container[int]) -> list[Link]:
    """The distinct links, given the text of each. Takes heading permalinks (¶) out of the tree."""
    resolver, own = _resolver(tree), tree.page.url
    links: dict[tuple[str, str], Link] = {}
    permalinks = []
    for node, text in zip(tree.links, texts, strict=True):
        attributes = node.attributes
        if not (href := attributes.get("href")):
            continue
        if href[0] == "#":
            if len(text) == 1 and not text.isalnum():
                permalinks.append(node)
            continue
        href, _, fragment = href.partition("#")
        url = resolver[href]
        if not url or url == own:
            continue
        if (key := (url, text)) in links:
            link = links[key]  # a sidebar may repeat the links of the text, and come before it
            link.fragment &= fragment != ""
            link.menu &= node.mem_id in in_menu
            continue
        is_plain = text.isalnum() and url.endswith(".html")  # most links in a manual
        links[key] = Link(
            url,
            text[:LONGEST_TEXT] if is_plain else _link_text(node, url, text),
            fragment != "",
            node.mem_id in in_menu,
            not (rel := attributes.get("rel")) or _NO_VOTE.isdisjoint(rel.lower().split()),
        )
    resolver.trim()
    for node in permalinks:
        node.decompose(recursive=False)
    return [*links.values(), *(Link(url) for url in _embedded(tree) if url and url != own)]


def _link_text(node: LexborNode, url: str, text: str) -> str:
    if marks.BREAK in text and (heading := node.css_first("h1,h2,h3,h4,h5,h6")):
        text = heading.text_lexbor()  # a card: the rest of it is a teaser
    label = _label(text) or _spoken_label(node)
    if url[-5:].lower().endswith(_DOCUMENTS) and _DOWNLOAD_BUTTON.fullmatch(label):
        return _row_text(node) or label
    return label


def _row_text(link: LexborNode) -> str:
    """The longest text in the table row or list item of a link that is only an icon or "PDF"."""
    row = link.parent
    while row is not None and row.tag not in ("tr", "li"):
        row = row.parent
    if row is None or len(text := row.text_lexbor()) > _LONGEST_ROW:
        return ""
    cells = map(
        _label, text.replace(link.text_lexbor() or marks.BREAK, marks.BREAK).split(marks.BREAK)
    )
    return max(cells, key=lambda cell: sum(map(str.isalpha, cell))).strip(" -–:|()")


@lru_cache(maxsize=2000)  # a menu's texts are on every page
def _one_line_label(text: str) -> str:
    return one_line(text)[:LONGEST_TEXT]


def _label(text: str) -> str:
    return _one_line_label(text[: 10 * LONGEST_TEXT])


def _spoken_label(node: LexborNode) -> str:
    """What a screen reader would call a link without text."""
    image, get = node.first_child and node.css_first("img[alt]"), node.attributes.get
    alt = image.attrs.sget("alt") if image else get("alt")
    return _label(get("aria-label") or alt or get("title") or "")
