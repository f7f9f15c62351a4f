"""The state of a crawl, also while it runs."""

from collections import Counter
from collections.abc import Callable
from heapq import nlargest
from typing import NamedTuple

from msgspec import Struct, field, structs

from homecrawl import urls
from homecrawl.api import advice, tallies
from homecrawl.api.overview import (
    Overview,
    has_nothing_to_fetch,
    have_rules_changed,
    open_view,
    read_overview,
)
from homecrawl.corpus.build_record import read_records
from homecrawl.crawl.frontier.records import Record, State, Yield
from homecrawl.crawl.frontier.view import FrontierView, Total
from homecrawl.reasons import Reason
from homecrawl.rules.admission import Admission
from homecrawl.rules.filters import Filters
from homecrawl.workspace import PathLike, Workspace

__all__ = ["Status", "have_rules_changed", "is_done", "open_view", "status"]

_REDIRECTS_FOLLOWED = 4
_TOP, _TRAPS_SHOWN, _BROKEN_SHOWN, _HOLDERS_SHOWN, _FINDINGS_SHOWN = 5, 20, 50, 5, 50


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
    target: str = ""  # the kind and value that match it, for a line of filters.txt

    def __post_init__(self) -> None:
        self.target = tallies.url_target(self.url)


class Finding(Struct):
    """Something that a refresh found in place of a cached page, and has not acted on."""

    url: str
    found: str  # with its date


class Status(Overview):
    """The keys of `status --json`."""

    kinds: dict[str, int]  # of the pages in the last build
    variant_groups: int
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


class _Built(NamedTuple):
    kinds: Counter[str]
    groups: int
    broken: dict[str, str]  # soft 404s and obstacles, with the evidence


def is_done(dir: PathLike = ".") -> bool:
    """Whether a `crawl` would find nothing left to fetch."""
    workspace = Workspace(dir)
    if not workspace.frontier.is_dir():
        return False
    with open_view(workspace) as view:
        return has_nothing_to_fetch(Admission.read(workspace), view)


def status(dir: PathLike = ".", thorough: bool = True) -> Status:
    """Only `thorough` takes time for each page: it reads every page's links, to find those that
    hold a broken one, and the last build's verdicts. It also adds each host's parts."""
    workspace = Workspace(dir)
    admission = Admission.read(workspace)
    with open_view(workspace) as view:
        totals, problems = view.totals(), list(view.problems())
        built = _read_build(workspace) if thorough else _Built(Counter(), 0, {})
        shells = [r.url for r in problems if r.needs_scripts and r.state is State.CACHED]
        findings = [Finding(r.url, found) for r in problems if (found := r.unheeded)]
        overview = read_overview(workspace, admission, view)
        if thorough:
            by_host = tallies.grouped(totals, lambda total: total.host)
            for host in overview.host_table:
                host.parts = tallies.parts_of(host.name, by_host[host.name], admission.filters)
        return Status(
            **structs.asdict(overview),
            kinds=dict(built.kinds.most_common()),
            variant_groups=built.groups,
            hosts=_heaviest(totals, lambda folder: f"{urls.origin(folder)}/"),
            paths=_heaviest(totals, lambda folder: folder if urls.path(folder) != "/" else ""),
            files=[
                Weight(page.url, 1, page.bytes, 0, f"exclude {page.target}")
                for page in overview.heaviest[:_TOP]
            ],
            traps=_traps(view, problems),
            broken_links=_broken_links(view, problems, built.broken, thorough),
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
    view: FrontierView,
    problems: list[Record],
    by_build: dict[str, str],
    count_links: bool,
) -> list[BrokenLink]:
    """The most-linked first, each with some of the pages that hold it or a redirect to it."""
    broken = {
        record.url: BrokenLink(record.url, reason, 0, list(filter(None, [record.parent])))
        for record in problems
        if (reason := _why_broken(record))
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
