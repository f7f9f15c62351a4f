"""Every command and flag."""

import argparse
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

from homecrawl import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number, 0 or more')
    return int(text)


def _seconds(text: str) -> float:
    try:
        if 0 <= float(text) <= 1e9:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f'"{text}" is not a number of seconds, such as 0.5 or 600')


def _switch(parser: _Parser, name: str, help: str) -> None:
    parser.add_argument(name, action="store_true", default=None, help=help)


def _pace(parser: _Parser) -> None:
    add = parser.add_argument
    add("--max-pages", type=_count, metavar="N", help="stop after fetching N pages")
    add("--max-seconds", type=_seconds, metavar="S", help="stop crawling after S seconds")
    add("--delay", type=_seconds, metavar="S", help="pause between requests to a host (0.5)")
    add("--per-host", type=_count, metavar="N", help="connections to each host (1)")
    add("--workers", type=_count, metavar="N", help="requests at once, over all hosts (32)")
    _switch(parser, "--render", "run each page's scripts in Chromium")
    _switch(parser, "--full", "refresh, downloading every page again")
    _switch(parser, "--accept-removals", "refresh, and remove vanished pages however many")


def _crawl(parser: _Parser) -> None:
    add = parser.add_argument
    add("urls", nargs="*", metavar="URL", help="a page, a sitemap, or with --as a folder")
    add("--scope", choices=("path", "host", "domain"), help="how much of the site (path)")
    add("--follow", action="append", default=[], metavar="DOMAIN", help="crawl this domain too")
    add("--depth", type=_count, metavar="N", help="links from a start URL (0: unlimited)")
    add("--hops", type=_count, metavar="N", help="links outside the scope (0)")
    add("--as", dest="as_url", metavar="URL", help="the public address of a preview or folder")
    add("--export", metavar="FILE", help="add pages to a .jsonl or .csv file as they arrive")
    _switch(parser, "--refresh", "look for changes in the cached pages")
    _pace(parser)


def _out(parser: _Parser) -> None:
    parser.add_argument("--out", metavar="DIR", help="where to write the site (site/)")
    parser.add_argument("--jobs", type=_count, metavar="N", help="worker processes (up to 4)")
    _switch(parser, "--offline", "write a form that also opens from disk")


def _index(parser: _Parser) -> None:
    _out(parser)
    add = parser.add_argument
    add(
        "--from",
        dest="sources",
        action="append",
        default=[],
        metavar="WORKSPACE",
        help="repeatable",
    )
    add("--max-seconds", type=_seconds, metavar="S", help="stop after S seconds, with work saved")


def _site(parser: _Parser) -> None:
    parser.add_argument("--site", metavar="DIR", help="the index to use (site/)")


def _search(parser: _Parser) -> None:
    parser.add_argument("query", nargs="*", help='words, "phrases", -word, site:host, field:value')
    parser.add_argument(
        "--limit", type=_count, default=10, metavar="N", help="results to show (10)"
    )
    _site(parser)
    _switch(parser, "--json", "print a line of JSON for each query")
    _switch(parser, "--batch", "read one query a line from stdin")
    _switch(parser, "--explain", "show why each page ranks where it does")


def _port(parser: _Parser) -> None:
    parser.add_argument("--port", type=_count, default=0, metavar="N", help="default: any free one")


def _status(parser: _Parser) -> None:
    _switch(parser, "--json", "print JSON")
    _switch(parser, "--done", "print nothing; exit 0 only if nothing is left to fetch")


def _url(parser: _Parser) -> None:
    parser.add_argument("url", metavar="URL")
    _switch(parser, "--json", "print JSON")


def _yes(parser: _Parser) -> None:
    _switch(parser, "--yes", "delete, without asking")


def _history(parser: _Parser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=("delete",), help="delete the pages that run N added"
    )
    parser.add_argument("number", nargs="?", type=_count, metavar="N")
    _switch(parser, "--json", "print a line of JSON for each run")


def _export(parser: _Parser) -> None:
    parser.add_argument("what", choices=("pages", "records", "links", "warc"))
    parser.add_argument(
        "--format", choices=("jsonl", "json", "csv"), help="default: by --out, or jsonl"
    )
    parser.add_argument("--out", metavar="FILE", help="default: stdout")


def _schedule(parser: _Parser) -> None:
    parser.add_argument("--at", default="03:00", metavar="HH:MM", help="the time of day (03:00)")
    parser.add_argument(
        "--system", choices=("cron", "launchd", "windows"), help="default: this one"
    )


class Command(NamedTuple):
    runs: str  # module.function in this package
    does: str
    example: str
    flags: Sequence[Callable[[_Parser], None]]


COMMANDS = {
    "crawl": Command(
        "crawl.crawl", "fetch pages into the cache, or go on", "https://example.com/docs/", [_crawl]
    ),
    "index": Command(
        "index.index", "build the search site from the cache", "--out public/search", [_index]
    ),
    "search": Command(
        "search.search", "search in the terminal", "lost passport site:gov.jm", [_search]
    ),
    "serve": Command("serve.serve", "preview the search page", "--port 8000", [_site, _port]),
    "run": Command(
        "serve.run", "crawl, index and serve", "https://example.com/", [_crawl, _out, _port]
    ),
    "demo": Command("serve.demo", "try it all on a small bundled site", "", [_port]),
    "update": Command(
        "index.update", "refresh, index and publish", "--max-seconds 3600", [_pace, _out]
    ),
    "status": Command("reports.status", "show how the crawl stands", "--done", [_status]),
    "why": Command("reports.why", "explain what became of a URL", "https://example.com/a", [_url]),
    "inspect": Command(
        "reports.inspect", "show what a cached page yields", "https://example.com/a", [_url]
    ),
    "history": Command(
        "manage.history", "list the runs, or undo one", "delete 3", [_history, _yes]
    ),
    "prune": Command(
        "manage.prune", "show or delete pages that are gone or left out", "--yes", [_yes]
    ),
    "export": Command(
        "manage.export", "write the pages for other tools", "records --out r.jsonl", [_export]
    ),
    "schedule": Command(
        "manage.schedule", "show the entry for a daily update", "--at 03:00", [_schedule]
    ),
}


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """Only the chosen command's parser is built."""
    arguments = list(arguments)
    if arguments[:1] == ["--dir"] and len(arguments) > 2:
        arguments = [arguments[2], *arguments[:2], *arguments[3:]]
    if not arguments or arguments[0] not in COMMANDS:
        _overview(arguments)
    name, command = arguments[0], COMMANDS[arguments[0]]
    example = f"example: homecrawl {name} {command.example}"
    parser = _Parser(
        f"homecrawl {name}", description=command.does, epilog=example, allow_abbrev=False
    )
    for add_flags in command.flags:
        add_flags(parser)
    parser.add_argument("--dir", default=".", help="the workspace (default: the current folder)")
    rest = arguments[1:]
    if name == "search":  # -milk is a word of the query; a leading space keeps it from being a flag
        rest = [
            f" {word}" if word[:1] == "-" and word[1:2] != "-" and word != "-h" else word
            for word in rest
        ]
    parse_rest = parser.parse_args if "--" in rest else parser.parse_intermixed_args
    return parse_rest(rest, argparse.Namespace(command=name))


def _overview(arguments: list[str]) -> NoReturn:
    first = arguments[0] if arguments else "--help"
    if first == "--version":
        print(f"homecrawl {__version__}")
    elif first in ("-h", "--help", "help"):
        print("usage: homecrawl COMMAND [--help]\n\nA search engine for one small machine.\n")
        print(*(f"  {name:<10}{command.does}" for name, command in COMMANDS.items()), sep="\n")
    else:
        _Parser("homecrawl").error(f"{first!r} is not a command: use one of {', '.join(COMMANDS)}")
    sys.exit(0 if arguments else 2)
