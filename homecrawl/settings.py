"""homecrawl.toml: every setting, its default and its check. docs/settings.md explains them."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from homecrawl import __version__, urls, words
from homecrawl.errors import UsageError
from homecrawl.files import read_text

MB = 1_000_000
AGENT = "homecrawl"

Count = Annotated[int, Meta(ge=0, le=10**12)]
Positive = Annotated[int, Meta(ge=1, le=10**12)]
Seconds = Annotated[float, Meta(ge=0, le=1e9)]
Amount = Annotated[float, Meta(gt=0, le=1e9)]
Boost = Annotated[float, Meta(gt=0, le=100)]
Scope = Literal["path", "host", "domain"]


class Section(Struct, forbid_unknown_fields=True, frozen=True):
    """A table of the file. A key that it does not know is an error."""


class CrawlSettings(Section, frozen=True):
    """The [crawl] table."""

    scope: Scope = "path"
    depth: Count = 0
    hops: Count = 0
    max_pages: Count = 0
    max_seconds: Seconds = 0
    delay: Seconds | None = None  # 0.5 s, and no pause for loopback
    per_host: Annotated[int, Meta(ge=1, le=64)] = 1
    per_address: Annotated[int, Meta(ge=1, le=512)] = 4
    workers: Annotated[int, Meta(ge=1, le=512)] = 32
    contact: Annotated[str, Meta(pattern=r"^[ -~]*\Z")] = ""
    proxy: str = ""
    ca_bundle: str = ""
    allow_private: tuple[str, ...] = ()
    documents: bool = False
    render: bool = False
    chromium: str = ""

    @property
    def user_agent(self) -> str:
        return f"{AGENT}/{__version__} ({self.contact or 'a personal search engine'})"


class Limits(Section, frozen=True):
    """The [limits] table."""

    body_mb: Amount = 10
    sitemap_mb: Amount = 60
    request_seconds: Amount = 30
    redirects: Count = 10
    url_length: Positive = 2000
    links_per_page: Positive = 50_000
    outside_links_per_page: Count = 25
    parse_seconds: Amount = 2
    parse_mb: Amount = 150
    free_disk_mb: Count = 200


class Pin(Section, frozen=True):
    """A page that the owner wants first for some queries."""

    queries: str | tuple[str, ...]
    url: str

    def __post_init__(self) -> None:
        if not self.all_queries or not all(map(words.terms, self.all_queries)):
            raise ValueError("each of a pin's queries needs a word")

    @property
    def all_queries(self) -> tuple[str, ...]:
        return (self.queries,) if isinstance(self.queries, str) else self.queries


class IndexSettings(Section, frozen=True):
    """The [index] table."""

    out: str = "site"
    jobs: Annotated[int, Meta(ge=0, le=64)] = 0  # one per core, up to four
    max_seconds: Seconds = 0
    offline: bool = False
    title: str = "Search"
    accent: str = "#1a56c4"
    language: str = "en"
    synonyms: tuple[tuple[str, ...], ...] = ()
    pins: tuple[Pin, ...] = ()
    strings: dict[str, dict[str, str | dict[str, str]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"#(?:[0-9a-fA-F]{3}){1,2}", self.accent):
            raise ValueError('accent must be a colour such as "#1a56c4"')
        if not re.fullmatch(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*", self.language):
            raise ValueError(
                f'language must be a code such as "es" or "pt-BR", not "{self.language}"'
            )


class UpdateSettings(Section, frozen=True):
    """The [update] table."""

    publish: str = ""


class HostSettings(Section, frozen=True):
    """One [hosts."HOST"] table."""

    headers: dict[str, str] = field(default_factory=dict)
    username: str = ""
    password: str = ""
    publish: bool = False
    verify: bool = True
    delay: Seconds | None = None


class PageRule(Section, frozen=True):
    """One [[pages]] table."""

    match: str = "*"
    l0: str = ""
    l1: str = ""
    l2: str = ""
    l3: str = ""
    l4: str = ""
    content: str = ""
    exclude: str | tuple[str, ...] = ()
    boost: Boost = 1
    render: bool = False

    @property
    def levels(self) -> tuple[str, ...]:
        return self.l0, self.l1, self.l2, self.l3, self.l4

    @property
    def excluded(self) -> tuple[str, ...]:
        return (self.exclude,) if isinstance(self.exclude, str) else self.exclude


class Step(Section, frozen=True):
    """A transformation that takes an argument."""

    replace: tuple[str, str] | None = None
    split: Annotated[str, Meta(min_length=1)] | None = None
    map: dict[str, str] | None = None
    default: str | int | float | bool | None = None


class Field(Section, frozen=True):
    """One [fields.NAME] table."""

    meta: str = ""
    css: str = ""
    xpath: str = ""
    regex: str = ""
    url: str = ""
    system: Literal["", "id", "url", "title", "type"] = ""
    attribute: str = ""
    match: str = "*"
    type: Literal["text", "string", "integer", "float", "boolean", "date"] = "string"
    format: str = ""
    multiple: bool = False
    transform: tuple[Literal["trim", "lower", "upper", "title"] | Step, ...] = ()
    search: bool = True
    show: bool = False
    facet: bool = False
    label: str = ""
    unit: str = ""

    def __post_init__(self) -> None:
        if (
            sum(map(bool, (self.meta, self.css, self.xpath, self.regex, self.url, self.system)))
            != 1
        ):
            raise ValueError("a field needs exactly one of meta, css, xpath, regex, url and system")
        if self.facet and self.type == "text":
            raise ValueError('a text field cannot be a facet; use type = "string"')


class Settings(Section, frozen=True):
    """The whole file."""

    crawl: CrawlSettings = CrawlSettings()
    limits: Limits = Limits()
    index: IndexSettings = IndexSettings()
    update: UpdateSettings = UpdateSettings()
    hosts: dict[str, HostSettings] = field(default_factory=dict)
    pages: tuple[PageRule, ...] = ()
    fields: dict[str, Field] = field(default_factory=dict)

    def for_host(self, url: str) -> HostSettings | None:
        """The settings for exactly this host: with its port, or without for the usual ports."""
        return self.hosts.get(urls.host(url)) if self.hosts else None

    def boost(self, url: str) -> float:
        boost = 1.0
        for rule in self.pages:
            if rule.boost != 1 and urls.matches(rule.match, url):
                boost *= rule.boost
        return boost

    def renders(self, url: str) -> bool:
        return self.crawl.render or any(r.render and urls.matches(r.match, url) for r in self.pages)


def load_settings(path: Path) -> Settings:
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path.name} is not valid TOML: {error}") from None
    # Converted one by one, because msgspec's messages leave out the keys of a table.
    for section, kind in (("hosts", HostSettings), ("fields", Field)):
        if isinstance(named := table.get(section), dict):
            for name, value in named.items():
                _convert(value, kind, f"{path.name}: ", f"{section}.{name}")
    settings = _convert(table, Settings, f"{path.name}: ")
    for name in settings.fields:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or name in ("site", "crawler"):
            raise UsageError(
                f"{path.name}: fields.{name}: a field's name takes small letters, digits and _, "
                "and cannot be site or crawler"
            )
    hosts = {host_key(name): value for name, value in settings.hosts.items()}
    return msgspec.structs.replace(settings, hosts=hosts)


def host_key(typed: str) -> str:
    if (url := urls.from_typed(typed)) is None:
        raise UsageError(f'homecrawl.toml: "{typed}" is not a host name')
    return urls.host(url)


def override[S: Section](section: S, **flags: object) -> S:
    """The section with the flags that were given, checked as settings are."""
    given = {name: value for name, value in flags.items() if value is not None}
    return _convert(msgspec.structs.asdict(section) | given, type(section), "")


def _convert[S: Section](value: Any, kind: type[S], source: str, place: str = "") -> S:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, inner = str(error).partition(" - at `$")
        place = (place + inner.rstrip("`")).lstrip(".")
        if unknown := re.search(r"unknown field `(.*)`", problem):
            problem = f"there is no setting `{unknown[1]}`{_suggest(unknown[1])}"
        elif problem.startswith("Invalid enum"):
            problem = f"{problem.replace('Invalid enum', 'unknown')} (see docs/settings.md)"
        raise UsageError(f"{source}{place + ': ' if place else ''}{problem}") from None


def _suggest(name: str) -> str:
    """Point to the table in which this key, or the one most like it, belongs."""
    tables: dict[str, type[Section]] = {
        "[fields.NAME]": Field,
        "[[pages]]": PageRule,
        "[[index.pins]]": Pin,
        '[hosts."HOST"]': HostSettings,
        "[update]": UpdateSettings,
        "[index]": IndexSettings,
        "[limits]": Limits,
        "[crawl]": CrawlSettings,
        "the top level": Settings,
    }
    homes = {key: table for table, kind in tables.items() for key in kind.__struct_fields__}
    close = difflib.get_close_matches(name.lower(), homes, 1)
    return f"; did you mean `{close[0]}` in {homes[close[0]]}?" if close else ""
