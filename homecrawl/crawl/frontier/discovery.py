"""Which URLs go into the frontier: start URLs, links, redirects and sitemaps, under the rules."""

import logging
import re
from collections import Counter
from collections.abc import Callable

from homecrawl import urls
from homecrawl.crawl.fetching.preview import folder_pages, lacks_home_page
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.records import Priority, Record, State
from homecrawl.crawl.learning.yields import Learner
from homecrawl.crawl.politeness.robots import Rules
from homecrawl.crawl.rules_in_force import RulesInForce
from homecrawl.crawl.scan import Scan
from homecrawl.reasons import Reason, Refusal
from homecrawl.rules.admission import UNLIMITED
from homecrawl.rules.secrets import for_log
from homecrawl.storage.cache import Entry

LinkPolicy = Callable[[str, str], bool]  # (url, the page that links to it) -> follow it?

_log = logging.getLogger(__name__)
_LIKE_A_SITEMAP = re.compile(r"sitemap|feed|\.(?:xml|rss|atom|gz)\b", re.IGNORECASE)
_INDEX_FILE = re.compile(r"(?:/index)?\.html?$", re.IGNORECASE)
_HOSTS_REMEMBERED = 300


def _one_hop_less(hops: int | None) -> int | None:
    return hops - 1 if hops else None


def _has_more_hops(one: int | None, other: int | None) -> bool:
    return one is not None and (other is None or one > other)


class Discovery:
    """Gives every URL that turns up a record, and queues it or notes why not."""

    def __init__(
        self, frontier: Frontier, rules: RulesInForce, learner: Learner, policy: LinkPolicy | None
    ) -> None:
        self._frontier, self._rules, self._learner, self._policy = frontier, rules, learner, policy
        self._outside_links: Counter[str] = Counter()  # by host

    def policy_allows(self, url: str, parent: str = "") -> bool:
        return self._policy is None or self._policy(url, parent or f"{urls.origin(url)}/")

    def refuse(self, record: Record) -> Refusal | None:
        """Admission, and what only a crawl can know."""
        url, admission = record.url, self._rules.admission
        if record.redirects > admission.settings.limits.redirects:
            return Refusal(Reason.TOO_MANY_REDIRECTS, "see limits.redirects")
        is_sitemap = record.is_true_sitemap
        # A sitemap's redirect is as free as the sitemap only if it looks like one too.
        is_free = is_sitemap and (not record.redirects or bool(_LIKE_A_SITEMAP.search(url)))
        if refusal := admission.refuse(url, record.depth, record.hops_left, is_free):
            if refusal.reason is Reason.OUT_OF_SCOPE and record.is_past_share:
                return Refusal(Reason.TOO_MANY_OUTSIDE_LINKS, "see limits.outside_links_per_page")
            return refusal
        if is_sitemap or url in admission.starts:
            return None
        if record.is_logout and not admission.filters.allow.match(url):
            return Refusal(Reason.LOGOUT, "its link says so; an `allow` rule overrules this")
        if admission.rewrite and (rewritten := admission.rewrite(url)) != url:
            self.offer(Record(rewritten, record.depth, record.hops_left, record.parent))
            return Refusal(Reason.PARAMETER_DROPPED, f"it is crawled as {rewritten}")
        return None if self.policy_allows(url, record.parent) else Refusal(Reason.LINK_POLICY)

    def may_put_off(self, record: Record) -> bool:
        admission = self._rules.admission
        is_named = record.is_listed or record.is_true_sitemap
        return not (
            is_named or admission.is_start(record.url) or admission.filters.allow.match(record.url)
        )

    def admit(self, record: Record) -> None:
        """Queue the URL, or put on record why not. One that is put off stays so, if it may."""
        if refusal := self.refuse(record):
            if (record.state, record.refusal) != (State.SKIPPED, refusal):
                self._frontier.move(record, State.SKIPPED, refusal)
                if _log.isEnabledFor(logging.DEBUG):
                    _log.debug("skipped %s: %s", for_log(record.url), refusal.label)
        elif record.state is not State.QUEUED and not (
            record.is_put_off and self.may_put_off(record)
        ):
            if record.family is None:
                self._learner.meet(record)
            is_urgent = record.is_true_sitemap
            self._frontier.enqueue(record, Priority.URGENT if is_urgent else Priority.NORMAL)

    def offer(self, found: Record) -> Record:
        """Take in a way to reach a URL. A better way than any known has it looked at again."""
        admission, record = self._rules.admission, self._frontier.get(found.url)
        if record is None:
            found.is_outside = admission.reach(found.url) is None
            self._frontier.add(found)
            self.admit(found)
            return found
        is_nearer = found.depth < record.depth
        has_more_hops = record.is_outside and _has_more_hops(found.hops_left, record.hops_left)
        is_newly_sitemap = (found.is_sitemap and not record.is_sitemap) or (
            record.is_feed and found.is_sitemap and not found.is_feed
        )
        if not (
            is_nearer or has_more_hops or is_newly_sitemap or found.is_listed > record.is_listed
        ):
            return record
        if is_nearer or (has_more_hops and record.hops_left is None):
            record.parent, record.depth = found.parent, min(found.depth, record.depth)
        if _has_more_hops(found.hops_left, record.hops_left):
            record.hops_left, record.is_past_share = found.hops_left, False
        if is_newly_sitemap:
            record.is_sitemap, record.is_feed = True, found.is_feed
            record.is_stale |= record.state is State.FAILED
        record.is_listed |= found.is_listed
        self._frontier.save(record)
        leads_further = has_more_hops or is_newly_sitemap or (is_nearer and admission.limits_depth)
        record.is_unread |= leads_further
        is_failed = record.state is State.FAILED and not record.is_stale
        if record.state is State.SKIPPED or (leads_further and not is_failed):
            self.admit(record)
        return record

    def offer_starts(self) -> None:
        sites = self._rules.admission.sites
        for url in dict.fromkeys(site.url for site in sites if not lacks_home_page(site)):
            record = self.offer(Record(url, hops_left=0))
            if record.state is State.FAILED:  # the user has perhaps just mended what was wrong
                record.is_stale = True
            if record.state in (State.FAILED, State.SKIPPED):
                self.admit(record)

    def offer_unlinked_files(self) -> None:
        """When the links are exhausted: the files of a folder that no link has led to."""
        for site in self._rules.admission.sites:
            is_wanted = not site.depth or lacks_home_page(site)
            for url in folder_pages(site) if site.is_folder and is_wanted else ():
                plain = _INDEX_FILE.sub("", url)  # a link may leave out /index.html or .html
                records = map(self._frontier.get, (url, plain, f"{plain}/"))
                if not any(record and record.state is not State.REDIRECT for record in records):
                    is_index = url.endswith(("/index.html", "/index.htm"))
                    self.offer(Record(f"{plain}/" if is_index else url, 1, is_listed=True))

    def offer_sitemap(self, url: str, parent: str) -> None:
        self.offer(Record(url, parent=parent, is_sitemap=True))

    def offer_sitemaps(self, rules: Rules) -> None:
        admission = self._rules.admission
        if admission.covers_host(f"{rules.origin}/"):
            for url in rules.sitemaps:
                self.offer_sitemap(admission.rewrite(url), f"{rules.origin}/robots.txt")

    def _hops_from(self, record: Record) -> int:
        reach = self._rules.admission.reach(record.url)
        return reach.hops if reach else record.hops_left or 0

    def follow_sitemap(self, record: Record, scan: Scan) -> None:
        for url in scan.sitemaps:
            self.offer(Record(url, record.depth, parent=record.url, is_sitemap=True))
        for url in scan.links:
            if self.offer(
                Record(url, record.depth + 1, parent=record.url, is_listed=True)
            ).is_outside:
                self._outside_links[urls.host(url)] += 1

    def follow_links(self, record: Record, scan: Scan) -> int:
        """Offer what a page leads to. Returns how many URLs in scope that has newly queued."""
        admission, recent, parent, depth = (
            self._rules.admission,
            self._frontier.recent,
            record.url,
            record.depth + 1,
        )
        hops_left = _one_hop_less(self._hops_from(record))
        room = admission.settings.limits.outside_links_per_page
        queued_before = self._frontier.queued(urls.host(parent))
        for url in scan.logouts:
            logout = self.offer(Record(url, depth, parent=parent, is_logout=True))
            logout.is_logout = True
        if scan.redirect:
            self.follow_redirect(record, scan.redirect)
        for url in scan.links:
            known = recent.get(url)
            if known and known.depth <= depth and not known.is_outside:
                continue  # nearly every link
            if known and known.is_outside and known.depth <= depth and hops_left is None:
                self._outside_links[urls.host(url)] += 1
                continue
            found = Record(url, depth, hops_left, parent)
            if known.is_outside if known else admission.reach(url) is None:
                self._outside_links[urls.host(url)] += 1
                if hops_left is not None and not admission.refuse(url, 0, hops_left):
                    room -= 1
                    if room < 0:
                        found.hops_left, found.is_past_share = None, True
            self.offer(found)
        self._follow_head(record, scan)
        if scan.text and admission.is_start(parent):  # the user has pointed at this very list
            for url in set(scan.text.main_links).intersection(scan.links):
                self.offer(Record(url, depth, parent=parent, is_listed=True))
        return self._frontier.queued(urls.host(parent)) - queued_before

    def _follow_head(self, record: Record, scan: Scan) -> None:
        """What a page names for machines is followed only within the scope. Feeds, like the
        sitemaps of robots.txt, are read only where the depth is unlimited."""
        reach, depth = self._rules.admission.reach, record.depth + 1
        for url in scan.head_links:
            if reach(url):
                self.offer(Record(url, depth, parent=record.url))
        for url in scan.feeds:
            if (limits := reach(url)) and limits.depth == UNLIMITED:
                self.offer(Record(url, depth, parent=record.url, is_sitemap=True, is_feed=True))

    def follow_redirect(self, record: Record, target: str) -> None:
        """A redirect costs no depth and no hop, unless it leaves the scope."""
        hops = self._hops_from(record)
        leaves = not record.is_outside and self._rules.admission.reach(target) is None
        found = Record(target, record.depth, _one_hop_less(hops) if leaves else hops, record.url)
        found.redirects, found.is_listed = record.redirects + 1, record.is_listed
        found.is_sitemap, found.is_feed = record.is_sitemap, record.is_feed
        self.offer(found)

    def redirected(self, record: Record, entry: Entry, raw_location: str) -> None:
        chain = self._chain(record, entry.location)
        if not chain or chain[-1] is not record:
            self._frontier.move(record, State.REDIRECT, target=entry.location)
            self.follow_redirect(record, entry.location)
        elif record.was_in_loop:
            self._frontier.move(record, State.FAILED, Refusal(Reason.REDIRECT_LOOP))
        else:
            # Many sites send a visitor in a circle once, to set a cookie or a session parameter.
            record.spelling = raw_location if len(chain) == 1 and raw_location != record.url else ""
            for member in chain:
                member.was_in_loop = member.is_stale = True
                self._frontier.enqueue(member)

    def _chain(self, record: Record, target: str) -> list[Record]:
        """The known redirects from `target` on, up to `record` itself if they lead back to it."""
        chain: list[Record] = []
        limit = self._rules.settings.limits.redirects
        while len(chain) <= limit and (found := self._frontier.get(target)):
            if found is record:
                return [*chain, record]
            if found.state is not State.REDIRECT:
                break
            chain.append(found)
            target = found.detail
        return chain

    def admit_again(self, record: Record, have_settings_changed: bool) -> None:
        """Look at a record again, under rules that have changed."""
        if self._frontier.is_taken(record):
            return
        admission, was_outside = self._rules.admission, record.is_outside
        record.is_outside = admission.reach(record.url) is None
        if was_outside != record.is_outside:
            self._frontier.save(record)
        needs_render = not record.is_rendered and admission.settings.renders(record.url)
        must_be_read = record.state in (State.CACHED, State.REDIRECT, State.SITEMAP) and (
            (was_outside and not record.is_outside)
            or (have_settings_changed and (record.reason is not None or needs_render))
        )
        record.is_unread |= must_be_read
        may_succeed = record.state is State.FAILED and have_settings_changed
        if must_be_read or may_succeed or record.state in (State.QUEUED, State.SKIPPED):
            self.admit(record)

    def save_outside_links(self) -> None:
        progress = self._frontier.progress
        counts = self._outside_links + Counter(progress.outside_links)
        progress.outside_links = dict(counts.most_common(_HOSTS_REMEMBERED))
        self._outside_links.clear()
