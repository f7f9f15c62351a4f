"""The parts of one run. Each is built once, after those that it needs."""

import queue
from contextlib import ExitStack
from typing import NamedTuple

from homecrawl import urls
from homecrawl.crawl.fetching.address_guard import Guard, Resolver
from homecrawl.crawl.fetching.messages import Fetcher
from homecrawl.crawl.fetching.preview import Previews
from homecrawl.crawl.frontier.discovery import Discovery
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.maintenance import Maintenance
from homecrawl.crawl.head_start import HeadStart
from homecrawl.crawl.history import Run, RunType
from homecrawl.crawl.learning.guesses import Guesses
from homecrawl.crawl.learning.host_facts import HostFacts
from homecrawl.crawl.learning.judge import PageJudge
from homecrawl.crawl.learning.passages import SeenPassages
from homecrawl.crawl.learning.yields import Learner
from homecrawl.crawl.loop import Hooks, Loop
from homecrawl.crawl.pipeline import Pipeline
from homecrawl.crawl.politeness.addresses import Addresses
from homecrawl.crawl.politeness.downloader import Downloader
from homecrawl.crawl.politeness.hosts import DEFAULT_DELAY, Hosts
from homecrawl.crawl.politeness.robots_cache import RobotsCache
from homecrawl.crawl.reader import PageReader
from homecrawl.crawl.refreshing.due import DuePlanner
from homecrawl.crawl.refreshing.held import HeldAnswers
from homecrawl.crawl.refreshing.settlement import Settlement
from homecrawl.crawl.rendering import Rendering
from homecrawl.crawl.retries import Retries
from homecrawl.crawl.rules_in_force import RulesInForce
from homecrawl.crawl.scanner import Scanner
from homecrawl.crawl.scheduler import Scheduler
from homecrawl.crawl.storing import AnswerStore
from homecrawl.crawl.threads import Events, Threads, all_cores, one_core
from homecrawl.rules.admission import Admission
from homecrawl.storage.database import Database
from homecrawl.storage.key_values import KeyValues
from homecrawl.storage.previous import previous_copies
from homecrawl.workspace import Workspace
lazy from homecrawl.crawl.fetching.http_fetcher import HttpFetcher


class Orders(NamedTuple):
    """What the caller wants of a run."""

    type: RunType
    is_due_only: bool  # on large hosts, a refresh asks only for what is due
    accepts_removals: bool
    fetcher: Fetcher | None
    resolver: Resolver
    began: float  # on the monotonic clock


class Parts:
    """Whatever must be closed is left on `stack`."""

    def __init__(
        self,
        workspace: Workspace,
        admission: Admission,
        database: Database,
        frontier: Frontier,
        run: Run,
        orders: Orders,
        hooks: Hooks,
        stack: ExitStack,
    ) -> None:
        settings, progress, clock = admission.settings, frontier.progress, hooks.clock
        events: Events = queue.SimpleQueue()
        self.rules = rules = RulesInForce(workspace, admission, hooks.say)
        values = stack.enter_context(KeyValues(workspace.hosts))
        self.facts = facts = HostFacts(values)
        robots = RobotsCache(values, clock, progress.refresh.started if progress.refresh else 0)

        # The parser's process starts up while the rest is being imported.
        head_start = HeadStart(workspace, frontier)
        stack.callback(head_start.save)
        self.scanner = scanner = Scanner(events, rules, head_start)
        stack.callback(scanner.close)
        if progress.refresh or not progress.is_finished:
            scanner.warm_up()

        # What is known of URLs.
        learner = Learner(database, frontier)
        self.discovery = discovery = Discovery(frontier, rules, learner, hooks.link_policy)
        self.held = held = HeldAnswers(workspace, database)

        # The network.
        self.threads = threads = Threads(events, settings.crawl.workers, one_core(all_cores()))
        is_direct = orders.fetcher is None and not settings.crawl.proxy
        previewed = {urls.host(site.url) for site in admission.sites if site.preview}
        addresses = Addresses(
            orders.resolver,
            settings.crawl,
            threads,
            lambda host: is_direct and host not in previewed,
        )
        fetcher = orders.fetcher or _http_fetcher(workspace, admission, addresses.resolve, stack)
        previews = Previews(admission.sites, fetcher)
        hosts = Hosts(
            values, clock, lambda name: _delay(admission, previews, name), progress.last_request
        )
        self.downloader = downloader = Downloader(
            rules, discovery, progress, hosts, addresses, robots, facts, previews, threads, clock
        )

        # A page's way.
        self.store = store = AnswerStore(rules, held.pairs, clock, run.id)
        rendering = Rendering(rules.admission, events, downloader, store)
        for close in (threads.close, rendering.close, store.close):  # the last first
            stack.callback(close)
        guesses = Guesses(
            rules, discovery, downloader, robots, previews, facts, store, scanner, clock
        )
        judge = PageJudge(frontier, learner, SeenPassages(database), guesses)
        self.retries = retries = Retries(frontier, downloader, run, clock)
        self.due = due = DuePlanner(frontier, rules, discovery, hosts, facts, held, clock)
        self.settlement = settlement = Settlement(
            frontier, rules, held, previous_copies(workspace), scanner, guesses, due, run,
            orders.accepts_removals, hooks.say,
        )  # fmt: skip
        reader = PageReader(
            frontier, rules, discovery, scanner, learner, judge, guesses, retries, held, settlement,
            due, hooks.on_page,
        )  # fmt: skip
        pipeline = Pipeline(
            frontier, rules, discovery, learner, downloader, store, rendering, reader, retries,
            held, due, run, clock,
        )  # fmt: skip

        # What drives it.
        scheduler = Scheduler(
            frontier, hosts, addresses, downloader, pipeline, threads, run, settings.crawl.max_pages
        )
        self.maintenance = Maintenance(workspace, frontier, rules, discovery, robots, due, clock)
        self.loop = Loop(
            frontier, rules, events, scheduler, scanner, self.maintenance, learner, due, settlement,
            run, hooks,
        )  # fmt: skip


def _http_fetcher(
    workspace: Workspace, admission: Admission, resolver: Resolver, stack: ExitStack
) -> Fetcher:
    settings = admission.settings
    starts = [site.preview or site.url for site in admission.sites if not site.is_folder]
    guard = Guard(settings.crawl.allow_private, resolver, map(urls.hostname, starts))
    fetcher = HttpFetcher(settings, guard, workspace.folder, starts, admission.logins)
    stack.callback(fetcher.close)
    return fetcher


def _delay(admission: Admission, previews: Previews, host: str) -> float:
    """The pause between requests. The user's own machine needs none."""
    url = f"http://{host}/"
    own_settings = admission.settings.for_host(url)
    for chosen in (own_settings.delay if own_settings else None, admission.settings.crawl.delay):
        if chosen is not None:
            return chosen
    site = previews.site_for(url)
    if site and site.is_folder:
        return 0
    return 0 if urls.is_loopback(urls.hostname(site.preview if site else url)) else DEFAULT_DELAY
