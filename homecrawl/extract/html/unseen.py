"""What is in a page's tree and is not its text, and what is its text and is not in the tree."""

import re

from selectolax.lexbor import LexborNode

from homecrawl.extract.html import marks
from homecrawl.extract.html.tree import Tree, has_ancestor
from homecrawl.extract.page import one_line

_SHORT_NOTICE = 300  # characters in a <noscript>; a longer one is the page itself
_WORDS_IN_A_QUESTION = 4
_OPENS_A_PANEL = {"aria-expanded", "aria-controls", "data-toggle", "data-bs-toggle"}
_HEADINGS = "h1", "h2", "h3", "h4", "h5", "h6", "dt", "summary"
_ICON_FONT = ".material-icons,[class*=material-icons-],[class*=material-symbols]"
_FORMULA_ONCE_MORE = "annotation,annotation-xml,.katex-mathml + .katex-html"
_GUTTER = (
    ".linenos,.lineno,td.gutter,.rouge-gutter,.line-numbers-rows,span.line-number,td.line-numbers,"
    "span.ln,span.lnt,.hljs-ln-numbers"
)
_SIGNS_OF_A_GUTTER = "lineno", "gutter", "-number", 'class="ln'
_ICON = re.compile(r"icon|symbol|glyph|anchor|emoji", re.IGNORECASE)
_LONGEST_ICON_NAME = 30
_NOT_A_DESCRIPTION = re.compile(
    r"[\W\d_]*|\S+\.(?:jpe?g|png|gif|webp|svg)|image|photo|logo|icon", re.I
)


def drop_unseen(tree: Tree) -> list[str]:
    """Take out scripts, decoration and the like. Returns the lines that are shown or read aloud
    apart from the running text: readings above characters, and the text in drawings."""
    apart: list[str] = []
    for node in tree.unseen:
        tag = node.tag
        if tag == "noscript" and len(node.text_lexbor()) > _SHORT_NOTICE:
            continue
        if tag in ("button", "select", "textarea"):
            _mark_control(node)
            continue
        if tag == "rt":
            apart.append(node.text_lexbor())
        elif tag == "svg" and node.attributes.get("aria-hidden") != "true":
            named = "text,title" if node.attributes.get("role") == "img" else "text"
            apart += [part.text_lexbor() for part in node.css(named)]
        node.decompose(recursive=False)
    _drop_decoration(tree)
    return apart


def _mark_control(node: LexborNode) -> None:
    """Accordions keep their questions in buttons. Other controls are secondary."""
    if has_ancestor(node, _HEADINGS):
        if node.tag != "button" or _is_beside_other_text(node):
            node.decompose(recursive=False)  # such as "Copy link"
    elif has_ancestor(node, ("pre",)):
        node.decompose(recursive=False)
    elif node.tag == "button" and _is_a_question(node):
        marks.surround([node], marks.BREAK, marks.BREAK)
    else:
        marks.mark_secondary([node])


def _is_beside_other_text(node: LexborNode) -> bool:
    parent = node.parent
    is_alone = parent is None or parent.text_lexbor().split() == node.text_lexbor().split()
    return not is_alone and not _is_a_question(node)


def _is_a_question(button: LexborNode) -> bool:
    attributes = button.attributes
    opens_a_panel = not _OPENS_A_PANEL.isdisjoint(attributes)
    is_named_so = "accordion" in (attributes.get("class") or "")
    return opens_a_panel or is_named_so or len(button.text_lexbor().split()) >= _WORDS_IN_A_QUESTION


def _drop_decoration(tree: Tree) -> None:
    """A search of the source spares most pages the slower queries."""
    source = tree.source
    found: list[LexborNode] = []
    if "material-" in source:
        found += tree.document.css(_ICON_FONT)
    if tree.formulas:
        found += tree.document.css(_FORMULA_ONCE_MORE)
    if tree.code and any(sign in source for sign in _SIGNS_OF_A_GUTTER):
        found += tree.document.css(_GUTTER)
    if "aria-hidden" in source:
        found += filter(_is_icon, tree.document.css(":is(span,i,a)[aria-hidden=true]"))
    for node in found:
        node.decompose(recursive=False)


def _is_icon(node: LexborNode) -> bool:
    """Other text that is hidden from screen readers is still shown."""
    text = node.text_lexbor().strip()
    if len(text) > _LONGEST_ICON_NAME or " " in text or any(map(str.isdigit, text)):
        return False
    is_named_so = _ICON.search(node.attributes.get("class") or "") is not None
    return (
        is_named_so or node.tag == "i" or (text == text.lower() and has_ancestor(node, _HEADINGS))
    )


def image_descriptions(tree: Tree) -> list[str]:
    """Of the images that are still in the tree."""
    found = []
    for image in tree.images:
        get = image.attributes.get
        text = one_line(get("alt") or "")
        is_described = get("aria-hidden") != "true" and not _NOT_A_DESCRIPTION.fullmatch(text)
        if is_described and has_ancestor(image, ("html",)):
            found.append(text)
    return found
