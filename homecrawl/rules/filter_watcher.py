"""Notices when filters.txt is saved during a crawl."""

from collections.abc import Callable
from pathlib import Path

from homecrawl import files
from homecrawl.errors import UsageError
from homecrawl.rules.filters import Filters


class FilterWatcher:
    """Reads filters.txt again at each poll, and reports its bad lines."""

    def __init__(self, path: Path, filters: Filters, say: Callable[[str], None]) -> None:
        self._path, self._say = path, say
        self._seen = self._tried = filters.text

    def poll(self) -> Filters | None:
        """New rules, if there are good ones. A text counts once it is seen twice in a row, so a
        half-saved file is never used."""
        try:
            before, self._seen = self._seen, files.read_text(self._path)
        except OSError:  # an editor on Windows locks the file while it saves
            return None
        if before != self._seen or before == self._tried:
            return None
        self._tried = before
        try:
            return Filters(before)
        except UsageError as error:
            self._say(f"{error}. The last good rules stay.")
            return None
