"""An HTML page, whole: text, links and fields under the user's settings."""

from collections.abc import Sequence

import msgspec
from selectolax.lexbor import LexborNode

from homecrawl import urls
from homecrawl.extract import file_types
from homecrawl.extract.fields import add_default_fields, read_fields
from homecrawl.extract.html import features, marks, markup, metadata
from homecrawl.extract.html.links import named_links
from homecrawl.extract.html.main_text import demote_small_print, demote_tail, find_surroundings
from homecrawl.extract.html.regions import find_regions
from homecrawl.extract.html.sections import (
    LONGEST_HEADING,
    mark_blocks,
    mark_menu_links,
    read_sections,
)
from homecrawl.extract.html.tree import Tree, visible_text
from homecrawl.extract.html.unseen import drop_unseen, image_descriptions
from homecrawl.extract.page import Page, Section, one_line
from homecrawl.settings import PageRule, Settings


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
    read_fields(page, settings.fields, file_types.HTML, tree)
    things = metadata.linked_data(tree)
    date, site_name = metadata.stated_date(tree, things), metadata.stated_site_name(tree, things)
    if markup.has_markup(tree):
        date = markup.read_marked_fields(tree, settings.fields) or date
        rule = markup.with_marked_parts(tree, rule)
    _read_text_and_links(tree, rule)
    page.defined = [one_line(node.text_lexbor()[:LONGEST_HEADING]) for node in tree.defined]
    if page.main_size < features.LITTLE_TEXT:
        page.features = features.find_features(tree)
    add_default_fields(page, settings.fields, file_types.HTML, date, site_name)
    return page


def _read_text_and_links(tree: Tree, rule: PageRule) -> None:
    page = tree.page
    unwanted = [node for selector in rule.excluded for node in tree.document.css(selector)]
    apart = drop_unseen(tree)
    raw_texts = {node.mem_id: node.text_lexbor() for node in tree.links}
    regions = find_regions(tree, raw_texts)
    page.links = named_links(tree, raw_texts.values(), regions.menu_nodes)
    _remove(unwanted + tree.frames)
    if rule.content:  # whoever names the content knows better than our guesses
        page.sections = read_sections(tree, rule)
        return
    _remove(regions.navigation)
    marks.mark_secondary(regions.margins + regions.additions)
    link_texts = {link.text for link in page.links}
    marks.mark_secondary(list(find_surroundings(tree, link_texts)))
    mark_menu_links(regions.margins)
    page.sections = demote_tail(demote_small_print(read_sections(tree, rule)), link_texts)
    menu_texts = {link.text for link in page.links if link.menu}
    described = dict.fromkeys(map(one_line, apart + image_descriptions(tree)))
    if lines := [line for line in described if line and line not in menu_texts]:
        page.sections.append(Section(0, "", "", "\n".join(lines), is_secondary=True))


def _remove(nodes: list[LexborNode]) -> None:
    for node in nodes:
        if node.tag != "html":
            node.decompose(recursive=False)
