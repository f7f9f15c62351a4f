"""The second half of a page's way: from the disk, through the parser, to its verdict and links."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from homecrawl import urls
from homecrawl.crawl import answers
from homecrawl.crawl.frontier.discovery import Discovery
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.records import Record, State, Yield
from homecrawl.crawl.learning.guesses import Guesses
from homecrawl.crawl.learning.judge import PageJudge
from homecrawl.crawl.learning.yields import Learner
from homecrawl.crawl.refreshing.due import DuePlanner
from homecrawl.crawl.refreshing.held import Held, HeldAnswers
from homecrawl.crawl.refreshing.settlement import Settlement
from homecrawl.crawl.retries import Retries
from homecrawl.crawl.rules_in_force import RulesInForce
from homecrawl.crawl.scan import Scan, ScanJob
from homecrawl.crawl.scanner import Scanner
from homecrawl.crawl.storing import Storage, Stored
from homecrawl.errors import Refused
from homecrawl.extract import file_types
from homecrawl.extract.page import Page
from homecrawl.reasons import Reason, Refusal
from homecrawl.rules.admission import Admission
from homecrawl.storage.cache import Entry

OnPage = Callable[[Page, Entry, Admission], None]

_BACKLOG = 256
# Further requests would run ahead of what the verdicts teach.
_AWAITED_FOR_A_PATTERN, _AWAITED_FOR_A_HOST = 2, 8
_NEW_LINKS_OF_A_HUB = 10


class PageReader:
    """Brings a record in line with what is stored for its URL, and goes on from there."""

    def __init__(
        self,
        frontier: Frontier,
        rules: RulesInForce,
        discovery: Discovery,
        scanner: Scanner,
        learner: Learner,
        judge: PageJudge,
        guesses: Guesses,
        retries: Retries,
        held: HeldAnswers,
        settlement: Settlement,
        due: DuePlanner,
        on_page: OnPage | None,
    ) -> None:
        self._frontier, self._rules, self._cache = frontier, rules, rules.cache
        self._discovery, self._scanner, self._learner = discovery, scanner, learner
        self._judge, self._guesses, self._retries = judge, guesses, retries
        self._held, self._settlement, self._due, self._on_page = held, settlement, due, on_page
        self._awaiting_verdict: dict[str, list[str]] = defaultdict(list)  # patterns, by host

    @property
    def is_busy(self) -> bool:
        return self._scanner.backlog > 0

    @property
    def has_room(self) -> bool:
        return self._scanner.backlog < _BACKLOG

    def is_behind_with_verdicts(self, record: Record) -> bool:
        """URLs with a query share the trials of their parameters, so any verdict may count."""
        awaited = self._awaiting_verdict[urls.host(record.url)]
        bearing_on_it = len(awaited) if "?" in record.url else awaited.count(record.pattern)
        return bearing_on_it >= _AWAITED_FOR_A_PATTERN or len(awaited) >= _AWAITED_FOR_A_HOST

    def read(self, record: Record, stored: Stored, old: Entry | None, wants_verdict: bool) -> None:
        entry, is_held = stored.entry, stored.storage is Storage.HELD
        record.restamp(self._cache)
        record.is_rendered = entry.rendered or entry.body != file_types.HTML
        record.is_sitemap |= entry.body == file_types.SITEMAP
        if not is_held:
            record.finding = entry.dated_finding
        if self._rules.admission.is_start(record.url):
            self._rules.learn_start(entry)
        if is_held and not entry.is_live:
            self._held.add(Held(record.url))
        if entry.location:
            self._observe(record, Yield.REDIRECT, is_held)
            self._discovery.redirected(record, entry, stored.raw_location)
        elif refusal := entry.refusal:
            self._read_failure(record, refusal, is_held)
        elif is_held and old:
            job = ScanJob(entry, self._held.pairs.folder, record.brought is None, replaces=old)
            self._scanner.submit(job, partial(self._scanned_held, record, entry, old))
        else:
            self._read_cached(record, stored, wants_verdict)

    def _observe(self, record: Record, brought: Yield, is_held: bool) -> None:
        if not is_held and record.family is not None and not record.is_true_sitemap:
            self._learner.observe(record, brought)

    def _read_failure(self, record: Record, refusal: Refusal, is_held: bool) -> None:
        is_gone = refusal in answers.GONE
        if is_gone and not record.is_sitemap:
            self._guesses.note_true_404(record.url)
        # Plain dead links are all asked for, since `status` is to list them.
        if not is_gone or record.is_feed or "?" in record.url:
            self._observe(record, Yield.FAILURE, is_held)
        self._frontier.move(record, State.FAILED, refusal)

    def _read_cached(self, record: Record, stored: Stored, wants_verdict: bool) -> None:
        entry = stored.entry
        wants_page = self._on_page is not None and record.is_news and entry.is_live_page
        wants_verdict |= record.is_news and record.brought not in (None, Yield.CONTENT)
        wants_verdict |= record.is_unread and self._rules.admission.is_start(record.url)
        is_new = stored.storage is Storage.WRITTEN
        if not (record.is_unread or wants_page or wants_verdict or is_new):
            record.is_news = False
            self._frontier.move(record, _state_for(entry))
            return
        parent = self._frontier.get(record.parent) if wants_verdict and record.parent else None
        may_borrow = parent and parent.brought is Yield.CONTENT and parent.pattern != record.pattern
        parent_entry = self._cache.entry(record.parent) if may_borrow else None
        job = ScanJob(
            entry, self._cache.folder, wants_verdict, wants_page, parent=parent_entry, is_new=is_new
        )
        if wants_verdict:
            self._awaiting_verdict[urls.host(record.url)].append(record.pattern)
        self._scanner.submit(job, partial(self._scanned, record, record.pattern, job))

    def _scanned(self, record: Record, pattern: str, job: ScanJob, scan: Scan | Refused) -> None:
        entry = job.entry
        if job.wants_verdict:
            self._awaiting_verdict[urls.host(record.url)].remove(pattern)
        if isinstance(scan, Refused):
            if not self._is_tried_again(record, scan):
                record.is_unread = record.is_news = False
                self._frontier.move(record, _state_for(entry), scan.refusal)
            return
        self._frontier.move(record, _state_for(entry))
        if entry.body == file_types.SITEMAP:
            self._follow_sitemap(record, scan)
        else:
            if scan.redirect and job.is_new and self._rules.admission.is_start(record.url):
                self._adopt_meta_refresh(record, entry, scan.redirect)
            self._judge.judge(record, scan)
            self._follow_page(record, scan)
            self._guesses.seek_sitemap(record.url)
        record.is_unread = record.is_news = False
        if self._on_page and scan.page:
            self._on_page(scan.page, entry, self._rules.admission)

    def _is_tried_again(self, record: Record, refused: Refused) -> bool:
        if refused.reason is Reason.DAMAGED:
            self._retries.pair_was_damaged(record)
            return True
        return refused.may_pass and self._retries.scan_failed(record, refused.refusal)

    def _follow_sitemap(self, record: Record, scan: Scan) -> None:
        self._observe(record, Yield.LISTING, is_held=False)
        self._discovery.follow_sitemap(record, scan)
        self._save_links(record, scan)
        self._due.note_dates(scan.dates)

    def _follow_page(self, record: Record, scan: Scan) -> None:
        record.says_nofollow = scan.nofollow
        admission = self._rules.admission
        is_vouched_for = admission.is_start(record.url) or admission.filters.allow.match(record.url)
        if record.brought is Yield.NOT_FOUND and not is_vouched_for:
            return  # its relative links would lead to ever more addresses that do not exist
        new = self._discovery.follow_links(record, scan)
        record.is_hub |= new >= (_NEW_LINKS_OF_A_HUB if record.is_unread else 1)
        self._save_links(record, scan)

    def _save_links(self, record: Record, scan: Scan) -> None:
        self._due.note_links(record, scan)
        self._frontier.set_links(record.url, scan.fingerprints)

    def _adopt_meta_refresh(self, record: Record, entry: Entry, target: str) -> None:
        entry.first_location = target
        self._cache.write(entry, None, entry)
        record.restamp(self._cache)
        self._rules.learn_start(entry)

    def _scanned_held(self, record: Record, entry: Entry, old: Entry, scan: Scan | Refused) -> None:
        if isinstance(scan, Refused):
            if self._is_tried_again(record, scan):
                self._held.drop(record.url)
                record.is_stale = True
            else:
                self._frontier.move(record, State.CACHED)
                self._held.add(Held(record.url, unreadable=scan.refusal))
            return
        self._frontier.move(record, State.CACHED)
        difference = scan.difference
        # The links of what may be a parking page are followed only if it is taken.
        if difference is None or (difference.keeps_a_link or not difference.gone_size):
            self._follow_page(record, scan)
            record.is_unread &= record.brought is None
        else:
            record.is_unread = True
        is_same = difference and not (difference.differs_in_words or difference.changed_figures)
        if is_same and old.is_live:
            self._settlement.take_unchanged(entry, old)
        else:
            self._held.add(Held(record.url, difference, scan.has_left_index))


def _state_for(entry: Entry) -> State:
    return State.SITEMAP if entry.body == file_types.SITEMAP else State.CACHED
