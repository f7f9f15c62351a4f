"""The parts of a line that vary from one request to the next, or with the address asked for."""

import re
from functools import lru_cache
from urllib.parse import unquote

from zlib_ng.zlib_ng import crc32

from homecrawl import urls

_CLOCK = r"\d\d?:\d\d:\d\d(?:\.\d+)?"
_REQUEST_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=[a-f]*\d)[0-9a-f]{12,}"
_CLOCK_OR_ID = re.compile(rf"\b(?:{_CLOCK}|{_REQUEST_ID}|\d{{10}}\.\d+)\b")
_CODE = r"\b(?=[a-z]*\d)(?:[a-z0-9]{14,}|[a-f0-9]{6,})\b"
_FIGURE = re.compile(rf"{_REQUEST_ID}|{_CODE}|(?<![a-z\d])\d+(?:[.,:]\d+)*")
# It starts with a plain digit, which the regex engine finds quickly.
_YEAR = r"[12](?<!\d.)(?:(?<=1)9|(?<=2)[01])\d\d(?!\d)"
YEAR = re.compile(_YEAR)
# A month's name is whatever word stands where one would.
DATE = re.compile(
    rf"{_YEAR}[-/.年] ?\d\d?(?:[-/.月] ?\d\d?)?[月日]?|\b(?:\d\d?[-/.]){{1,2}}{_YEAR}"
    rf"|\b(?:\w+,? )?\d\d?(?:\.|st|nd|rd|th)? (?:de |of )?\w+,? (?:de )?{_YEAR}"
    rf"|\b(?:\w+, )?\w+ (?:\d\d?(?:st|nd|rd|th)?,? |de )?{_YEAR}"
)
# As lists write it before a title, often without the year.
DAY_AND_MONTH = re.compile(rf"(?:\d\d?\.? [^\W\d]+|[^\W\d]+\.? \d\d?)(?:,? {_YEAR})?\s*[-–—:|·]\s*")
_COUNTER = re.compile(
    r"\d:\d\d:\d\d|visit(?:or|s|ed)|\bviews?\b|viewed|\bhits?\b|generated|session|\bago\b|besucher"
    r"|aufrufe|visiteur|visitas|просмотр",
    re.IGNORECASE,
)
_DIGIT = re.compile(r"\d")
_SHORTEST_ECHO, _LONGEST_COUNTER = 4, 120  # characters


def line_hash(line: str) -> int:
    return crc32(line.encode())


def echoes(url: str) -> list[str]:
    """The ways in which a page may repeat its own address, the longest first."""
    target = url[len(urls.origin(url)) :]
    name = unquote(urls.path(url).rstrip("/").rpartition("/")[2])
    forms = url, target, unquote(target), urls.path(url), name, re.sub("[-_]", " ", name)
    found = {form.lower() for form in forms if len(form) >= _SHORTEST_ECHO or "/" in form[:-1]}
    return sorted(found, key=lambda form: (-len(form), form))


def without_echoes(line: str, its_echoes: list[str]) -> str:
    """In lower case, without the page's address, a clock or a request's id. Figures stay."""
    line = line.lower()
    for echo in its_echoes:
        line = line.replace(echo, "")
    return _CLOCK_OR_ID.sub("", line)


@lru_cache(maxsize=1000)  # the same lines start and end many pages
def is_counter(line: str) -> bool:
    """Such as "Visitors: 10,482", or the time at which the page was made."""
    return len(line) <= _LONGEST_COUNTER and bool(_DIGIT.search(line) and _COUNTER.search(line))


def without_dates(line: str) -> str:
    """The search for a year is many times faster than that for a date."""
    return DATE.sub("", line) if YEAR.search(line) else line


def without_figures(line: str) -> str:
    return _FIGURE.sub("0", line.lower())
