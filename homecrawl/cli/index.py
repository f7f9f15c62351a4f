"""`index` and `update`."""

import time
from argparse import Namespace
from pathlib import Path

from homecrawl.api.indexing import build
from homecrawl.cli import INTERRUPTED
from homecrawl.cli.terminal import Bar, command, say, size
from homecrawl.index.build import STOPPED, UNCHANGED, BuildResult


def index(options: Namespace) -> int:
    if run_index(options, options.max_seconds).outcome != STOPPED:
        where = (
            f" --site {options.out}"
            if options.out
            else f" --dir {options.dir}" * (options.dir != ".")
        )
        say(f"Next: {command('search')}{where} WORDS, or {command('serve')}{where}")
    return 0


def run_index(options: Namespace, max_seconds: float | None = None) -> BuildResult:
    began = time.monotonic()
    with Bar() as bar:
        result = build(
            options.dir,
            out=options.out,
            sources=getattr(options, "sources", ()),
            jobs=options.jobs,
            max_seconds=max_seconds,
            offline=options.offline,
            progress=bar,
            say=say,
        )
    if result.outcome == STOPPED:
        say("Stopped at the time budget, with the work saved. Run it again to go on.")
        return result
    pages = f"{result.pages:,} page{'s' * (result.pages != 1)}"
    if result.outcome == UNCHANGED:
        say(f"Nothing has changed: {result.out} has {pages}.")
    else:
        linked = f" and {result.unfetched:,} known only by their links" * bool(result.unfetched)
        took = time.monotonic() - began
        say(
            f"Indexed {pages}{linked} in {took:,.1f} s: "
            f"{result.out} ({result.files:,} files, {size(result.bytes)})."
        )
    if result.left_out:
        say(
            "Left out: "
            + ", ".join(f"{count:,} {reason}" for reason, count in result.left_out.items())
            + "."
        )
    for note in result.notes:
        say(note)
    return result


def update(options: Namespace) -> int:
    from homecrawl.api import updating
    from homecrawl.cli.crawl import run_crawl

    options.refresh, options.full = (
        True,
        options.full or updating.is_full_due(options.dir, time.time()),
    )
    if run_crawl(options).outcome == "interrupted":
        return INTERRUPTED
    result = run_index(options)
    if result.outcome != STOPPED and updating.publish(options.dir, Path(result.out)):
        say("Published.")
    return 0
