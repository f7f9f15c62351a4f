"""`history`, `prune`, `export` and `schedule`."""

import sys
from argparse import Namespace

from homecrawl import api
from homecrawl.api import deleting, scheduling
from homecrawl.api.advice import plural
from homecrawl.cli.reports import print_json
from homecrawl.cli.terminal import Bar, command, say, show, size
from homecrawl.errors import UsageError

_COUNTS = ("fetched", "added", "changed", "removed", "failed")


def history(options: Namespace) -> int:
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


def prune(options: Namespace) -> int:
    with Bar() as bar:
        doomed = deleting.prune(options.dir, bool(options.yes), bar)
    for item in doomed:
        show(f"{item.url}  {item.reason}")
    amount = f"{plural(len(doomed), 'page')}, {size(sum(item.bytes for item in doomed))}"
    if not doomed:
        say("There is nothing to prune.")
    else:
        say(
            f"Deleted {amount}."
            if options.yes
            else f"{amount}. To delete them: {command('prune')} --yes"
        )
    return 0


def export(options: Namespace) -> int:
    if options.what == "warc" and options.format:
        raise UsageError("a WARC has its own format: leave --format out")
    if options.what == "warc" and not options.out and sys.stdout.isatty():
        raise UsageError("a WARC is not for a terminal: add --out pages.warc.gz")
    with Bar() as bar:
        count = api.export(
            options.what, dir=options.dir, format=options.format, out=options.out, progress=bar
        )
    say(f"Exported {plural(count, 'record' if options.what == 'warc' else options.what[:-1])}.")
    return 0


def schedule(options: Namespace) -> int:
    found = scheduling.schedule(options.at, options.dir, options.system)
    say(found.instructions)
    print(found.entry)
    return 0
