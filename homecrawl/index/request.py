"""What a build is asked to do, what its steps work with, and what it reports."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from homecrawl.corpus.catalog import Catalog, Progress
from homecrawl.settings import IndexSettings
from homecrawl.workers.pool import Pool

if TYPE_CHECKING:  # it loads numpy, which a build with nothing to do can go without
    from homecrawl.index.tuning import Tuning


class BuildRequest(NamedTuple):
    """The caller's choices for one build."""

    out: Path
    settings: IndexSettings
    progress: Progress
    say: Callable[[str], None]
    tuning: "Tuning | None" = None


class Work(NamedTuple):
    """What every step of a build may use."""

    request: BuildRequest
    catalogs: Sequence[Catalog]
    pool: Pool
    state: Path  # kept for the next build
    scratch: Path  # deleted after this one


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
