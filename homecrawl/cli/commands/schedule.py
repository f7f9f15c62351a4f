"""`schedule`: show the entry for a daily update."""

from argparse import ArgumentParser, Namespace

from homecrawl.api import scheduling
from homecrawl.cli.terminal import (
    say,
)

EXAMPLE = "--at 03:00"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--at", default="03:00", metavar="HH:MM", help="the time of day (03:00)")
    parser.add_argument(
        "--system", choices=("cron", "launchd", "windows"), help="default: this one"
    )


def run(options: Namespace) -> int:
    found = scheduling.schedule(options.at, options.dir, options.system)
    say(found.instructions)
    print(found.entry)
    return 0
