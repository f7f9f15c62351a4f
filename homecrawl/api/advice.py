"""What to tell the user about a crawl, with lines that they can paste."""

from collections import Counter
from datetime import datetime

from homecrawl import urls
from homecrawl.crawl.frontier.frontier import CACHED, QUEUED, REDIRECT, SITEMAP, Frontier, Record
from homecrawl.crawl.frontier.traps import shape_rule
from homecrawl.crawl.history import Run
from homecrawl.rules.admission import Admission

_SHOWN = 5


def _some(items: list[str], joiner: str) -> str:
    more = [f"and {len(items) - _SHOWN:,} more"] if len(items) > _SHOWN else []
    return joiner.join(items[:_SHOWN] + more)


def describe_scope(admission: Admission) -> str:
    areas = []
    for site, scope in admission.scopes.items():
        limits = [f"depth {site.depth}"] * bool(site.depth) + [f"hops {site.hops}"] * bool(
            site.hops
        )
        limits += [f"read from {site.preview}"] * bool(site.preview)
        areas.append(" and ".join(scope) + (f" ({', '.join(limits)})" if limits else ""))
    areas += [f"*.{rule.value}" for rule in admission.filters.follow.rules]
    return f"Scope: {_some(list(dict.fromkeys(areas)), '; ')}"


def describe(record: Record) -> str:
    return ": ".join(filter(None, (record.reason, record.detail))) or record.state


def failure(admission: Admission, frontier: Frontier, answers: int) -> str:
    """Why a run that was not stopped got nowhere; "" if it got somewhere."""
    problems = host_problems(frontier)
    if problems and not answers:
        return (
            f"nothing could be reached, and the queue is kept. {_some(problems, '; ')}. "
            "To give up on a host, take it out of sites.txt or exclude it in filters.txt"
        )
    if frontier.count(CACHED) or frontier.count(QUEUED) > len(admission.sites):
        return ""
    causes = []
    for site in admission.sites:
        record = frontier.get(site.url)
        for _ in range(admission.settings.limits.redirects):
            record = frontier.get(record.detail) if record and record.state == REDIRECT else record
        if record:
            cause = (
                "the sitemap lists no page in scope"
                if record.state == SITEMAP
                else describe(record)
            )
            causes.append(
                f"{record.url}: {frontier.meta.problems.get(urls.host(record.url), cause)}"
            )
    return f"no page could be fetched. {_some(causes, '; ')}"


def host_problems(frontier: Frontier) -> list[str]:
    waiting = frontier.hosts_with_work() if frontier.meta.problems else ()
    return [f"{host}: {why}" for host, why in frontier.meta.problems.items() if host in waiting]


def left_out_lines(admission: Admission, frontier: Frontier) -> list[str]:
    """The most-linked domains outside the scope, as lines for filters.txt."""
    links: Counter[str] = Counter()
    own = {area.partition("/")[0] for scope in admission.scopes.values() for area in scope}
    for host, count in frontier.meta.left_out.items():
        url = f"http://{host}/"
        is_settled = admission.reach(url) or admission.refuse_by_rules(url)
        if not is_settled and host.removeprefix("www.") not in own:
            links[urls.domain(urls.hostname(url))] += count
    return [
        f"follow domain {domain}  # {plural(n, 'link')}" for domain, n in links.most_common(_SHOWN)
    ]


def after_crawl(admission: Admission, frontier: Frontier, run: Run) -> list[str]:
    notes = []
    if problems := host_problems(frontier):
        notes.append(
            "These hosts wait for a later run, with their queues:\n  " + _some(problems, "\n  ")
        )
    own = {area.partition("/")[0] for scope in admission.scopes.values() for area in scope}
    if any(host.removeprefix("www.") in own for host in frontier.meta.left_out) and any(
        not area.endswith("/") or area.count("/") > 1
        for scope in admission.scopes.values()
        for area in scope
    ):
        notes.append(
            "Links to other folders of the site were left out. To take them: crawl --scope host"
        )
    if run.fetched and (lines := left_out_lines(admission, frontier)):
        notes.append(
            "Most-linked domains left out. To crawl one, paste into filters.txt:\n  "
            + "\n  ".join(lines)
        )
    if examples := [url.decode() for _, url in frontier.store.first("t/p/", _SHOWN)]:
        lines = [
            f"exclude {shape_rule(url)}"
            for url in examples
            if not admission.filters.allow.match(url)
        ]
        heading = (
            "Parked as traps. Paste into filters.txt to confirm, or with `allow` to overrule:\n  "
        )
        notes += [heading + "\n  ".join(lines)] if lines else []
    return notes


def cache_age(runs: list[Run], now: float) -> str:
    since = next((run for run in reversed(runs) if run.refreshed), runs[0])
    seconds = max(0, now - datetime.fromisoformat(since.started).timestamp())
    size, name = next(
        ((s, n) for s, n in ((86400, "day"), (3600, "hour")) if seconds >= s), (60, "minute")
    )
    return (
        f"Everything is cached already, and the cache is {plural(int(seconds // size), name)} old. "
        "To look for changes: crawl --refresh"
    )


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
