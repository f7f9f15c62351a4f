"""`index`: build the search site from the cache."""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from homecrawl.api.indexing import BuildOutcome, BuildResult, build, build_folder
from homecrawl.cli.arguments import add_switch, seconds, whole_number
from homecrawl.cli.terminal import (
    Bar,
    command,
    plural,
    quoted,
    say,
    size,
)
from homecrawl.errors import UsageError

EXAMPLE = "--out public/search"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", metavar="FOLDER", help="a built site, to index in place of the cache"
    )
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
    if options.folder is not None:
        return _run_on_folder(options)
    result = run_index(options, options.sources, options.max_seconds, bool(options.compact))
    if result.outcome != BuildOutcome.STOPPED:
        where = f" --dir {quoted(options.dir)}" if options.dir != "." else ""
        where = f" --site {quoted(options.out)}" if options.out else where
        say(f"Next: {command('search')}{where} WORDS, or {command('serve')}{where}")
    return 0


def _run_on_folder(options: Namespace) -> int:
    if options.sources:
        raise UsageError("give either a FOLDER of HTML files or --from WORKSPACE, not both")
    began = time.monotonic()
    with Bar() as bar:
        result = build_folder(
            options.folder,
            dir=options.dir if options.has_dir else None,
            out=options.out,
            jobs=options.jobs,
            max_seconds=options.max_seconds,
            offline=options.offline,
            compact=bool(options.compact),
            progress=bar,
            say=say,
        )
    report(result, time.monotonic() - began)
    if result.outcome != BuildOutcome.STOPPED:
        say(f"To try it: {command('serve')} --site {quoted(result.out)}")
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
