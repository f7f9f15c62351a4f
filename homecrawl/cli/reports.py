"""`status`, `why` and `inspect`."""

import json
from argparse import Namespace
from collections.abc import Iterable

import msgspec

from homecrawl.api import status as status_api
from homecrawl.api import why as why_api
from homecrawl.api.advice import plural
from homecrawl.cli.terminal import command, show, size
from homecrawl.extract.fields import as_text
from homecrawl.extract.page import TERM, Page

_BROKEN_SHOWN = 10


def print_json(value: object) -> None:
    print(json.dumps(msgspec.to_builtins(value)))


def _section(heading: str, lines: Iterable[str]) -> None:
    if found := list(lines):
        show("\n  ".join([f"\n{heading}", *found]))


def status(options: Namespace) -> int:
    if options.done:
        return 0 if status_api.is_done(options.dir) else 1
    found = status_api.status(options.dir)
    if options.json:
        print_json(found)
        return 0
    more = f"There is more to do: {command('crawl')}"
    show(
        "A crawl is running."
        if found.running
        else "Nothing is left to fetch."
        if found.done
        else more
    )
    for state, count in found.counts.items():
        reasons = ", ".join(f"{n:,} {reason}" for reason, n in found.reasons.get(state, {}).items())
        show(f"{count:>11,} {state}{f' ({reasons})' if reasons else ''}")
    show("Disk: " + ", ".join(f"{name} {size(count)}" for name, count in found.disk.items()))
    _section("Hosts that wait for a later run", found.waiting_hosts)
    for name, weights in (("hosts", found.hosts), ("paths", found.paths), ("files", found.files)):
        _section(
            f"Heaviest {name}, each as a line for filters.txt",
            (
                f"{w.filter}  # {size(w.bytes)}"
                + f", {plural(w.pages, 'page')}" * (name != "files")
                + f", {w.queued:,} queued" * bool(w.queued)
                for w in weights
            ),
        )
    _section(
        "Suspected traps (write `allow` for `exclude` to overrule)",
        (f"{trap.filter}  # {trap.parked:,} parked" for trap in found.traps),
    )
    _section("Most-linked domains outside the scope", found.left_out)
    _section(
        "Broken links" + " (--json has more)" * (len(found.broken_links) > _BROKEN_SHOWN),
        (
            "\n      on ".join([f"{link.url} ({link.reason})", *link.linked_from])
            + f" and {link.pages - len(link.linked_from):,} more"
            * (link.pages > len(link.linked_from))
            for link in found.broken_links[:_BROKEN_SHOWN]
        ),
    )
    _section(
        f"Empty without JavaScript: {plural(found.need_javascript, 'page')}. "
        f"Try: {command('crawl')} --render",
        found.need_javascript_examples,
    )
    return 0


def why(options: Namespace) -> int:
    found = why_api.why(options.url, options.dir)
    if options.json:
        print_json(found)
        return 0
    show(f"{found.url}\n  crawl: {found.crawl}" + f"\n  index: {found.index}" * bool(found.index))
    if len(found.chain) > 1:
        show("  reached by:\n    " + "\n    -> ".join(found.chain))
    return 0


def inspect(options: Namespace) -> int:
    page = why_api.inspect(options.url, options.dir)
    if options.json:
        print_json(
            msgspec.structs.asdict(page)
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
    _section(
        "Fields",
        (f"{name}: {', '.join(map(as_text, values))}" for name, values in page.fields.items()),
    )
    _section("Problems", page.problems)
    _section("Text (the index also leaves out what repeats across the site)", _outline(page))
    _section("Links", (f"{link.url}  {link.text}" for link in page.links))
    return 0


def _outline(page: Page) -> Iterable[str]:
    for section, is_heading, text in page.lines():
        level = "term" if section.level == TERM else f"l{section.level}"
        anchor = f"  #{section.anchor}" if section.anchor else ""
        yield f"{level}: {text}{anchor}" if is_heading else f"    {text}"
