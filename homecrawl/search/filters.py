"""From `field:value` to the pages that it names."""

import re
from collections.abc import Callable
from contextlib import suppress

from homecrawl import words
from homecrawl.search.constants import DATE_PATTERN, NUMBER_PATTERN, SITE_PATTERN
from homecrawl.search.id_ranges import Ranges, united
from homecrawl.search.lookup import Lookup, pages_with
from homecrawl.search.query import QUOTES, Filter
from homecrawl.site_format import LANGUAGE_FIELD, SITE_FIELD

Test = Callable[[str], bool]  # of a field's value

# For each operator, the outcomes of comparing a value with the bound that pass.
_OPERATORS = {"": (0,), "=": (0,), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


def filtered_pages(lookup: Lookup, item: Filter) -> Ranges | None:
    """The pages that have the value. None if it is no value of the field's type."""
    index = lookup.index
    kind = index.fields[item.field]["type"]
    if item.field == SITE_FIELD:
        return _site_pages(lookup, item.value)
    if kind == "text":
        return _text_pages(lookup, item)
    if kind in ("integer", "float", "date"):
        test = _range_test(kind == "date", item.value)
    else:
        test = (
            _language_test(item.value) if item.field == LANGUAGE_FIELD else _text_test(item.value)
        )
    if test is None:
        return None
    return united(ranges for value, ranges in index.values(item.field) if test(value))


def _text_pages(lookup: Lookup, item: Filter) -> Ranges:
    clauses = [
        lookup.hashed(f"{item.field}:{term}", words.field_hash(item.field, term))
        for term in words.terms(item.value)
    ]
    lookup.index.read_whole([postings for clause in clauses for postings in clause])
    return united([page, page] for page in (pages_with(clauses) if clauses else ()))


def _text_test(typed: str) -> Test:
    wanted = words.fold(typed)
    return lambda value: words.fold(QUOTES.sub("", value).strip()) == wanted


def _language_test(typed: str) -> Test:
    """`fr` and `fr-ca` match each other. After `=`, a tag matches only itself."""
    wanted = language_tag(typed)
    if wanted.startswith("="):
        return lambda value: language_tag(value) == wanted[1:]
    return lambda value: (
        _is_within(language_tag(value), wanted) or _is_within(wanted, language_tag(value))
    )


def _is_within(tag: str, wider: str) -> bool:
    return f"{tag}-".startswith(f"{wider}-")


def language_tag(text: str) -> str:
    return words.fold(text).replace("_", "-")


def _range_test(is_date: bool, typed: str) -> Test | None:
    """For `5`, `<5`, `>=5`, `5..9`, `5..`, `..9` and `5-9`. A year or a month is a range too."""
    bound, compare = (
        (DATE_PATTERN, _compare_dates) if is_date else (NUMBER_PATTERN, _compare_numbers)
    )
    if found := re.fullmatch(f"([<>]?=?)({bound})", typed):
        limits = [(found[1], found[2])]
    elif found := (
        re.fullmatch(rf"({bound})?\.\.({bound})?", typed)
        or re.fullmatch(f"({bound})[-–]({bound})", typed)
    ):
        limits = [(sign, end) for sign, end in ((">=", found[1]), ("<=", found[2])) if end]
    else:
        return None
    if is_date:
        limits = [(sign, _padded_date(end)) for sign, end in limits]
    return lambda value: all(compare(value, end) in _OPERATORS[sign] for sign, end in limits)


def _padded_date(typed: str) -> str:
    return "-".join(part.zfill(2) for part in re.split("[-/]", typed))


def _compare_dates(value: str, bound: str) -> int:
    start = value[: len(bound)]
    return (start > bound) - (start < bound)


def _compare_numbers(value: str, bound: str) -> int:
    return (float(value) > float(bound)) - (float(value) < float(bound))


def _site_pages(lookup: Lookup, typed: str) -> Ranges:
    """A domain with its subdomains, or after `=` that host alone; and perhaps a path's start."""
    name, path = _site_parts(typed)

    def is_wanted(host: str) -> bool:
        if typed.startswith("="):
            return host == name
        return f".{host if ':' in name else host.partition(':')[0]}".endswith(f".{name}")

    hosts = [row for row in lookup.index.values(SITE_FIELD) if is_wanted(row[0])]
    if len(path) <= 1:
        return united(ranges for _, ranges in hosts)
    return united(
        ranges
        for segment in lookup.index.segments
        for host, _ in hosts
        for ranges in segment.pages_under(host + path)
    )


def _site_parts(typed: str) -> tuple[str, str]:
    """Host and path, both as a URL spells them but in lower case."""
    host, path = re.match(SITE_PATTERN, typed.lower()).groups()  # type: ignore[union-attr]  # it matches all
    if not host.isascii():
        with suppress(UnicodeError):
            host = host.encode("idna").decode()
    return host, re.sub(r"[^!-~]+", lambda m: f"%{m[0].encode(errors='replace').hex('%')}", path)
