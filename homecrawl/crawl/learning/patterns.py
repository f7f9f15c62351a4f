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


def _generalized(value: str) -> str:
    if namespace := _NAMESPACE.match(value):
        value = namespace[1] + ANY
    if len(value) > _LONGEST_VALUE:
        return ANY
    return value if value.isalpha() else _DIGITS.sub(lambda found: found[1] or NUMBER, value)


def _one_folder(number: int, name: str) -> tuple[str, tuple[Feature, ...]]:
    """Its part of the skeleton, and its value if it has one."""
    if not name or _ONLY_NUMBERS.fullmatch(name):
        return f"/{name and NUMBER}", ()
    return f"/{ANY}", ((f"/{number}", _generalized(name)),)


@lru_cache(maxsize=2000)
def _folders(address: str) -> tuple[Parts, int]:
    """The parts of a URL up to its last slash, which many URLs share, and how deep that is."""
    _, _, host, *names = address.split("/")
    found = [_one_folder(number, name) for number, name in enumerate(names[:_DEEPEST])]
    values = tuple(value for _, its_values in found for value in its_values)
    return Parts(host, "".join([part for part, _ in found]), values), len(names)


@lru_cache(maxsize=2000)
def take_apart(url: str) -> Parts:
    address, mark, query = url.partition("?")
    folder, _, name = address.rpartition("/")
    (host, skeleton, above), depth = _folders(folder)
    ending = found[0] if (found := _ENDING.search(name)) else ""
    is_deep = depth >= _DEEPEST
    last, own = (f"/{DEEPER}", ()) if is_deep else _one_folder(depth, name.removesuffix(ending))
    values = [*above, *own]
    if query:
        for parameter in sorted(query.split("&"))[:_MOST_PARAMETERS]:
            name, has_value, value = parameter.partition("=")
            values.append((_NAMES, name := _generalized(name)))
            if has_value:
                is_number = _ONLY_NUMBERS.fullmatch(value)
                values.append((f"{name}=", ANY if is_number else _generalized(value)))
    return Parts(host, skeleton + last + ending + mark, tuple(values))


class Place(Struct, array_like=True):
    """The values that a family's URLs have in one place, and how often."""

    total: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    kept: set[str] = field(default_factory=set)  # those that name a kind of page, not just one

    def add(self, value: str) -> None:
        self.total += 1
        counts = self.counts
        counts[value] = count = counts.get(value, 0) + 1
        if len(counts) <= _FEW_VALUES:
            self.kept.add(value)
            return
        if len(counts) > _MOST_VALUES:
            commonest = sorted(counts, key=counts.__getitem__, reverse=True)[: _MOST_VALUES // 2]
            self.counts = counts = {common: counts[common] for common in commonest}
        is_no_longer_few = count == 1 and len(counts) == _FEW_VALUES + 1
        if is_no_longer_few or self.total % _MOST_VALUES == 0:
            self.kept = {kept for kept in self.kept if self._is_common(counts.get(kept, 0))}
        elif count >= _COMMON_COUNT and value not in self.kept and self._is_common(count):
            self.kept.add(value)

    def _is_common(self, count: int) -> bool:
        return count >= _COMMON_COUNT and count >= _COMMON_SHARE * self.total


_NOWHERE = Place()


class Family(Struct, array_like=True):
    """The URLs of a host that have one skeleton."""

    skeleton: str
    places: dict[str, Place] = field(default_factory=dict)

    def add(self, parts: Parts) -> None:
        places = self.places
        for name, value in parts.values:
            if name not in places:
                if name[-1] == "=" and name[:-1] not in places[_NAMES].kept:
                    continue  # made-up parameter names would fill the memory
                places[name] = Place()
            places[name].add(value)

    def features(self, parts: Parts) -> tuple[Feature, ...]:
        found, places = {}, self.places
        for feature in parts.values:
            name, value = feature
            if value in places.get(name, _NOWHERE).kept and value != ANY:
                found[feature] = True
            elif name[-1] != "=":
                found[name, ANY] = True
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
    def of_new_hosts(cls, url: str) -> Pattern:
        return cls(f"{ANY}.{urls.domain(urls.hostname(url))}", f"/{DEEPER}")

    def narrowed(self, features: Iterable[Feature]) -> Pattern:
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
