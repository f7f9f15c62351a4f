"""What a page's own markup says to index: `data-homecrawl-*`, and Pagefind's `data-pagefind-*`."""

import re
import unicodedata
import zlib
from collections.abc import Container, Iterator

import msgspec
from selectolax.lexbor import LexborNode

from homecrawl.extract.fields import DEFAULT_FIELDS, MOST_VALUES
from homecrawl.extract.html.metadata import read_date
from homecrawl.extract.html.tree import Tree, visible_text
from homecrawl.extract.page import MarkedField, Page, one_line
from homecrawl.settings import PageRule

_PREFIXES = "data-homecrawl-", "data-pagefind-"
_ATTRIBUTE = re.compile(r"-(?:homecrawl|pagefind)-(?:body|ignore|filter|meta)\b")
_KEY = re.compile(r"([^\[]+)(?:\[([^\]]+)\])?")  # `name`, or `name[attribute]`
_RESERVED = {*DEFAULT_FIELDS, "site", "crawler", "sort"}
_NOT_SHOWN = ("image", "image_alt", "url")  # Pagefind's own, for its thumbnails and links
_MOST_FIELDS, _LONGEST_LABEL, _LONGEST_VALUE = 20, 40, 300


def _selector(name: str, value: str = "") -> str:
    return ",".join(f"[{prefix}{name}{value}]" for prefix in _PREFIXES)


def has_markup(tree: Tree) -> bool:
    return any(prefix in tree.source for prefix in _PREFIXES) and bool(
        _ATTRIBUTE.search(tree.source)
    )


def with_marked_parts(tree: Tree, rule: PageRule) -> PageRule:
    """The user's selectors, completed by the page's. The user's `content` comes first."""
    excluded, content = (*rule.excluded, _selector("ignore")), rule.content
    if not content and tree.document.css_first(_selector("body")):
        tree.page.has_marked_body = True
        excluded, content = (*excluded, "nav"), _selector("body")
    return msgspec.structs.replace(rule, exclude=excluded, content=content)


def read_marked_fields(tree: Tree, declared: Container[str]) -> str:
    """Add them to the page, except those that the user has declared. Returns the marked date."""
    page, date = tree.page, ""
    for label, value in _marked_values(tree, "meta"):
        match label.lower():
            case "title":
                page.title = value
            case "date" if found := read_date(value):
                date = found
            case "description":
                page.description, page.fields["description"] = value, [value]
            case name if name not in _NOT_SHOWN:
                _add(page, MarkedField(label, is_shown=True), value, declared)
    for label, value in _marked_values(tree, "filter"):
        _add(page, MarkedField(label, is_facet=True), value, declared)
    return date


def _marked_values(tree: Tree, kind: str) -> Iterator[tuple[str, str]]:
    """An attribute lists `name`, `name[attribute]` and, last of all, `name:value`."""
    for node in tree.document.css(_selector(kind)):
        listed = next(filter(None, (node.attrs.get(prefix + kind) for prefix in _PREFIXES)), "")
        if _is_wholly_ignored(node):
            continue
        keys, has_value, inline = listed.partition(":")
        *others, last = keys.split(",")
        for key in others if has_value else [*others, last]:
            if found := _KEY.fullmatch(key.strip()):
                text = node.attrs.sget(found[2].strip()) if found[2] else visible_text(node)
                yield from _if_both(found[1], text)
        if has_value:
            yield from _if_both(last, inline)


def _if_both(label: str, value: str) -> Iterator[tuple[str, str]]:
    if (label := one_line(label)) and (value := one_line(value)):
        yield label[:_LONGEST_LABEL], value[:_LONGEST_VALUE]


def _is_wholly_ignored(start: LexborNode) -> bool:
    node: LexborNode | None = start
    while node is not None and node.is_element_node:
        if any(node.attrs.get(f"{prefix}ignore") == "all" for prefix in _PREFIXES):
            return True
        node = node.parent
    return False


def _add(page: Page, field: MarkedField, value: str, declared: Container[str]) -> None:
    name = _field_name(field.label)
    if name in declared or (
        name not in page.marked_fields and len(page.marked_fields) >= _MOST_FIELDS
    ):
        return
    page.marked_fields[name] = field.merged_with(page.marked_fields.get(name))
    values = page.fields.setdefault(name, [])
    if value not in values and len(values) < MOST_VALUES:
        values.append(value)


def _field_name(label: str) -> str:
    """A name that a query can hold: `Año de edición` gives `ano_de_edicion`."""
    letters = unicodedata.normalize("NFKD", label.lower()).encode("ascii", "ignore").decode()
    name = "_".join(re.findall(r"[a-z0-9]+", letters))
    if not name[:1].isalpha():
        return f"field_{zlib.crc32(label.lower().encode()):08x}"
    return f"page_{name}" if name in _RESERVED else name
