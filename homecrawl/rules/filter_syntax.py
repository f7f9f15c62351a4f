"""Read the lines of filters.txt into rules. docs/filters.md describes them."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from homecrawl import urls
from homecrawl.errors import UsageError
from homecrawl.extract.file_types import ASSETS, KINDS
from homecrawl.files import content_lines, unquoted
from homecrawl.timed_patterns import check_pattern

_URL_KINDS = ("tld", "domain", "ext", "prefix", "contains", "suffix", "regex")
VERBS = {
    "exclude": _URL_KINDS,
    "include": _URL_KINDS,
    "hide": (*_URL_KINDS, "title"),
    "keep": _URL_KINDS,
    "allow": _URL_KINDS,
    "follow": ("domain", "tld"),
    "drop": ("param",),
}
_LISTS = ("tld", "domain", "ext", "param")
_EXTENSIONS = ASSETS | {*KINDS, "htm", "php", "asp", "aspx", "jsp", "js", "json", "csv"}
_EXTENSIONS |= {"md", "pl", "ps", "py", "rs", "sh"}  # each also a country's TLD
_TYPOGRAPHY = str.maketrans("‘’“”‐–—", "''\"\"---")
_HOST = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|[0-9a-f:]+")


class Rule(NamedTuple):
    """One value of one line. `value` is ready for comparing, and `text` is the line as typed."""

    verb: str
    kind: str
    value: str
    line: int
    text: str

    @property
    def meaning(self) -> tuple[str, str, str]:
        """Equal for two spellings of one rule."""
        return self.verb, self.kind, self.value

    def __str__(self) -> str:
        return f"filters.txt line {self.line}: {self.text}"


def parse_rules(text: str) -> Iterator[Rule]:
    for number, line in content_lines(text):
        try:
            verb, kind, values = _parse_line(unquoted(line))
            shown = " ".join(line.split())
            yield from [Rule(verb, kind, _clean(kind, value), number, shown) for value in values]
        except ValueError as error:
            raise UsageError(f"filters.txt line {number}: {error}") from error


def comparable_title(title: str) -> str:
    """A title without the differences that a person who types it would not notice."""
    folded = unicodedata.normalize("NFKC", title).casefold().translate(_TYPOGRAPHY)
    return " ".join(folded.split())


def _parse_line(line: str) -> tuple[str, str, list[str]]:
    verb, kind, value = [*line.split(None, 2), "", "", ""][:3]
    if verb.lower() not in VERBS:
        if kind:
            raise ValueError(_unknown("verb", verb, VERBS))
        return "exclude", _kind_of(verb), [verb]
    verb = verb.lower()
    kinds = VERBS[verb]
    if kind.lower() in kinds and value:
        kind = kind.lower()
    elif kind.lower() in kinds or not kind:
        raise ValueError(f'"{line}" needs a value: write {verb} {kind or "KIND"} VALUE')
    elif value or not set(kind) & set("./"):
        raise ValueError(_unknown("kind", kind, kinds))
    else:
        kind, value = _kind_of(kind, verb), kind
        if kind not in kinds:
            raise ValueError(f"{verb} takes {' or '.join(kinds)}")
    if kind in _LISTS:
        values = [unquoted(item) for item in re.split(r"[\s,;]+", unquoted(value)) if item]
        if not values:
            raise ValueError(f"{verb} {kind} needs a value")
        return verb, kind, values
    if kind not in ("regex", "title") and value == unquoted(value) and len(value.split()) > 1:
        raise ValueError(f"{kind} takes one value: use a line for each, or quotes around a space")
    return verb, kind, [value if kind == "regex" else unquoted(value)]


def _unknown(what: str, word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), list(known), 1)
    cure = f"did you mean {close[0]}?" if close else f"use one of {', '.join(known)}"
    return f'"{word}" is not a {what} here: {cure}'


def _kind_of(word: str, verb: str = "exclude") -> str:
    """The kind that a short form stands for."""

    def either(*spellings: str) -> ValueError:
        options = " or ".join(f'"{verb} {spelling}"' for spelling in spellings)
        return ValueError(f'"{word}" could mean more than one thing: write {options}')

    if word.startswith("/"):
        return "contains"
    if "/" in word or re.search(r":\d+$", word):
        return "prefix"
    name = word.lower().removeprefix("*").removeprefix(".")
    last, dotted = name.rpartition(".")[2], word.startswith((".", "*."))
    if "." not in word:
        raise either(f"contains {word}", f"domain {word}")
    if dotted and "." not in name:
        is_tld = urls.is_public_suffix(name)
        if is_tld and (name in _EXTENSIONS) != word.startswith("*"):
            raise either(f"tld .{name}", f"ext {name}")
        return "tld" if is_tld and word[0] == "." else "ext"
    if last in _EXTENSIONS and (len(last) > 2 or not urls.is_public_suffix(last)):
        if dotted:
            return "ext"
        raise either(f"suffix /{word}", f"domain {word}")
    return "domain"


def _clean(kind: str, value: str) -> str:
    """The value as it is compared, which for all but a regex is in lower case."""
    if not value:
        raise ValueError(f"{kind} needs a value")
    if kind == "regex":
        check_pattern(value)
        return value
    if kind == "title":
        if not (title := comparable_title(value)):
            raise ValueError("title needs a value")
        return title
    if kind in ("tld", "domain"):
        return _host(kind, value)
    if kind == "ext":
        if not re.fullmatch(r"\w+(?:\.\w+)*", name := value.lower().lstrip("*").lstrip(".")):
            raise ValueError(f'"{value}" is not a file extension')
        return name
    if "*" in (value := value.rstrip("*") if kind == "prefix" else value):
        raise ValueError(f"{kind} takes no * wildcard: use contains or regex")
    if kind == "prefix" and not value.startswith("/"):
        if (url := urls.from_typed(value)) is None:
            raise ValueError(f'"{value}" is not the start of an http(s) URL')
        value = urls.bare(url)
    return unquote(value).lower()


def _host(kind: str, value: str) -> str:
    typed = value.removeprefix("*").strip(".")
    url = urls.from_typed(typed)
    if url is None or not _HOST.fullmatch(name := urls.hostname(url).rstrip(".")):
        raise ValueError(f'"{value}" is not a {kind}')
    if url != f"{urls.origin(url)}/" or urls.host(url).strip("[].") != name:
        raise ValueError(f'"{value}" is more than a {kind}: use prefix for a path or a port')
    if kind == "tld" and name in _EXTENSIONS and not urls.is_public_suffix(name):
        raise ValueError(f'"{value}" is not a TLD: did you mean ext?')
    return name
