"""What to tell the user about a crawl, with lines that they can paste."""

from collections import Counter
from datetime import datetime

from homecrawl import urls
from homecrawl.crawl import failed_logins
from homecrawl.crawl.answers import BOT_CHECK_CURE
from homecrawl.crawl.frontier.records import Record, State
from homecrawl.crawl.frontier.view import FrontierView
from homecrawl.crawl.history import Run
from homecrawl.rules.admission import Admission
from homecrawl.rules.secrets import for_log

_SHOWN = 5


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _some(items: list[str], joiner: str) -> str:
    more = [f"and {len(items) - _SHOWN:,} more"] if len(items) > _SHOWN else []
    return joiner.join(items[:_SHOWN] + more)


def describe_scope(admission: Admission) -> str:
    areas = []
    for site, scope in admission.scopes.items():
        given = {"depth": site.depth, "hops": site.hops, "read from": for_log(site.preview)}
        limits = ", ".join(f"{name} {value}" for name, value in given.items() if value)
        areas.append(" and ".join(scope) + (f" ({limits})" if limits else ""))
    areas += [f"*.{rule.value}" for rule in admission.filters.follow.rules]
    return f"Scope: {_some(list(dict.fromkeys(areas)), '; ')}"


def describe(record: Record) -> str:
    return str(record.refusal or record.detail or record.state)


def failure(admission: Admission, view: FrontierView, answers: int) -> str:
    """Why a run that was not stopped got nowhere; "" if it got somewhere."""
    if (problems := host_problems(view)) and not answers:
        return (
            f"nothing could be reached, and the queue is kept. {_some(problems, '; ')}. "
            "To give up on a host, take it out of sites.txt or exclude it in filters.txt"
        )
    counts = view.counts()
    if counts[State.CACHED] or counts[State.QUEUED] > len(admission.sites):
        return ""
    causes = []
    for site in admission.sites:
        record = view.get(site.url)
        for _ in range(admission.settings.limits.redirects):
            record = (
                view.get(record.detail) if record and record.state is State.REDIRECT else record
            )
        if record:
            is_sitemap = record.state is State.SITEMAP
            cause = "the sitemap lists no page in scope" if is_sitemap else describe(record)
            cause = view.progress.host_problems.get(urls.host(record.url), cause)
            causes.append(f"{for_log(record.url)}: {cause}")
        elif site.is_folder:
            causes.append(f"{site.preview} holds no HTML file")
    return f"no page could be fetched. {_some(causes, '; ')}"


def host_problems(view: FrontierView) -> list[str]:
    """Of the hosts that wait for a later run."""
    problems = view.progress.host_problems
    waiting = view.hosts_with_work() if problems else ()
    return [f"{host}: {why}" for host, why in problems.items() if host in waiting]


def closed_hosts(admission: Admission, view: FrontierView) -> list[str]:
    """The hosts that the address guard, an obstacle or a failed login keeps us out of."""
    lines = [f"{host}: {why}" for host, why in view.progress.barred_hosts.items()]
    problems = list(view.problems())
    blocked = Counter((urls.host(r.url), r.is_bot_check) for r in problems if r.is_blocked)
    for (host, is_bot_check), count in blocked.items():
        what = "a bot check" if is_bot_check else "an error or parking notice"
        cure = BOT_CHECK_CURE if is_bot_check else "a later crawl tries again"
        lines.append(f"{host}: {what} in place of {plural(count, 'page')}; {cure}")
    if admission.logins.exist:
        failures = failed_logins.login_failures(
            [*problems, *view.redirects()], view.get, admission.logins
        )
        lines += [
            f"{host}: the login did not work for {plural(count, 'page')}. "
            "Mend or renew it, and the next crawl tries them again"
            for host, count in failed_logins.hosts_that_refuse(failures).items()
        ]
    return lines


def outside_domains(admission: Admission, view: FrontierView) -> Counter[str]:
    """How many links lead to each domain outside the scope that no rule speaks of."""
    links, own = Counter[str](), _own_hosts(admission)
    for host, count in view.progress.outside_links.items():
        url = f"http://{host}/"
        is_settled = admission.reach(url) or admission.refuse_by_rules(url)
        if not is_settled and host.removeprefix("www.") not in own:
            links[urls.domain(urls.hostname(url))] += count
    return links


def _own_hosts(admission: Admission) -> set[str]:
    return {area.partition("/")[0] for scope in admission.scopes.values() for area in scope}


def left_out_lines(admission: Admission, view: FrontierView) -> list[str]:
    """The most-linked domains outside the scope, as lines for filters.txt. Whoever indexes
    only their own folder has not asked to crawl the web."""
    if admission.sites and all(site.is_folder for site in admission.sites):
        return []
    domains = outside_domains(admission, view).most_common(_SHOWN)
    return [f"follow domain {domain}  # {plural(count, 'link')}" for domain, count in domains]


def after_crawl(admission: Admission, view: FrontierView, run: Run) -> list[str]:
    sections = {
        "These hosts wait for a later run, with their queues:": host_problems(view),
        "These hosts are closed to the crawl, in whole or in part:": closed_hosts(admission, view),
    }
    if run.fetched:
        heading = "These start pages say nofollow, so their links were not followed:"
        starts = filter(None, map(view.get, admission.starts))
        sections[heading] = [for_log(record.url) for record in starts if record.says_nofollow]
        heading = "Most-linked domains left out. To crawl one, paste into filters.txt:"
        sections[heading] = left_out_lines(admission, view)
        heading = "Put off, since pages like them brought nothing new (see `status`):"
        sections[heading] = [
            f"{found.host}{for_log(found.pattern)}  {plural(found.urls, 'URL')}"
            for found in view.put_off(_SHOWN, with_lines=False)
        ]
    notes = [f"{name}\n  " + _some(lines, "\n  ") for name, lines in sections.items() if lines]
    if _has_links_to_other_folders(admission, view):
        notes.append(
            "Links to other folders of the site were left out. To take them: crawl --scope host"
        )
    return notes


def _has_links_to_other_folders(admission: Admission, view: FrontierView) -> bool:
    areas = [a for site, scope in admission.scopes.items() if not site.is_folder for a in scope]
    in_part = {area.partition("/")[0] for area in areas if area.partition("/")[2]}
    return any(host.removeprefix("www.") in in_part for host in view.progress.outside_links)


def cache_age(runs: list[Run], now: float) -> str:
    since = next((run for run in reversed(runs) if run.refreshed), runs[0])
    seconds = max(0, now - datetime.fromisoformat(since.started).timestamp())
    units = (86400, "day"), (3600, "hour")
    size, name = next((unit for unit in units if seconds >= unit[0]), (60, "minute"))
    return (
        f"Everything is cached already, and the cache is {plural(int(seconds // size), name)} old. "
        "To look for changes: crawl --refresh"
    )
