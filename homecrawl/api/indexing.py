"""Build an index."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from homecrawl.api import build_choices
from homecrawl.corpus.catalog import Progress
from homecrawl.index.build import build_index
from homecrawl.index.request import BuildOutcome, BuildRequest, BuildResult
from homecrawl.settings import load_settings, override
from homecrawl.workspace import PathLike, Workspace

if TYPE_CHECKING:
    from homecrawl.index.tuning import Tuning

__all__ = ["BuildOutcome", "BuildResult", "build"]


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
    tuning: "Tuning | None" = None,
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
