"""Passes over the whole frontier. Each is a generator of short steps, so that requests, budgets
and Ctrl-C are served in between, and each can be cut off at any step and done again."""

from collections.abc import Iterator

from homecrawl import urls
from homecrawl.corpus.admission import UNLIMITED, Admission
from homecrawl.corpus.store import signature
from homecrawl.crawl.discovery import Discovery
from homecrawl.crawl.frontier import FAILED, QUEUED, SKIPPED, Frontier, Record
from homecrawl.crawl.robots import Robots

GAVE_UP = "gave up"
_RETRY_AFTER_GIVING_UP = 3600
_STEP = 500


def reach_marks(admission: Admission) -> list[str]:
    """What depths, hops and link spellings rest on. Adding to it keeps them right; anything
    else means working them out again from the cached pages."""
    marks = [signature(site) for site in admission.sites]
    marks += [f"drop {name}" for name in admission.filters.dropped_params]
    if admission.widest.hops:
        marks.append(f"outside links {admission.settings.limits.outside_links_per_page}")
        marks += [f"follow {rule.value}" for rule in admission.filters.follow.rules]
    return sorted(marks)


def rules_mark(admission: Admission, settings_mark: str) -> str:
    rules = admission.filters.text, admission.sites, list(admission.scopes.values())
    return f"{settings_mark} {signature(rules)}"


def _steps(frontier: Frontier, after: str = "") -> Iterator[list[tuple[str, Record]]]:
    while found := frontier.records(after, _STEP):
        yield found
        after = found[-1][0]


def apply_rules(discovery: Discovery, robots: Robots, settings_mark: str) -> Iterator[None]:
    """Take out of the queue what the rules now bar, and revive what they held back."""
    frontier = discovery.frontier
    settings_changed = not frontier.meta.rules.startswith(settings_mark)
    frontier.meta.rules = frontier.meta.rules.partition(" ")[0] + " pending"
    for origin in robots.origins():
        if rules := robots.known(origin):
            discovery.offer_sitemaps(rules)
    for found in _steps(frontier):
        for _, record in found:
            discovery.rejudge(record, settings_changed)
        yield
    frontier.meta.rules = rules_mark(discovery.admission, settings_mark)


def queue_for_refresh(discovery: Discovery) -> Iterator[None]:
    frontier, refresh = discovery.frontier, discovery.frontier.meta.refresh
    assert refresh
    for found in _steps(frontier, refresh.queued_to):
        for _, record in found:
            record.stale, record.looped, record.strikes = True, False, 0
            record.unread |= record.sitemap  # for its dates
            frontier.save(record)
            discovery.judge(record)
        refresh.queued_to = found[-1][0]
        yield
    refresh.queued_to = "~"


def check_against_cache(discovery: Discovery, now: float) -> Iterator[None]:
    """Queue again whatever has files that are not as they were, and adopt unknown pairs."""
    frontier, admission, cache = discovery.frontier, discovery.admission, discovery.admission.cache
    with_files = 0
    for found in _steps(frontier):
        for key, record in found:
            if record.state == FAILED and record.reason == GAVE_UP:
                if now - record.failed_at > _RETRY_AFTER_GIVING_UP:
                    record.stale = True
                    discovery.judge(record)
            elif record.stamp:
                stamp = cache.stamp(key[2:])[0]
                with_files += stamp > 0
                if stamp != record.stamp and record.state not in (QUEUED, SKIPPED):
                    record.unread = True
                    discovery.judge(record)
        yield
    if frontier.meta.checked and with_files == sum(1 for _ in cache.keys()):  # noqa: SIM118
        return
    for n, key in enumerate(cache.keys()):
        if not frontier.store.get(f"u/{key}") and (entry := cache.sound_entry(key)):
            reach = admission.reach(entry.url)
            is_wanted = (
                reach and reach.depth == UNLIMITED and urls.normalize(entry.url) == entry.url
            )
            if is_wanted and entry.has_body:
                discovery.offer(entry.url, 1, -1, "", sitemap=entry.body == "xml")
        if n % _STEP == 0:
            yield
    frontier.meta.checked = True
