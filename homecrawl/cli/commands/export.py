"""`export`: write the pages for other tools."""

import sys
from argparse import ArgumentParser, Namespace

from homecrawl.api import exporting
from homecrawl.cli.terminal import (
    Bar,
    plural,
    say,
)
from homecrawl.errors import UsageError

EXAMPLE = "records --out r.jsonl"
_ROW_NAMES = {"pages": "page", "links": "link", "left-out": "URL"}


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("what", choices=exporting.EXPORTS)
    parser.add_argument(
        "--format", choices=("jsonl", "json", "csv"), help="default: by --out, or jsonl"
    )
    parser.add_argument("--out", metavar="FILE", help="default: stdout")


def run(options: Namespace) -> int:
    if options.what == "warc" and options.format:
        raise UsageError("a WARC has its own format: leave --format out")
    if options.what == "warc" and not options.out and sys.stdout.isatty():
        raise UsageError("a WARC is not for a terminal: add --out pages.warc.gz")
    with Bar() as bar:
        count = exporting.export(
            options.what, dir=options.dir, format=options.format, out=options.out, progress=bar
        )
    say(f"Exported {plural(count, _ROW_NAMES.get(options.what, 'record'))}.")
    return 0
