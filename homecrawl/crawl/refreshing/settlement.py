"""Acts on the held answers: each replaces its cached copy, or goes on record as a finding."""

import logging
from collections import Counter
from collections.abc import Callable
from functools import partial

import msgspec

from homecrawl import urls
from homecrawl.crawl.failed_logins import leads_to_sign_in
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.records import CacheChange, Priority, State, Yield
from homecrawl.crawl.history import Run
from homecrawl.crawl.learning.guesses import Guesses
from homecrawl.crawl.refreshing.due import DuePlanner
from homecrawl.crawl.refreshing.findings import (
    Answered,
    Finding,
    When,
    is_mass,
    judge_answers,
    with_same_notices,
)
from homecrawl.crawl.refreshing.held import HeldAnswers
from homecrawl.crawl.rules_in_force import RulesInForce
from homecrawl.crawl.scanner import Scanner
from homecrawl.crawl.storing import without_page
from homecrawl.kinds.changes import Change, ChangeVerdict, judge_changes
from homecrawl.kinds.host_profile import HostProfile, learn_profile
from homecrawl.reasons import Reason, Refusal
from homecrawl.rules.secrets import for_log
from homecrawl.storage.cache import Cache, Damaged, Entry
from homecrawl.storage.previous import set_aside

_log = logging.getLogger(__name__)
_PAGES_FOR_A_PROFILE = 20
_JUDGED_TOGETHER = 4000  # to bound the memory
_ACCEPT = "to take the new answers now, run: crawl --accept-removals"


class Settlement:
    """The only place where a cached page is replaced or marked as gone."""

    def __init__(
        self,
        frontier: Frontier,
        rules: RulesInForce,
        held: HeldAnswers,
        previous: Cache,
        scanner: Scanner,
        guesses: Guesses,
        due: DuePlanner,
        run: Run,
        accepts_all: bool,
        say: Callable[[str], None],
    ) -> None:
        self._frontier, self._rules, self._cache = frontier, rules, rules.cache
        self._held, self._previous, self._scanner = held, previous, scanner
        self._guesses, self._due, self._run = guesses, due, run
        self._accepts_all, self._say, self._today = accepts_all, say, run.started[:10]
        self.hosts_in_trouble: set[str] = set()  # most of their answers were not taken

    def settle(self) -> None:
        """Do all that is safe. What needs the whole host waits while that has a queue."""
        refresh = self._frontier.progress.refresh
        is_queued = refresh is None or refresh.is_queued
        for host in self._held.hosts():
            self._settle_host(host, is_queued and not self._frontier.queued(host))
            self._frontier.commit()

    def _settle_host(self, host: str, is_through: bool) -> None:
        its_urls, admission = self._held.urls_of(host), self._rules.admission
        checked = max(self._frontier.progress.asked_again.get(host, 0), len(its_urls))
        found = self._compare(host, its_urls, checked)
        has_login = admission.logins.cover(its_urls[0])
        findings = judge_answers(found, checked, partial(self._bars_the_way, has_login), has_login)
        if is_through and is_mass(sum(f.is_removal for f in findings), checked):
            is_through = not self._due.redo_in_full(host)
        folders = tuple(site.roots[0] for site in admission.sites if site.is_folder)
        kept: Counter[tuple[When, Reason]] = Counter()
        examples: dict[tuple[When, Reason], Refusal] = {}
        for answer, finding in zip(found, findings, strict=True):
            old = self._cache.entry(answer.entry.url)
            has_no_outages = answer.entry.url.startswith(folders)
            if finding.when is not When.NOW and not is_through and not has_no_outages:
                continue
            is_taken = self._accepts_all or has_no_outages or self._is_time(finding, old)
            if is_taken or old is None or finding.refusal is None:
                self._apply(answer, finding, old)
            else:
                self._keep(old, finding.refusal)
                kept[finding.when, finding.refusal.reason] += 1
                examples.setdefault((finding.when, finding.refusal.reason), finding.refusal)
            self._held.drop(answer.entry.url)
        if kept.total() * 2 > checked:
            self.hosts_in_trouble.add(host)
        for (when, reason), count in kept.items():
            until = (
                "until a later day confirms it" if when is When.ON_A_LATER_DAY else "as they are"
            )
            what = f"{count:,} of {checked:,} pages ({for_log(str(examples[when, reason]))})"
            self._say(f"{host}: the cached copies of {what} stay {until}; {_ACCEPT}")

    def _bars_the_way(self, has_login: bool, target: str) -> bool:
        if has_login:
            return leads_to_sign_in(target, self._frontier.get)
        record = self._frontier.get(target)
        return record is not None and (
            record.brought is Yield.OBSTACLE or record.reason is Reason.BOT_CHECK
        )

    def _compare(self, host: str, its_urls: list[str], checked: int) -> list[Answered]:
        found, profile = [], None
        parts = -(-len(its_urls) // _JUDGED_TOGETHER)
        for part in (its_urls[n::parts] for n in range(parts)):
            held = list(map(self._held.load, part))
            differences = [item.difference for item in held if item.difference]
            if profile is None and any(difference.gone_size for difference in differences):
                profile = self._profile(host)
            judged = judge_changes(differences, checked // parts, profile or HostProfile())
            verdicts = iter(with_same_notices(differences, judged))
            for item in held:
                verdict = next(verdicts) if item.difference else ChangeVerdict(Change.CHANGED)
                if entry := self._held.pairs.entry(item.url):
                    found.append(
                        Answered(
                            entry, verdict, item.has_left_index, item.unreadable, item.has_grown
                        )
                    )
                else:
                    self._held.drop(item.url)
        return found

    def _profile(self, host: str) -> HostProfile:
        records = self._frontier.some_pages(host, _PAGES_FOR_A_PROFILE)
        entries = [e for r in records if (e := self._cache.entry(r.url)) and e.has_page_body]
        return learn_profile(self._scanner.outlines(entries), self._guesses.made_up_answer(host))

    def _is_time(self, finding: Finding, old: Entry | None) -> bool:
        if finding.when is not When.ON_A_LATER_DAY or old is None or finding.refusal is None:
            return finding.when is not When.NEVER
        if old.restored and not finding.is_removal:  # the user has turned this down before
            return False
        return _is_same_finding(old, finding.refusal) and old.missing < self._today

    def _keep(self, old: Entry, refusal: Refusal) -> None:
        _log.info("kept the copy of %s: %s", for_log(old.url), refusal.label)
        since = min(old.missing, self._today) if _is_same_finding(old, refusal) else self._today
        entry = msgspec.structs.replace(old, finding=str(refusal), missing=since)
        if entry != old:
            self._cache.write(entry, None, old)
        self._follow_cache(entry, is_news=False)

    def take_unchanged(self, entry: Entry, old: Entry) -> None:
        """For an answer whose text, links and fields are plainly those of the cached copy."""
        self._apply(Answered(entry, ChangeVerdict(Change.SAME)), Finding(When.NOW), old)
        self._held.drop(entry.url)
        self._held.pairs.delete(urls.key(entry.url))

    def _apply(self, answer: Answered, finding: Finding, old: Entry | None) -> None:
        entry, change, body = answer.entry, answer.verdict.change, None
        if change is Change.NOT_FOUND:  # as for a 404, the body that it had stays
            entry = without_page(msgspec.structs.replace(entry, problem=str(finding.refusal)), old)
        elif entry.is_live:
            try:
                body = self._held.pairs.body(entry)
            except Damaged:
                return
            if old:
                self._save_last_good_copy(answer, old)
        self._cache.write(entry, body, old)
        was_live = old is not None and old.is_live
        has_changed = change is not Change.SAME or not was_live
        if finding.is_removal and was_live:
            self._frontier.note_change(self._run, CacheChange.REMOVED, entry.url)
        elif has_changed and not finding.is_removal:
            what = CacheChange.CHANGED if was_live else CacheChange.ADDED
            self._frontier.note_change(self._run, what, entry.url)
            if old and was_live:
                self._due.judge_validators(old, entry)
        _log.info(
            "took the new answer of %s: %s",
            for_log(entry.url),
            finding.refusal.label if finding.refusal else change,
        )
        if record := self._frontier.get(entry.url):
            self._due.note_check(record, has_changed)
        self._follow_cache(entry, is_news=has_changed)

    def _save_last_good_copy(self, answer: Answered, old: Entry) -> None:
        """Before a page's text is replaced by other text. A notice that has replaced the last
        good copy must not push that out of `previous` when it is replaced in its turn."""
        change = answer.verdict.change
        if change in (Change.SAME, Change.CHANGED) and not answer.unreadable:
            answer.entry.lacks_text = old.lacks_text and not answer.has_grown
            return
        if not old.lacks_text:
            set_aside(self._cache, self._previous, old)
        answer.entry.lacks_text = change is not Change.REWRITTEN or (
            old.lacks_text and not answer.has_grown
        )

    def _follow_cache(self, entry: Entry, is_news: bool) -> None:
        """Bring the record in line with the cache. The pipeline does that, with no request."""
        if (record := self._frontier.get(entry.url)) is None:
            return
        record.restamp(self._cache)
        record.finding = entry.dated_finding
        record.is_news |= is_news
        self._frontier.save(record)
        is_in_line = record.state is State.CACHED and entry.is_live and not is_news
        if not is_in_line and record.state is not State.QUEUED:
            self._frontier.enqueue(record, Priority.URGENT)


def _is_same_finding(old: Entry, refusal: Refusal) -> bool:
    if not old.missing:
        return False
    return not old.finding or Refusal.decode(old.finding).reason is refusal.reason
