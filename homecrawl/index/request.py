"""What a build is asked to do, what its steps work with, and what it reports."""

import pickle
import time
from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, cast

import msgspec

from homecrawl.corpus.parsed.catalog import Catalog, Progress
from homecrawl.settings import IndexSettings
from homecrawl.workers.pool import Pool
lazy from homecrawl.index.tuning import Tuning

DEAD_SECONDS = 30 * 86_400  # how long a dead page's postings may stay in the site
_MANY_PAGES = 50_000


class BuildRequest(NamedTuple):
    """The caller's choices for one build."""

    out: Path
    settings: IndexSettings
    progress: Progress
    say: Callable[[str], None]
    compact: bool = False
    tuning: "Tuning | None" = None  # noqa: UP037 (NamedTuple would import it, and numpy with it)
    built_site: Path | None = None  # a folder of HTML files, to index in place of a cache


class Work(NamedTuple):
    """What every step of a build may use."""

    request: BuildRequest
    catalogs: Sequence[Catalog]
    pool: Pool
    state: Path  # kept for the next build
    scratch: Path  # deleted after this one

    @property
    def is_large(self) -> bool:
        return sum(catalog.listed for catalog in self.catalogs) >= _MANY_PAGES

    def set_aside[T](self, value: T) -> Callable[[], T]:
        """Returns a function that gives it back. A large build keeps it on disk meanwhile."""
        if not self.is_large:
            return lambda: value
        with (path := self.scratch / f"set-aside-{type(value).__name__}").open("wb") as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)

        def read() -> T:
            with path.open("rb") as file:
                return cast(T, pickle.load(file))

        return read

    def get_ready_for(self, step: Callable[..., object]) -> None:
        """A small build saves the workers' time to start, and a large one their memory."""
        if self.is_large:
            self.pool.retire_idle_workers()
        else:
            self.pool.prepare(step)


class BuildOutcome(StrEnum):
    """How a build ended."""

    BUILT = "built"
    UNCHANGED = "unchanged"
    STOPPED = "stopped"  # at the time budget, with its work saved


class BuildResult(msgspec.Struct):
    """The report of one build."""

    outcome: BuildOutcome
    out: str
    pages: int = 0
    unfetched: int = 0  # results known only by the links to them
    parsed: int = 0
    files: int = 0
    bytes: int = 0
    left_out: dict[str, int] = msgspec.field(default_factory=dict)
    notes: list[str] = msgspec.field(default_factory=list)
    to_retry: int = 0  # pages that failed for a cause that may pass: the next build tries again
    new_files: int = 0  # data files that the site did not have, and so have to be uploaded
    new_bytes: int = 0
    compacted: bool = False  # it was written whole, as a new base segment
    recent: int = 0  # results in the recent segment
    dead: int = 0  # outdated pages in the base
    compact_by: float | None = None  # a build after this time drops their postings


def has_passed(compact_by: float | None) -> bool:
    """A time too far ahead was set by a wrong clock, and counts as passed."""
    return compact_by is not None and not 0 < compact_by - time.time() <= DEAD_SECONDS
