"""The crawl's provisional verdict on each page, from the page and its host so far."""

import logging
from collections import defaultdict

from homecrawl import urls
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.records import Record, Yield
from homecrawl.crawl.learning.guesses import Guesses
from homecrawl.crawl.learning.passages import Novelty, SeenPassages
from homecrawl.crawl.learning.patterns import take_apart
from homecrawl.crawl.learning.yields import Learner
from homecrawl.crawl.scan import Scan, Text
from homecrawl.kinds.host_profile import HostProfile, repeated_lines
from homecrawl.kinds.outline import Role
from homecrawl.kinds.verdict import SCRIPT_SHELL, PageKind, judge
from homecrawl.rules.secrets import for_log

_log = logging.getLogger(__name__)
_PAGES_FOR_A_TEMPLATE = (4, 8, 16)  # it is worked out again from each of these many
_SHORTEST_COPY = 200  # characters
_FEWEST_NEWLY_PAGINATED = 3
_YIELD_OF_KIND = {
    PageKind.LISTING: Yield.LISTING,
    PageKind.EMPTY: Yield.EMPTY,
    PageKind.NOT_FOUND: Yield.NOT_FOUND,
    PageKind.OBSTACLE: Yield.OBSTACLE,
}


class PageJudge:
    """Works out what each page has brought, and tells the learner."""

    def __init__(
        self, frontier: Frontier, learner: Learner, seen: SeenPassages, guesses: Guesses
    ) -> None:
        self._frontier, self._learner, self._seen, self._guesses = frontier, learner, seen, guesses
        self._first_pages: dict[str, list[bytes]] = defaultdict(list)  # their line hashes, by host
        self._templates: dict[str, set[int]] = defaultdict(set)

    def judge(self, record: Record, scan: Scan) -> None:
        """Call it before the page's links are offered."""
        brought, credits_parent = Yield.CONTENT, True
        if scan.text:
            brought, credits_parent = self._by_text(record, scan, scan.text)
        elif record.brought is not None and record.brought is not Yield.CONTENT:
            brought = record.brought if record.size and not record.is_news else brought
        if brought not in (Yield.OBSTACLE, Yield.NOT_FOUND):
            brought = (
                Yield.REDIRECT if scan.redirect else Yield.NOINDEX if scan.noindex else brought
            )
        if _log.isEnabledFor(logging.INFO):
            _log.info("%s brought: %s", for_log(record.url), brought)
        self._learner.observe(record, brought, credits_parent, is_judged=scan.text is not None)
        if scan.text and brought is not Yield.CONTENT:
            self._credit_pagination(record, scan.text)

    def _by_text(self, record: Record, scan: Scan, text: Text) -> tuple[Yield, bool]:
        """What it brought, and whether that is sure enough to speak for the page that led here."""
        verdict = judge(text.outline, self._profile(urls.host(record.url), text))
        record.needs_scripts = (
            verdict == SCRIPT_SHELL and not record.is_rendered and not scan.redirect
        )
        record.notice = verdict.topic
        if verdict.kind is PageKind.NOT_FOUND:
            self._guesses.doubt(record.url)
        if verdict.kind is not PageKind.CONTENT:
            return _YIELD_OF_KIND[verdict.kind], False
        if scan.noindex:  # its text must not make the page that it is a view of seem a duplicate
            return Yield.NOINDEX, False
        if text.parent_passages:
            self._seen.add(record.parent, text.parent_passages)
        novelty = self._seen.add(record.url, text.passages)
        if novelty is not Novelty.TEXT:
            self._guesses.doubt(record.url)
        if novelty is Novelty.NOTHING:
            return Yield.COPY if _may_be_a_version(record, text) else Yield.DUPLICATE, False
        if novelty is Novelty.TEXT or self._is_dead_end(record, scan):
            return Yield.CONTENT, novelty is not Novelty.ONE_NUMBER
        return Yield.NEAR_DUPLICATE, False

    def _profile(self, host: str, text: Text) -> HostProfile:
        if len(first := self._first_pages[host]) < max(_PAGES_FOR_A_TEMPLATE):
            first.append(text.outline.hashes)
            if len(first) in _PAGES_FOR_A_TEMPLATE:
                self._templates[host] = repeated_lines(first)
        return HostProfile(self._templates[host], made_up_answer=self._guesses.made_up_answer(host))

    def _is_dead_end(self, record: Record, scan: Scan) -> bool:
        """A page that leads to nothing new, and to none of its own family, is no part of a trap.
        So it may be one of many records that differ in a single figure."""
        host = urls.host(record.url)
        return not any(
            self._frontier.get(url) is None or take_apart(url).family_id == record.family
            for url in [*scan.links, *scan.head_links]
            if url != record.parent and urls.host(url) == host
        )

    def _credit_pagination(self, record: Record, text: Text) -> None:
        """Each page of a pagination shows only the next, so no sample can tell what lies further
        on. It is followed while it lists pages that no other page of a pagination has listed."""
        parent = self._frontier.get(record.parent) if record.parent else None
        if parent is None or parent.family != record.family or parent.brought is Yield.CONTENT:
            return
        if take_apart(parent.url).places != take_apart(record.url).places:
            return  # a view of the parent, with a parameter more
        listed = [
            found
            for found in map(self._frontier.get, dict.fromkeys(text.main_links))
            if found and not found.is_paginated and found.may_be_content
        ]
        for page in listed:
            page.is_paginated = True
            self._frontier.save(page)
        if len(listed) >= _FEWEST_NEWLY_PAGINATED:
            self._learner.credit(record)


def _may_be_a_version(record: Record, text: Text) -> bool:
    """Versions and translations differ in only a few pages, so their copies prove little. A stub,
    a page with a query, and a view of the page that links to it are none of those."""
    size = text.outline.middle_size + sum(
        line.size for line in text.outline.lines() if line.role == Role.TEXT
    )
    of_parent = {passage.whole for passage in text.parent_passages}
    is_view = 2 * sum(passage.whole in of_parent for passage in text.passages) >= len(text.passages)
    return size >= _SHORTEST_COPY and "?" not in record.url and not is_view
