"""history.jsonl: a line for each run, written as it starts so that a killed one shows too."""

from enum import StrEnum

import msgspec

from homecrawl import files
from homecrawl.workspace import Workspace


class RunType(StrEnum):
    """What a run asks for."""

    CRAWL = "crawl"  # what is not cached yet
    REFRESH = "refresh"  # also what is, conditionally
    FULL = "full"  # the same, unconditionally


class Outcome(StrEnum):
    """How a run ended."""

    RUNNING = "running"
    DONE = "done"
    UNFINISHED = "unfinished"  # some hosts or pages have to wait for a later run
    PAGE_BUDGET = "page budget"
    TIME_BUDGET = "time budget"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    KILLED = "killed"


class Run(msgspec.Struct):
    """One crawl, from its start to its end. The counts are of pages."""

    run: int
    started: str
    type: RunType = RunType.CRAWL
    outcome: Outcome = Outcome.RUNNING
    seconds: float = 0
    fetched: int = 0
    added: int = 0
    changed: int = 0
    removed: int = 0
    failed: int = 0
    refreshed: bool = False  # this run brought a refresh to its end
    deleted: bool = False  # by `history delete`

    @property
    def id(self) -> str:
        """Numbers alone would start again if the history were lost."""
        return f"{self.run} {self.started}"


def _lines(workspace: Workspace) -> list[Run | str]:
    """A line that cannot be read is kept as it is."""
    found: list[Run | str] = []
    for line in filter(str.strip, files.read_text(workspace.history).split("\n")):
        try:
            found.append(msgspec.json.decode(line, type=Run))
        except msgspec.DecodeError:
            found.append(line)
    return found


def read_runs(
    workspace: Workspace, latest: Run | None = None, is_running: bool = False
) -> list[Run]:
    """An unfinished run gets its counts from `latest`, which the frontier saves as a run goes."""
    runs = [line for line in _lines(workspace) if isinstance(line, Run)]
    for n, run in enumerate(runs):
        if run.outcome is Outcome.RUNNING:
            runs[n] = latest if latest and latest.id == run.id else run
            runs[n].outcome = (
                Outcome.RUNNING if is_running and n == len(runs) - 1 else Outcome.KILLED
            )
    return runs


def save_runs(workspace: Workspace, runs: list[Run]) -> None:
    """Write these runs over their lines, or at the end."""
    unsaved = {run.id: run for run in runs}
    lines = [unsaved.pop(r.id, r) if isinstance(r, Run) else r for r in _lines(workspace)]
    encoded = (
        line.encode() if isinstance(line, str) else msgspec.json.encode(line)
        for line in (*lines, *unsaved.values())
    )
    files.write_atomic(workspace.history, b"".join(line + b"\n" for line in encoded))
