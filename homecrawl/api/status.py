"""The state of a crawl, also while it runs."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from heapq import nlargest
from typing import TypeVar

from msgspec import Struct, field

from homecrawl import urls
from homecrawl.api import advice
from homecrawl.crawl.frontier import maintenance
from homecrawl.crawl.frontier.frontier import CACHED, FAILED, QUEUED, REDIRECT, SKIPPED, Frontier
from homecrawl.errors import HomecrawlError
from homecrawl.reasons import Reason
from homecrawl.rules.admission import Admission
from homecrawl.storage.store import Store, is_corruption
from homecrawl.workspace import PathLike, Workspace

T = TypeVar("T")
_REDIRECTS_FOLLOWED = 4
_TOP, _BROKEN_SHOWN, _HOLDERS_SHOWN = 5, 50, 5


class Weight(Struct):
    name: str
    pages: int
    bytes: int
    queued: int
    filter: str  # the line for filters.txt that leaves it out


class Trap(Struct):
    parked: int
    filter: str


class BrokenLink(Struct):
    url: str
    reason: str
    pages: int = 0
    linked_from: list[str] = field(default_factory=list)


class Status(Struct):
    running: bool
    done: bool
    counts: dict[str, int]
    reasons: dict[str, dict[str, int]]
    disk: dict[str, int]
    hosts: list[Weight]
    paths: list[Weight]
    files: list[Weight]
    traps: list[Trap]
    broken_links: list[BrokenLink]
    waiting_hosts: list[str]
    left_out: list[str]
    need_javascript: int
    need_javascript_examples: list[str]


def with_frontier(workspace: Workspace, look: Callable[[Frontier], T]) -> T:
    """Look at the frontier as it was last committed."""
    workspace.require_cache()
    try:
        with Store(workspace.frontier) as store:
            return look(Frontier(store))
    except Exception as error:
        if is_corruption(error):
            raise HomecrawlError(
                "cache/.state is damaged: `crawl` rebuilds it from the cache"
            ) from None
        raise


def is_done(dir: PathLike = ".") -> bool:
    """Whether a `crawl` would find nothing left to fetch."""
    workspace = Workspace(dir)
    if not workspace.frontier.is_dir():
        return False
    admission = Admission.read(workspace)
    return with_frontier(workspace, lambda frontier: _is_done(admission, frontier))


def _is_done(admission: Admission, frontier: Frontier) -> bool:
    is_judged = maintenance.is_judged(admission, frontier.meta)
    return is_judged and frontier.meta.finished and not frontier.count(QUEUED)


def status(dir: PathLike = ".") -> Status:
    workspace = Workspace(dir)
    admission = Admission.read(workspace)
    return with_frontier(workspace, lambda frontier: _status(workspace, admission, frontier))


def _status(workspace: Workspace, admission: Admission, frontier: Frontier) -> Status:
    counts = Counter(dict.fromkeys((CACHED, QUEUED, SKIPPED, FAILED, REDIRECT), 0))
    reasons: dict[str, Counter[str]] = defaultdict(Counter)
    folders: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    files: list[tuple[int, str]] = []
    traps: Counter[str] = Counter()
    broken: dict[int, BrokenLink] = {}
    redirects: dict[int, int] = {}
    hollow, hollow_count = list[str](), 0
    for record in frontier.saved_records():
        url, state = record.url, record.state
        counts[state] += 1
        if record.reason:
            reasons[state][record.reason] += 1
        if record.size or state == QUEUED:
            parts = url.partition("?")[0].split("/", 4)
            weight = folders["/".join(parts[: 4 if len(parts) == 5 else 3]) + "/"]
            weight[0] += record.size > 0
            weight[1] += record.size
            weight[2] += state == QUEUED
            files.append((record.size, url))
            files = files if len(files) < 1000 else nlargest(_TOP, files)
        if record.reason == Reason.TRAP:
            traps[record.detail] += 1
        elif state == FAILED and record.reason.startswith(("HTTP", "redirect", "bad", "gave")):
            broken[urls.number(url)] = BrokenLink(url, advice.describe(record), 0, [record.parent])
        elif state == REDIRECT:
            redirects[urls.number(url)] = urls.number(record.detail)
        elif record.hollow and state == CACHED:
            hollow_count += 1
            hollow += [url] if len(hollow) < _TOP else []
    hosts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    for folder, weight in folders.items():
        hosts[f"{urls.origin(folder)}/"] = [
            a + b for a, b in zip(hosts[f"{urls.origin(folder)}/"], weight, strict=True)
        ]
    return Status(
        workspace.is_running("crawl"),
        _is_done(admission, frontier),
        dict(counts),
        {state: dict(found.most_common()) for state, found in reasons.items()},
        {
            "cache": sum(weight[1] for weight in hosts.values()),
            "state": _size(workspace.state),
            "site": _size(workspace.site()),
        },
        _heaviest(hosts),
        _heaviest({folder: weight for folder, weight in folders.items() if folder not in hosts}),
        [
            Weight(url, 1, size, 0, f"exclude regex ^{re.escape(url)}$")
            for size, url in nlargest(_TOP, files)
            if size
        ],
        [Trap(count, f"exclude {rule}") for rule, count in traps.most_common(4 * _TOP)],
        _with_holders(frontier, broken, redirects),
        advice.host_problems(frontier),
        advice.left_out_lines(admission, frontier),
        hollow_count,
        hollow,
    )


def _heaviest(weights: dict[str, list[int]]) -> list[Weight]:
    top = nlargest(_TOP, weights.items(), key=lambda item: item[1][1:])
    return [
        Weight(name, pages, size, queued, f"exclude prefix {name}")
        for name, (pages, size, queued) in top
    ]


def _with_holders(
    frontier: Frontier, broken: dict[int, BrokenLink], redirects: dict[int, int]
) -> list[BrokenLink]:
    """The most-linked first, each with some of the pages that hold it or a redirect to it."""
    leads_to = {number: number for number in broken}
    for _ in range(_REDIRECTS_FOLLOWED):
        leads_to |= {source: leads_to[to] for source, to in redirects.items() if to in leads_to}
    holders: dict[int, list[str]] = defaultdict(list)
    wanted = set(leads_to)
    for key, links in frontier.store.scan("l/") if broken else ():
        for number in {leads_to[link] for link in wanted.intersection(memoryview(links).cast("Q"))}:
            broken[number].pages += 1
            holders[number] += [key[2:]] if len(holders[number]) < _HOLDERS_SHOWN else []
    top = nlargest(_BROKEN_SHOWN, broken, key=lambda number: broken[number].pages)
    for number in top:
        found, link = map(frontier.by_key, holders[number]), broken[number]
        link.linked_from = sorted(r.url for r in found if r) or list(filter(None, link.linked_from))
    return [broken[number] for number in top]


def _size(folder: PathLike) -> int:
    total = 0
    try:
        with os.scandir(folder) as listing:
            for item in listing:
                total += (
                    _size(item.path) if item.is_dir(follow_symlinks=False) else item.stat().st_size
                )
    except OSError:
        pass  # not there, or a crawl is moving files
    return total
