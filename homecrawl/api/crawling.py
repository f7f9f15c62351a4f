"""Crawl into a workspace's cache."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from homecrawl.api import advice
from homecrawl.crawl import history
from homecrawl.crawl.fetching import browser
from homecrawl.crawl.fetching.address_guard import Resolver, system_resolver
from homecrawl.crawl.fetching.messages import Fetcher
from homecrawl.crawl.frontier.discovery import LinkPolicy
from homecrawl.crawl.frontier.frontier import CACHED, FAILED, QUEUED, SKIPPED, Frontier
from homecrawl.crawl.history import Run
from homecrawl.crawl.loop import INTERRUPTED, Hooks
from homecrawl.crawl.runner import UNFINISHED, Orders, run_crawl
from homecrawl.errors import UsageError
from homecrawl.extract import documents
from homecrawl.extract.fields import check_selectors
from homecrawl.extract.page import Page
from homecrawl.rules import filter_editing, sites
from homecrawl.rules.admission import Admission
from homecrawl.settings import Settings, load_settings, override
from homecrawl.storage.store import Store, healing
from homecrawl.workspace import PathLike, Workspace


class Counts(NamedTuple):
    fetched: int  # pages, in this run
    cached: int
    queued: int
    skipped: int
    failed: int


@dataclass
class CrawlResult:
    outcome: str  # done, unfinished, page budget, time budget or interrupted
    counts: Counts
    run: Run  # its line in the history
    error: str  # set if the run got nowhere, such as when no start URL could be reached
    notes: list[str]


def crawl(
    urls: str | Sequence[str] = (),
    *,
    dir: PathLike = ".",
    scope: str | None = None,
    depth: int | None = None,
    hops: int | None = None,
    as_url: str | None = None,
    follow: Sequence[str] = (),
    max_pages: int | None = None,
    max_seconds: float | None = None,
    delay: float | None = None,
    per_host: int | None = None,
    workers: int | None = None,
    render: bool | None = None,
    refresh: bool = False,
    full: bool = False,
    accept_removals: bool = False,
    export: PathLike | None = None,
    link_policy: LinkPolicy | None = None,
    on_page: Callable[[Page], None] | None = None,
    fetcher: Fetcher | None = None,
    cancel: threading.Event | None = None,
    progress: Callable[[Counts], None] = lambda _: None,
    say: Callable[[str], None] = lambda _: None,
    clock: Callable[[], float] = time.time,
    resolver: Resolver = system_resolver,
) -> CrawlResult:
    """Add `urls` to the workspace and crawl on. Most arguments are the flags of the same name."""
    began, workspace = time.monotonic(), Workspace(dir)
    settings = load_settings(workspace.settings)
    pace = {
        "max_pages": max_pages,
        "max_seconds": max_seconds,
        "delay": delay,
        "per_host": per_host,
    }
    chosen = override(settings.crawl, workers=workers, render=render, **pace)
    settings = msgspec.structs.replace(settings, crawl=chosen)
    _check(settings)
    typed = [urls] if isinstance(urls, str) else urls
    if not typed and not sites.read_sites(workspace.sites, settings.crawl):
        raise UsageError(
            "there is nothing to crawl yet: give a start URL, as in `crawl https://example.com/`"
        )
    kind = (
        history.FULL if full else history.REFRESH if refresh or accept_removals else history.CRAWL
    )
    orders = Orders(kind, accept_removals, fetcher, resolver, began)
    with workspace.lock("crawl"), ExitStack() as stack:
        filter_editing.write_starter(workspace.filters)
        sites.save_sites(
            workspace.sites, typed, {"scope": scope, "depth": depth, "hops": hops, "as": as_url}
        )
        filter_editing.add_follow_rules(workspace.filters, follow)
        if export is not None:
            from homecrawl.api.exporting import page_stream

            write, then = stack.enter_context(page_stream(export)), on_page

            def on_page(page: Page) -> None:
                if entry := admission.cache.entry(page.url):
                    write(page, entry, admission)
                if then:
                    then(page)

        hooks = Hooks(
            say,
            lambda run, frontier: progress(_counts(run, frontier)),
            on_page,
            link_policy,
            cancel or threading.Event(),
            clock,
        )
        admission = Admission.read(workspace, settings)
        say(advice.describe_scope(admission))
        return healing([workspace.frontier], lambda: _run(workspace, admission, orders, hooks))


def _check(settings: Settings) -> None:
    check_selectors(settings)
    if settings.crawl.documents:
        documents.check_installed()
    if settings.crawl.render or any(rule.render for rule in settings.pages):
        browser.check_installed(settings)


def _counts(run: Run, frontier: Frontier) -> Counts:
    return Counts(run.fetched, *map(frontier.count, (CACHED, QUEUED, SKIPPED, FAILED)))


def _run(workspace: Workspace, admission: Admission, orders: Orders, hooks: Hooks) -> CrawlResult:
    with Store(workspace.frontier) as store:
        run, frontier, answers, admission = run_crawl(workspace, admission, store, orders, hooks)
        counts, error = _counts(run, frontier), ""
        if run.outcome in (history.DONE, UNFINISHED):
            error = advice.failure(admission, frontier, answers)
        notes = (
            []
            if error or run.outcome == INTERRUPTED
            else advice.after_crawl(admission, frontier, run)
        )
        if (
            run.outcome == history.DONE
            and run.type == history.CRAWL
            and not run.fetched
            and not error
        ):
            notes.append(advice.cache_age(history.read_runs(workspace, store), hooks.clock()))
        return CrawlResult(run.outcome, counts, run, error, notes)
