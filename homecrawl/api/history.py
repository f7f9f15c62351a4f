"""The runs of a workspace, and what each did."""

from typing import NamedTuple

from homecrawl.crawl import history
from homecrawl.crawl.frontier.records import CacheChange
from homecrawl.crawl.frontier.view import FrontierView
from homecrawl.crawl.history import Run
from homecrawl.errors import UsageError
from homecrawl.workspace import PathLike, Workspace

__all__ = ["Run", "RunChanges", "changes_of", "find_run", "runs"]


class RunChanges(NamedTuple):
    """The URLs of the pages that one run added, changed and removed."""

    added: list[str]
    changed: list[str]
    removed: list[str]


def runs(dir: PathLike = ".") -> list[Run]:
    workspace = Workspace(dir)
    is_running = workspace.is_running("crawl")
    found = history.read_runs(workspace, None, is_running)
    if found and found[-1].outcome in (history.Outcome.RUNNING, history.Outcome.KILLED):
        with FrontierView(workspace) as view:  # it has the counts of an unfinished run
            return history.read_runs(workspace, view.latest_run(), is_running)
    return found


def find_run(number: int, dir: PathLike = ".") -> Run:
    if run := next((run for run in runs(dir) if run.run == number), None):
        return run
    raise UsageError(f"there is no run {number}: `history` lists them")


def changes_of(number: int, dir: PathLike = ".") -> RunChanges:
    """They are kept in cache/.state, so a run from before that was rebuilt has none."""
    found: dict[CacheChange, list[str]] = {change: [] for change in CacheChange}
    run = find_run(number, dir)
    with FrontierView(Workspace(dir)) as view:
        for change, url in view.changes(run):
            found[change].append(url)
    return RunChanges(*(sorted(set(found[change])) for change in CacheChange))
