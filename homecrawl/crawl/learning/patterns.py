"""Patterns of URLs, found from the URLs alone.

URLs are of one *family* if they share a host and a skeleton: which folders are numbers and which
are words, the file's ending, and whether there is a query. Within a family a URL has *features*:
each folder, parameter name and parameter value. A value that many of the family's URLs have, or
that is one of a few, is kept (`view=calendar`); any other becomes a wildcard (`id=*`).
A *pattern* is a family and some features that its URLs have.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from msgspec import Struct, field

from homecrawl import urls

ANY, NUMBER, DEEPER = "*", "#", "…"  # no URL that we keep has the last two
_NAMES = "?"  # the place of parameter names. A folder's place is "/0", and a value's "name="
_DEEPEST, _MOST_PARAMETERS = 7, 12
_FEW_VALUES, _MOST_VALUES = 5, 128
_COMMON_COUNT, _COMMON_SHARE = 10, 0.02
_DIGITS = re.compile(r"(%[0-9A-Fa-f]{2})|\d+")
_ONLY_NUMBERS = re.compile(r"\d[\d._-]*")
_ENDING = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,4}$")
_NAMESPACE = re.compile(r"(.+?(?::|%3[Aa])).")  # as in a wiki's Talk:Tea
_LONGEST_VALUE = 60

Feature = tuple[str, str]  # a place in the URL, and the value there


class Parts(NamedTuple):
    """A URL taken apart."""

    host: str
    skeleton: str
    values: tuple[Feature, ...]

    @property
    def places(self) -> set[str]:
        return {place for place, _ in self.values}

    @property
    def family_id(self) -> int:
        return family_id(self.host, self.skeleton)


@lru_cache(maxsize=2000)
def family_id(host: str, skeleton: str) -> int:
    return stable_id(host + skeleton)


def stable_id(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little", signed=True)


@lru_cache(maxsize=2000)
def _generalized(value: str) -> str:
    if namespace := _NAMESPACE.match(value):
        value = namespace[1] + ANY
    if len(value) > _LONGEST_VALUE:
        return ANY
    return _DIGITS.sub(lambda found: found[1] or NUMBER, value)


@lru_cache(maxsize=2000)
def take_apart(url: str) -> Parts:
    address, mark, query = url.partition("?")
    _, _, host, *folders = address.split("/")
    ending = found[0] if (found := _ENDING.search(folders[-1])) else ""
    folders[-1] = folders[-1].removesuffix(ending)
    skeleton, values = [""], []
    for number, folder in enumerate(folders[:_DEEPEST]):
        if not folder or _ONLY_NUMBERS.fullmatch(folder):
            skeleton.append(folder and NUMBER)
        else:
            skeleton.append(ANY)
            values.append((f"/{number}", _generalized(folder)))
    if len(folders) > _DEEPEST:
        skeleton.append(DEEPER)
    if query:
        for parameter in sorted(query.split("&"))[:_MOST_PARAMETERS]:
            name, has_value, value = parameter.partition("=")
            values.append((_NAMES, name := _generalized(name)))
            if has_value:
                is_number = _ONLY_NUMBERS.fullmatch(value)
                values.append((f"{name}=", ANY if is_number else _generalized(value)))
    return Parts(host, "/".join(skeleton) + ending + mark, tuple(values))


class Place(Struct, array_like=True):
    """The values that a family's URLs have in one place, and how often."""

    total: int = 0
    counts: dict[str, int] = field(default_factory=dict)

    def add(self, value: str) -> None:
        self.total += 1
        self.counts[value] = self.counts.get(value, 0) + 1
        if len(self.counts) > _MOST_VALUES:
            commonest = sorted(self.counts.items(), key=lambda item: -item[1])
            self.counts = dict(commonest[: _MOST_VALUES // 2])

    def tells_apart(self, value: str) -> bool:
        """Whether the value names a kind of page, and not just one page."""
        if len(self.counts) <= _FEW_VALUES:
            return True
        return self.counts.get(value, 0) >= max(_COMMON_COUNT, _COMMON_SHARE * self.total)


class Family(Struct, array_like=True):
    """The URLs of a host that have one skeleton."""

    skeleton: str
    places: dict[str, Place] = field(default_factory=dict)

    def add(self, parts: Parts) -> None:
        for place, value in parts.values:
            if place.endswith("=") and not self._tells_apart(_NAMES, place[:-1]):
                continue  # made-up parameter names would fill the memory
            self.places.setdefault(place, Place()).add(value)

    def _tells_apart(self, place: str, value: str) -> bool:
        return place in self.places and self.places[place].tells_apart(value)

    def features(self, parts: Parts) -> tuple[Feature, ...]:
        found = {}
        for place, value in parts.values:
            if self._tells_apart(place, value) and value != ANY:
                found[place, value] = True
            elif not place.endswith("="):
                found[place, ANY] = True
        return tuple(found)

    def constants(self) -> list[Feature]:
        """The folders in which all of the family's URLs agree."""
        return [
            (name, next(iter(place.counts)))
            for name, place in self.places.items()
            if name.startswith("/") and len(place.counts) == 1
        ]


class Pattern(NamedTuple):
    """The URLs of a family that have these features."""

    host: str  # or `*.domain`, for the first pages of new hosts
    skeleton: str
    features: tuple[Feature, ...] = ()

    @classmethod
    def of_new_hosts(cls, url: str) -> "Pattern":
        return cls(f"{ANY}.{urls.domain(urls.hostname(url))}", f"/{DEEPER}")

    def narrowed(self, features: Iterable[Feature]) -> "Pattern":
        return self._replace(features=tuple(dict.fromkeys([*self.features, *features])))

    def _path(self) -> str:
        folders, known = self.skeleton.removesuffix("?").split("/"), dict(self.features)
        for number, folder in enumerate(folders[1:]):
            folders[number + 1] = folder.replace(ANY, known.get(f"/{number}", ANY), 1)
        return "/".join(folders)

    def _parameters(self) -> dict[str, str]:
        named = {value: ANY for place, value in self.features if place == _NAMES}
        return named | {place[:-1]: value for place, value in self.features if place[-1] == "="}

    def __str__(self) -> str:
        """For people: `/news/#/*?view=print`."""
        query = "&".join(f"{name}={value}" for name, value in self._parameters().items())
        return self._path() + (f"?{query or ANY}" if self.skeleton.endswith("?") else "")

    def regex(self) -> str:
        return regex_for(self.host, str(self))


shown = lru_cache(maxsize=2000)(Pattern.__str__)


def regex_for(host: str, pattern: str) -> str:
    """A regex for filters.txt, from a host and a pattern as it is shown to people."""
    path, has_query, query = pattern.partition("?")
    folders = [
        r"\d[\d._-]*" + re.escape(folder[1:])
        if _ENDING.sub("", folder) == NUMBER
        else _wildcards(folder, "[^/?]+")
        for folder in path.split("/")
    ]
    regex = f"^https?://{_wildcards(host, '[^/]+')}{'/'.join(folders).replace(DEEPER, '[^?]*')}"
    if not has_query:
        return regex if path == f"/{DEEPER}" else f"{regex}$"
    conditions = [
        rf"(?=(?:.*&)?{_wildcards(name, '[^&=]*')}"
        + ("(?:[=&]|$))" if value == ANY else f"={_wildcards(value, '[^&]*')}(?:&|$))")
        for name, _, value in (part.partition("=") for part in query.split("&") if "=" in part)
    ]
    return rf"{regex}\?{''.join(conditions)}"


def _wildcards(text: str, anything: str) -> str:
    escaped = re.escape(text).replace(r"\-", "-")
    return escaped.replace(r"\*", anything).replace(r"\#", r"\d+")
