"""A build from start to end. With nothing changed, it stops after listing the cache."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from homecrawl import __version__, files, urls
from homecrawl.corpus.catalog import Catalog, Progress
from homecrawl.errors import HomecrawlError, UsageError
from homecrawl.index.site import output, search_page
from homecrawl.settings import MB, IndexSettings
from homecrawl.storage.store import healing, signature
from homecrawl.workers.pool import Pool, default_jobs
from homecrawl.workspace import Busy, Workspace

if TYPE_CHECKING:
    from homecrawl.index.writing import Tuning

BUILT, UNCHANGED, STOPPED = "built", "unchanged", "stopped"
_HOST_LIMITS = "Cloudflare Pages takes 20,000 files on its free plan, and GitHub Pages 1 GB"
_MOST_FILES, _MOST_BYTES = 20_000, 1000 * MB
_PAGES_PER_WORKER = 200


class BuildResult(msgspec.Struct):
    outcome: str
    out: str
    pages: int = 0
    unfetched: int = 0  # results known only by the links to them
    parsed: int = 0
    files: int = 0
    bytes: int = 0
    left_out: dict[str, int] = msgspec.field(default_factory=dict)
    notes: list[str] = msgspec.field(default_factory=list)


class _LastBuild(msgspec.Struct):
    inputs: str
    site: str
    result: BuildResult


class _OutOfTime(Exception):
    pass


def build_index(
    home: Workspace,
    sources: Sequence[Workspace],
    out: Path,
    settings: IndexSettings,
    progress: Progress,
    say: Callable[[str], None],
    tuning: "Tuning | None" = None,
) -> BuildResult:
    deadline = time.monotonic() + (settings.max_seconds or float("inf"))

    def report(step: str, done: int, total: int) -> None:
        progress(step, done, total)
        # Only these steps save their work, so a burst of any length gets further.
        if step in ("parsing", "scoring") and done < total and time.monotonic() > deadline:
            raise _OutOfTime

    for source in sources:
        source.require_cache()
        if out.is_relative_to(source.cache):
            raise UsageError("--out cannot be inside cache/")
    output.check_folder(out)
    catalogs = [Catalog(source) for source in sources]
    # Relative names, so that the state is still found when the workspace is moved.
    state = (
        home.state
        / "index"
        / signature([s.folder.name if s.folder != home.folder else "" for s in sources])
    )
    with ExitStack() as stack:
        for workspace in {w.folder: w for w in (home, *sources)}.values():
            stack.enter_context(workspace.lock("index"))
        for catalog in catalogs:
            with suppress(Busy), catalog.workspace.lock("crawl", wait=0):
                catalog.admission.cache.recover()
        scratch = stack.enter_context(home.scratch())
        build = _Build(catalogs, out, settings, state, scratch, report, say, tuning)
        try:
            return healing([state, *(catalog.folder for catalog in catalogs)], build.run)
        except _OutOfTime:
            return BuildResult(STOPPED, str(out))


class _Build:
    def __init__(
        self,
        catalogs: list[Catalog],
        out: Path,
        settings: IndexSettings,
        state: Path,
        scratch: Path,
        progress: Progress,
        say: Callable[[str], None],
        tuning: "Tuning | None",
    ) -> None:
        self._catalogs, self._out, self._settings, self._state = catalogs, out, settings, state
        self._progress, self._say, self._tuning = progress, say, tuning
        self._scratch = scratch
        self._page = search_page.page_files(settings)
        self._record = state / f"last-{signature(str(out))}.json"

    def run(self) -> BuildResult:
        self._progress("listing the cache", 0, 0)
        listings = [catalog.list_files() for catalog in self._catalogs]
        settings = msgspec.structs.replace(self._settings, jobs=0, max_seconds=0)
        inputs = signature(__version__, listings, settings, self._page, self._tuning)
        with suppress(OSError, msgspec.DecodeError):
            last = msgspec.json.decode(self._record.read_bytes(), type=_LastBuild)
            if (last.inputs, last.site) == (inputs, self._site_mark()):
                return msgspec.structs.replace(last.result, outcome=UNCHANGED, parsed=0)
        result = self._build()
        files.write_atomic(
            self._record, msgspec.json.encode(_LastBuild(inputs, self._site_mark(), result))
        )
        return result

    def _site_mark(self) -> str:
        """Changes if the site folder has been changed, or has lost files."""
        manifest = output.read_manifest(self._out) or {}
        present = [(self._out / name).exists() for name in output.PAGE_FILES]
        return signature(manifest, present, output.data_bytes(self._out, manifest))

    def _build(self) -> BuildResult:
        catalogs = self._catalogs
        useful = sum(catalog.listed for catalog in catalogs) // _PAGES_PER_WORKER + 1
        with Pool(
            self._settings.jobs or min(default_jobs(), useful), catalogs[0].settings.limits
        ) as pool:
            Catalog.prepare(pool)
            from homecrawl.index.writing import Tuning, Writer  # numpy loads as the workers do

            for catalog in catalogs:
                pool.limits = catalog.settings.limits
                catalog.sync(pool, self._progress)
            writer = Writer(
                catalogs,
                self._settings,
                self._state,
                self._scratch,
                pool,
                self._progress,
                self._tuning or Tuning(),
            )
            left_out, notes = writer.left_out, writer.warnings
            if damaged := sum(catalog.damaged for catalog in catalogs):
                left_out["damaged"] = damaged
                notes.append(f"{damaged:,} cached pages are damaged: `crawl` fetches them again.")
            if not writer.plan.pages:
                reasons = ", ".join(
                    f"{count:,} {reason}" for reason, count in left_out.most_common()
                )
                cure = (
                    f"every cached page is left out ({reasons})"
                    if reasons
                    else "run `homecrawl crawl URL` first"
                )
                if output.read_manifest(self._out):
                    cure += f". The earlier site in {self._out} is as it was, until you delete it"
                raise HomecrawlError(f"there is nothing to index: {cure}")
            writer.invert()
            site = output.Output(self._out, self._settings.offline)
            described = writer.write(site)
        site.publish(described, self._page, self._say)
        plan = writer.plan
        if local := [h for h in writer.hosts if urls.is_local(urls.hostname(f"http://{h}/"))]:
            notes.append(
                f"Results point at {min(local)}, a private address. Before you publish, "
                "crawl with --as https://your.site/"
            )
        if site.files > _MOST_FILES or site.bytes > _MOST_BYTES:
            notes.append(
                f"The site is too large for some hosts: {_HOST_LIMITS}. See docs/publishing.md."
            )
        parsed = sum(catalog.parsed for catalog in catalogs)
        return BuildResult(
            BUILT,
            str(self._out),
            plan.pages,
            len(plan.signatures) - plan.pages,
            parsed,
            site.files,
            site.bytes,
            dict(left_out.most_common()),
            notes,
        )
