"""`check`: test that queries find the pages that they should."""

import csv
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import Struct

from homecrawl import files, urls
from homecrawl.api.searching import open_index
from homecrawl.errors import UsageError
from homecrawl.site_format import FOLDER_ROOT
from homecrawl.workspace import PathLike

DEFAULT_RANK, RESULTS_READ = 3, 50

_SEPARATOR = r"""(?:^|(?<=[\s,;|>→"']))"""
_WHOLE_URL = re.compile(_SEPARATOR + r"https?://", re.IGNORECASE)
_SHORT_URL = re.compile(_SEPARATOR + r"(?:/|(?:[\w-]+(?:\.[\w-]+)+|localhost)(?::\d+)?/)")
_BEFORE_URL = re.compile(r"""(?:(?P<cells>[,;\t])|\||[-=]>|→|\s) *(?P<quote>["']?)\Z""")
_FILLING = " \t\xa0,;|\"'"


class _Parts(NamedTuple):
    query: str
    url: str
    rank: str


class Expectation(NamedTuple):
    """One line of the file: the query must find `url` among its first `within` results."""

    line: int
    query: str
    url: str
    within: int


class Check(Struct):
    """How one line fared."""

    line: int
    query: str
    url: str
    within: int
    rank: int | None  # None if it is not among the results that were read
    passed: bool
    first: str  # the URL of the first result, if there is one


def check(file: PathLike, dir: PathLike = ".", site: PathLike | None = None) -> list[Check]:
    """Run each query of the file against the index."""
    expectations, index, checks = read_expectations(Path(file)), open_index(dir, site), []
    for line, query, url, within in expectations:
        found = [result.url for result in index.search(query, max(within, RESULTS_READ)).results]
        rank = next((n for n, shown in enumerate(found, 1) if _is_same_page(url, shown)), None)
        passed = rank is not None and rank <= within
        checks.append(Check(line, query, url, within, rank, passed, next(iter(found), "")))
    return checks


def _is_same_page(typed: str, shown: str) -> bool:
    """The scheme, `www.`, a last slash and an anchor do not count. A path is on any host."""
    shown = urls.join(shown, FOLDER_ROOT) or shown  # the results of `index FOLDER` are paths
    wanted = urls.normalize(typed, shown) if typed.startswith("/") else urls.from_typed(typed)
    both = wanted, urls.normalize(shown)
    return len({url and unquote(urls.bare(url)).rstrip("/") for url in both}) == 1


def read_expectations(path: Path) -> list[Expectation]:
    if not (path := path.expanduser()).exists():
        raise UsageError(f"there is no file {path}")
    found: list[Expectation] = []
    parse: Callable[[str], _Parts] = _split_line
    for number, line in enumerate(files.read_text(path).split("\n"), 1):
        if not line.strip(_FILLING) or line.lstrip().startswith(("#", "sep=")):
            continue
        if not found and (by_columns := _table_with_header(line)):
            parse = by_columns
            continue
        try:
            found.append(_expectation(number, parse(line)))
        except (ValueError, csv.Error) as error:
            raise UsageError(f"{path.name} line {number}: {error}") from None
    if not found:
        raise UsageError(f"{path.name} has no line with a query and a URL")
    return found


def _expectation(line: int, parts: _Parts) -> Expectation:
    query, url, rank = (" ".join(part.split()) for part in parts)
    if not query or not url:
        raise ValueError("write a query and then its URL, as in: lost passport https://a.example/b")
    if not url.startswith("/") and urls.from_typed(url) is None:
        raise ValueError(f'"{url}" is not an http(s) URL')
    if not (number := re.fullmatch(r"([1-9][0-9]{0,2})(?:[.,]0+)?", rank or str(DEFAULT_RANK))):
        raise ValueError(f'"{rank}" is not a rank from 1 to 999')
    return Expectation(line, query, url, int(number[1]))


def _table_with_header(line: str) -> Callable[[str], _Parts] | None:
    """A reader for the rows, if this line names a spreadsheet's columns."""
    for delimiter in ",;\t|":
        names = [files.unquoted(name.strip()).lower() for name in line.split(delimiter)]
        if "query" in names and "url" in names:
            return partial(_split_row, names, delimiter)
    return None


def _split_row(names: list[str], delimiter: str, line: str) -> _Parts:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    row = dict(zip(names, cells, strict=False))
    return _Parts(row.get("query", ""), row.get("url", ""), row.get("rank", ""))


def _split_line(line: str) -> _Parts:
    """The last URL of the line divides it."""
    line = line.strip()
    line = files.unquoted(line) if line.count('"') == 2 else line  # as cmd's `echo` leaves it
    starts = [url.start() for url in _WHOLE_URL.finditer(line)]
    starts = starts or [url.start() for url in _SHORT_URL.finditer(line)]
    before = _BEFORE_URL.search(line, max(0, starts[-1] - 50), starts[-1]) if starts else None
    if not before:
        return _Parts(line, "", "")
    query, delimiter, quote = line[: before.start()], before["cells"] or "", before["quote"]
    query = query.strip(" \t\xa0,;|")
    # A spreadsheet quotes a cell only if it must, or else every cell. Other quotes make a phrase.
    inner = files.unquoted(query)
    if delimiter and inner != query and (quote or '""' in inner or delimiter in inner):
        query = inner.replace('""', '"')
    url, *rest = re.split(quote or rf"[\s|{delimiter}]", line[starts[-1] :], maxsplit=1)
    return _Parts(query, url, re.sub(r"(?:^|\s)# .*", "", "".join(rest)).strip(_FILLING))
