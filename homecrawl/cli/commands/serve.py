"""`serve`: preview the search page."""

import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from homecrawl.api.serving import serving_site
from homecrawl.cli.arguments import add_port
from homecrawl.cli.terminal import (
    say,
)

EXAMPLE = "--port 8000"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--site", metavar="DIR", help="the index to use (site/)")
    add_port(parser)


def run(options: Namespace) -> int:
    return serve(options.dir, options.site, options.port)


def serve(workspace: str, site: str | None, port: int) -> int:
    """Serve the search page until Ctrl-C."""
    with serving_site(workspace, site, port) as address:
        wait_for_interrupt(address, "The search page is at that address. Ctrl-C stops it.")
    return 0


def wait_for_interrupt(address: str, message: str) -> None:
    with suppress(KeyboardInterrupt):
        print(address, flush=True)
        say(message)
        while True:
            time.sleep(3600)
