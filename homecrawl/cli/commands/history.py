"""`history`: list the runs, show what one did, or undo one."""

import sys
from argparse import ArgumentParser, Namespace

from homecrawl.api import history
from homecrawl.cli.arguments import add_switch, whole_number
from homecrawl.cli.terminal import plural, print_json, say, show
from homecrawl.errors import UsageError
lazy from homecrawl.api import deleting

_COUNTS = ("fetched", "added", "changed", "removed", "failed")

EXAMPLE = "delete 3"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        metavar="N|delete",
        help="list the URLs that run N added, changed and removed; or delete the pages it added",
    )
    parser.add_argument("number", nargs="?", type=whole_number, metavar="N", help="after delete")
    add_switch(parser, "--json", "print JSON, a line for each run")
    add_switch(parser, "--yes", "delete, without asking")


def run(options: Namespace) -> int:
    if options.action == "delete" and options.number is not None:
        return _delete_run(options)
    if options.action is None:
        _list_runs(options)
    elif options.action.isdecimal() and options.number is None:
        _list_changes(int(options.action), options)
    else:
        raise UsageError("say which run, as in `history 3` or `history delete 3`")
    return 0


def _list_runs(options: Namespace) -> None:
    runs = history.runs(options.dir)
    if options.json:
        for run in runs:
            print_json(run)
    elif not runs:
        say("There has been no crawl here yet.")
    else:
        names = "".join(f"{name:>9}" for name in ("seconds", *_COUNTS))
        show(f"run  {'started (UTC)':<18}{'type':<9}{'outcome':<12}{names}")
        for run in runs:
            counts = "".join(f"{getattr(run, name):>9,.0f}" for name in ("seconds", *_COUNTS))
            started = run.started[:16].replace("T", " ")
            line = f"{run.run:>3}  {started:<18}{run.type:<9}{run.outcome:<12}{counts}"
            show(f"{line}  (pages deleted)" if run.deleted else line)


def _list_changes(number: int, options: Namespace) -> None:
    changes = history.changes_of(number, options.dir)._asdict()
    if options.json:
        return print_json(changes)
    for name, urls in changes.items():
        for url in urls:
            show(f"{name:<8}{url}")
    if not any(changes.values()):
        run = history.find_run(number, options.dir)
        did_something = run.added or run.changed or run.removed
        say(
            f"The URLs of run {number} are not on record."
            if did_something
            else f"Run {number} changed nothing."
        )
    return None


def _delete_run(options: Namespace) -> int:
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
