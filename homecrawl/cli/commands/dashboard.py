"""`dashboard`: watch and steer a crawl in a browser."""

from argparse import ArgumentParser, Namespace

from homecrawl.cli.arguments import add_port
from homecrawl.cli.commands.serve import wait_for_interrupt
from homecrawl.dashboard.server import serving_dashboard

EXAMPLE = "--port 8001"


def add_flags(parser: ArgumentParser) -> None:
    add_port(parser)


def run(options: Namespace) -> int:
    with serving_dashboard(options.dir, options.port) as address:
        wait_for_interrupt(address, "The dashboard is at that address. Ctrl-C stops it.")
    return 0
