"""The first half of a page's way: from the queue, through the network or the cache, to the disk."""

import logging
from collections.abc import Callable
from functools import partial

from homecrawl import urls
from homecrawl.crawl.answers import Answer, trouble_of
from homecrawl.crawl.fetching.messages import FetchError, Response
from homecrawl.crawl.frontier.discovery import Discovery
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.records import CacheChange, Priority, Record, State
from homecrawl.crawl.history import Run
from homecrawl.crawl.learning.yields import Advice, Learner
from homecrawl.crawl.politeness.downloader import Downloader
from homecrawl.crawl.politeness.hosts import Host, Trouble
from homecrawl.crawl.reader import PageReader
from homecrawl.crawl.refreshing.due import DuePlanner
from homecrawl.crawl.refreshing.held import Held, HeldAnswers
from homecrawl.crawl.rendering import Rendering
from homecrawl.crawl.retries import Retries
from homecrawl.crawl.rules_in_force import RulesInForce
from homecrawl.crawl.storing import AnswerStore, PageRequest, Storage, Stored, without_page
from homecrawl.errors import Refused
from homecrawl.extract import file_types
from homecrawl.reasons import Reason, Refusal
from homecrawl.rules.secrets import for_log
from homecrawl.storage.cache import Entry, iso_time

_log = logging.getLogger(__name__)
_LEISURELY_PAUSE = 0.1  # seconds


class Pipeline:
    """Does the next thing for each queued URL, and hands what is stored to the PageReader."""

    def __init__(
        self,
        frontier: Frontier,
        rules: RulesInForce,
        discovery: Discovery,
        learner: Learner,
        downloader: Downloader,
        store: AnswerStore,
        rendering: Rendering,
        reader: PageReader,
        retries: Retries,
        held: HeldAnswers,
        due: DuePlanner,
        run: Run,
        clock: Callable[[], float],
    ) -> None:
        self._frontier, self._rules, self._cache = frontier, rules, rules.cache
        self._discovery, self._learner, self._downloader = discovery, learner, downloader
        self._store, self._rendering, self._reader = store, rendering, reader
        self._retries, self._held, self._due, self._run = retries, held, due, run
        self._clock = clock
        self.in_flight = 0  # asked for, and not yet stored

    @property
    def is_busy(self) -> bool:
        return self.in_flight > 0 or self._reader.is_busy

    def start(self, host: Host, record: Record, may_request: bool) -> bool:
        """Returns False if the URL has to wait."""
        if not self._reader.has_room:
            return False
        if refusal := self._discovery.refuse(record):
            self._frontier.move(record, State.SKIPPED, refusal)
            return True
        old, wants_verdict = self._cache.entry(record.url), False
        if record.brought is None and not record.is_true_sitemap:
            advice = self._learner.advise(
                record, old is None and self._discovery.may_put_off(record)
            )
            if advice is Advice.PUT_OFF:
                _log.info(
                    "put off %s: %s has yielded nothing",
                    for_log(record.url),
                    for_log(record.pattern),
                )
                self._frontier.move(record, State.SKIPPED, Refusal(Reason.PUT_OFF, record.pattern))
                return True
            if advice is Advice.DEMOTE:
                self._frontier.enqueue(record, Priority.LOW)
                return True
            if advice is Advice.TRY and self._reader.is_behind_with_verdicts(record):
                return False
            # At a polite pace there is time to judge every page.
            has_time = old is None and host.pause >= _LEISURELY_PAUSE and not self._reader.is_busy
            wants_verdict = advice is not Advice.FETCH or has_time
        if stored := self._from_disk(record, old):
            self._frontier.take(record)
            self._reader.read(record, stored, old, wants_verdict)
            return True
        return self._request(host, record, old, wants_verdict, may_request)

    def _wants_render(self, url: str, old: Entry | None) -> bool:
        return self._rules.settings.renders(url) or (old is not None and old.rendered)

    def _from_disk(self, record: Record, old: Entry | None) -> Stored | None:
        """What the disk has for the URL, if that spares a request."""
        if old is None:
            return None
        refresh = self._frontier.progress.refresh
        since = int(refresh.started) if refresh else 0  # sidecars have whole seconds
        if (answer := self._held.unscanned(record.url)) and answer.timestamp >= since:
            self._note_answer(record, old)
            return Stored(Storage.HELD, answer)
        if not record.checked_at:  # the record is new, and the pair is not
            record.checked_at = max(old.timestamp, self._frontier.last_check(record.url), 1)
            record.is_stale |= record.checked_at < since and record.url not in self._held
        is_unrendered = old.is_live and old.body == file_types.HTML and not old.rendered
        is_due = record.is_stale or (is_unrendered and self._wants_render(record.url, old))
        is_under_other_settings = old.settings not in ("", self._rules.settings_signature)
        return None if is_due or is_under_other_settings else Stored(Storage.FROM_CACHE, old)

    def _request(
        self, host: Host, record: Record, old: Entry | None, wants_verdict: bool, may_request: bool
    ) -> bool:
        url, spelling = record.url, record.spelling or record.url
        if barred := self._downloader.barred.get(urls.origin(url)):
            self._skip_for_now(record, barred)
            return True
        if not may_request or not self._rendering.has_room:
            return False
        if (robots := self._downloader.robots_rules(url)) is None:
            return self._downloader.has_side_requests(host)
        if not robots.allows(spelling):
            self._barred_by_robots(record, old)
            return True
        if old and old.has_body and not self._cache.is_whole(old):
            old = None
        page = PageRequest(
            url,
            spelling,
            old,
            may_be_sitemap=record.is_sitemap or self._rules.admission.is_start(url),
            is_conditional=self._due.is_conditional(record),
            wants_render=self._wants_render(url, old),
        )
        self._frontier.take(record)
        self.in_flight += 1
        then = partial(self._answered, record, page, wants_verdict)
        self._downloader.send(host, self._store.request(page), partial(self._digest, page), then)
        return True

    def _digest(self, page: PageRequest, answer: Answer) -> Stored | Answer:
        """In the fetch thread, so that the page is safe on disk before its host is asked again."""
        if isinstance(answer, FetchError) or trouble_of(answer) is not Trouble.NONE:
            return answer
        if isinstance(answer, Refused):
            return (
                answer
                if answer.reason is Reason.PRIVATE_ADDRESS
                else self._store.store(page, answer)
            )
        if page.wants_render and answer.status == 200 and self._store.is_html(page, answer):
            return answer
        return self._store.store(page, answer)

    def _answered(
        self, record: Record, page: PageRequest, wants_verdict: bool, result: Stored | Answer
    ) -> None:
        if isinstance(result, Response) and result.status == 200:
            return self._rendering.submit(
                page, result, partial(self._answered, record, page, wants_verdict)
            )
        self.in_flight -= 1
        if isinstance(result, Refused):
            return self._skip_for_now(record, result)
        if not isinstance(result, Stored):
            return self._retries.request_failed(record, result)
        self._note_answer(record, page.old)
        self._count(record, result)
        return self._reader.read(record, result, page.old, wants_verdict)

    def _note_answer(self, record: Record, old: Entry | None) -> None:
        record.is_stale, record.failed_runs, record.checked_at = False, 0, self._clock()
        if old:
            self._frontier.note_check(record.url, record.checked_at)
        if old and old.is_live_page and record.url not in self._held:
            asked, host = self._frontier.progress.asked_again, urls.host(record.url)
            asked[host] = asked.get(host, 0) + 1

    def _count(self, record: Record, stored: Stored) -> None:
        is_page = stored.entry.is_live_page
        self._run.fetched += is_page
        self._run.failed += stored.storage is Storage.DROPPED or stored.entry.status >= 400
        if stored.storage is not Storage.HELD:
            self._held.drop(record.url)
        if stored.storage is Storage.UNCHANGED:
            self._due.note_check(record, has_changed=False)
        elif stored.storage is Storage.WRITTEN and is_page:
            record.is_news = True
            self._frontier.note_change(self._run, CacheChange.ADDED, record.url)

    def _skip_for_now(self, record: Record, refused: Refused) -> None:
        """The address guard's verdict may not last: a hotel's network, before one signs in,
        gives its own private address for every name."""
        self._frontier.move(record, State.SKIPPED, refused.refusal)
        self._frontier.progress.has_passing_skips = True
        self._frontier.progress.barred_hosts[urls.host(record.url)] = str(refused)

    def _barred_by_robots(self, record: Record, old: Entry | None) -> None:
        if old and old.is_live_page:
            # No settings have this signature, so robots.txt is consulted whenever it is read.
            barred = Entry(record.url, time=iso_time(self._clock()))
            barred.problem = barred.settings = Reason.ROBOTS_TXT
            self._held.pairs.write(without_page(barred, old))
            self._note_answer(record, old)
            self._held.add(Held(record.url))
        self._frontier.move(record, State.SKIPPED, Refusal(Reason.ROBOTS_TXT))
