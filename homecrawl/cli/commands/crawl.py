"""`crawl`: fetch pages into the cache, or go on with an earlier crawl."""

import ctypes
import signal
import sys
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from homecrawl.api import crawling
from homecrawl.api.crawling import Counts, CrawlResult, tune_process_for_crawling
from homecrawl.cli.arguments import add_switch, seconds, whole_number
from homecrawl.cli.terminal import (
    INTERRUPTED,
    Bar,
    command,
    plural,
    quoted,
    say,
)
from homecrawl.errors import HomecrawlError

_M_ARENA_MAX = -8
_ENDINGS = {
    "done": "Done",
    "unfinished": "Stopped with pages left for a later run,",
    "page budget": "Stopped at the page budget",
    "time budget": "Stopped at the time budget",
    "interrupted": "Interrupted",
}

EXAMPLE = "https://example.com/docs/"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "urls", nargs="*", metavar="URL", help="a page, a sitemap, or with --as a folder"
    )
    parser.add_argument(
        "--scope", choices=("path", "host", "domain"), help="how much of the site (path)"
    )
    parser.add_argument(
        "--follow", action="append", default=[], metavar="DOMAIN", help="crawl this domain too"
    )
    parser.add_argument(
        "--depth", type=whole_number, metavar="N", help="links from a start URL (0: unlimited)"
    )
    parser.add_argument(
        "--hops", type=whole_number, metavar="N", help="links outside the scope (0)"
    )
    parser.add_argument(
        "--as", dest="as_url", metavar="URL", help="the public address of a preview or folder"
    )
    parser.add_argument(
        "--export", metavar="FILE", help="add pages to a .jsonl or .csv file as they arrive"
    )
    add_switch(parser, "--refresh", "look for changes in the cached pages")
    add_pace_flags(parser)


def add_pace_flags(parser: ArgumentParser) -> None:
    """The flags that `update` shares."""
    parser.add_argument(
        "--max-pages", type=whole_number, metavar="N", help="stop after fetching N pages"
    )
    parser.add_argument(
        "--max-seconds", type=seconds, metavar="S", help="stop crawling after S seconds"
    )
    parser.add_argument(
        "--delay", type=seconds, metavar="S", help="pause between requests to a host (0.5)"
    )
    parser.add_argument(
        "--per-host", type=whole_number, metavar="N", help="connections to each host (1)"
    )
    parser.add_argument(
        "--workers", type=whole_number, metavar="N", help="requests at once, over all hosts (32)"
    )
    add_switch(parser, "--render", "run each page's scripts in Chromium")
    add_switch(parser, "--full", "refresh, downloading every page again")
    add_switch(parser, "--accept-removals", "refresh, and act at once on all that it finds")


def pace_arguments(options: Namespace) -> dict[str, Any]:
    """Those flags, as arguments of the API."""
    names = ("max_pages", "max_seconds", "delay", "per_host", "workers", "render")
    return {name: getattr(options, name) for name in (*names, "full", "accept_removals")}


def run(options: Namespace) -> int:
    tune_process_for_crawling()
    result = run_crawl(options)
    where = f" --dir {quoted(options.dir)}" if options.dir != "." else ""
    if result.outcome == "done":
        say(f"Next: {command('index')}{where}")
    else:
        say(
            f"Next: {command('crawl')}{where} to go on, "
            f"or {command('index')}{where} to search what there is"
        )
    return INTERRUPTED if result.outcome == "interrupted" else 0


def run_crawl(options: Namespace) -> CrawlResult:
    """Crawl with a progress bar and a summary. Raises if the crawl got nowhere."""
    with watched_crawl() as (cancel, progress):
        result = crawling.crawl(
            options.urls,
            dir=options.dir,
            scope=options.scope,
            depth=options.depth,
            hops=options.hops,
            as_url=options.as_url,
            follow=options.follow,
            refresh=options.refresh,
            export=options.export,
            **pace_arguments(options),
            cancel=cancel,
            progress=progress,
            say=say,
        )
        progress(result.counts)
    report(result)
    return result


@contextmanager
def watched_crawl() -> Iterator[tuple[threading.Event, Callable[[Counts], None]]]:
    """The `cancel` and `progress` arguments for a crawl in a terminal."""
    _share_one_heap()
    with Bar() as bar, _gentle_interrupt() as cancel:

        def progress(counts: Counts) -> None:
            done = counts.cached + counts.failed
            bar("crawling", done, done + counts.queued, _describe(counts))

        yield cancel, progress


def report(result: CrawlResult) -> None:
    """Print a crawl's summary. Raises if the crawl got nowhere."""
    if result.error:
        raise HomecrawlError(result.error)
    run = result.run
    say(f"{_ENDINGS[result.outcome]} after {run.seconds:,.1f} s: {_describe(result.counts)}.")
    if run.type != "crawl":
        say(f"{plural(run.added, 'page')} added, {run.changed:,} changed, {run.removed:,} removed.")
    if run.fetched and (result.counts.skipped or result.counts.failed):
        say(f"For the reasons: {command('status')}")
    for note in result.notes:
        say(note)


def _share_one_heap() -> None:
    """glibc gives each thread a heap, and each heap stays as large as the largest page it saw.
    This is for the whole process, so the Python API leaves it to its caller."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # not glibc
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _describe(counts: Counts) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts._asdict().items())


@contextmanager
def _gentle_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C asks the loop to stop; a second stops it at once. Neither loses a page."""
    cancel = threading.Event()

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        cancel.set()

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield cancel
    finally:
        signal.signal(signal.SIGINT, before)
