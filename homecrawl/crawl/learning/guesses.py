"""Requests for addresses that no page names: /sitemap.xml, and one that cannot exist.

A host's answer to the second shows what its "not found" page looks like, if it gives that with
status 200. Neither has a record in the frontier, so neither counts as a page or a broken link.
"""

from collections.abc import Callable
from functools import partial

from homecrawl import urls
from homecrawl.crawl import answers
from homecrawl.crawl.answers import Answer, refusal_of, trouble_of
from homecrawl.crawl.fetching.messages import Response
from homecrawl.crawl.fetching.preview import Previews
from homecrawl.crawl.frontier.discovery import Discovery
from homecrawl.crawl.learning.host_facts import HostFacts
from homecrawl.crawl.politeness.downloader import Downloader, SideRequest
from homecrawl.crawl.politeness.hosts import Trouble
from homecrawl.crawl.politeness.robots_cache import RobotsCache
from homecrawl.crawl.rules_in_force import RulesInForce
from homecrawl.crawl.scanner import Scanner
from homecrawl.crawl.storing import AnswerStore, PageRequest
from homecrawl.extract import file_types
from homecrawl.kinds.outline import Outline
from homecrawl.reasons import Reason
from homecrawl.settings import MB
from homecrawl.storage.cache import Entry, iso_time

PROBE_NAME = "homecrawl-no-such-page"
_DAY = 24 * 3600
_SITEMAP_LIFETIME, _PROBE_LIFETIME = 7 * _DAY, 30 * _DAY
_SITEMAP_REDIRECTS = 2
_DOUBTS_BEFORE_A_PROBE = 2


class Guesses:
    """Makes each of the two requests once for a host, and seldom again."""

    def __init__(
        self,
        rules: RulesInForce,
        discovery: Discovery,
        downloader: Downloader,
        robots: RobotsCache,
        previews: Previews,
        facts: HostFacts,
        store: AnswerStore,
        scanner: Scanner,
        clock: Callable[[], float],
    ) -> None:
        self._rules, self._discovery, self._downloader = rules, discovery, downloader
        self._robots, self._previews, self._facts = robots, previews, facts
        self._store, self._scanner, self._clock = store, scanner, clock
        self._sitemap_sought: set[str] = set()  # hosts, in this run
        self._doubts: dict[str, int] = {}
        self._made_up_answers: dict[str, Outline | None] = {}

    def _is_recent(self, time: float, lifetime: float) -> bool:
        return 0 <= self._clock() - time < lifetime

    def _may_guess(self, url: str) -> bool:
        site = self._previews.site_for(url)
        return not (site and site.is_folder) and self._discovery.policy_allows(url)

    def seek_sitemap(self, page_url: str) -> None:
        """For the host of a page that has answered, unless its robots.txt names a sitemap."""
        if (host := urls.host(page_url)) in self._sitemap_sought:
            return
        self._sitemap_sought.add(host)
        url = f"{urls.origin(page_url)}/sitemap.xml"
        rules = self._robots.known(urls.origin(url))
        is_wanted = self._rules.admission.covers_host(url) and not (rules and rules.sitemaps)
        if not is_wanted or not self._may_guess(url):
            return
        if (entry := self._rules.cache.entry(url)) and entry.body == file_types.SITEMAP:
            self._discovery.offer_sitemap(url, "")
        elif not self._is_recent(self._facts[host].sitemap_sought_at, _SITEMAP_LIFETIME):
            most_bytes = int(self._rules.settings.limits.sitemap_mb * MB)
            then = partial(self._take_sitemap, url, page_url)
            self._downloader.request(SideRequest(url, then, most_bytes, _SITEMAP_REDIRECTS))

    def _take_sitemap(self, url: str, page_url: str, answer: Answer) -> None:
        if trouble_of(answer) is not Trouble.NONE:
            return
        host, old = urls.host(url), self._rules.cache.entry(url)
        if isinstance(answer, Response) and answer.status in answers.WITH_A_BODY:
            found = file_types.sniff(url, answer.header("content-type"), answer.body, True)
            if found == file_types.HTML:
                self.doubt(page_url, _DOUBTS_BEFORE_A_PROBE)
            elif found == file_types.SITEMAP and not (old and old.has_body):
                self._store.store(PageRequest(url, url, may_be_sitemap=True), answer)
                self._discovery.offer_sitemap(url, "")
        self._facts[host].sitemap_sought_at = self._clock()
        self._facts.save(host)

    def note_true_404(self, url: str) -> None:
        if not (facts := self._facts[urls.host(url)]).has_true_404:
            facts.has_true_404 = True
            self._facts.save(urls.host(url))

    def doubt(self, page_url: str, weight: int = 1) -> None:
        """Something suggests that the page's host answers 200 whatever it is asked."""
        host, admission = urls.host(page_url), self._rules.admission
        before, facts = self._doubts.get(host, 0), self._facts[host]
        self._doubts[host] = before + weight
        if not before < _DOUBTS_BEFORE_A_PROBE <= before + weight or facts.has_true_404:
            return
        if self._is_recent(facts.probed_at, _PROBE_LIFETIME) or admission.settings.renders(
            page_url
        ):
            return
        candidates = f"{urls.origin(page_url)}/{PROBE_NAME}", urls.folder(page_url) + PROBE_NAME
        url = next((u for u in candidates if admission.refuse(u, 0, None) is None), None)
        if url is None or not self._may_guess(url):
            return
        if (entry := self._rules.cache.entry(url)) and self._is_recent(
            entry.timestamp, _PROBE_LIFETIME
        ):
            self._note_probe(host, url)
        else:
            self._downloader.request(SideRequest(url, partial(self._take_probe, url)))

    def _take_probe(self, url: str, answer: Answer) -> None:
        if trouble_of(answer) is not Trouble.NONE:
            return
        if refusal_of(answer) in answers.GONE:
            self.note_true_404(url)
        is_page = isinstance(answer, Response) and answer.status in answers.WITH_A_BODY
        if (
            isinstance(answer, Response)
            and is_page
            and self._store.is_html(PageRequest(url, url), answer)
        ):
            entry = Entry(
                url,
                content_type=answer.header("content-type"),
                time=iso_time(self._clock()),
                problem=Reason.PROBE,
                probe=True,
                login=self._rules.admission.logins.cover(url),
            )
            self._rules.cache.write(entry, answer.body)
            self._note_probe(urls.host(url), url)
        else:
            self._note_probe(urls.host(url), "")

    def _note_probe(self, host: str, url: str) -> None:
        self._facts[host].probe_url, self._facts[host].probed_at = url, self._clock()
        self._facts.save(host)
        self._made_up_answers.pop(host, None)

    def made_up_answer(self, host: str) -> Outline | None:
        if host not in self._made_up_answers:
            url = self._facts[host].probe_url
            entry = self._rules.cache.entry(url) if url else None
            found = self._scanner.outlines([entry]) if entry else []
            self._made_up_answers[host] = next(iter(found), None)
        return self._made_up_answers[host]
