"""What the page can ask for. Each call takes one text and gives something that can be JSON."""

import threading
from collections.abc import Callable

from homecrawl.api import overview, searching, status, steering, why
from homecrawl.errors import UsageError
from homecrawl.workspace import PathLike

_RESULTS_SHOWN = 10


class Calls:
    """The calls for one workspace, by name."""

    def __init__(self, dir: PathLike) -> None:
        self._dir = dir
        self._added: list[str] = []  # the lines that this dashboard wrote, and can take back
        self._editing = threading.Lock()
        self.by_name: dict[str, Callable[[str], object]] = {
            "overview": lambda _: overview.overview(dir),
            "status": lambda _: status.status(dir, thorough=False),
            "host": lambda name: overview.host_parts(name, dir),
            "why": lambda url: why.why(url, dir),
            "search": self._search,
            "preview": lambda line: steering.preview_rule(line, dir),
            "added": lambda _: self._added,
            "add": self._add,
            "undo": self._undo,
        }

    def _search(self, query: str) -> object:
        return searching.search(query, dir=self._dir, limit=_RESULTS_SHOWN, explain=True).as_json()

    def _add(self, line: str) -> list[str]:
        with self._editing:
            if steering.add_rule(line, self._dir):
                self._added.append(line.strip())
            return list(self._added)

    def _undo(self, line: str) -> list[str]:
        with self._editing:
            if line not in self._added:
                raise UsageError("the dashboard takes back only the lines that it added")
            is_removed = steering.remove_rule(line, self._dir)
            self._added.remove(line)
            if not is_removed:
                raise UsageError("that line has been edited or removed in filters.txt since")
            return list(self._added)
