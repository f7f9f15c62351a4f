"""Where a workspace keeps things, and who may write to it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy from filelock import FileLock, Timeout

from homecrawl.errors import HomecrawlError, UsageError
lazy from homecrawl.settings import load_settings

PathLike = str | os.PathLike[str]

_LONGEST_SAVE_SECONDS = 60


class Busy(HomecrawlError):
    """Another process holds the workspace."""


class Workspace:
    """A folder with the user's files and a cache."""

    def __init__(self, folder: PathLike = ".") -> None:
        self.folder = Path(folder).expanduser().resolve()
        self.sites = self.folder / "sites.txt"
        self.filters = self.folder / "filters.txt"
        self.settings = self.folder / "homecrawl.toml"
        self.history = self.folder / "history.jsonl"
        self.cache = self.folder / "cache"
        self.previous = self.cache / "previous"
        self.state = self.cache / ".state"
        self.frontier = self.state / "frontier"
        self.hosts = self.frontier / "hosts"
        self.parsed = self.state / "parsed"
        self.held = self.state / "held"
        self.verdicts = self.state / "verdicts.tsv"

    def require_cache(self) -> None:
        if not self.cache.is_dir():
            raise UsageError(f"{self.folder} has no cache/: run `homecrawl crawl URL` there first")

    @contextmanager
    def lock(self, job: str, wait: float = 1.0) -> Iterator[None]:
        """Be the only `job` (such as "crawl") here. A killed holder leaves no stale lock."""
        self.state.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.state / f"{job}.lock")
        try:
            lock.acquire(timeout=wait)
        except Timeout:
            raise Busy(
                f"another {job} is running in {self.folder}: wait for it, or use another --dir"
            ) from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def indexing(self) -> Iterator[None]:
        """For a build or an export. A crawl holds the parsed pages for a moment at a time."""
        with self.lock("index"), self.lock("parser", wait=_LONGEST_SAVE_SECONDS):
            yield

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder for the holder of the index lock, on the cache's own disk. Its name is
        new, because a worker can outlive a killed build and still write to the old one."""
        folder = self.state / "scratch"
        shutil.rmtree(folder, ignore_errors=True)
        (own := folder / os.urandom(8).hex()).mkdir(parents=True)
        try:
            yield own
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def is_running(self, job: str) -> bool:
        if not (self.state / f"{job}.lock").exists():
            return False
        try:
            with self.lock(job, wait=0):
                return False
        except Busy:
            return True
        except OSError:  # the workspace is read-only
            return False

    def site(self, chosen: PathLike | None = None) -> Path:
        """The index folder: the chosen one, else the one in the settings, else site/."""
        if chosen is not None:
            return Path(chosen).expanduser().resolve()
        if not self.settings.exists():
            return self.folder / "site"
        return (self.folder / Path(load_settings(self.settings).index.out).expanduser()).resolve()
