"""`crawl`."""

import ctypes
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from homecrawl.api import crawling
from homecrawl.api.advice import plural
from homecrawl.api.crawling import Counts, CrawlResult
from homecrawl.cli import INTERRUPTED
from homecrawl.cli.terminal import Bar, command, say
from homecrawl.errors import HomecrawlError

_FLAGS = (
    "urls dir scope depth hops as_url follow max_pages max_seconds delay per_host workers render "
    "refresh full accept_removals export"
)
_M_ARENA_MAX = -8
_ENDINGS = {
    "done": "Done",
    "unfinished": "Stopped, with some pages that could not be fetched for now",
    "page budget": "Stopped at the page budget",
    "time budget": "Stopped at the time budget",
    "interrupted": "Interrupted",
}


def crawl(options: Namespace) -> int:
    result = run_crawl(options)
    where = f" --dir {options.dir}" if options.dir != "." else ""
    if result.outcome == "done":
        say(f"Next: {command('index')}{where}")
    else:
        say(
            f"Next: {command('crawl')}{where} to go on, "
            f"or {command('index')}{where} to search what there is"
        )
    return INTERRUPTED if result.outcome == "interrupted" else 0


def run_crawl(options: Namespace) -> CrawlResult:
    """With a bar and a summary. Raises if the crawl got nowhere."""
    flags = {name: value for name, value in vars(options).items() if name in _FLAGS.split()}
    _share_one_heap()
    with Bar() as bar, _gentle_interrupt() as cancel:

        def progress(counts: Counts) -> None:
            done = counts.cached + counts.failed
            bar("crawling", done, done + counts.queued, _describe(counts))

        result = crawling.crawl(**flags, cancel=cancel, progress=progress, say=say)
        progress(result.counts)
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
    return result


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
    """The first Ctrl-C asks the loop to stop; a second one is not polite. Neither loses a page."""
    cancel = threading.Event()

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        cancel.set()

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield cancel
    finally:
        signal.signal(signal.SIGINT, before)
