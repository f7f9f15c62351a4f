"""An HTML page, whole: text, links and fields under the user's settings."""

from collections.abc import Sequence

import msgspec
from selectolax.lexbor import LexborNode

from homecrawl import urls
from homecrawl.extract.fields import read_fields
from homecrawl.extract.links import named_links
from homecrawl.extract.navigation import find_chrome
from homecrawl.extract.page import Page, one_line
from homecrawl.extract.sections import LONGEST_HEADING, mark_blocks, read_sections
from homecrawl.extract.tree import Tree, has_ancestor, visible_text
from homecrawl.settings import PageRule, Settings

_SHORT_NOTICE = 300


def rule_for(url: str, rules: Sequence[PageRule]) -> PageRule:
    """The selectors for a URL: for each key the first matching rule that sets it."""
    found = [rule for rule in rules if urls.matches(rule.match, url)]
    keys = ("l0", "l1", "l2", "l3", "l4", "content")
    chosen = {k: getattr(rule, k) for rule in reversed(found) for k in keys if getattr(rule, k)}
    excluded = tuple(selector for rule in found for selector in rule.excluded)
    return msgspec.structs.replace(PageRule(), exclude=excluded, **chosen)


def read_html(tree: Tree, settings: Settings) -> Page:
    page, rule = tree.page, rule_for(tree.page.url, settings.pages)
    mark_blocks(tree)
    if rule.l0 and (node := tree.document.css_first(rule.l0)):
        page.title = visible_text(node) or page.title
    if rule.content and not tree.document.css_first(rule.content):
        page.problems.append(f'content: nothing matches "{rule.content}", so all the text is taken')
        rule = msgspec.structs.replace(rule, content="")
    read_fields(page, settings.fields, "html", tree)
    tree.source = ""  # large, and only fields need it
    unwanted = [node for selector in rule.excluded for node in tree.document.css(selector)]
    drop_unseen(tree)
    chrome, in_chrome = find_chrome(tree)
    page.links = named_links(tree, in_chrome)
    # Whoever names the content knows better than our guess at the navigation.
    for node in unwanted + tree.frames + ([] if rule.content else chrome):
        if node.tag != "html":
            node.decompose(recursive=False)
    page.sections = read_sections(tree, rule)
    page.defined = [one_line(node.text_lexbor()[:LONGEST_HEADING]) for node in tree.defined]
    return page


def drop_unseen(tree: Tree) -> None:
    """Take out scripts, controls and whatever else is not read as the page's text."""
    for node in tree.unseen:
        if node.tag == "noscript" and len(node.text_lexbor()) > _SHORT_NOTICE:
            continue  # the page itself, for readers without scripts
        if node.tag == "button" and _is_heading_button(node):
            continue
        node.decompose(recursive=False)


def _is_heading_button(node: LexborNode) -> bool:
    """Accordions keep their questions in buttons."""
    return len(node.text_lexbor().split()) > 3 or has_ancestor(node, ("h2", "h3", "h4", "h5", "dt"))
