"""`prune`: show or delete the pages that are gone or left out."""

from argparse import ArgumentParser, Namespace

from homecrawl.api import deleting
from homecrawl.cli.arguments import add_switch
from homecrawl.cli.terminal import (
    Bar,
    command,
    plural,
    say,
    show,
    size,
)

EXAMPLE = "--yes"


def add_flags(parser: ArgumentParser) -> None:
    add_switch(parser, "--yes", "delete, without asking")
    add_switch(parser, "--most", "with --yes: even if that is most of the cache")


def run(options: Namespace) -> int:
    with Bar() as bar:
        doomed = deleting.prune(options.dir, bool(options.yes), bar, bool(options.most))
    for item in doomed:
        show(f"{item.url}  {item.reason}")
    amount = f"{plural(len(doomed), 'page')}, {size(sum(item.bytes for item in doomed))}"
    if not doomed:
        say("There is nothing to prune.")
    else:
        say(
            f"Deleted {amount}."
            if options.yes
            else f"{amount}. To delete them: {command('prune')} --yes"
        )
    return 0
