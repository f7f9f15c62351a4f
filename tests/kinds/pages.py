"""Parsed pages for the tests of verdicts."""

from homecrawl.extract.html.decoding import Source
from homecrawl.extract.html.tree import Tree
from homecrawl.extract.html.whole_page import read_html
from homecrawl.settings import Settings
from tests.helpers import BASE

MENU = '<div><a href="/">Start</a> <a href="/about">About</a></div><div>Registry of Ships</div>'
PROSE = "The harbour master keeps a register of every vessel that has its home in this port. "


def parsed(html, path="page"):
    return read_html(Tree(BASE + path, Source(html, "utf-8"), ""), Settings())


def framed(title, body):
    """In a template that has no landmarks."""
    return f"<title>{title}</title>{MENU}<h1>{title}</h1>{body}<div>Quay Street, Port Marlow</div>"
