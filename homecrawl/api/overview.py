"""The part of a crawl's status that is quick to work out, however large the crawl is."""

import os
import shutil

from msgspec import Struct

from homecrawl.api import tallies
from homecrawl.api.tallies import HostParts, HostTally
from homecrawl.crawl.frontier.records import Record, Sample, State
from homecrawl.crawl.frontier.view import FrontierView
from homecrawl.crawl.rules_in_force import rules_signature, settings_signature
from homecrawl.rules.admission import Admission
from homecrawl.rules.filters import Filters
from homecrawl.workspace import PathLike, Workspace

_ALWAYS_COUNTED = (State.CACHED, State.QUEUED, State.SKIPPED, State.FAILED, State.REDIRECT)
_PAGES_SHOWN = 25
_RECENT_SECONDS = 60  # over which the crawl's pace is measured


class CachedPage(Struct):
    """One page, in the lists of the latest and the heaviest."""

    url: str
    bytes: int
    brought: str
    target: str  # the kind and value that match it, for a line of filters.txt


class TimeLeft(Struct):
    """How long the present queue takes at the recent pace."""

    seconds: int
    is_queue_growing: bool  # so the crawl will take longer


class Overview(Struct):
    """The first keys of `status --json`."""

    running: bool
    done: bool
    counts: dict[str, int]
    reasons: dict[str, dict[str, int]]
    brought: dict[str, int]  # what the requests brought, by the crawl's provisional verdict
    disk: dict[str, int]
    free_disk: int
    samples: list[Sample]  # of the running or the last crawl
    time_left: TimeLeft | None
    host_table: list[HostTally]
    latest: list[CachedPage]
    heaviest: list[CachedPage]


def open_view(workspace: Workspace) -> FrontierView:
    workspace.require_cache()
    return FrontierView(workspace)


def overview(dir: PathLike = ".") -> Overview:
    workspace = Workspace(dir)
    with open_view(workspace) as view:
        return read_overview(workspace, Admission.read(workspace), view)


def host_parts(host: str, dir: PathLike = ".") -> HostParts:
    workspace = Workspace(dir)
    with open_view(workspace) as view:
        return tallies.parts_of(host, view.totals(host), Filters.read(workspace.filters))


def read_overview(workspace: Workspace, admission: Admission, view: FrontierView) -> Overview:
    totals, samples, is_running = view.host_totals(), view.samples(), workspace.is_running("crawl")
    counts = {state.value: 0 for state in _ALWAYS_COUNTED}
    counts |= tallies.count_by(totals, lambda total: total.state)
    by_state = tallies.grouped(totals, lambda total: total.state if total.reason else "")
    hosts = tallies.by_host(totals, view.progress, admission.filters)
    pauses = view.progress.host_pauses
    slowest = max((host.queued * pauses.get(host.name, 0) for host in hosts), default=0)
    return Overview(
        running=is_running,
        done=has_nothing_to_fetch(admission, view),
        counts=counts,
        reasons={
            state: tallies.count_by(by_state[state], lambda total: total.reason)
            for state in sorted(by_state)
        },
        brought=tallies.count_by(totals, lambda total: total.brought),
        disk={
            "cache": sum(total.bytes for total in totals),
            "state": _size(workspace.state),
            "site": _size(workspace.site()),
        },
        free_disk=shutil.disk_usage(workspace.cache).free,
        samples=samples,
        time_left=time_left(samples, slowest) if is_running else None,
        host_table=hosts,
        latest=list(map(_page, view.latest(_PAGES_SHOWN))),
        heaviest=list(map(_page, view.heaviest(_PAGES_SHOWN))),
    )


def have_rules_changed(admission: Admission, view: FrontierView) -> bool:
    """Since the last crawl judged its URLs by them."""
    now = rules_signature(admission), settings_signature(admission)
    return (view.progress.rules, view.progress.settings) != now


def has_nothing_to_fetch(admission: Admission, view: FrontierView) -> bool:
    is_finished = view.progress.is_finished and not view.counts()[State.QUEUED]
    return is_finished and not have_rules_changed(admission, view)


def time_left(samples: list[Sample], slowest_host_seconds: float = 0) -> TimeLeft | None:
    """Hosts are fetched side by side, so the crawl lasts at least as long as its slowest one."""
    if len(samples) < 2:
        return None
    *earlier, last = samples
    first = next((s for s in earlier if last.time - s.time <= _RECENT_SECONDS), earlier[-1])
    # A first crawl shows its pace in new pages, and a refresh in a shorter queue.
    fetched = max(last.cached - first.cached, first.queued - last.queued)
    if fetched <= 0:
        return None
    seconds = last.queued * (last.time - first.time) / fetched
    return TimeLeft(round(max(seconds, slowest_host_seconds)), last.queued > first.queued)


def _page(record: Record) -> CachedPage:
    return CachedPage(record.url, record.size, record.brought or "", tallies.url_target(record.url))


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
