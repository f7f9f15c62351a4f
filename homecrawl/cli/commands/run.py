"""`run`: crawl, index and serve."""

from argparse import ArgumentParser, Namespace

from homecrawl.cli.arguments import add_port
from homecrawl.cli.commands import crawl, index, serve

EXAMPLE = "https://example.com/"


def add_flags(parser: ArgumentParser) -> None:
    crawl.add_flags(parser)
    index.add_output_flags(parser)
    add_port(parser)


def run(options: Namespace) -> int:
    crawl.run_crawl(options)
    return serve.serve(options.dir, index.run_index(options).out, options.port)
