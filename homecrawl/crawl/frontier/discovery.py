"""Which URLs go into the frontier: start URLs, links, redirects and sitemaps, under the rules."""

import re
from collections import Counter
from collections.abc import Callable

from homecrawl import urls
from homecrawl.crawl.frontier import traps
from homecrawl.crawl.frontier.frontier import (
    CACHED,
    FAILED,
    FIRST,
    QUEUED,
    REDIRECT,
    SITEMAP,
    SKIPPED,
    Frontier,
    Record,
)
from homecrawl.crawl.politeness.robots import Rules
from homecrawl.crawl.scan import Scan
from homecrawl.reasons import Reason, Refusal
from homecrawl.rules.admission import Admission
from homecrawl.storage.cache import Entry

LinkPolicy = Callable[[str, str], bool]  # (url, the page that links to it) -> follow it?

_LIKE_A_SITEMAP = re.compile(r"sitemap|feed|\.(?:xml|rss|atom|gz)\b", re.IGNORECASE)
_CROWDED_OUT = -2  # the `spare` of an outside link past a page's share
_HOSTS_REMEMBERED = 300


class Discovery:
    def __init__(self, frontier: Frontier, admission: Admission, policy: LinkPolicy | None) -> None:
        self.frontier, self.admission, self._policy = frontier, admission, policy
        self.traps = traps.Traps(frontier.store)
        self._left_out: Counter[str] = Counter()

    def refuse(self, record: Record) -> Refusal | None:
        """Admission, and what only a crawl can know."""
        url, admission = record.url, self.admission
        if record.redirects > admission.settings.limits.redirects:
            return Refusal(Reason.TOO_MANY_REDIRECTS, "see limits.redirects")
        # A sitemap's redirect is as free as the sitemap only if it looks like one too.
        is_sitemap = record.sitemap and (not record.redirects or bool(_LIKE_A_SITEMAP.search(url)))
        if refusal := admission.refuse(url, record.depth, record.spare, is_sitemap):
            if refusal.reason == Reason.OUT_OF_SCOPE and record.spare == _CROWDED_OUT:
                return Refusal(Reason.TOO_MANY_OUTSIDE_LINKS, "see limits.outside_links_per_page")
            return refusal
        if record.sitemap or url in admission.starts:
            return None
        if admission.rewrite and (rewritten := admission.rewrite(url)) != url:
            self.offer(rewritten, record.depth, record.spare, record.parent)
            return Refusal(Reason.PARAMETER_DROPPED, f"it is crawled as {rewritten}")
        is_trapped = record.chained and not record.stamp and self.traps.is_parked(url)
        if is_trapped and not admission.filters.allow.match(url):
            return Refusal(Reason.TRAP, traps.shape_rule(url))
        if self._policy and not self._policy(url, record.parent):
            return Refusal(Reason.LINK_POLICY)
        return None

    def judge(self, record: Record) -> None:
        """Queue the URL, or put on record why not."""
        if refusal := self.refuse(record):
            if (record.state, record.reason, record.detail) != (SKIPPED, *refusal):
                self.frontier.move(record, SKIPPED, *refusal)
        elif record.state != QUEUED:
            self.frontier.enqueue(record, FIRST if record.sitemap else None)

    def offer(
        self,
        url: str,
        depth: int,
        spare: int,
        parent: str,
        sitemap: bool = False,
        chained: bool = False,
        redirects: int = 0,
    ) -> Record:
        """Take in a way to reach a URL. A better way than any known has it looked at again."""
        record = self.frontier.get(url)
        if record is None:
            record = Record(
                url, depth, spare, parent, sitemap=sitemap, chained=chained, redirects=redirects
            )
            record.outside = self.admission.reach(url) is None
            if (refresh := self.frontier.meta.refresh) and (
                entry := self.admission.cache.entry(url)
            ):
                record.stale = entry.timestamp < int(refresh.started)
            self.judge(record)
            return record
        is_nearer = depth < record.depth
        goes_further = (record.outside and spare > record.spare) or sitemap > record.sitemap
        is_freed = record.chained and not chained
        if is_nearer or goes_further or is_freed:
            if is_nearer or record.spare < min(0, spare + 1):
                record.parent = parent
            record.stale |= sitemap > record.sitemap and record.state == FAILED
            record.depth, record.spare = min(depth, record.depth), max(spare, record.spare)
            record.sitemap, record.chained = record.sitemap or sitemap, record.chained and chained
            self.frontier.save(record)
            matters = goes_further or (is_nearer and self.admission.limits_depth)
            record.unread |= matters
            if record.state == SKIPPED or (matters and (record.state != FAILED or record.stale)):
                self.judge(record)
        return record

    def offer_starts(self) -> None:
        for url in dict.fromkeys(site.url for site in self.admission.sites):
            record = self.offer(url, 0, 0, "")
            if record.state == FAILED:  # the user has perhaps just mended what was wrong
                record.stale = True
            if record.state in (FAILED, SKIPPED):
                self.judge(record)

    def offer_sitemaps(self, rules: Rules) -> None:
        if self.admission.covers_host(f"{rules.origin}/"):
            for url in map(self.admission.rewrite, rules.sitemaps):
                self.offer(url, 0, -1, f"{rules.origin}/robots.txt", sitemap=True)

    def _spare(self, record: Record) -> int:
        reach = self.admission.reach(record.url)
        return reach.hops if reach else max(record.spare, 0)

    def follow_links(self, record: Record, scan: Scan) -> None:
        """Offer a page's links, or what a sitemap lists."""
        parent, depth, recent = record.url, record.depth + 1, self.frontier.recent
        is_sitemap = scan.modified is not None
        spare = -1 if is_sitemap else self._spare(record) - 1
        room = self.admission.settings.limits.outside_links_per_page
        form = traps.shape(parent)
        for url in scan.sitemaps:
            self.offer(url, record.depth, -1, parent, sitemap=True)
        if scan.redirect:
            self.follow_redirect(record, scan.redirect)
        for url in scan.links:
            known = recent.get(url)
            if known and known.depth <= depth and not known.outside and not known.chained:
                continue  # nearly every link
            its_spare = spare
            if known.outside if known else self.admission.reach(url) is None:
                self._left_out[urls.host(url)] += 1
                if spare >= 0 and not self.admission.refuse(url, 0, spare):
                    its_spare, room = (spare, room - 1) if room > 0 else (_CROWDED_OUT, 0)
            self.offer(
                url, depth, its_spare, parent, chained=bool(form) and traps.shape(url) == form
            )
        if not is_sitemap:
            self.frontier.store.put(f"l/{urls.key(parent)}", scan.fingerprints or None)
        elif self.frontier.meta.refresh and scan.modified:
            self._bring_forward(scan.modified)

    def _bring_forward(self, modified: dict[str, float]) -> None:
        """A sitemap's dates say what to ask for first. They never spare a request."""
        for url, when in modified.items():
            record = self.frontier.get(url)
            if (
                record
                and record.stale
                and record.state == QUEUED
                and url not in self.frontier.taken
            ):
                entry = self.admission.cache.entry(url)
                if entry and when > entry.timestamp:
                    self.frontier.enqueue(record, FIRST)

    def follow_redirect(self, record: Record, target: str) -> None:
        """A redirect costs no depth and no hop, unless it leaves the scope."""
        leaves = not record.outside and self.admission.reach(target) is None
        spare = self._spare(record) - leaves
        self.offer(
            target,
            record.depth,
            spare,
            record.url,
            record.sitemap,
            record.chained,
            record.redirects + 1,
        )

    def redirected(self, record: Record, entry: Entry, raw_location: str) -> None:
        frontier, limit = self.frontier, self.admission.settings.limits.redirects
        chain = self._chain(record, entry.location, limit)
        if chain and chain[-1] is record:
            if record.looped:
                return frontier.move(record, FAILED, "redirect loop")
            # Many sites send a visitor in a circle once, to set a cookie or a session parameter.
            record.ask = raw_location if len(chain) == 1 and raw_location != record.url else ""
            for member in chain:
                member.looped = member.stale = True
                frontier.enqueue(member)
            return None
        frontier.move(record, REDIRECT, detail=entry.location)
        return self.follow_redirect(record, entry.location)

    def _chain(self, record: Record, target: str, limit: int) -> list[Record]:
        """The known redirects from `target` on, up to `record` itself if they lead back to it."""
        chain: list[Record] = []
        while len(chain) <= limit and (found := self.frontier.get(target)):
            if found is record:
                return [*chain, record]
            if found.state != REDIRECT:
                break
            chain.append(found)
            target = found.detail
        return chain

    def rejudge(self, record: Record, settings_changed: bool) -> None:
        """Look at a record again, under rules that have changed."""
        if record.url in self.frontier.taken:
            return
        was_outside, record.outside = record.outside, self.admission.reach(record.url) is None
        if was_outside != record.outside:
            self.frontier.save(record)
        needs_render = not record.rendered and self.admission.settings.renders(record.url)
        read_again = record.state in (CACHED, REDIRECT, SITEMAP) and (
            (was_outside and not record.outside)
            or (settings_changed and (record.reason or needs_render))
        )
        record.unread |= bool(read_again)
        if (
            read_again
            or record.state in (QUEUED, SKIPPED)
            or (record.state == FAILED and settings_changed)
        ):
            self.judge(record)

    def remember_left_out(self) -> None:
        meta = self.frontier.meta
        meta.left_out = dict(
            (self._left_out + Counter(meta.left_out)).most_common(_HOSTS_REMEMBERED)
        )
        self._left_out.clear()
