"""Whether a page says anything that its site has not said before.

Each line counts twice: by its wording, and with its figures. Dates, times and echoes of the page's
own address are left out of both, because an endless calendar has those too.
"""

import json
import re
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote_plus

from homecrawl import urls
from homecrawl.crawl.frontier.tables import url_id
from homecrawl.crawl.learning.patterns import stable_id
from homecrawl.extract.page import Page
from homecrawl.kinds.outline import Role, lines_and_roles
from homecrawl.storage.database import Database

_MOST_LINES, _MOST_HEADLINES, _LONGEST_TEASER = 60, 200, 400
_LONG_LINE, _VERY_LONG_LINE = 200, 3000  # characters; such prose is taken as it stands
_DIGIT = re.compile(r"\d")
_WHEN = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:t[\d:.+z]+)?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?|\b\d[\d.,]* ?(?:ms|s|secs?|seconds)\b"
    r"|\b(?:[^\W\d]+,? )?\d\d?(?:st|nd|rd|th|\.)? (?:de )?[^\W\d]+\.?,? (?:de )?\d{4}\b"
    r"|\b(?:[^\W\d]+, )?[^\W\d]+\.? \d\d?(?:st|nd|rd|th)?,? \d{4}\b"
)
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|\w+")
_RANDOM_ID = re.compile(r"\b(?:(?=(?:[a-z]*+\d++[a-z]){2})\w{8,}|[0-9a-f-]{12,})\b")
_MONTH = re.compile(r"\b[^\W\d]+ (?:de )?(?:19|2[01])\d\d\b")  # or any word before a year
_CALENDAR_NUMBER = re.compile(r"0?\d|[1-4]\d|5[0-3]|(?:19|20|21)\d\d")  # a day, week or year


class Novelty(IntEnum):
    """The most that is new on a page."""

    NOTHING = 0
    ONE_NUMBER = 1  # which could be a counter
    ECHO = 2  # of its own address, as in "Notice 17" at /notice/17
    TEXT = 3  # words, or figures that no counter or calendar would give


class Passage(NamedTuple):
    """The hashes of a line's forms. None for a form of which nothing is left."""

    whole: int
    without_echoes: int | None
    wording: int | None  # its distinct words, without figures
    figures: int  # how many it has, with a fraction counting twice


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def passages(page: Page, parent_title: str = "") -> list[Passage]:
    """Of a page's own lines. A view of another page often echoes that page's title."""
    address = unquote_plus(page.url.partition("://")[2].partition("/")[2]).replace("_", " ")
    echoes = {*_tokens(address), *re.findall(r"\d+", address), *_tokens(parent_title)}
    echoes.update(_tokens(urls.hostname(page.url).partition(".")[0].lstrip("0123456789")))
    found = []

    def hashed(tokens: list[str]) -> int | None:
        return stable_id(" ".join(tokens)) if tokens else None

    for line in _fewer(_own_lines(page)):
        if len(line) > _VERY_LONG_LINE or (len(line) > _LONG_LINE and not _DIGIT.search(line)):
            found.append(Passage(value := stable_id(line), value, value, 0))
            continue
        steady = undated = line.lower()
        if _DIGIT.search(line):
            steady = _RANDOM_ID.sub(" ", _WHEN.sub(" ", steady))
            undated = _MONTH.sub(" ", steady)
        own = [token for token in _tokens(undated) if token not in echoes]
        words = sorted({token for token in own if not token[0].isdigit()})
        figures = sum(_weight(token) for token in own if token[0].isdigit())
        if whole := hashed(_tokens(steady)):
            found.append(Passage(whole, hashed(own), hashed(words), figures))
    return found


def _fewer(lines: list[str]) -> list[str]:
    """The middle of a long page counts as one line."""
    if len(lines) <= _MOST_LINES:
        return lines
    end = _MOST_LINES // 2
    return [*lines[:end], "\n".join(lines[end:-end]), *lines[-end:]]


def _own_lines(page: Page) -> list[str]:
    """The title and the main text, without links and the teasers under them."""
    headlines = tuple({link.text for link in page.links if len(link.text.split()) > 1})
    own, teasers, follows_headline = [page.title], list[str](), False
    for line, role in zip(*lines_and_roles(page), strict=True):
        is_headline = (
            role != Role.NAME and len(headlines) < _MOST_HEADLINES and line.startswith(headlines)
        )
        if role in (Role.TEXT, Role.NAME):
            is_teaser = (is_headline or follows_headline) and role == Role.TEXT
            (teasers if is_teaser and len(line) <= _LONGEST_TEASER else own).append(line)
        follows_headline = is_headline and role == Role.LINK
    # One such line is more likely the page's text, under a link to its section.
    return list(dict.fromkeys(own + teasers if len(teasers) == 1 else own))


def _weight(figure: str) -> int:
    if _CALENDAR_NUMBER.fullmatch(figure):
        return 0
    return 1 if re.fullmatch(r"\d+(?:,\d{3})*", figure) else 2


class SeenPassages:
    """The passages of the pages that the crawl has judged, each with the first page to have it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, url: str, found: list[Passage]) -> Novelty:
        """Take in a page's passages, and tell what was new among them."""
        site, page = stable_id(urls.domain(urls.hostname(url))), url_id(url)
        forms = (form for p in found for form in (p.whole, p.without_echoes, p.wording))
        rows = {form ^ site for form in forms if form is not None}
        sql = """SELECT hash FROM passages
            WHERE page != ? AND hash IN (SELECT value FROM json_each(?))"""
        rows -= {row for (row,) in self._database.all(sql, (page, json.dumps(list(rows))))}
        sql = "INSERT OR IGNORE INTO passages VALUES (?, ?)"
        self._database.write_many(sql, [(row, page) for row in rows])
        new = {row ^ site for row in rows}
        new_lines = [passage for passage in found if passage.whole in new]
        own = [passage for passage in new_lines if passage.without_echoes in new]
        if any(p.wording in new for p in own) or sum(p.figures for p in own) > 1:
            return Novelty.TEXT
        if len(own) < len(new_lines):
            return Novelty.ECHO
        return Novelty.ONE_NUMBER if own else Novelty.NOTHING
