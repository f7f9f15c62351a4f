"""`history`: list the runs, or undo one."""

import sys
from argparse import ArgumentParser, Namespace

from homecrawl.api import deleting
from homecrawl.cli.arguments import add_switch, whole_number
from homecrawl.cli.terminal import (
    plural,
    print_json,
    say,
    show,
)
from homecrawl.errors import UsageError

_COUNTS = ("fetched", "added", "changed", "removed", "failed")

EXAMPLE = "delete 3"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=("delete",), help="delete the pages that run N added"
    )
    parser.add_argument("number", nargs="?", type=whole_number, metavar="N")
    add_switch(parser, "--json", "print a line of JSON for each run")
    add_switch(parser, "--yes", "delete, without asking")


def run(options: Namespace) -> int:
    if options.action:
        return _delete_run(options)
    runs = deleting.runs(options.dir)
    if options.json:
        for run in runs:
            print_json(run)
    elif not runs:
        say("There has been no crawl here yet.")
    else:
        show(
            f"run  {'started (UTC)':<18}{'type':<9}{'outcome':<12}{'seconds':>9}"
            + "".join(f"{n:>9}" for n in _COUNTS)
        )
        for run in runs:
            counts = "".join(f"{getattr(run, name):>9,}" for name in _COUNTS)
            started = run.started[:16].replace("T", " ")
            line = f"{run.run:>3}  {started:<18}{run.type:<9}{run.outcome:<12}"
            line += f"{run.seconds:>9,.0f}{counts}"
            show(line + "  (pages deleted)" * run.deleted)
    return 0


def _delete_run(options: Namespace) -> int:
    if options.number is None:
        raise UsageError("say which run, as in `history delete 3`")

    def confirm(count: int) -> bool:
        if not options.yes:
            say(f"Delete the {plural(count, 'page')} that run {options.number} added? [y/N]")
        return options.yes or sys.stdin.readline().strip().lower() in ("y", "yes")

    if (count := deleting.delete_run(options.number, options.dir, confirm)) is None:
        say("Nothing was deleted. To delete without being asked, add --yes.")
        return 1
    say(
        f"Deleted {plural(count, 'page')}. "
        "A crawl fetches them again unless sites.txt or filters.txt bars them."
    )
    return 0
