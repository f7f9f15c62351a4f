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
from homecrawl.crawl.assembly import Orders
from homecrawl.crawl.fetching import browser
from homecrawl.crawl.fetching.address_guard import Resolver, system_resolver
from homecrawl.crawl.fetching.messages import Fetcher
from homecrawl.crawl.frontier.discovery import LinkPolicy
from homecrawl.crawl.frontier.records import State
from homecrawl.crawl.frontier.view import FrontierView
from homecrawl.crawl.history import Outcome, Run, RunType
from homecrawl.crawl.loop import Hooks
from homecrawl.crawl.reader import OnPage
from homecrawl.crawl.runner import run_crawl
from homecrawl.errors import UsageError
from homecrawl.extract import documents
from homecrawl.extract.fields import check_selectors
from homecrawl.extract.page import Page
from homecrawl.rules import filter_editing, sites
from homecrawl.rules.admission import Admission
from homecrawl.settings import Settings, load_settings, override
from homecrawl.storage.cache import Entry
from homecrawl.storage.database import healing
from homecrawl.workers.memory import give_back_large_blocks_at_once
from homecrawl.workspace import PathLike, Workspace
lazy from homecrawl.api.exporting import page_stream


class Counts(NamedTuple):
    """How far a crawl has got."""

    fetched: int  # pages, in this run
    cached: int
    queued: int
    skipped: int
    failed: int


@dataclass
class CrawlResult:
    """How a crawl ended, and what to tell the user."""

    outcome: Outcome
    counts: Counts
    run: Run  # its line in the history
    error: str  # set if the run got nowhere, such as when no start URL could be reached
    notes: list[str]


def tune_process_for_crawling() -> None:
    """For a process that does nothing else: it changes how the whole process takes memory."""
    give_back_large_blocks_at_once()


def crawl(
    urls: str | Sequence[str] = (),
    *,
    dir: PathLike = ".",
    scope: str | None = None,
    depth: int | None = None,
    hops: int | None = None,
    as_url: str | None = None,
    follow: str | Sequence[str] = (),
    max_pages: int | None = None,
    max_seconds: float | None = None,
    delay: float | None = None,
    per_host: int | None = None,
    workers: int | None = None,
    render: bool | None = None,
    refresh: bool = False,
    full: bool = False,
    due_only: bool = False,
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
    is_refresh = refresh or due_only or accept_removals
    run_type = RunType.FULL if full else RunType.REFRESH if is_refresh else RunType.CRAWL
    orders = Orders(run_type, due_only, accept_removals, fetcher, resolver, began)
    with workspace.lock("crawl"), ExitStack() as stack:
        filter_editing.write_starter(workspace.filters)
        sites.save_sites(
            workspace.sites, typed, {"scope": scope, "depth": depth, "hops": hops, "as": as_url}
        )
        filter_editing.add_follow_rules(workspace.filters, follow)
        listeners: list[OnPage] = []
        if export is not None:
            listeners.append(stack.enter_context(page_stream(export)))
        if on_page:
            listeners.append(lambda page, _entry, _admission: on_page(page))

        def tell_listeners(page: Page, entry: Entry, admission: Admission) -> None:
            for listener in listeners:
                listener(page, entry, admission)

        hooks = Hooks(
            say,
            lambda run, frontier: progress(_counts(run, frontier.count)),
            tell_listeners if listeners else None,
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


def _counts(run: Run, count: Callable[[State], int]) -> Counts:
    return Counts(
        run.fetched, *map(count, (State.CACHED, State.QUEUED, State.SKIPPED, State.FAILED))
    )


def _run(workspace: Workspace, admission: Admission, orders: Orders, hooks: Hooks) -> CrawlResult:
    run, answers, admission = run_crawl(workspace, admission, orders, hooks)
    with FrontierView(workspace) as view:
        result = CrawlResult(run.outcome, _counts(run, view.counts().__getitem__), run, "", [])
        if run.outcome in (Outcome.DONE, Outcome.UNFINISHED):
            result.error = advice.failure(admission, view, answers)
        if result.error or run.outcome is Outcome.INTERRUPTED:
            return result
        result.notes = advice.after_crawl(admission, view, run)
        is_idle = run.outcome is Outcome.DONE and run.type is RunType.CRAWL and not run.fetched
        if is_idle and not advice.closed_hosts(admission, view):
            result.notes.append(advice.cache_age(history.read_runs(workspace), hooks.clock()))
    return result
