"""`serve`, `run` and `demo`."""

import sys
import time
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from homecrawl.api.searching import open_index
from homecrawl.api.serving import serving
from homecrawl.cli.search import print_answer
from homecrawl.cli.terminal import command, say
from homecrawl.workspace import Workspace


def serve(options: Namespace) -> int:
    return _serve(Workspace(options.dir).site(options.site), options.port)


def _serve(site: Path, port: int) -> int:
    open_index(site=site)  # to fail now if there is none
    with serving(site, port) as address, suppress(KeyboardInterrupt):
        print(address, flush=True)
        say("The search page is at that address. Ctrl-C stops it.")
        while True:
            time.sleep(3600)
    return 0


def run(options: Namespace) -> int:
    from homecrawl.cli.crawl import run_crawl
    from homecrawl.cli.index import run_index

    run_crawl(options)
    return _serve(Path(run_index(options).out), options.port)


def demo(options: Namespace) -> int:
    from homecrawl.api.demo import QUERIES, demo_workspace
    from homecrawl.cli import flags
    from homecrawl.cli.crawl import run_crawl
    from homecrawl.cli.index import run_index

    say("Crawling four invented public-service sites, served from this machine.")
    with demo_workspace() as folder:
        defaults = flags.parse(["run", "--dir", str(folder)])
        run_crawl(defaults)
        site = Path(run_index(defaults).out)
        searcher = open_index(site=site)
        for query, shows in QUERIES.items():
            print(f"\n$ {command('search')} {query}    # {shows}")
            print_answer(searcher.search(query, limit=2))
        return _serve(site, options.port) if sys.stdin.isatty() and sys.stdout.isatty() else 0
