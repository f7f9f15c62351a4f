"""One run of the crawl: pick up where the last stopped, and put it on record."""

import errno
import math
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from homecrawl import urls
from homecrawl.crawl import history
from homecrawl.crawl.fetching.address_guard import Guard, Resolver
from homecrawl.crawl.fetching.messages import Fetcher
from homecrawl.crawl.frontier import maintenance
from homecrawl.crawl.frontier.frontier import Frontier, Refresh
from homecrawl.crawl.history import Run
from homecrawl.crawl.loop import INTERRUPTED, Hooks, Loop
from homecrawl.crawl.refresh import Settlement
from homecrawl.errors import HomecrawlError
from homecrawl.rules.admission import Admission
from homecrawl.storage.cache import iso_time
from homecrawl.storage.store import Store
from homecrawl.workspace import Workspace

UNFINISHED = "unfinished"  # some hosts or pages have to wait for a later run


@dataclass
class Orders:
    type: str  # history.CRAWL, REFRESH or FULL
    accept_removals: bool
    fetcher: Fetcher | None
    resolver: Resolver
    began: float  # on the monotonic clock


def run_crawl(
    workspace: Workspace, admission: Admission, store: Store, orders: Orders, hooks: Hooks
) -> tuple[Run, Frontier, int, Admission]:
    """Returns the run, the frontier, how many requests were answered, and the rules at its end."""
    admission.cache.recover()
    frontier = Frontier(store)
    marks = maintenance.reach_marks(admission)
    if not set(frontier.meta.reach) <= set(marks):
        frontier.clear()
    meta, now = frontier.meta, hooks.clock()
    meta.reach = marks
    if orders.type != history.CRAWL and not (
        meta.refresh and meta.refresh.full >= (orders.type == history.FULL)
    ):
        meta.refresh, meta.asked_again = Refresh(now, full=orders.type == history.FULL), {}
    kind = (
        (history.FULL if meta.refresh.full else history.REFRESH) if meta.refresh else history.CRAWL
    )
    runs = history.read_runs(workspace, store)
    run = Run(max((r.run for r in runs), default=0) + 1, iso_time(now), kind)
    with _fetcher(workspace, admission, orders) as fetcher, _recorded(workspace, runs, run, orders):
        loop = Loop(workspace, admission, frontier, fetcher, run, hooks)
        meta.running, meta.finished = True, False
        frontier.commit(with_meta=True)
        outcome = loop.crawl(orders.began + (admission.settings.crawl.max_seconds or math.inf))
        is_complete = outcome == history.DONE
        settlement = Settlement(
            frontier, admission.cache, loop.held, run, orders.accept_removals, hooks.say
        )
        settlement.settle(is_complete)
        if is_complete and meta.refresh:
            meta.refresh, run.refreshed = None, loop.dispatcher.answers > 0
        loop.discovery.remember_left_out()
        meta.running, meta.finished = False, is_complete
        loop.dispatcher.note_requests_in_flight()
        frontier.commit(with_meta=True)
        run.outcome = UNFINISHED if is_complete and frontier.count("queued") else outcome
    return run, frontier, loop.dispatcher.answers, loop.discovery.admission


@contextmanager
def _fetcher(workspace: Workspace, admission: Admission, orders: Orders) -> Iterator[Fetcher]:
    if orders.fetcher:
        yield orders.fetcher
        return
    from homecrawl.crawl.fetching.http_fetcher import HttpFetcher  # requests is slow to import

    settings = admission.settings
    starts = [site.preview or site.url for site in admission.sites if not site.is_folder]
    guard = Guard(settings.crawl.allow_private, orders.resolver, map(urls.hostname, starts))
    fetcher = HttpFetcher(settings, guard, workspace.folder, starts, admission.logins)
    try:
        yield fetcher
    finally:
        fetcher.close()


@contextmanager
def _recorded(workspace: Workspace, runs: list[Run], run: Run, orders: Orders) -> Iterator[None]:
    try:
        history.save_runs(workspace, [*runs, run])
        yield
    except BaseException as error:
        run.outcome = INTERRUPTED if isinstance(error, KeyboardInterrupt) else "failed"
        is_full = isinstance(error, sqlite3.OperationalError) and "disk" in str(error)
        if is_full or (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG)):
            raise HomecrawlError(
                "the disk is full: make room and crawl again; nothing is lost"
            ) from None
        raise
    finally:
        run.seconds = round(time.monotonic() - orders.began, 1)
        with suppress(OSError):  # on a full disk the line stays unfinished, like a killed run's
            history.save_runs(workspace, [run])
