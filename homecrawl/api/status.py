"""The state of a crawl, also while it runs."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from heapq import nlargest
from typing import NamedTuple

from msgspec import Struct, field

from homecrawl import urls
from homecrawl.api import advice
from homecrawl.corpus.build_record import read_records
from homecrawl.crawl.frontier.records import Record, Sample, State, Yield
from homecrawl.crawl.frontier.view import FrontierView, Total
from homecrawl.crawl.rules_in_force import rules_signature, settings_signature
from homecrawl.reasons import Reason
from homecrawl.rules.admission import Admission
from homecrawl.rules.filters import Filters
from homecrawl.workspace import PathLike, Workspace

_REDIRECTS_FOLLOWED = 4
_TOP, _TRAPS_SHOWN, _BROKEN_SHOWN, _HOLDERS_SHOWN, _FINDINGS_SHOWN = 5, 20, 50, 5, 50
_ALWAYS_COUNTED = (State.CACHED, State.QUEUED, State.SKIPPED, State.FAILED, State.REDIRECT)


class Weight(Struct):
    """A host, folder or file, and how much of the crawl it makes up."""

    name: str
    pages: int
    bytes: int
    queued: int
    filter: str  # the line for filters.txt that leaves it out


class Trap(Struct):
    """URLs that are put off, or whose folders repeat without end."""

    parked: int
    filter: str  # the line that excludes them; "" if any such line would hit content too
    hits: int  # how many known URLs that line matches
    allow: str  # the line that has them fetched
    pattern: str
    evidence: str


class BrokenLink(Struct):
    """A URL that gives no page, and the pages that link to it."""

    url: str
    reason: str
    pages: int = 0
    linked_from: list[str] = field(default_factory=list)


class Finding(Struct):
    """Something that a refresh found in place of a cached page, and has not acted on."""

    url: str
    found: str  # with its date


class Status(Struct):
    """The keys of `status --json`."""

    running: bool
    done: bool
    counts: dict[str, int]
    reasons: dict[str, dict[str, int]]
    brought: dict[str, int]  # what the requests brought, by the crawl's provisional verdict
    kinds: dict[str, int]  # of the pages in the last build
    variant_groups: int
    disk: dict[str, int]
    hosts: list[Weight]
    paths: list[Weight]
    files: list[Weight]
    traps: list[Trap]
    broken_links: list[BrokenLink]
    waiting_hosts: list[str]
    closed_hosts: list[str]
    left_out: list[str]
    outside_domains: dict[str, int]  # links to each
    need_javascript: int
    need_javascript_examples: list[str]
    findings: int
    finding_examples: list[Finding]
    samples: list[Sample]  # of the running or the last crawl


class _Built(NamedTuple):
    kinds: Counter[str]
    groups: int
    broken: dict[str, str]  # soft 404s and obstacles, with the evidence


def open_view(workspace: Workspace) -> FrontierView:
    workspace.require_cache()
    return FrontierView(workspace)


def is_done(dir: PathLike = ".") -> bool:
    """Whether a `crawl` would find nothing left to fetch."""
    workspace = Workspace(dir)
    if not workspace.frontier.is_dir():
        return False
    with open_view(workspace) as view:
        return _is_done(Admission.read(workspace), view)


def have_rules_changed(admission: Admission, view: FrontierView) -> bool:
    """Since the last crawl judged its URLs by them."""
    now = rules_signature(admission), settings_signature(admission)
    return (view.progress.rules, view.progress.settings) != now


def _is_done(admission: Admission, view: FrontierView) -> bool:
    is_finished = view.progress.is_finished and not view.counts()[State.QUEUED]
    return is_finished and not have_rules_changed(admission, view)


def status(dir: PathLike = ".", thorough: bool = True) -> Status:
    """Only `thorough` takes time for each page: it reads every page's links, to find those that
    hold a broken one, and the last build's verdicts."""
    workspace = Workspace(dir)
    admission = Admission.read(workspace)
    with open_view(workspace) as view:
        totals, problems = view.totals(), list(view.problems())
        built = _read_build(workspace) if thorough else _Built(Counter(), 0, {})
        shells = [r.url for r in problems if r.needs_scripts and r.state is State.CACHED]
        findings = [Finding(r.url, found) for r in problems if (found := r.unheeded)]
        return Status(
            running=workspace.is_running("crawl"),
            done=_is_done(admission, view),
            counts={state.value: 0 for state in _ALWAYS_COUNTED}
            | _count(totals, lambda t: t.state),
            reasons={
                state: _count((t for t in totals if t.state == state), lambda t: t.reason)
                for state in sorted({total.state for total in totals if total.reason})
            },
            brought=_count(totals, lambda total: total.brought),
            kinds=dict(built.kinds.most_common()),
            variant_groups=built.groups,
            disk={
                "cache": sum(total.bytes for total in totals),
                "state": _size(workspace.state),
                "site": _size(workspace.site()),
            },
            hosts=_heaviest(totals, lambda folder: f"{urls.origin(folder)}/"),
            paths=_heaviest(totals, lambda folder: folder if urls.path(folder) != "/" else ""),
            files=[
                Weight(r.url, 1, r.size, 0, f"exclude regex ^{re.escape(r.url)}$")
                for r in view.heaviest(_TOP)
            ],
            traps=_traps(view, problems),
            broken_links=_broken_links(admission, view, problems, built.broken, thorough),
            waiting_hosts=advice.host_problems(view),
            closed_hosts=advice.closed_hosts(admission, view),
            left_out=advice.left_out_lines(admission, view),
            outside_domains=dict(
                advice.outside_domains(admission, view).most_common(_BROKEN_SHOWN)
            ),
            need_javascript=len(shells),
            need_javascript_examples=shells[:_TOP],
            findings=len(findings),
            finding_examples=findings[:_FINDINGS_SHOWN],
            samples=view.samples(),
        )


def _read_build(workspace: Workspace) -> _Built:
    kinds, groups, broken = Counter[str](), set[int](), {}
    for page in read_records(workspace):
        if page.verdict:
            kinds[page.verdict.kind.value] += 1
        if page.group is not None:
            groups.add(page.group)
        if page.refusal and page.refusal.reason in (Reason.NOT_FOUND, Reason.OBSTACLE):
            broken[page.url] = str(page.refusal)
    return _Built(kinds, len(groups), broken)


def _count(totals: Iterable[Total], name_of: Callable[[Total], str]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for total in totals:
        counts[name_of(total)] += total.urls
    return {name: count for name, count in counts.most_common() if name}


def _heaviest(totals: list[Total], name_of: Callable[[str], str]) -> list[Weight]:
    weights: dict[str, Weight] = {}
    for total in totals:
        queued = total.urls if total.state == State.QUEUED else 0
        if (total.bytes or queued) and (name := name_of(total.folder)):
            weight = weights.setdefault(name, Weight(name, 0, 0, 0, f"exclude prefix {name}"))
            weight.pages += total.pages
            weight.bytes += total.bytes
            weight.queued += queued
    return nlargest(_TOP, weights.values(), key=lambda weight: (weight.bytes, weight.queued))


def _traps(view: FrontierView, problems: list[Record]) -> list[Trap]:
    traps = [
        Trap(
            found.urls,
            f"exclude regex {found.safe_regex}" if found.safe_regex else "",
            found.hits,
            f"allow regex {found.regex}",
            found.host + found.pattern,
            f"{found.useful:,} of the {found.fetched:,} that were fetched brought anything new",
        )
        for found in view.put_off(_TRAPS_SHOWN)
    ]
    endless = Counter(record.detail for record in problems if record.reason is Reason.TRAP)
    for rule, count in endless.most_common(_TOP):
        example = next(record.url for record in problems if record.detail == rule)
        matches = Filters(f"exclude {rule}").exclude.match
        hit = [record for record in view.records(urls.host(example)) if matches(record.url)]
        line = "" if any(record.may_be_content for record in hit) else f"exclude {rule}"
        traps.append(
            Trap(count, line, count + len(hit), f"allow {rule}", rule, "its folders repeat")
        )
    return traps


def _broken_links(
    admission: Admission,
    view: FrontierView,
    problems: list[Record],
    by_build: dict[str, str],
    count_links: bool,
) -> list[BrokenLink]:
    """The most-linked first, each with some of the pages that hold it or a redirect to it."""
    folders = {site.url for site in admission.sites if site.is_folder}  # need no index.html
    broken = {
        record.url: BrokenLink(record.url, reason, 0, list(filter(None, [record.parent])))
        for record in problems
        if record.url not in folders and (reason := _why_broken(record))
    }
    for url, reason in by_build.items():
        if (record := view.get(url)) and record.state is State.CACHED:
            broken[url] = BrokenLink(url, reason, 0, list(filter(None, [record.parent])))
    if broken and count_links:
        leads_to = {url: url for url in broken}
        redirects = {record.url: record.detail for record in view.redirects()}
        for _ in range(_REDIRECTS_FOLLOWED):
            leads_to |= {source: leads_to[to] for source, to in redirects.items() if to in leads_to}
        for url, holders in view.holders(leads_to, _HOLDERS_SHOWN).items():
            broken[url].pages, broken[url].linked_from = holders
    return nlargest(_BROKEN_SHOWN, broken.values(), key=lambda link: link.pages)


def _why_broken(record: Record) -> str:
    if record.state is State.FAILED and record.reason and record.reason.is_broken_link:
        return advice.describe(record)
    is_notice = record.brought in (Yield.NOT_FOUND, Yield.OBSTACLE)
    return str(record.brought) if is_notice and record.state is State.CACHED else ""


def _size(folder: PathLike) -> int:
    total = 0
    try:
        with os.scandir(folder) as listing:
            for item in listing:
                is_folder = item.is_dir(follow_symlinks=False)
                total += _size(item.path) if is_folder else item.stat().st_size
    except OSError:
        pass  # not there, or a crawl is moving files
    return total
