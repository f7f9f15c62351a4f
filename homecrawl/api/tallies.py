"""The crawl's running totals, added up by host, by folder and by URL pattern."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from msgspec import Struct

from homecrawl import urls
from homecrawl.crawl.frontier.records import Progress, State, Yield
from homecrawl.crawl.frontier.view import Total
from homecrawl.crawl.learning.patterns import regex_for
from homecrawl.reasons import Reason
from homecrawl.rules.filters import Filters

_MOST_PARTS = 200  # folders, and patterns, of one host
_LONG_PAUSE = 1  # seconds
# A runaway has had a fair trial, has brought little content, and has more URLs to come.
_FAIR_TRIAL, _LITTLE_CONTENT = 15, 0.25
# Or its queue is large, outgrows what has been fetched, and outweighs all other hosts' together.
_LARGE_QUEUE, _SEVERAL_HOSTS = 1000, 4


class Tally(Struct):
    """The figures of a host, a folder or a URL pattern."""

    name: str
    target: str = ""  # the kind and value that match it, for a line of filters.txt
    fetched: int = 0
    queued: int = 0
    put_off: int = 0
    bytes: int = 0
    content_share: float | None = None  # of the fetched URLs
    may_be_runaway: bool = False
    rule: str = ""  # the line of filters.txt that excludes or hides all of it


class HostParts(Struct):
    """One host's largest top-level folders and URL patterns."""

    folders: list[Tally]
    patterns: list[Tally]


class HostTally(Tally):
    """The figures of a host."""

    domain: str = ""  # the target for `follow`
    waiting: str = ""  # why its queue does not move, or moves slowly
    parts: HostParts | None = None  # only in a thorough status


def count_by(totals: Iterable[Total], name_of: Callable[[Total], str]) -> dict[str, int]:
    """How many URLs have each name, the commonest first."""
    counts: Counter[str] = Counter()
    for total in totals:
        counts[name_of(total)] += total.urls
    return {name: count for name, count in counts.most_common() if name}


def grouped(totals: Iterable[Total], name_of: Callable[[Total], str]) -> dict[str, list[Total]]:
    groups = defaultdict(list)
    for total in totals:
        if name := name_of(total):
            groups[name].append(total)
    return groups


def url_target(url: str) -> str:
    """The kind and value that match this one URL."""
    return f"regex ^{re.escape(url)}$"


def by_host(totals: list[Total], progress: Progress, filters: Filters) -> list[HostTally]:
    """The hosts that the crawl has dealt with, likely runaways first and then the largest."""
    hosts = []
    for name, own in grouped(totals, lambda total: total.host).items():
        host, url = HostTally(name, f"prefix {name}/"), f"http://{name}/"
        _add_up(host, own)
        host.waiting = _why_waiting(host, own, progress)
        if _weight(host) or host.waiting:
            host.domain, host.rule = f"domain {urls.hostname(url)}", _rule_over(url, filters)
            hosts.append(host)
    all_queued = sum(host.queued for host in hosts)
    for host in hosts if len(hosts) >= _SEVERAL_HOSTS else ():
        host.may_be_runaway |= host.queued > max(_LARGE_QUEUE, host.fetched, all_queued / 2)
    return sorted(hosts, key=_prominence)


def parts_of(host: str, totals: list[Total], filters: Filters) -> HostParts:
    """`totals` are those of this host."""
    folders = _largest(grouped(totals, lambda total: total.folder))
    for folder in folders:
        url, folder.name = folder.name, urls.path(folder.name)
        folder.rule = _rule_over(url, filters)
        if folder.name == "/":
            folder.name = "/ (files at the top)"
            folder.target = rf"regex ^{re.escape(url)}[^/?]*(?:\?|$)"
        else:
            folder.target = f"regex ^{re.escape(url)}" if "*" in url else f"prefix {url}"
    patterns = _largest(grouped(totals, lambda total: total.pattern))
    rules = {rule.value: rule for rule in (*filters.hide.rules, *filters.exclude.rules)}
    for pattern in patterns:
        regex = regex_for(host, pattern.name)
        pattern.target = f"regex {regex}"
        if rule := rules.get(regex):
            pattern.rule = f"filters.txt line {rule.line}: {rule.verb}"
    return HostParts(folders, patterns)


def _add_up(tally: Tally, totals: list[Total]) -> None:
    content = 0
    for total in totals:
        tally.bytes += total.bytes
        if total.brought or total.state not in (State.QUEUED, State.SKIPPED):
            tally.fetched += total.urls
            content += total.urls if total.brought == Yield.CONTENT else 0
        if total.state == State.QUEUED:
            tally.queued += total.urls
        elif total.reason in (Reason.PUT_OFF, Reason.TRAP):
            tally.put_off += total.urls
    if tally.fetched:
        tally.content_share = round(content / tally.fetched, 3)
        is_barren = tally.fetched >= _FAIR_TRIAL and tally.content_share < _LITTLE_CONTENT
        tally.may_be_runaway = is_barren and tally.queued + tally.put_off > 0


def _weight(tally: Tally) -> int:
    return tally.fetched + tally.queued + tally.put_off


def _prominence(tally: Tally) -> tuple[bool, int, str]:
    return not tally.may_be_runaway, -_weight(tally), tally.name


def _largest(groups: dict[str, list[Total]]) -> list[Tally]:
    tallies = [Tally(name) for name in groups]
    for tally in tallies:
        _add_up(tally, groups[tally.name])
    return sorted(tallies, key=_prominence)[:_MOST_PARTS]


def _why_waiting(host: HostTally, totals: list[Total], progress: Progress) -> str:
    if barred := progress.barred_hosts.get(host.name):
        return barred
    if host.queued:
        pause = progress.host_pauses.get(host.name, 0)
        pace = f"{pause:g} s between requests" if pause >= _LONG_PAUSE else ""
        return progress.host_problems.get(host.name, pace)
    is_barred = not host.bytes and any(total.reason == Reason.ROBOTS_TXT for total in totals)
    return "its robots.txt bars the crawl" if is_barred else ""


def _rule_over(folder: str, filters: Filters) -> str:
    for rules in (filters.exclude, filters.hide):
        if (rule := rules.match(folder)) and rule.kind in ("tld", "domain", "prefix", "contains"):
            return f"filters.txt line {rule.line}: {rule.verb}"
    return ""
