"""Passes over the whole frontier. Each is a generator of short steps, so that requests, budgets
and Ctrl-C are served in between, and each can be cut off at any step and done again."""

from collections.abc import Callable, Iterator

from homecrawl import urls
from homecrawl.corpus.build_record import read_records
from homecrawl.crawl.failed_logins import login_failures
from homecrawl.crawl.frontier.discovery import Discovery
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.records import Priority, Record, Refresh, State
from homecrawl.crawl.frontier.tables import url_id
from homecrawl.crawl.politeness.robots_cache import RobotsCache
from homecrawl.crawl.refreshing.due import DuePlanner
from homecrawl.crawl.rules_in_force import RulesInForce, reach_signatures, rules_signature
from homecrawl.extract import file_types
from homecrawl.reasons import Reason
from homecrawl.rules.admission import UNLIMITED
from homecrawl.workspace import Workspace

_RETRY_SECONDS = 3600
_STEP = 500

Pass = Iterator[None]


class Maintenance:
    """Makes the passes. The loop steps through them."""

    def __init__(
        self,
        workspace: Workspace,
        frontier: Frontier,
        rules: RulesInForce,
        discovery: Discovery,
        robots: RobotsCache,
        due: DuePlanner,
        clock: Callable[[], float],
    ) -> None:
        self._workspace, self._frontier, self._rules = workspace, frontier, rules
        self._discovery, self._robots, self._due, self._clock = discovery, robots, due, clock
        self._began = clock()

    def _batches(self, last: int | None = None) -> Iterator[list[Record]]:
        while batch := self._frontier.batch_after(last, _STEP):
            last = url_id(batch[-1].url)
            yield batch

    def are_rules_applied(self) -> bool:
        progress = self._frontier.progress
        signatures = rules_signature(self._rules.admission), self._rules.settings_signature
        is_same = (progress.rules, progress.settings) == signatures
        return is_same and progress.renders >= self._rules.settings.crawl.render

    def apply_rules(self) -> Pass:
        """Take out of the queue what the rules now bar, and revive what they held back."""
        progress, admission = self._frontier.progress, self._rules.admission
        renders = admission.settings.crawl.render
        settings_changed = (
            progress.settings != self._rules.settings_signature or renders > progress.renders
        )
        progress.rules = None
        progress.reach = sorted({*progress.reach, *reach_signatures(admission)})
        for rules in self._robots.all_known():
            self._discovery.offer_sitemaps(rules)
        for batch in self._batches():
            for record in batch:
                self._discovery.admit_again(record, settings_changed)
            yield
        progress.rules, progress.settings = (
            rules_signature(admission),
            self._rules.settings_signature,
        )
        progress.renders = renders

    def queue_for_refresh(self, refresh: Refresh) -> Pass:
        for batch in self._batches(refresh.queued_to):
            for record in batch:
                if self._due.is_wanted(record, refresh):
                    record.allow_request()
                    record.is_unread |= record.is_sitemap  # for its dates
                    self._frontier.save(record)
                    self._discovery.admit(record)
            refresh.queued_to = url_id(batch[-1].url)
            yield
        refresh.is_queued, refresh.queued_to = True, None
        refresh.hosts_to_redo.clear()

    def retry_login_failures(self) -> None:
        """The user may have mended the login, and we keep no trace of a secret to tell by."""
        logins = self._rules.admission.logins
        if logins.exist:
            records = self._frontier.problems_and_redirects()
            for record in login_failures(records, self._frontier.get, logins):
                record.allow_request()
                self._discovery.admit(record)

    def check_against_cache(self) -> Pass:
        """Queue again whatever has files that are not as they were, or is due for another try.
        Then take in the pairs and files that no link has led to."""
        with_files = 0
        for batch in self._batches():
            for record in batch:
                with_files += self._check(record)
            yield
        if self._frontier.progress.refresh and self._rules.admission.limits_depth:
            self._adopt_indexed_pages()
        self._discovery.offer_unlinked_files()
        cache = self._rules.cache
        if with_files == sum(1 for _ in cache.keys()):  # noqa: SIM118
            return
        for n, key in enumerate(cache.keys()):
            self._adopt(key)
            if n % _STEP == 0:
                yield

    def _check(self, record: Record) -> bool:
        """Returns whether the record has files in the cache."""
        if record.state is not State.QUEUED and self._is_due_for_retry(record):
            record.is_stale = True
            self._discovery.admit(record)
        if not record.stamp:
            return False
        stamp = self._rules.cache.stamp(urls.key(record.url)).signature
        if stamp != record.stamp and record.state not in (State.QUEUED, State.SKIPPED):
            record.is_unread = True
            self._discovery.admit(record)
        return stamp > 0

    def _is_due_for_retry(self, record: Record) -> bool:
        if record.reason is Reason.GAVE_UP:
            tried_at = record.failed_at
        elif record.is_blocked:
            tried_at = record.checked_at
        else:
            return False
        # A time in the future comes from a clock that was wrong.
        return tried_at < self._began - _RETRY_SECONDS or tried_at > self._clock() + _RETRY_SECONDS

    def _adopt_indexed_pages(self) -> None:
        """Under a limit of depth, a page stays indexed when the links to it have gone."""
        for built in read_records(self._workspace):
            reach = self._rules.admission.reach(built.url)
            if built.refusal is None and reach and not self._frontier.get(built.url):
                self._discovery.offer(
                    Record(built.url, reach.depth if reach.depth < UNLIMITED else 1)
                )

    def _adopt(self, key: str) -> None:
        record = self._frontier.by_key(key)
        if record and record.is_put_off:
            self._frontier.enqueue(record, Priority.LOW)  # reading it costs no request
        elif record is None and (entry := self._rules.cache.sound_entry(key)):
            reach = self._rules.admission.reach(entry.url)
            is_wanted = (
                reach and reach.depth == UNLIMITED and urls.normalize(entry.url) == entry.url
            )
            if is_wanted and entry.has_body and not entry.probe:
                is_sitemap = entry.body == file_types.SITEMAP
                self._discovery.offer(Record(entry.url, 1, is_sitemap=is_sitemap))
