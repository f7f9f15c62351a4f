"""What surrounds a build: its checks and locks, its time budget, and the early end when nothing
has changed. The steps themselves are in steps.py."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from homecrawl import __version__, files
from homecrawl.corpus.parsed.catalog import Catalog, Progress
from homecrawl.index.request import BuildOutcome, BuildRequest, BuildResult, Work, has_passed
from homecrawl.index.site import output, search_page
from homecrawl.index.site.data_folders import Inventory, take_inventory
from homecrawl.rules.admission import Admission
from homecrawl.rules.publication import check_output_folder
from homecrawl.site_format import OFFLINE_MANIFEST
from homecrawl.storage.database import healing, signature
from homecrawl.workers.pool import Pool, default_jobs
from homecrawl.workspace import Busy, Workspace
lazy from homecrawl.index.steps import build_site

_PAGES_PER_WORKER = 200
_RESUMABLE_STEPS = "parsing", "scoring"


class _LastBuild(msgspec.Struct):
    inputs: str
    site: str
    result: BuildResult


class _OutOfTime(Exception):
    pass


def build_index(
    home: Workspace, sources: Sequence[Workspace], request: BuildRequest
) -> BuildResult:
    """Index the pages of `sources`. The build keeps its state in `home`."""
    progress = _within_budget(request.progress, request.settings.max_seconds)
    request = request._replace(progress=progress)
    for source in sources:
        source.require_cache()
    check_output_folder(request.out, [home, *sources])
    output.check_folder(request.out)
    if request.built_site:
        catalogs = [Catalog(home, admission=Admission.of_built_site(home, request.built_site))]
    else:
        catalogs = [Catalog(source) for source in sources]
    # Relative names, so that the state is still found when the workspace is moved.
    names = [source.folder.name if source.folder != home.folder else "" for source in sources]
    state = home.state / "index" / signature(names)
    with ExitStack() as stack:
        for workspace in {w.folder: w for w in (home, *sources)}.values():
            stack.enter_context(workspace.indexing())
        for catalog in catalogs:
            with suppress(Busy), catalog.workspace.lock("crawl", wait=0):
                catalog.admission.cache.recover()
        scratch = stack.enter_context(home.scratch())
        try:
            return healing(
                [state, *(catalog.folder for catalog in catalogs)],
                lambda: _build_if_changed(request, catalogs, state, scratch),
            )
        except _OutOfTime:
            return BuildResult(BuildOutcome.STOPPED, str(request.out))


def _within_budget(progress: Progress, max_seconds: float) -> Progress:
    """Reports progress, and stops the build once its time is up. It stops only in the steps that
    save their work, so that a build of any length gets further than the one before."""
    deadline = time.monotonic() + (max_seconds or float("inf"))

    def report(step: str, done: int, total: int) -> None:
        progress(step, done, total)
        if step in _RESUMABLE_STEPS and done < total and time.monotonic() > deadline:
            raise _OutOfTime

    return report


def _build_if_changed(
    request: BuildRequest, catalogs: list[Catalog], state: Path, scratch: Path
) -> BuildResult:
    request.progress("listing the cache", 0, 0)
    listings = [catalog.list_files() for catalog in catalogs]
    settings = msgspec.structs.replace(request.settings, jobs=0, max_seconds=0)
    page = search_page.page_files(settings)
    inputs = signature(__version__, listings, settings, page, request.tuning)
    record = state / f"last-{signature(str(request.out))}.json"
    with suppress(OSError, msgspec.DecodeError):
        last = msgspec.json.decode(record.read_bytes(), type=_LastBuild)
        is_settled = not last.result.to_retry and not _is_compaction_due(request, last.result)
        if (
            is_settled
            and last.inputs == inputs
            and last.site == _site_signature(request.out, take_inventory(request.out))
        ):
            return msgspec.structs.replace(
                last.result, outcome=BuildOutcome.UNCHANGED, parsed=0, new_files=0, new_bytes=0
            )

    useful_workers = sum(catalog.listed for catalog in catalogs) // _PAGES_PER_WORKER + 1
    workers = request.settings.jobs or min(default_jobs(), useful_workers)
    with Pool(workers, catalogs[0].settings.limits) as pool:
        Catalog.prepare(pool)
        result, inventory = build_site(Work(request, catalogs, pool, state, scratch))
    last = _LastBuild(inputs, _site_signature(request.out, inventory), result)
    files.write_atomic(record, msgspec.json.encode(last))
    return result


def _is_compaction_due(request: BuildRequest, last: BuildResult) -> bool:
    return not last.compacted if request.compact else has_passed(last.compact_by)


def _site_signature(out: Path, inventory: Inventory) -> str:
    """Changes if the site folder has been changed, or has lost files."""
    present = [(out / name).exists() for name in (*output.PAGE_FILES, OFFLINE_MANIFEST)]
    return signature(output.read_manifest(out), present, inventory)
