"""Where a page's links lead, and what they are called."""

from collections.abc import Container
from functools import lru_cache

from selectolax.lexbor import LexborNode

from homecrawl import urls
from homecrawl.extract.page import Link, one_line
from homecrawl.extract.tree import Tree

LONGEST_TEXT = 200
_NO_VOTE = {"nofollow", "ugc", "sponsored"}
_MOST_HREFS = 1500  # remembered for one folder
_normalize = lru_cache(maxsize=12_000)(urls.normalize)


class _Resolver(dict[str, str | None]):
    """href to URL, for the pages of one folder. Each is joined to the shortest base that gives
    the same result, so that other folders share the work too."""

    def __init__(self, folder: str) -> None:
        self.base = folder
        parts = folder.split("/")[:-1]
        self.folders = ["/".join(parts[:n]) + "/" for n in range(len(parts), 2, -1)]

    def __missing__(self, href: str) -> str | None:
        ups = 0
        while href.startswith("../", 3 * ups):
            ups += 1
        if ups:
            url = _normalize(f"./{href[3 * ups :]}", self.folders[min(ups, len(self.folders) - 1)])
        elif href.startswith(("/", "http://", "https://")):
            url = _normalize(href, self.folders[-1])
        elif href[:1].isalnum() and ":" not in href:
            url = _normalize(href, self.folders[0])
        else:  # it may depend on the page's own name
            return urls.normalize(href, self.base)
        self[href] = url
        return url

    def trim(self) -> None:
        """After each page, so that an index of thousands of links is not kept."""
        if len(self) > _MOST_HREFS:
            self.clear()


_of_folder = lru_cache(maxsize=8)(_Resolver)


def _resolver(base: str) -> _Resolver:
    resolver = _of_folder(urls.folder(base))
    resolver.base = base
    return resolver


def _embedded(tree: Tree) -> list[str | None]:
    frames = (urls.normalize(src, tree.base) for n in tree.frames if (src := n.attrs.get("src")))
    return [*frames, *tree.refreshes]


def link_targets(tree: Tree) -> list[str]:
    """The distinct URLs that the page leads to: all that a crawl needs."""
    hrefs = dict.fromkeys([node.attrs.get("href") for node in tree.links])
    resolver = _resolver(tree.base)
    found = [resolver[href.partition("#")[0]] for href in hrefs if href and href[0] != "#"]
    resolver.trim()
    return [url for url in dict.fromkeys(found + _embedded(tree)) if url and url != tree.page.url]


def named_links(tree: Tree, in_menu: Container[int]) -> list[Link]:
    """The distinct links with their texts. Takes heading permalinks (¶) out of the tree."""
    resolver, own = _resolver(tree.base), tree.page.url
    links: dict[tuple[str, str], Link] = {}
    permalinks = []
    for node in tree.links:
        attributes = node.attributes
        if not (href := attributes.get("href")):
            continue
        text = node.text_lexbor()
        if href[0] == "#":
            if len(text) == 1 and not text.isalnum():
                permalinks.append(node)
            continue
        href, _, fragment = href.partition("#")
        url = resolver[href]
        if not url or url == own:
            continue
        if known := links.get((url, text)):
            known.fragment = known.fragment and bool(fragment)
            continue
        rel = attributes.get("rel")
        links[url, text] = Link(
            url,
            text if len(text) < 50 and text.isalnum() else _label(text) or _spoken_label(node),
            bool(fragment),
            node.mem_id in in_menu,
            not rel or _NO_VOTE.isdisjoint(rel.lower().split()),
        )
    resolver.trim()
    for node in permalinks:
        node.decompose(recursive=False)
    return [*links.values(), *(Link(url) for url in _embedded(tree) if url and url != own)]


def _label(text: str) -> str:
    return one_line(text[: 10 * LONGEST_TEXT])[:LONGEST_TEXT]


def _spoken_label(node: LexborNode) -> str:
    """What a screen reader would call a link without text."""
    image, get = node.first_child and node.css_first("img[alt]"), node.attributes.get
    alt = image.attrs.sget("alt") if image else get("alt")
    return _label(get("aria-label") or alt or get("title") or "")
