"""`update`: refresh, index and publish, as a scheduler would."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from homecrawl.api import build_choices
from homecrawl.api.crawling import CrawlResult, crawl
from homecrawl.api.history import runs
from homecrawl.api.indexing import BuildResult, build
from homecrawl.crawl import history
from homecrawl.errors import HomecrawlError
from homecrawl.rules.publication import check_output_folder
from homecrawl.settings import load_settings
from homecrawl.workspace import PathLike, Workspace

__all__ = ["BuildResult", "CrawlResult", "UpdateResult", "Watcher", "update"]

CrawlStage = Callable[..., CrawlResult]
BuildStage = Callable[..., BuildResult]

_FULL_EVERY = 7 * 24 * 3600 - 3600  # an hour short, so that a daily job's jitter costs no day


@dataclass
class UpdateResult:
    """What each stage of an update did."""

    crawls: list[CrawlResult] = field(default_factory=list)  # one for each workspace refreshed
    build: BuildResult | None = None
    published: bool = False
    interrupted: bool = False


class Watcher:
    """Runs each stage of an update. A subclass can pass it `progress`, and show its result."""

    def crawl(self, stage: CrawlStage) -> CrawlResult:
        result = stage()
        if result.error:
            raise HomecrawlError(result.error)
        return result

    def build(self, stage: BuildStage) -> BuildResult:
        return stage()


def update(
    dir: PathLike = ".",
    *,
    out: PathLike | None = None,
    jobs: int | None = None,
    offline: bool | None = None,
    full: bool = False,
    max_seconds: float | None = None,
    say: Callable[[str], None] = lambda _: None,
    watcher: Watcher | None = None,
    **crawl_arguments: Any,
) -> UpdateResult:
    """Refresh each workspace that the site was built from, build it as before, and publish it."""
    home, watcher, result = Workspace(dir), watcher or Watcher(), UpdateResult()
    site = home.site(out)
    choices = build_choices.recall(home, site)
    sources = [Workspace(home.folder / source) for source in choices.sources]
    for source in sources:
        source.require_cache()
    check_output_folder(site, [home, *sources])  # now, and not after hours of crawling
    # A source without start URLs has a cache that another script fills.
    crawled = [source for source in sources if source.sites.exists()] if sources else [home]
    failures, began = [], time.monotonic()
    for done, source in enumerate(crawled):
        if sources:
            say(f"Refreshing {source.folder}")
        stage = partial(
            crawl,
            dir=source.folder,
            refresh=True,
            due_only=not full,
            full=full or is_full_due(source.folder, time.time()),
            max_seconds=_share(max_seconds, time.monotonic() - began, len(crawled) - done),
            say=say,
            **crawl_arguments,
        )
        try:
            result.crawls.append(watcher.crawl(stage))
        except HomecrawlError as error:  # one source's outage must not hold back the others
            if len(crawled) == 1:
                raise
            failures.append(f"{source.folder}: {error}")
            continue
        if result.crawls[-1].outcome == "interrupted":
            result.interrupted = True
            return result
    result.build = watcher.build(
        partial(
            build,
            home.folder,
            out=site,
            sources=[source.folder for source in sources],
            jobs=jobs,
            offline=choices.offline if offline is None else offline,
            say=say,
        )
    )
    result.published = result.build.outcome != "stopped" and publish(dir, site)
    if failures:
        raise HomecrawlError(f"the site is built, but a refresh failed. {'; '.join(failures)}")
    return result


def _share(budget: float | None, spent: float, crawls_left: int) -> float | None:
    """The next crawl's part of a time budget. It is never 0, which means no limit."""
    return max((budget - spent) / crawls_left, 0.001) if budget else budget


def is_full_due(dir: PathLike, now: float) -> bool:
    """Whether every page was last fetched unconditionally seven days ago or more."""
    # A run that was made while the clock was ahead must not put off every later one.
    found = [run for run in runs(dir) if datetime.fromisoformat(run.started).timestamp() <= now]
    last = next(
        (r for r in reversed(found) if r.refreshed and r.type == history.RunType.FULL),
        found[0] if found else None,
    )
    return (
        last is not None and now - datetime.fromisoformat(last.started).timestamp() >= _FULL_EVERY
    )


def publish(dir: PathLike, site: Path) -> bool:
    """Run the user's publish command, if there is one. The site's path goes in the environment,
    so nothing is ever pasted into the command."""
    workspace = Workspace(dir)
    if not (command := load_settings(workspace.settings).update.publish):
        return False
    environment = os.environ | {"HOMECRAWL_SITE": str(site)}
    sys.stderr.flush()
    if code := subprocess.call(command, shell=True, cwd=workspace.folder, env=environment):
        raise HomecrawlError(
            f"the publish command failed with exit code {code}; the index is built"
        )
    return True
