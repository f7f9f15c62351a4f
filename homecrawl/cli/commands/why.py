"""`why`: explain what became of a URL."""

from argparse import ArgumentParser, Namespace

from homecrawl.api import why as why_api
from homecrawl.cli.arguments import add_switch
from homecrawl.cli.terminal import (
    print_json,
    show,
)

EXAMPLE = "https://example.com/a"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL")
    add_switch(parser, "--json", "print JSON")


def run(options: Namespace) -> int:
    found = why_api.why(options.url, options.dir)
    if options.json:
        print_json(found)
        return 0
    show(found.url)
    for name in ("crawl", "refresh", "kind", "index"):
        if story := getattr(found, name):
            show(f"  {name}: {story}")
    if found.variants:
        show("  its variants:\n    " + "\n    ".join(found.variants))
    if len(found.chain) > 1:
        show("  reached by:\n    " + "\n    -> ".join(found.chain))
    return 0
