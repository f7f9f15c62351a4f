"""`demo`: try it all on four small bundled sites."""

import sys
from argparse import ArgumentParser, Namespace

from homecrawl.api.demo import QUERIES, demo_workspace
from homecrawl.api.searching import open_index
from homecrawl.cli.arguments import add_port
from homecrawl.cli.commands import crawl, index, search, serve
from homecrawl.cli.parser import parse
from homecrawl.cli.terminal import (
    command,
    say,
)

EXAMPLE = ""


def add_flags(parser: ArgumentParser) -> None:
    add_port(parser)


def run(options: Namespace) -> int:
    say("Crawling four invented public-service sites, served from this machine.")
    with demo_workspace() as folder:
        defaults = parse(["run", "--dir", str(folder)])
        crawl.run_crawl(defaults)
        index.run_index(defaults)
        searcher = open_index(folder)
        for query, shows in QUERIES.items():
            print(f"\n$ {command('search')} {query}    # {shows}")
            search.print_answer(searcher.search(query, limit=2))
        if sys.stdin.isatty() and sys.stdout.isatty():
            return serve.serve(str(folder), None, options.port)
    return 0
