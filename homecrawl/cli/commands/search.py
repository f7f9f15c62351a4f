"""`search`: search in the terminal."""

import io
import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from homecrawl.api.searching import MOST_CHARACTERS, MOST_WORDS, Answer, Result, open_index
from homecrawl.cli.arguments import add_switch, unshielded, whole_number
from homecrawl.cli.terminal import (
    BOLD,
    DIM,
    GREEN,
    YELLOW,
    plural,
    safe,
    styled,
    uses_colour,
)
from homecrawl.errors import UsageError

_FACET_VALUES = 8

EXAMPLE = "lost passport site:gov.jm"


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "query", nargs="*", help='words, "phrases", -word, site:host, field:value, sort:-date'
    )
    parser.add_argument(
        "--limit", type=whole_number, default=10, metavar="N", help="results to show (10)"
    )
    parser.add_argument("--site", metavar="DIR", help="the index to use (site/)")
    parser.add_argument(
        "--language",
        default="",
        metavar="TAG",
        help="of translations, show this one (index.language)",
    )
    add_switch(parser, "--variants", "list each result's copies, translations and versions")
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
            query.encode(errors="replace").decode(),
            options.limit,
            bool(options.explain),
            language=options.language,
            variants=bool(options.variants),
        )
        if options.json:
            print(
                json.dumps(answer.as_json()),
                flush=True,
            )
        else:
            print_answer(answer)
    return 0


def print_answer(answer: Answer) -> None:
    for line in _heading(answer):
        print(styled(line, DIM))
    for place, result in enumerate(answer.results, 1):
        section = f" › {result.section}" if result.section else ""
        print(f"\n{place:>2}. {styled(result.name, BOLD)}{safe(section)}")
        print(*(f"    {line}" for line in _details(result) if line), sep="\n")
    print(flush=True)


def _heading(answer: Answer) -> Iterator[str]:
    count = plural(answer.total, "result") if answer.total else "No results"
    count = count if answer.total_exact else f"At least {count}"
    instead = f' (corrected from "{answer.query}")' if answer.corrected else ""
    yield f'{count} for "{(answer.corrected or answer.query)[:200]}"{instead}'
    if answer.exact_query:
        yield f"For just what you typed, search for: {answer.exact_query[:200]}"
    if answer.suggestion:
        yield f"Did you mean: {answer.suggestion[:200]}"
    yield from answer.problems
    if answer.truncated:
        yield f"Only the first {MOST_WORDS} words, within {MOST_CHARACTERS:,} characters, count."
    plus = "" if answer.facets_exact else "+"
    for name, values in answer.facets.items():
        shown = [f"{value} ({count:,}{plus})" for value, count in values[:_FACET_VALUES]]
        if len(values) > _FACET_VALUES:
            shown.append("…")
        if len(shown) > 1:
            yield f"{name}: {', '.join(shown)}"


def _details(result: Result) -> Iterator[str]:
    """The lines below a result's name."""
    yield styled(result.url, GREEN)
    yield styled(_joined(result.site_name, result.date, result.filetype.upper()), DIM)
    yield _marked(result.marked)
    for section in result.sections:
        if section.url != result.url:
            yield f"› {safe(section.name)}  {styled('#' + section.url.partition('#')[2], GREEN)}"
    notes = [f"{name}: {', '.join(values)}" for name, values in result.fields.items()]
    if result.pinned:
        notes.append("Pinned")
    if result.unfetched:
        notes.append("Not crawled: found by the links to it")
    if result.missing:
        notes.append(f"Missing: {', '.join(result.missing)}")
    if result.variant_count and not result.variants:
        notes.append(f"{plural(result.variant_count, 'other version')} (--variants)")
    yield styled(_joined(*notes), DIM)
    for variant in result.variants:
        facts = _joined(variant.lang, variant.site_name, variant.date)
        yield f"= {styled(variant.url, GREEN)}  {styled(facts, DIM)}".rstrip()
    yield from map(safe, result.explanation)
    if result.explanation:
        yield f"{result.score:>7} in all"


def _joined(*facts: str) -> str:
    return " · ".join(filter(None, facts))


def _marked(parts: list[str]) -> str:
    def mark(part: str) -> str:
        return styled(part, YELLOW) if uses_colour() else f"*{safe(part)}*"

    return "".join(mark(part) if n % 2 else safe(part) for n, part in enumerate(parts))
