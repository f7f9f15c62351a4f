"""`update`: refresh, index and publish."""

import time
from argparse import ArgumentParser, Namespace

from homecrawl.api import updating
from homecrawl.cli.commands import crawl, index
from homecrawl.cli.terminal import (
    INTERRUPTED,
    Bar,
    say,
)

EXAMPLE = "--max-seconds 3600"


def add_flags(parser: ArgumentParser) -> None:
    crawl.add_pace_flags(parser)
    index.add_output_flags(parser)


def run(options: Namespace) -> int:
    result = updating.update(
        options.dir,
        out=options.out,
        jobs=options.jobs,
        offline=options.offline,
        say=say,
        watcher=_Terminal(),
        **crawl.pace_arguments(options),
    )
    if result.published:
        say("Published.")
    return INTERRUPTED if result.interrupted else 0


class _Terminal(updating.Watcher):
    """Shows each stage as its own command does."""

    def crawl(self, stage: updating.CrawlStage) -> updating.CrawlResult:
        with crawl.watched_crawl() as (cancel, progress):
            result = stage(cancel=cancel, progress=progress)
            progress(result.counts)
        crawl.report(result)
        return result

    def build(self, stage: updating.BuildStage) -> updating.BuildResult:
        began = time.monotonic()
        with Bar() as bar:
            result = stage(progress=bar)
        index.report(result, time.monotonic() - began)
        return result
