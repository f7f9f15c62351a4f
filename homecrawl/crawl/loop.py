"""The crawl loop. Only its thread touches the frontier, and it never waits for the network."""

import queue
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from homecrawl.crawl.frontier.discovery import LinkPolicy
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.maintenance import Maintenance, Pass
from homecrawl.crawl.history import Outcome, Run
from homecrawl.crawl.learning.yields import Learner
from homecrawl.crawl.reader import OnPage
from homecrawl.crawl.refreshing.due import DuePlanner
from homecrawl.crawl.refreshing.settlement import Settlement
from homecrawl.crawl.rules_in_force import RulesInForce
from homecrawl.crawl.scanner import Scanner
from homecrawl.crawl.scheduler import Scheduler
from homecrawl.crawl.threads import Events
from homecrawl.errors import HomecrawlError
from homecrawl.settings import MB

_TICK = 0.25
_TICKS_PER_COMMIT = 4  # each writes again most of the pages of the database that the last one did
_GRACE = 0.3  # for the parser to finish what has been fetched


@dataclass
class Hooks:
    """What a caller can put in, or listen to."""

    say: Callable[[str], None] = lambda _: None
    on_tick: Callable[[Run, Frontier], None] = lambda _run, _frontier: None
    on_page: OnPage | None = None
    link_policy: LinkPolicy | None = None
    cancel: threading.Event = field(default_factory=threading.Event)
    clock: Callable[[], float] = time.time


class Loop:
    """Takes turns between passes over the frontier, starting requests, and handling results."""

    def __init__(
        self,
        frontier: Frontier,
        rules: RulesInForce,
        events: Events,
        scheduler: Scheduler,
        scanner: Scanner,
        maintenance: Maintenance,
        learner: Learner,
        due: DuePlanner,
        settlement: Settlement,
        run: Run,
        hooks: Hooks,
    ) -> None:
        self._frontier, self._rules, self._events = frontier, rules, events
        self._scheduler, self._scanner, self._maintenance = scheduler, scanner, maintenance
        self._due, self._settlement, self._run, self._hooks = due, settlement, run, hooks
        self._learner, self._rules_version = learner, rules.version
        self._rule_pass: Pass | None = None  # requests go on during this one
        self._passes: deque[Pass] = deque()
        self._is_cache_checked = False
        self._ticks = 0

    def run(self, deadline: float, must_apply_rules: bool) -> Outcome:
        """Go on until the work or a budget runs out, and say which."""
        if must_apply_rules:
            self._rule_pass = self._maintenance.apply_rules()
        self._queue_refresh()
        next_tick = 0.0
        while not self._hooks.cancel.is_set():
            if (now := time.monotonic()) >= deadline:
                return Outcome.TIME_BUDGET
            if now >= next_tick:
                self._tick()
                next_tick = time.monotonic() + _TICK
            is_in_a_pass = self._step_passes()
            if not self._passes:  # a refresh fills the queues first, to keep their order
                self._scheduler.start_requests(_TICK)
            if not is_in_a_pass and not self._scheduler.is_busy and not self._have_rules_changed():
                if self._scheduler.is_budget_spent and self._frontier.has_queued():
                    return Outcome.PAGE_BUDGET
                if not self._scheduler.is_worth_waiting():
                    if not self._find_more_work():
                        return Outcome.DONE
                    continue
            self._frontier.write_if_many()
            wait = min(
                min(next_tick, deadline) - time.monotonic(),
                self._scheduler.seconds_to_next(),
                self._scanner.start_batch(may_wait=self._scheduler.has_requests_under_way),
            )
            self._handle_events(0 if is_in_a_pass else wait)
        return Outcome.INTERRUPTED

    def _have_rules_changed(self) -> bool:
        return self._rules_version != self._rules.version

    def _queue_refresh(self) -> None:
        if (refresh := self._frontier.progress.refresh) and not refresh.is_queued:
            self._passes.append(self._maintenance.queue_for_refresh(refresh))

    def _find_more_work(self) -> bool:
        """When the queues have run dry. Each step waits for the work of the one before."""
        self._due.ask_for_what_listings_show()
        if not self._frontier.woken and not self._is_cache_checked:
            self._is_cache_checked = True
            self._passes.append(self._maintenance.check_against_cache())
        elif not self._frontier.woken:
            self._settlement.settle()
            self._queue_refresh()
            self._sample_put_off()
        return bool(self._frontier.woken or self._passes)

    def _sample_put_off(self) -> None:
        """At the end of a refresh, when it is known which hosts would only answer with a notice."""
        if (refresh := self._frontier.progress.refresh) and not refresh.is_sampled:
            refresh.is_sampled = True
            self._learner.sample_again(apart_from=self._settlement.hosts_in_trouble)

    def _handle_events(self, wait: float) -> None:
        with suppress(queue.Empty):
            event = self._events.get(timeout=wait) if wait > 0 else self._events.get_nowait()
            for _ in range(self._events.qsize()):
                event()
                event = self._events.get_nowait()
            event()
            self._scheduler.unblock()

    def _step_passes(self) -> bool:
        if self._have_rules_changed():
            self._rules_version, self._rule_pass = (
                self._rules.version,
                self._maintenance.apply_rules(),
            )
        if self._rule_pass:
            if next(self._rule_pass, True):
                self._rule_pass = None
        elif self._passes:
            if next(self._passes[0], True):
                self._passes.popleft()
        else:
            return False
        return True

    def finish_parsing(self) -> None:
        end = time.monotonic() + _GRACE
        while self._scanner.backlog and (left := end - time.monotonic()) > 0:
            self._scanner.start_batch(may_wait=False)
            with suppress(InterruptedError):  # an answer that came too late
                self._handle_events(left)

    def _tick(self) -> None:
        self._rules.check_filters()
        least = self._rules.settings.limits.free_disk_mb
        if shutil.disk_usage(self._rules.cache.folder).free < least * MB:
            raise HomecrawlError(
                f"under {least:,} MB of disk is free (limits.free_disk_mb): "
                "make room and crawl again"
            )
        self._hooks.on_tick(self._run, self._frontier)
        if self._ticks % _TICKS_PER_COMMIT == 0:
            self._frontier.note_run(self._run, self._hooks.clock())
            self._frontier.commit()
        self._ticks += 1
