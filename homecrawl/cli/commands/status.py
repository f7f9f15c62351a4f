"""`status`: show how the crawl stands."""

from argparse import ArgumentParser, Namespace

from homecrawl.api import status as status_api
from homecrawl.cli.arguments import add_switch
from homecrawl.cli.terminal import (
    command,
    plural,
    print_json,
    show,
    show_section,
    size,
)

_BROKEN_SHOWN = 10

EXAMPLE = "--done"


def add_flags(parser: ArgumentParser) -> None:
    add_switch(parser, "--json", "print JSON")
    add_switch(parser, "--done", "print nothing; exit 0 only if nothing is left to fetch")


def run(options: Namespace) -> int:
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
    show_section("Hosts that wait for a later run", found.waiting_hosts)
    for name, weights in (("hosts", found.hosts), ("paths", found.paths), ("files", found.files)):
        show_section(
            f"Heaviest {name}, each as a line for filters.txt",
            (
                f"{w.filter}  # {size(w.bytes)}"
                + f", {plural(w.pages, 'page')}" * (name != "files")
                + f", {w.queued:,} queued" * bool(w.queued)
                for w in weights
            ),
        )
    show_section(
        "Suspected traps (write `allow` for `exclude` to overrule)",
        (f"{trap.filter}  # {trap.parked:,} parked" for trap in found.traps),
    )
    show_section("Most-linked domains outside the scope", found.left_out)
    show_section(
        "Broken links" + " (--json has more)" * (len(found.broken_links) > _BROKEN_SHOWN),
        (
            "\n      on ".join([f"{link.url} ({link.reason})", *link.linked_from])
            + f" and {link.pages - len(link.linked_from):,} more"
            * (link.pages > len(link.linked_from))
            for link in found.broken_links[:_BROKEN_SHOWN]
        ),
    )
    show_section(
        f"Empty without JavaScript: {plural(found.need_javascript, 'page')}. "
        f"Try: {command('crawl')} --render",
        found.need_javascript_examples,
    )
    return 0
