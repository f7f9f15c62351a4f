"""XPath over the tree that a browser's "Copy XPath" describes, implied <tbody> and all.

html5lib builds that tree, some seventy times slower than lexbor. So where a path starts at certain
elements and only leads down from them, lexbor finds those, and html5lib sees nothing else.
The two differ only on a few recent elements, such as <dialog>, where lexbor agrees with browsers.
"""

import re
import warnings
from functools import cache, cached_property
from typing import Any

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode
lazy import html5lib

from homecrawl.extract.html.tree import lineage

_NAME, _VALUE = r"[a-z][a-z0-9-]*", r"""(?:"[\w .:#/+-]+"|'[\w .:#/+-]+')"""
_ATTRIBUTE_TEST = re.compile(
    rf"\[(?:@({_NAME})(?: ?= ?({_VALUE}))?|(?:contains|starts-with)\(@({_NAME}), ?({_VALUE})\))\]"
)
_FIRST_STEP = re.compile(rf"//(?P<tag>{_NAME}|\*)(?P<tests>(?:{_ATTRIBUTE_TEST.pattern})*)")
# Children, descendants, attributes and text, perhaps by their attributes or their position.
_STEPS_DOWN = re.compile(
    rf"(?://?(?:text\(\)|@?{_NAME}|\*)(?:{_ATTRIBUTE_TEST.pattern}|\[(?:\d+|last\(\))\])*)*"
)
_MOST_STARTS = 200
_NOT_IN_XML = re.compile(  # control characters, written out or as references: lxml refuses them
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:x0*1?[0-9a-f]\b|0*(?:[12]?\d|3[01])(?!\d));?",
    re.IGNORECASE,
)


class XPathReader:
    """Evaluates paths on one page."""

    def __init__(self, source: str) -> None:
        self._source = source

    def evaluate(self, path: str) -> Any:
        """What lxml's `xpath` gives."""
        selector = _selector_for_first_step(path.strip())
        if selector is None or self._document.css_first("template"):  # lexbor hides its content
            return self._whole_tree.xpath(path)
        if not (starts := self._document.css(selector)):
            return []
        part = _only(starts) if len(starts) <= _MOST_STARTS else self._source
        is_shorter = len(part) < len(self._source)
        # Misnested tags can make a tree that no HTML spells.
        if is_shorter and _only(_quick_tree(part).css(selector)) == part:
            return _browser_tree(part).xpath(path)
        return self._whole_tree.xpath(path)

    @cached_property
    def _whole_tree(self) -> Any:
        return _browser_tree(self._source)

    @cached_property
    def _document(self) -> LexborHTMLParser:
        """The page's own Tree will not do, since its text has been edited."""
        return _quick_tree(_NOT_IN_XML.sub(" ", self._source))


@cache
def _selector_for_first_step(path: str) -> str | None:
    """CSS for at least the elements that the path starts at; None if it needs the whole page."""
    first = _FIRST_STEP.match(path)
    if first is None or not _STEPS_DOWN.fullmatch(path, first.end()):
        return None
    selector = first["tag"]
    for name, value, other_name, part in _ATTRIBUTE_TEST.findall(first["tests"]):
        selector += f"[{name or other_name}*={value or part}]" if value or part else f"[{name}]"
    return selector


def _only(nodes: list[LexborNode]) -> str:
    """HTML of the outermost of these elements. Each stands within bare copies of its ancestors,
    without which a table's cell or a drawing's title would be parsed as something else."""
    chosen, parts = {node.mem_id for node in nodes}, ["<!doctype html>"]
    for node in nodes:
        ancestors = [above for above in lineage(node.parent) if above.is_element_node]
        if chosen.isdisjoint(above.mem_id for above in ancestors):
            parts += [f"<{above.tag}>" for above in reversed(ancestors)]
            parts.append(node.html or "")
            parts += [f"</{above.tag}>" for above in ancestors]
    return "".join(parts)


def _quick_tree(source: str) -> LexborHTMLParser:
    return LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)


def _browser_tree(source: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about names that XML cannot hold
        source = _NOT_IN_XML.sub(" ", source)
        return html5lib.parse(source, treebuilder="lxml", namespaceHTMLElements=False)
