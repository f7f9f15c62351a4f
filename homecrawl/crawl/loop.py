"""The crawl loop. It alone touches the frontier, and it never waits for the network or a parser."""

import math
import queue
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from homecrawl.corpus.parsing import Reading
from homecrawl.crawl.fetching.messages import Fetcher
from homecrawl.crawl.fetching.preview import Previews
from homecrawl.crawl.frontier import maintenance
from homecrawl.crawl.frontier.discovery import Discovery, LinkPolicy
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.history import DONE, Run
from homecrawl.crawl.pages import Pages
from homecrawl.crawl.politeness.downloader import Dispatcher, Errand
from homecrawl.crawl.politeness.hosts import PATIENCE, Host
from homecrawl.crawl.refresh import holding_place
from homecrawl.crawl.threads import Events, Scanner, Threads, all_cores, one_core, run_on
from homecrawl.crawl.visit import Visitor
from homecrawl.errors import HomecrawlError
from homecrawl.extract.page import Page
from homecrawl.rules.admission import Admission
from homecrawl.rules.filter_watcher import FilterWatcher
from homecrawl.settings import MB
from homecrawl.storage.cache import Entry
from homecrawl.workspace import Workspace

PAGE_BUDGET, TIME_BUDGET, INTERRUPTED = "page budget", "time budget", "interrupted"
_TICK = 0.25
_PARSER_BACKLOG, _RENDER_BACKLOG = 96, 2
_GRACE = 0.3  # for the parser to finish what has been fetched


@dataclass
class Hooks:
    """What a caller can put in, or listen to."""

    say: Callable[[str], None] = lambda _: None
    on_tick: Callable[[Run, Frontier], None] = lambda _run, _frontier: None
    on_page: Callable[[Page], None] | None = None
    link_policy: LinkPolicy | None = None
    cancel: threading.Event = field(default_factory=threading.Event)
    clock: Callable[[], float] = time.time


class Loop:
    def __init__(
        self,
        workspace: Workspace,
        admission: Admission,
        frontier: Frontier,
        fetcher: Fetcher,
        run: Run,
        hooks: Hooks,
    ) -> None:
        self._workspace, self._frontier, self._run, self._hooks = workspace, frontier, run, hooks
        self._settings = admission.settings
        self._events: Events = queue.SimpleQueue()
        self._cores = all_cores()
        self._threads = Threads(self._events, self._settings.crawl.workers, one_core(self._cores))
        self._scanner = Scanner(self._events, Reading.under(admission))
        previews, clock = Previews(admission.sites, fetcher), hooks.clock
        self.held = holding_place(workspace.state)
        self.discovery = Discovery(frontier, admission, hooks.link_policy)
        self.dispatcher = Dispatcher(frontier, admission, previews, self._threads, clock)
        self.dispatcher.on_rules = self.discovery.offer_sitemaps
        self._visitor = Visitor(
            admission, self.held, clock, run.id, maintenance.settings_mark(admission)
        )
        self._pages = Pages(
            self.discovery,
            self.dispatcher,
            self._visitor,
            self._scanner,
            self._events,
            self.held,
            run,
            clock,
        )
        self._pages.on_page, self._pages.on_start_known = hooks.on_page, self._start_known
        self._rule_pass: Iterator[None] | None = None
        self._passes: deque[Iterator[None]] = deque()
        self._filters = FilterWatcher(workspace.filters, admission.filters, hooks.say)
        self._blocked: list[Host[Errand]] = []  # hosts whose next page waits for something
        self._inside: set[str] = set()  # hosts that have pages in scope to fetch now
        self._outside_credit = 0

    def crawl(self, deadline: float) -> str:
        """Go on until the work or a budget runs out, and say which."""
        try:
            self._begin()
            run_on(one_core(self._cores))
            outcome = self._work(deadline)
            self._finish_parsing()
            return outcome
        finally:
            run_on(self._cores)
            self._pages.close()
            self._threads.close()
            self._scanner.close()

    def _begin(self) -> None:
        frontier, meta, admission = self._frontier, self._frontier.meta, self.discovery.admission
        self._check_disk()
        if meta.refresh:
            self.dispatcher.robots.not_before = meta.refresh.started
            self._passes.append(maintenance.queue_for_refresh(self.discovery))
        is_judged = (
            maintenance.is_judged(admission, meta) and meta.renders >= self._settings.crawl.render
        )
        if not is_judged or meta.ask_again or self._hooks.link_policy:
            meta.ask_again = self._hooks.link_policy is not None
            self._use_rules(admission)
        meta.renders &= self._settings.crawl.render  # pages fetched now will not be rendered
        frontier.resume_deferred()
        self.discovery.offer_starts()
        frontier.woken.update(host for host, count in frontier.queued.items() if count)
        if frontier.woken or meta.refresh:
            self._scanner.warm_up()

    def _work(self, deadline: float) -> str:
        next_tick, is_checked = 0.0, False
        while not self._hooks.cancel.is_set():
            if (now := time.monotonic()) >= deadline:
                return TIME_BUDGET
            if now >= next_tick:
                self._tick()
                next_tick = time.monotonic() + _TICK
            in_a_pass = self._step_passes()
            if not self._passes:  # a refresh fills the queues first, to keep their order
                self._dispatch()
            is_busy = self._threads.busy or self._scanner.backlog or self._pages.in_flight
            if not in_a_pass and not is_busy:
                if self._is_budget_spent() and any(self._frontier.queued.values()):
                    return PAGE_BUDGET
                if not self._is_worth_waiting():
                    if is_checked:
                        return DONE
                    is_checked = True
                    self._check_against_cache()
                    continue
            wait = min(next_tick, deadline) - time.monotonic()
            if self._threads.busy < self._threads.most:
                wait = min(wait, self.dispatcher.hosts.seconds_to_next())
            self._handle_events(0 if in_a_pass else wait)
        return INTERRUPTED

    def _check_against_cache(self) -> None:
        now = self._hooks.clock()
        self._passes.append(maintenance.check_against_cache(self.discovery, self._workspace, now))

    def _handle_events(self, wait: float) -> None:
        with suppress(queue.Empty):
            event = self._events.get(timeout=wait) if wait > 0 else self._events.get_nowait()
            for _ in range(self._events.qsize()):
                event()
                event = self._events.get_nowait()
            event()
            for host in self._blocked:
                self.dispatcher.hosts.schedule(host)
            self._blocked.clear()

    def _step_passes(self) -> bool:
        if self._rule_pass:
            if next(self._rule_pass, True):
                self._rule_pass = None
        elif self._passes:
            if next(self._passes[0], True):
                self._passes.popleft()
        else:
            return False
        return True

    def _dispatch(self) -> None:
        hosts, frontier = self.dispatcher.hosts, self._frontier
        began = time.monotonic()
        while self._threads.busy < self._threads.most and time.monotonic() - began < _TICK:
            while frontier.woken:
                hosts.schedule(hosts[frontier.woken.pop()])
            if (host := hosts.pop_ready()) is None:
                return
            if not self.dispatcher.has_room(host):
                continue  # its next answer schedules it again
            if host.errands:
                self.dispatcher.start_errand(host)
            elif not self._start_page(host):
                continue
            hosts.schedule(host)

    def _start_page(self, host: Host[Errand]) -> bool:
        if (record := self._frontier.peek(host.name)) is None:
            self._inside.discard(host.name)
            return False
        may_request = self._pages.rendering < _RENDER_BACKLOG and not self._is_budget_spent()
        if record.outside:  # while there are pages in scope, outside ones get half at most
            self._inside.discard(host.name)
            hosts = self.dispatcher.hosts
            may_request &= self._outside_credit > 0 or all(
                hosts[h].is_resting for h in self._inside
            )
        else:
            self._inside.add(host.name)
        in_flight = self._pages.in_flight
        has_room = self._scanner.backlog < _PARSER_BACKLOG
        if not (has_room and self._pages.start(host, record, may_request)):
            self._blocked.append(host)
            return False
        started = self._pages.in_flight - in_flight
        earned = -started if record.outside else started
        self._outside_credit = max(0, self._outside_credit + earned)
        return True

    def _is_budget_spent(self) -> bool:
        return self._run.fetched + self._pages.in_flight >= (
            self._settings.crawl.max_pages or math.inf
        )

    def _is_worth_waiting(self) -> bool:
        """Whether some host with work will be ready soon."""
        hosts, now = self.dispatcher.hosts, time.monotonic()
        with_work = (h for h in hosts.scheduled() if h.errands or self._frontier.waiting(h.name))
        if any(not h.is_resting or h.ready_at - now <= PATIENCE for h in with_work):
            return True
        # Outside pages that waited for those in scope may go now.
        waited, self._blocked = [h for h in self._blocked if self._inside], []
        self._inside.clear()
        for host in waited:
            hosts.schedule(host)
        return bool(waited or self._frontier.woken)

    def _finish_parsing(self) -> None:
        self._visitor.close()
        end = time.monotonic() + _GRACE
        while self._scanner.backlog and (left := end - time.monotonic()) > 0:
            with suppress(InterruptedError):  # an answer that came too late
                self._handle_events(left)

    def _tick(self) -> None:
        if filters := self._filters.poll():
            self._use_rules(self.discovery.admission.renewed(filters))
            self._hooks.say("filters.txt changed: the new rules are in force.")
        self._check_disk()
        self._hooks.on_tick(self._run, self._frontier)
        self._frontier.store.save("run", self._run)
        self._frontier.commit(with_meta=True)

    def _check_disk(self) -> None:
        least = self._settings.limits.free_disk_mb
        if shutil.disk_usage(self._workspace.cache).free < least * MB:
            raise HomecrawlError(
                f"under {least:,} MB of disk is free (limits.free_disk_mb): "
                "make room and crawl again"
            )

    def _use_rules(self, admission: Admission) -> None:
        self.discovery.admission = self.dispatcher.admission = self._visitor.admission = admission
        self._scanner.reading = Reading.under(admission)
        meta = self._frontier.meta
        meta.reach = sorted({*meta.reach, *maintenance.reach_marks(admission)})
        self._rule_pass = maintenance.apply_rules(self.discovery, self.dispatcher.robots)

    def _start_known(self, entry: Entry) -> None:
        """A start URL's first answer can move the scope: it redirects, or it is a sitemap."""
        admission = self.discovery.admission
        if admission.learn(entry):
            if entry.first_location:
                self._hooks.say(f"{entry.url} redirects to {entry.first_location}: going on there.")
            self._use_rules(admission)
