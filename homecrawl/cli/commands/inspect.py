"""`inspect`: show what a cached page yields."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

import msgspec

from homecrawl.api import why as why_api
from homecrawl.api.why import TERM, Page, as_text
from homecrawl.cli.arguments import add_switch
from homecrawl.cli.terminal import (
    print_json,
    show,
    show_section,
)

EXAMPLE = "https://example.com/a"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL")
    add_switch(parser, "--json", "print JSON")


def run(options: Namespace) -> int:
    page = why_api.inspect(options.url, options.dir)
    kind, variants = why_api.kind_and_variants(page, options.dir)
    if options.json:
        print_json(
            msgspec.structs.asdict(page)
            | {"kind": kind, "variants": variants}
            | {
                name: list(map(msgspec.structs.asdict, getattr(page, name)))
                for name in ("sections", "links")
            }
        )
        return 0
    for name in (
        "url",
        "title",
        "description",
        "language",
        "canonical",
        "redirect",
        "noindex",
        "nofollow",
    ):
        if value := getattr(page, name):
            show(f"{name}: {as_text(value)}")
    show(f"kind: {kind}")
    show_section("Its variants in the last build", variants)
    show_section(
        "Fields",
        (f"{name}: {', '.join(map(as_text, values))}" for name, values in page.fields.items()),
    )
    show_section("Problems", page.problems)
    show_section("Text (the index also leaves out what repeats across the site)", _outline(page))
    show_section("Links", (f"{link.url}  {link.text}" for link in page.links))
    return 0


def _outline(page: Page) -> Iterable[str]:
    for section, is_heading, text in page.lines():
        level = "term" if section.level == TERM else f"l{section.level}"
        anchor = f"  #{section.anchor}" if section.anchor else ""
        yield f"{level}: {text}{anchor}" if is_heading else f"    {text}"
