"""`search`: search in the terminal."""

import io
import json
import sys
from argparse import ArgumentParser, Namespace

from homecrawl.api.searching import MOST_CHARACTERS, MOST_WORDS, Answer, Result, open_index
from homecrawl.cli.arguments import add_switch, unshielded, whole_number
from homecrawl.cli.terminal import (
    BOLD,
    DIM,
    GREEN,
    YELLOW,
    safe,
    styled,
    uses_colour,
)
from homecrawl.errors import UsageError

_FACET_VALUES = 8

EXAMPLE = "lost passport site:gov.jm"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("query", nargs="*", help='words, "phrases", -word, site:host, field:value')
    parser.add_argument(
        "--limit", type=whole_number, default=10, metavar="N", help="results to show (10)"
    )
    parser.add_argument("--site", metavar="DIR", help="the index to use (site/)")
    add_switch(parser, "--json", "print a line of JSON for each query")
    add_switch(parser, "--batch", "read one query a line from stdin")
    add_switch(parser, "--explain", "show why each page ranks where it does")


def run(options: Namespace) -> int:
    if bool(options.query) == bool(options.batch):
        raise UsageError("give either words to search for, or --batch with queries on stdin")
    searcher = open_index(options.dir, options.site)
    if options.batch and isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    typed = " ".join(map(unshielded, options.query))
    for query in (line.rstrip("\r\n") for line in sys.stdin) if options.batch else [typed]:
        answer = searcher.search(
            query.encode(errors="replace").decode(), options.limit, bool(options.explain)
        )
        if options.json:
            print(
                json.dumps(answer._asdict() | {"results": list(map(_as_json, answer.results))}),
                flush=True,
            )
        else:
            print_answer(answer)
    return 0


def _as_json(result: Result) -> dict[str, object]:
    return {
        name: value for name, value in result._asdict().items() if name != "explanation" or value
    }


def print_answer(answer: Answer) -> None:
    count = f"{answer.total:,} result{'s' * (answer.total != 1)}" if answer.total else "No results"
    count = count if answer.total_exact or not answer.total else f"About {count}"
    instead = f' (corrected from "{answer.query}")' if answer.corrected else ""
    print(styled(f'{count} for "{(answer.corrected or answer.query)[:200]}"{instead}', DIM))
    if answer.truncated:
        print(
            styled(
                f"Only the first {MOST_WORDS} words, within {MOST_CHARACTERS:,} characters, count.",
                DIM,
            )
        )
    for name, values in answer.facets.items():
        shown = [
            f"{value} ({n:,}{'' if answer.facets_exact else '+'})"
            for value, n in values[:_FACET_VALUES]
        ]
        if len(shown) > 1:
            print(styled(f"{name}: {', '.join(shown)}{', …' * (len(values) > _FACET_VALUES)}", DIM))
    for place, result in enumerate(answer.results, 1):
        section = f" › {result.section}" if result.section else ""
        print(f"\n{place:>2}. {styled(result.name, BOLD)}{safe(section)}")
        notes = [f"{name}: {', '.join(values)}" for name, values in result.fields.items()]
        notes += ["Not crawled: found by the links to it"] * result.unfetched
        notes += [f"Missing: {', '.join(result.missing)}"] * bool(result.missing)
        lines = [styled(result.url, GREEN), _marked(result.marked), styled(" · ".join(notes), DIM)]
        lines += [safe(line) for line in result.explanation] + [f"{result.score:>7} in all"] * bool(
            result.explanation
        )
        print(*(f"    {line}" for line in lines if line), sep="\n")
    print(flush=True)


def _marked(parts: list[str]) -> str:
    def mark(part: str) -> str:
        return styled(part, YELLOW) if uses_colour() else f"*{safe(part)}*"

    return "".join(mark(part) if n % 2 else safe(part) for n, part in enumerate(parts))
