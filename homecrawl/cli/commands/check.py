"""`check`: test that queries find the pages that they should."""

from argparse import ArgumentParser, Namespace

from homecrawl.api import checking
from homecrawl.cli.arguments import add_switch
from homecrawl.cli.terminal import plural, print_json, say, show

EXAMPLE = "searches.txt"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="lines of QUERY URL, or QUERY URL RANK")
    parser.add_argument("--site", metavar="DIR", help="the index to use (site/)")
    add_switch(parser, "--json", "print a line of JSON for each query")


def run(options: Namespace) -> int:
    checks = checking.check(options.file, options.dir, options.site)
    for check in checks:
        if options.json:
            print_json(check)
        else:
            show(_describe(check))
    failed = sum(not check.passed for check in checks)
    say(f"{len(checks) - failed:,} of {plural(len(checks), 'check')} passed.")
    return 1 if failed else 0


def _describe(check: checking.Check) -> str:
    rank = f"rank {check.rank}" if check.rank else "not found"
    line = f"{rank:<10}{check.query} -> {check.url}"
    if check.passed:
        return f"ok    {line}"
    first = f"the first result is {check.first}" if check.first else "there are no results"
    return f"FAIL  {line}\n      line {check.line} wants it in the top {check.within}; {first}"
