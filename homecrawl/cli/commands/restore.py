"""`restore`: go back to the last good copy of a page."""

from argparse import ArgumentParser, Namespace

from homecrawl.api import restoring
from homecrawl.cli.arguments import add_switch
from homecrawl.cli.terminal import command, plural, say, show, size

EXAMPLE = "https://example.com/a"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "urls", nargs="*", metavar="URL", help="without one, list the earlier copies"
    )
    add_switch(parser, "--all", "restore every page that is listed")


def run(options: Namespace) -> int:
    copies = [] if options.urls else restoring.good_copies(options.dir)
    if options.urls or (options.all and copies):
        restored = restoring.restore(options.urls or [copy.url for copy in copies], options.dir)
        say(f"Restored {plural(len(restored), 'page')}. Next: {command('index')}")
        return 0
    for copy in copies:
        show(f"{copy.url}  {copy.time[:10]}  {size(copy.bytes)}")
    how = f"To go back to one: {command('restore')} URL. To all: --all"
    say(how if copies else "No refresh has replaced the text of a page.")
    return 0
