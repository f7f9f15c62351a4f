"""history.jsonl: a line for each crawl, written as it starts so that a killed one shows too."""

import msgspec

from homecrawl import files
from homecrawl.storage.store import Store
from homecrawl.workspace import Workspace

RUNNING, KILLED, DONE = "running", "killed", "done"
CRAWL, REFRESH, FULL = "crawl", "refresh", "full"


class Run(msgspec.Struct):
    run: int
    started: str
    type: str = CRAWL
    outcome: str = RUNNING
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


def read_runs(workspace: Workspace, store: Store | None, is_running: bool = False) -> list[Run]:
    """An unfinished run gets its counts from the frontier, which saves them as it goes."""
    runs = [line for line in _lines(workspace) if isinstance(line, Run)]
    saved = store.load("run", Run) if store else None
    for n, run in enumerate(runs):
        if run.outcome == RUNNING:
            runs[n] = saved if saved and saved.id == run.id else run
            runs[n].outcome = RUNNING if is_running and n == len(runs) - 1 else KILLED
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
