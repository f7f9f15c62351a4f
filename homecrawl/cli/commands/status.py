"""`status`: show how the crawl stands."""

from argparse import ArgumentParser, Namespace

from homecrawl.api import status as status_api
from homecrawl.api.status import BrokenLink, Status, Trap, Weight
from homecrawl.cli.arguments import add_switch
from homecrawl.cli.terminal import command, plural, print_json, show, show_section, size

_SHOWN = 10

EXAMPLE = "--done"


def add_flags(parser: ArgumentParser) -> None:
    add_switch(parser, "--json", "print JSON")
    add_switch(parser, "--done", "print nothing; exit 0 only if nothing is left to fetch")


def run(options: Namespace) -> int:
    if options.done:
        return 0 if status_api.is_done(options.dir) else 1
    found = status_api.status(options.dir)
    if options.json:
        print_json(found)
    else:
        _show_totals(found)
        _show_lines_to_paste(found)
        _show_problems(found)
    return 0


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _show_totals(found: Status) -> None:
    if found.running:
        show("A crawl is running.")
    else:
        show(
            "Nothing is left to fetch."
            if found.done
            else f"There is more to do: {command('crawl')}"
        )
    for state, count in found.counts.items():
        reasons = f" ({_counted(found.reasons[state])})" if state in found.reasons else ""
        show(f"{count:>11,} {state}{reasons}")
    if found.brought:
        show(f"The requests brought: {_counted(found.brought)}")
    if found.kinds:
        show(f"Kinds of page in the last build: {_counted(found.kinds)}")
    if found.variant_groups:
        show(f"Groups of variants in the last build: {found.variant_groups:,}")
    show("Disk: " + ", ".join(f"{name} {size(count)}" for name, count in found.disk.items()))
    show_section("Hosts that wait for a later run", found.waiting_hosts)
    show_section("Hosts that are closed to the crawl", found.closed_hosts)


def _show_lines_to_paste(found: Status) -> None:
    for name, weights in (("hosts", found.hosts), ("paths", found.paths)):
        show_section(f"Heaviest {name}, each as a line for filters.txt", map(_weight_line, weights))
    show_section(
        "Heaviest files, each as a line for filters.txt",
        (f"{file.filter}  # {size(file.bytes)}" for file in found.files),
    )
    show_section("Put off (write `allow` for `exclude` to overrule)", map(_trap_lines, found.traps))
    show_section("Most-linked domains outside the scope", found.left_out)


def _weight_line(weight: Weight) -> str:
    line = f"{weight.filter}  # {size(weight.bytes)}, {plural(weight.pages, 'page')}"
    return f"{line}, {weight.queued:,} queued" if weight.queued else line


def _trap_lines(trap: Trap) -> str:
    heading = f"# {trap.pattern}: {plural(trap.parked, 'URL')}; {trap.evidence}"
    if trap.filter:
        return f"{heading}\n  {trap.filter}  # hits {plural(trap.hits, 'URL')}"
    return f"{heading}\n  # Excluding them would hit content too. To fetch them: {trap.allow}"


def _with_more(heading: str, count: int) -> str:
    return f"{heading} (--json has more)" if count > _SHOWN else heading


def _show_problems(found: Status) -> None:
    show_section(
        _with_more(
            f"Refreshes kept the copies of {plural(found.findings, 'page')}, having found",
            found.findings,
        ),
        (f"{finding.url}  {finding.found}" for finding in found.finding_examples[:_SHOWN]),
    )
    show_section(
        _with_more("Broken links", len(found.broken_links)),
        map(_broken_lines, found.broken_links[:_SHOWN]),
    )
    show_section(
        f"Empty without JavaScript: {plural(found.need_javascript, 'page')}. "
        f"Try: {command('crawl')} --render",
        found.need_javascript_examples,
    )


def _broken_lines(link: BrokenLink) -> str:
    lines = "\n      on ".join([f"{link.url} ({link.reason})", *link.linked_from])
    more = link.pages - len(link.linked_from)
    return f"{lines} and {more:,} more" if more > 0 else lines
