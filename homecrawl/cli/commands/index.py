"""`index`: build the search site from the cache."""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from homecrawl.api.indexing import BuildOutcome, BuildResult, build
from homecrawl.cli.arguments import add_switch, seconds, whole_number
from homecrawl.cli.terminal import (
    Bar,
    command,
    plural,
    quoted,
    say,
    size,
)

EXAMPLE = "--out public/search"


def add_flags(parser: ArgumentParser) -> None:
    add_output_flags(parser)
    add_switch(parser, "--compact", "write the whole index anew, not just what changed")
    parser.add_argument(
        "--from",
        dest="sources",
        action="append",
        default=[],
        metavar="WORKSPACE",
        help="repeatable",
    )
    parser.add_argument(
        "--max-seconds", type=seconds, metavar="S", help="stop after S seconds, with work saved"
    )


def add_output_flags(parser: ArgumentParser) -> None:
    """The flags that `run` and `update` share."""
    parser.add_argument("--out", metavar="DIR", help="where to write the site (site/)")
    parser.add_argument("--jobs", type=whole_number, metavar="N", help="worker processes (up to 4)")
    add_switch(parser, "--offline", "write a form that also opens from disk")


def run(options: Namespace) -> int:
    result = run_index(options, options.sources, options.max_seconds, bool(options.compact))
    if result.outcome != BuildOutcome.STOPPED:
        where = f" --dir {quoted(options.dir)}" if options.dir != "." else ""
        where = f" --site {quoted(options.out)}" if options.out else where
        say(f"Next: {command('search')}{where} WORDS, or {command('serve')}{where}")
    return 0


def run_index(
    options: Namespace,
    sources: Sequence[str] = (),
    max_seconds: float | None = None,
    compact: bool = False,
) -> BuildResult:
    """Build with a progress bar and a summary."""
    began = time.monotonic()
    with Bar() as bar:
        result = build(
            options.dir,
            out=options.out,
            sources=sources,
            jobs=options.jobs,
            max_seconds=max_seconds,
            offline=options.offline,
            compact=compact,
            progress=bar,
            say=say,
        )
    report(result, time.monotonic() - began)
    return result


def report(result: BuildResult, took: float) -> None:
    """Print the summary of a build that took so many seconds."""
    if result.outcome == BuildOutcome.STOPPED:
        say("Stopped at the time budget, with the work saved. Run it again to go on.")
        return
    pages = plural(result.pages, "page")
    if result.outcome == BuildOutcome.UNCHANGED:
        say(f"Nothing has changed: {result.out} has {pages}.")
    else:
        if result.unfetched:
            pages += f" and {result.unfetched:,} known only by their links"
        files = f"{result.files:,} files, {size(result.bytes)}"
        say(f"Indexed {pages} in {took:,.1f} s: {result.out} ({files}).")
    if result.outcome == BuildOutcome.BUILT and not result.compacted:
        say(f"New to upload: {plural(result.new_files, 'data file')}, {size(result.new_bytes)}.")
    if result.left_out:
        counts = (f"{count:,} {reason}" for reason, count in result.left_out.items())
        say(f"Left out: {', '.join(counts)}.")
    for note in result.notes:
        say(note)
