"""Build an index."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from homecrawl.api import build_choices
from homecrawl.corpus.parsed.catalog import Progress
from homecrawl.errors import UsageError
from homecrawl.index.build import build_index
from homecrawl.index.request import BuildOutcome, BuildRequest, BuildResult
from homecrawl.rules.publication import check_output_folder
from homecrawl.settings import load_settings, override
from homecrawl.storage.built_site import is_published
from homecrawl.storage.database import signature
from homecrawl.workspace import PathLike, Workspace
lazy from homecrawl.index.tuning import Tuning

__all__ = ["BuildOutcome", "BuildResult", "build", "build_folder"]


def build(
    dir: PathLike = ".",
    *,
    out: PathLike | None = None,
    sources: Sequence[PathLike] = (),
    jobs: int | None = None,
    max_seconds: float | None = None,
    offline: bool | None = None,
    compact: bool = False,
    progress: Progress = lambda _step, _done, _total: None,
    say: Callable[[str], None] = lambda _: None,
    tuning: Tuning | None = None,
) -> BuildResult:
    """Index the workspace `dir`, or the workspaces in `sources` together."""
    home = Workspace(dir)
    settings = load_settings(home.settings).index
    settings = override(settings, jobs=jobs, max_seconds=max_seconds, offline=offline)
    crawlers = {
        found.folder: found
        for found in map(Workspace, [sources] if isinstance(sources, str) else sources)
    }
    result = build_index(
        home,
        [*crawlers.values()] or [home],
        BuildRequest(home.site(out), settings, progress, say, compact, tuning),
    )
    build_choices.remember(home, home.site(out), [*crawlers.values()], offline)
    return result


def build_folder(
    folder: PathLike,
    *,
    dir: PathLike | None = None,
    out: PathLike | None = None,
    jobs: int | None = None,
    max_seconds: float | None = None,
    offline: bool | None = None,
    compact: bool = False,
    progress: Progress = lambda _step, _done, _total: None,
    say: Callable[[str], None] = lambda _: None,
) -> BuildResult:
    """Index a built site's HTML files into its subfolder homecrawl/. Settings and filters are those
    of `dir`, or of the current folder. Only with `dir` is state kept, for small rebuilds."""
    root, users = Path(folder).expanduser().resolve(), Workspace(dir or ".")
    if not root.is_dir():
        raise UsageError(f"{folder} is not a folder: give the one that holds your built site")
    if dir is not None and is_published(users.cache, root):
        raise UsageError(f"--dir must be outside {root}, or its state would be published with it")
    site = root / "homecrawl" if out is None else users.site(out)
    check_output_folder(site, [] if dir is None else [users])
    settings = load_settings(users.settings).index
    settings = override(settings, jobs=jobs, max_seconds=max_seconds, offline=offline)
    if dir is None and settings.max_seconds:
        raise UsageError("a time budget needs --dir, where the work so far is saved")
    with ExitStack() as stack:
        if dir is None:
            temporary = TemporaryDirectory(prefix="homecrawl-", ignore_cleanup_errors=True)
            home = Workspace(stack.enter_context(temporary))
        else:  # apart from the state of any crawl there
            home = Workspace(users.state / "folders" / signature(root.name))
        home.settings, home.filters = users.settings, users.filters
        home.cache.mkdir(parents=True, exist_ok=True)
        request = BuildRequest(site, settings, progress, say, compact, built_site=root)
        return build_index(home, [home], request)
