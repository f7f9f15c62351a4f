"""A queued page's way from the frontier, through the network or the cache, to its links."""

import zlib
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial

from homecrawl import urls
from homecrawl.crawl import refresh, visit
from homecrawl.crawl.fetching import messages
from homecrawl.crawl.fetching.browser import Renderer
from homecrawl.crawl.fetching.messages import FetchError, Response
from homecrawl.crawl.frontier.discovery import Discovery
from homecrawl.crawl.frontier.frontier import CACHED, FAILED, LAST, SITEMAP, SKIPPED, Record
from homecrawl.crawl.history import Run
from homecrawl.crawl.politeness import hosts
from homecrawl.crawl.politeness.downloader import Answer, Dispatcher, Errand, describe, trouble_of
from homecrawl.crawl.politeness.hosts import Host
from homecrawl.crawl.refresh import Held
from homecrawl.crawl.scan import Scan, ScanJob
from homecrawl.crawl.threads import Events, Scanner, Threads, all_cores
from homecrawl.crawl.visit import Stored, Visit, Visitor
from homecrawl.errors import Refused
from homecrawl.extract import file_types
from homecrawl.extract.page import Page
from homecrawl.reasons import Reason
from homecrawl.storage.cache import Cache, Entry, iso_time

_TRIES_IN_A_RUN, _RUNS_BEFORE_GIVING_UP = 3, 3


class Pages:
    def __init__(
        self,
        discovery: Discovery,
        dispatcher: Dispatcher,
        visitor: Visitor,
        scanner: Scanner,
        events: Events,
        held: Cache,
        run: Run,
        clock: Callable[[], float],
    ) -> None:
        self._discovery, self._frontier = discovery, discovery.frontier
        self._dispatcher, self._visitor, self._scanner = dispatcher, visitor, scanner
        self._events, self._held, self._run, self._clock = events, held, run, clock
        self._cache, self._settings = discovery.admission.cache, discovery.admission.settings
        self._tries: Counter[str] = Counter()
        self._renderer = Renderer(self._settings, self._resource_for_browser)
        self._browser_thread = Threads(events, 1, all_cores())
        self._resource: Future[Answer] | None = None
        self.in_flight = 0  # asked for, and not yet stored
        self.on_page: Callable[[Page], None] | None = None
        self.on_start_known: Callable[[Entry], None] = lambda _: None

    @property
    def rendering(self) -> int:
        return self._browser_thread.busy

    def start(self, host: Host[Errand], record: Record, may_request: bool) -> bool:
        """Do the next thing for a queued URL. False if that has to wait."""
        url = record.url
        if refusal := self._discovery.refuse(record):
            self._frontier.move(record, SKIPPED, *refusal)
            return True
        old = self._cache.entry(url)
        is_html = old is not None and old.is_live and old.body == file_types.HTML
        render = self._settings.renders(url) or (old is not None and old.rendered)
        is_due = record.stale or (is_html and render and not (old and old.rendered))
        if old and not is_due and old.settings in ("", self._visitor.settings_mark):
            self._frontier.take(record)
            self._use(record, Stored("", old, self._cache.folder))
            return True
        if barred := self._dispatcher.barred.get(urls.origin(url)):
            self._bar(record, barred)
            return True
        if not may_request or (rules := self._dispatcher.rules_for(url)) is None:
            return bool(host.errands) and may_request
        if not rules.allows(record.ask or url):
            self._barred_by_robots(record, old)
            return True
        if old and old.has_body and not self._cache.is_whole(old):
            old = None
        is_full = bool(self._frontier.meta.refresh and self._frontier.meta.refresh.full)
        maybe_sitemap = record.sitemap or self._discovery.admission.is_start(url)
        job = Visit(url, record.ask or url, old, maybe_sitemap, not is_full, render)
        self._frontier.take(record)
        self.in_flight += 1
        request, then = self._visitor.request(job), partial(self._answered, record, job)
        self._dispatcher.send(host, request, partial(self._digest, job), then)
        return True

    def _digest(self, job: Visit, answer: Answer) -> Stored | Answer:
        """In the fetch thread, so that the page is safe on disk before its host is asked again."""
        if isinstance(answer, FetchError) or trouble_of(answer):
            return answer
        if isinstance(answer, Refused):
            return (
                answer
                if answer.reason == Reason.PRIVATE_ADDRESS
                else self._visitor.store(job, answer)
            )
        if job.render and answer.status == 200 and self._visitor.is_html(job, answer):
            return answer
        return self._visitor.store(job, answer)

    def _answered(self, record: Record, job: Visit, result: Stored | Answer) -> None:
        if isinstance(result, Response) and result.status == 200:
            then = partial(self._answered, record, job)
            return self._browser_thread.submit(partial(self._render, job, result), then)
        self.in_flight -= 1
        if isinstance(result, Refused):
            return self._bar(record, result)
        if not isinstance(result, Stored):
            return self._failed(record, result)
        self._tries.pop(record.url, None)
        record.stale, record.strikes = False, 0
        self._count(job, result)
        return self._use(record, result)

    def _count(self, job: Visit, stored: Stored) -> None:
        is_page = stored.entry.is_live and stored.entry.body != file_types.SITEMAP
        self._run.fetched += is_page and stored.outcome != visit.KEPT
        self._run.added += is_page and stored.outcome == visit.ADDED
        self._run.failed += stored.outcome == visit.KEPT or stored.entry.status >= 400
        if job.old and job.old.is_live and job.old.body != file_types.SITEMAP:
            self._checked(job.url)

    def _checked(self, url: str) -> None:
        refresh.forget(self._frontier, url)
        checked, host = self._frontier.meta.asked_again, urls.host(url)
        checked[host] = checked.get(host, 0) + 1

    def _use(self, record: Record, stored: Stored) -> None:
        """Go on from what the cache now holds."""
        entry = stored.entry
        is_held = stored.folder != self._cache.folder
        record.restamp(self._cache)
        record.rendered = entry.rendered or entry.body != file_types.HTML
        if self._discovery.admission.is_start(record.url):
            self.on_start_known(entry)
        if is_held and not entry.is_live:
            gist = zlib.crc32(entry.location.partition("?")[0].encode())  # 0 without one
            old_gist = zlib.crc32(record.url.encode())
            refresh.hold(self._frontier, Held(record.url, True, gist, old_gist, entry.location))
        record.sitemap |= entry.body == file_types.SITEMAP
        if entry.location:
            self._discovery.redirected(record, entry, stored.raw_location)
        elif entry.problem:
            reason, _, detail = entry.problem.partition(": ")
            self._frontier.move(record, FAILED, reason, detail)
        elif stored.outcome in (visit.UNCHANGED, visit.KEPT) and not record.unread:
            self._frontier.move(record, SITEMAP if entry.body == file_types.SITEMAP else CACHED)
        else:
            wants_page = self.on_page is not None and stored.outcome in (visit.ADDED, visit.CHANGED)
            job = ScanJob(entry, stored.folder, is_held or record.chained, wants_page)
            self._scanner.submit(job, partial(self._scanned, record, stored))

    def _scanned(self, record: Record, stored: Stored, scan: Scan | Refused) -> None:
        frontier, entry = self._frontier, stored.entry
        state = SITEMAP if entry.body == file_types.SITEMAP else CACHED
        if isinstance(scan, Refused) and scan.reason == Reason.DAMAGED:
            record.stale = True
            self._tries[record.url] += 1
            is_hopeless = self._tries[record.url] > _TRIES_IN_A_RUN
            return (
                frontier.defer(record, Reason.DAMAGED) if is_hopeless else frontier.enqueue(record)
            )
        record.unread = False
        if isinstance(scan, Refused):
            return frontier.move(record, state, scan.reason, scan.detail)
        if stored.folder != self._cache.folder:
            vanished = scan.noindex or bool(scan.redirect)
            refresh.hold(frontier, Held(record.url, vanished, scan.gist, scan.old_gist))
        elif record.chained and stored.outcome != visit.UNCHANGED:
            self._discovery.traps.observe(record.url, scan.gist)
        if (
            scan.redirect
            and stored.outcome == visit.ADDED
            and self._discovery.admission.is_start(record.url)
        ):
            self._adopt_meta_refresh(record, entry, scan.redirect)
        record.hollow = scan.hollow and not entry.rendered
        frontier.move(record, state)
        self._discovery.follow_links(record, scan)
        if self.on_page and scan.page:
            self.on_page(scan.page)
        return None

    def _adopt_meta_refresh(self, record: Record, entry: Entry, target: str) -> None:
        entry.first_location = target
        self._cache.write(entry, None, entry)
        record.restamp(self._cache)
        self.on_start_known(entry)

    def _failed(self, record: Record, answer: Answer) -> None:
        """It stays queued: for later in this run, or for the next."""
        reason, trouble = describe(answer), trouble_of(answer)
        is_slow = isinstance(answer, FetchError) and answer.kind == messages.TIMEOUT
        self._tries[record.url] += _TRIES_IN_A_RUN if is_slow else 1
        if self._tries[record.url] < _TRIES_IN_A_RUN:
            return self._frontier.enqueue(record, LAST, reason)
        self._run.failed += 1
        # Only failures of the page itself count. A host that is away keeps its whole queue.
        record.strikes += is_slow or trouble == hosts.PAGE_BROKEN
        if record.strikes < _RUNS_BEFORE_GIVING_UP:
            return self._frontier.defer(record, reason)
        record.failed_at = self._clock()
        return self._frontier.move(record, FAILED, Reason.GAVE_UP, reason)

    def _bar(self, record: Record, refusal: Refused) -> None:
        self._frontier.move(record, SKIPPED, refusal.reason, refusal.detail)
        self._frontier.meta.ask_again = True  # a hotel's sign-in page answers for every name

    def _barred_by_robots(self, record: Record, old: Entry | None) -> None:
        if old and old.is_live and old.body != file_types.SITEMAP:
            barred = Entry(
                record.url,
                time=iso_time(self._clock()),
                problem=Reason.ROBOTS_TXT,
                settings=Reason.ROBOTS_TXT,
            )
            self._held.write(visit.without_page(barred, old))
            self._checked(record.url)
            refresh.hold(self._frontier, Held(record.url, vanished=True))
        self._frontier.move(record, SKIPPED, Reason.ROBOTS_TXT)

    def _render(self, job: Visit, response: Response) -> Stored:
        return self._visitor.store(job, self._renderer.render(job.ask, response), rendered=True)

    def _resource_for_browser(self, url: str, headers: Mapping[str, str]) -> Response | None:
        """In the browser's thread: have the loop fetch it, and wait."""
        self._resource = future = Future[Answer]()
        if self._renderer.is_stopping:
            return None
        self._events.put(partial(self._dispatcher.fetch_resource, url, headers, future.set_result))
        answer = future.result()
        return answer if isinstance(answer, Response) else None

    def close(self) -> None:
        self._renderer.is_stopping = True
        self._visitor.close()
        if self._resource and not self._resource.done():
            self._resource.set_result(FetchError())
        if self._renderer.was_used or self.rendering:
            self._browser_thread.submit(self._renderer.close, lambda _: None)
        self._browser_thread.close(wait=10)
