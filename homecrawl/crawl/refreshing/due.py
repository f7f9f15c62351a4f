"""What `update` asks for on a host that is too large to go through every day."""

from collections import Counter
from collections.abc import Callable

from homecrawl import urls
from homecrawl.crawl.frontier.discovery import Discovery
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.records import WEEK_DAYS, Priority, Record, Refresh, State, Yield
from homecrawl.crawl.frontier.tables import link_ids, url_id
from homecrawl.crawl.learning.host_facts import HostFacts
from homecrawl.crawl.politeness.hosts import Hosts
from homecrawl.crawl.refreshing.held import HeldAnswers
from homecrawl.crawl.rules_in_force import RulesInForce
from homecrawl.crawl.scan import Scan
from homecrawl.storage.cache import Entry

_DAY = 24 * 3600
_JITTER = 6 * 3600  # a daily job does not start at the same second every day
_LONGEST_FULL_PASS = 600
_SHORTEST_REQUEST = 0.05  # seconds; this also bounds the load that we put on a nearby host
_DAYS_AFTER_A_CHANGE = 3
_UNCONDITIONAL_ONE_IN = 20
_FEWEST_DATES_JUDGED, _LEAST_TRUE_SHARE = 20, 0.2


class DuePlanner:
    """Decides which pages a refresh asks for, and how, and learns from the answers."""

    def __init__(
        self,
        frontier: Frontier,
        rules: RulesInForce,
        discovery: Discovery,
        hosts: Hosts,
        facts: HostFacts,
        held: HeldAnswers,
        clock: Callable[[], float],
    ) -> None:
        self._frontier, self._rules, self._discovery = frontier, rules, discovery
        self._hosts, self._facts, self._held, self._clock = hosts, facts, held, clock
        self._shown: Counter[int] = (
            Counter()
        )  # by URL id: +1 as a listing gains it, -1 as one loses it
        self._new_dates: Counter[str] = Counter()  # by host, of pages that were checked
        self._true_dates: Counter[str] = Counter()

    def large_hosts(self) -> set[str]:
        """Those that cannot be gone through in ten minutes. One's own preview always is."""
        previews = {urls.host(site.url) for site in self._rules.admission.sites if site.preview}
        return {
            name
            for name, pages in self._frontier.pages_by_host().items()
            if pages
            and name not in previews
            and pages * self._seconds_each(name) > _LONGEST_FULL_PASS
        }

    def _seconds_each(self, name: str) -> float:
        answer = self._facts[name].answer_seconds / self._rules.settings.crawl.per_host
        return max(self._hosts[name].pause + answer, _SHORTEST_REQUEST)

    def _is_partial(self, url: str) -> bool:
        refresh = self._frontier.progress.refresh
        return refresh is not None and urls.host(url) in refresh.partial_hosts

    def is_wanted(self, record: Record, refresh: Refresh) -> bool:
        """Whether this refresh asks for the URL from its start."""
        host = urls.host(record.url)
        if record.is_put_off:
            return False
        if refresh.hosts_to_redo:
            return host in refresh.hosts_to_redo and record.url not in self._held
        if host not in refresh.partial_hosts:
            return True
        shows_news = record.is_sitemap or record.is_hub or record.brought is Yield.LISTING
        if shows_news or record.finding or self._rules.admission.is_start(record.url):
            return True
        age = refresh.started - record.checked_at
        if not 0 <= age < record.check_days * _DAY - _JITTER:
            return True
        is_its_day = url_id(record.url) % WEEK_DAYS == int(refresh.started // _DAY) % WEEK_DAYS
        return is_its_day and age > _JITTER

    def is_conditional(self, record: Record) -> bool:
        if (refresh := self._frontier.progress.refresh) is None:
            return True
        host = urls.host(record.url)
        if self._facts[host].validators_lie and refresh.is_due_only:
            return False
        if host not in refresh.partial_hosts:
            return not refresh.is_full
        # A page that is likely to have changed is the best test of its host's validators.
        in_sample = (url_id(record.url) + int(refresh.started // _DAY)) % _UNCONDITIONAL_ONE_IN == 0
        return not (in_sample or record.has_new_date)

    def note_dates(self, dates: dict[str, float]) -> None:
        """A sitemap's dates bring requests forward. They never spare one that is due."""
        is_refresh = self._frontier.progress.refresh is not None
        for url, date in dates.items():
            if (record := self._frontier.get(url)) is None:
                continue
            has_moved = record.listed_date not in (0, date)
            if record.listed_date != date:
                record.listed_date = date
                record.has_new_date |= has_moved and record.checked_at > 0
                self._frontier.save(record)
            # A date without a time can stand for any moment of that day.
            latest = date + _DAY if date % _DAY == 0 else date
            is_newer = 0 < record.checked_at < latest
            is_possible = date < self._clock() + _DAY or record.state is State.QUEUED
            is_believed = not self._facts[urls.host(url)].dates_lie
            if is_refresh and is_believed and (record.has_new_date or (is_newer and is_possible)):
                self._ask_soon(record)

    def _ask_soon(self, record: Record) -> None:
        refresh = self._frontier.progress.refresh
        if refresh is None or self._frontier.is_taken(record):
            return
        if record.state is not State.QUEUED and record.checked_at < refresh.started:
            record.allow_request()
            self._discovery.admit(record)
        if record.is_stale and record.priority in (Priority.NORMAL, Priority.LOW):
            self._frontier.enqueue(record, Priority.URGENT)

    def note_links(self, record: Record, scan: Scan) -> None:
        """Call it before a page's links are saved."""
        shows_news = record.is_sitemap or record.is_hub or record.brought is Yield.LISTING
        if shows_news and self._is_partial(record.url):
            before, now = (
                set(link_ids(self._frontier.links_of(record.url))),
                set(link_ids(scan.fingerprints)),
            )
            self._shown.update(now - before)
            self._shown.subtract(before - now)

    def ask_for_what_listings_show(self) -> None:
        """The pages that listings have gained or dropped. One that has only moved to the next
        page of its listing is neither."""
        for number in [number for number, balance in self._shown.items() if balance]:
            if (record := self._frontier.by_id(number)) and record.checked_at:
                self._ask_soon(record)
        self._shown.clear()

    def note_check(self, record: Record, has_changed: bool) -> None:
        """A page that changes is checked more often, and one that does not, less."""
        if has_changed:
            record.check_days = _DAYS_AFTER_A_CHANGE if record.check_days == WEEK_DAYS else 1
        else:
            record.check_days = min(WEEK_DAYS, 2 * record.check_days + (record.check_days > 1))
        if record.has_new_date:
            record.has_new_date = False
            self._new_dates[urls.host(record.url)] += 1
            self._true_dates[urls.host(record.url)] += has_changed
        self._frontier.save(record)

    def judge_dates(self) -> None:
        for host, count in self._new_dates.items():
            if count >= _FEWEST_DATES_JUDGED:
                self._facts[host].dates_lie = self._true_dates[host] < _LEAST_TRUE_SHARE * count
                self._facts.save(host)

    def judge_validators(self, old: Entry, new: Entry) -> None:
        """For a page whose text has changed."""
        host = urls.host(new.url)
        is_same = old.etag == new.etag if old.etag else old.last_modified == new.last_modified != ""
        if is_same and self._is_partial(new.url) and not self._facts[host].validators_lie:
            self._facts[host].validators_lie = True
            self._facts.save(host)
            self.redo_in_full(host)

    def redo_in_full(self, host: str) -> bool:
        """If the host was asked only for what is due: have the refresh ask it for everything."""
        refresh = self._frontier.progress.refresh
        if refresh is None or host not in refresh.partial_hosts:
            return False
        refresh.partial_hosts.remove(host)
        refresh.hosts_to_redo.add(host)
        refresh.is_queued = False
        self._frontier.progress.asked_again[host] = len(self._held.urls_of(host))
        return True
