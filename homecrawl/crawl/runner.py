"""One run of the crawl: pick up where the last stopped, and put it on record."""

import errno
import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from homecrawl.crawl import history
from homecrawl.crawl.assembly import Orders, Parts
from homecrawl.crawl.frontier import tables
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.migration import migrate
from homecrawl.crawl.frontier.records import Progress, Refresh, State
from homecrawl.crawl.history import Outcome, Run, RunType
from homecrawl.crawl.loop import Hooks
from homecrawl.crawl.rules_in_force import reach_signatures
from homecrawl.crawl.threads import all_cores, one_core, run_on
from homecrawl.errors import HomecrawlError
from homecrawl.rules.admission import Admission
from homecrawl.storage.cache import iso_time
from homecrawl.workspace import Workspace


class Finished(NamedTuple):
    """A run that has ended."""

    run: Run
    answers: int  # how many requests for pages were answered
    admission: Admission  # the rules at its end


def run_crawl(workspace: Workspace, admission: Admission, orders: Orders, hooks: Hooks) -> Finished:
    """Hold the workspace's crawl lock to call this."""
    admission.cache.recover()
    with ExitStack() as stack:
        database = stack.enter_context(tables.open_database(workspace))
        migrate(workspace, database)
        frontier, now = Frontier(database), hooks.clock()
        reach = reach_signatures(admission)
        if frontier.progress.has_lost_pages or not set(frontier.progress.reach) <= set(reach):
            frontier.clear()
        progress = frontier.progress
        progress.reach = reach
        if progress.is_running:  # the last run was killed, perhaps in the middle of a request
            progress.last_request = now
        is_new_refresh = _plan_refresh(progress, orders, now)
        runs = history.read_runs(workspace, tables.load_named(database, "run", Run))
        run = Run(max((r.run for r in runs), default=0) + 1, iso_time(now), _type_of(progress))
        parts = Parts(workspace, admission, database, frontier, run, orders, hooks, stack)
        with _recorded(workspace, runs, run, orders):
            must_apply_rules = _begin(parts, frontier, hooks, is_new_refresh)
            deadline = orders.began + (admission.settings.crawl.max_seconds or math.inf)
            with _on_one_core():
                outcome = parts.loop.run(deadline, must_apply_rules)
                parts.store.close()
                parts.loop.finish_parsing()
            _end(parts, frontier, run, outcome, hooks.clock())
    return Finished(run, parts.downloader.answers, parts.rules.admission)


def _plan_refresh(progress: Progress, orders: Orders, now: float) -> bool:
    """Go on with an unfinished refresh if it covers the orders. Returns whether one begins."""
    refresh, is_full = progress.refresh, orders.type is RunType.FULL
    if refresh:
        refresh.started = min(refresh.started, now)  # a later time comes from a wrong clock
    is_covered = (
        refresh and refresh.is_full >= is_full and refresh.is_due_only <= orders.is_due_only
    )
    if orders.type is RunType.CRAWL or is_covered:
        return False
    progress.refresh, progress.asked_again = Refresh(now, is_full, orders.is_due_only), {}
    return True


def _type_of(progress: Progress) -> RunType:
    if progress.refresh is None:
        return RunType.CRAWL
    return RunType.FULL if progress.refresh.is_full else RunType.REFRESH


def _begin(parts: Parts, frontier: Frontier, hooks: Hooks, is_new_refresh: bool) -> bool:
    """Fill the queues. Returns whether the records must be judged by the rules again."""
    progress, has_policy = frontier.progress, hooks.link_policy is not None
    must_apply_rules = (
        has_policy or progress.has_passing_skips or not parts.maintenance.are_rules_applied()
    )
    progress.has_passing_skips, progress.barred_hosts = has_policy, {}
    if must_apply_rules:
        progress.rules = None
    progress.renders &= parts.rules.settings.crawl.render  # pages fetched now are not rendered
    progress.is_running, progress.is_finished = True, False
    if is_new_refresh and progress.refresh and progress.refresh.is_due_only:
        progress.refresh.partial_hosts = parts.due.large_hosts()
    frontier.resume()
    parts.discovery.offer_starts()
    parts.maintenance.retry_login_failures()
    frontier.commit()
    if frontier.woken:
        parts.scanner.warm_up()
    return must_apply_rules


def _end(parts: Parts, frontier: Frontier, run: Run, outcome: Outcome, now: float) -> None:
    progress = frontier.progress
    parts.retries.give_up_on_hopeless_pages()
    if outcome is Outcome.DONE:
        if progress.refresh:
            progress.refresh, run.refreshed = None, parts.downloader.answers > 0
        # A host that is resting goes on with its part of the refresh in a later run.
        progress.asked_again = {h: n for h, n in progress.asked_again.items() if frontier.queued(h)}
        if not frontier.has_queued():
            parts.held.delete_leftovers()
    else:
        parts.due.ask_for_what_listings_show()
        parts.settlement.settle()
    parts.due.judge_dates()
    parts.facts.save_all()
    parts.discovery.save_outside_links()
    progress.is_running, progress.is_finished = False, outcome is Outcome.DONE
    if parts.threads.busy:
        progress.last_request = now
    frontier.note_run(run, now)
    frontier.commit()
    is_unfinished = outcome is Outcome.DONE and frontier.count(State.QUEUED)
    run.outcome = Outcome.UNFINISHED if is_unfinished else outcome


@contextmanager
def _on_one_core() -> Iterator[None]:
    cores = all_cores()
    run_on(one_core(cores))
    try:
        yield
    finally:
        run_on(cores)


@contextmanager
def _recorded(workspace: Workspace, runs: list[Run], run: Run, orders: Orders) -> Iterator[None]:
    try:
        history.save_runs(workspace, [*runs, run])
        yield
    except BaseException as error:
        run.outcome = (
            Outcome.INTERRUPTED if isinstance(error, KeyboardInterrupt) else Outcome.FAILED
        )
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG):
            raise HomecrawlError(
                "the disk is full: make room and crawl again; nothing is lost"
            ) from None
        raise
    finally:
        run.seconds = round(time.monotonic() - orders.began, 1)
        with suppress(OSError):  # on a full disk the line stays unfinished, like a killed run's
            history.save_runs(workspace, [run])
