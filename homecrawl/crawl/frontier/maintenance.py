"""Passes over the whole frontier. Each is a generator of short steps, so that requests, budgets
and Ctrl-C are served in between, and each can be cut off at any step and done again."""

from collections.abc import Iterator

from homecrawl import urls
from homecrawl.corpus.build_record import read_records
from homecrawl.crawl.frontier.discovery import Discovery
from homecrawl.crawl.frontier.frontier import FAILED, QUEUED, SKIPPED, Frontier, Meta, Record
from homecrawl.crawl.politeness.robots import Robots
from homecrawl.reasons import Reason
from homecrawl.rules.admission import UNLIMITED, Admission
from homecrawl.storage.store import signature
from homecrawl.workspace import Workspace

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


def _rules_mark(admission: Admission) -> str:
    return signature(admission.filters.text, admission.sites, list(admission.scopes.values()))


def settings_mark(admission: Admission) -> str:
    """Changes when a page that was turned down might now be taken. It holds no secret."""
    settings = admission.settings
    rendered = [rule.match for rule in settings.pages if rule.render]
    logins = {
        name: (bool(host.username), list(host.headers)) for name, host in settings.hosts.items()
    }
    return signature(settings.limits, settings.crawl.documents, rendered, logins)


def is_judged(admission: Admission, meta: Meta) -> bool:
    """Whether every record has been judged by the rules and settings as they are now."""
    return (meta.rules, meta.settings) == (_rules_mark(admission), settings_mark(admission))


def _steps(frontier: Frontier, after: str = "") -> Iterator[list[tuple[str, Record]]]:
    while found := frontier.records(after, _STEP):
        yield found
        after = found[-1][0]


def apply_rules(discovery: Discovery, robots: Robots) -> Iterator[None]:
    """Take out of the queue what the rules now bar, and revive what they held back."""
    frontier, meta, admission = discovery.frontier, discovery.frontier.meta, discovery.admission
    renders = admission.settings.crawl.render
    settings_changed = meta.settings != settings_mark(admission) or renders > meta.renders
    meta.rules = "being applied"
    for origin in robots.origins():
        if rules := robots.known(origin):
            discovery.offer_sitemaps(rules)
    for found in _steps(frontier):
        for _, record in found:
            discovery.rejudge(record, settings_changed)
        yield
    meta.rules, meta.settings, meta.renders = (
        _rules_mark(admission),
        settings_mark(admission),
        renders,
    )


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


def check_against_cache(discovery: Discovery, workspace: Workspace, now: float) -> Iterator[None]:
    """Queue again whatever has files that are not as they were, and adopt unknown pairs."""
    frontier, admission, cache = discovery.frontier, discovery.admission, discovery.admission.cache
    with_files = 0
    for found in _steps(frontier):
        for key, record in found:
            if record.state == FAILED and record.reason == Reason.GAVE_UP:
                if now - record.failed_at > _RETRY_AFTER_GIVING_UP:
                    record.stale = True
                    discovery.judge(record)
            elif record.stamp:
                stamp = cache.stamp(key[2:]).mark
                with_files += stamp > 0
                if stamp != record.stamp and record.state not in (QUEUED, SKIPPED):
                    record.unread = True
                    discovery.judge(record)
        yield
    if frontier.meta.refresh and admission.limits_depth:
        for url in (r.url for r in read_records(workspace) if r.refusal is None):
            # It is indexed, although no link leads there now.
            if (reach := admission.reach(url)) and not frontier.get(url):
                discovery.offer(url, reach.depth if reach.depth < UNLIMITED else 1, -1, "")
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
