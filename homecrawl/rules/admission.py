"""The one gate that every URL passes, in the crawl, the index and every report."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from homecrawl import urls
from homecrawl.extract.file_types import ASSETS, DOCUMENT_ENDINGS
from homecrawl.reasons import Reason, Refusal
from homecrawl.rules.filters import Filters
from homecrawl.rules.logins import Logins, looks_like_logout
from homecrawl.rules.secrets import secrets_in
from homecrawl.rules.sites import Site, read_sites
from homecrawl.settings import MB, Settings, load_settings
from homecrawl.storage.built_site import BuiltSite
from homecrawl.storage.cache import Cache, Entry
from homecrawl.workspace import Workspace

UNLIMITED = 10**9

_SITEMAP_NAME = re.compile(r"\.(?:xml|rss|atom|gz)$|sitemap[^/]*\.txt$", re.IGNORECASE)
_MOST_FOLDERS, _REPEATS, _LONGEST_CYCLE = 30, 4, 4


class Reach(NamedTuple):
    """How many links may be followed from a start URL, and how many of them outside its scope."""

    depth: int
    hops: int


class Rewrite(msgspec.Struct, frozen=True):
    """What is done to a link before it is used: parameters dropped, previews made public."""

    dropped: frozenset[str] = frozenset()
    prefixes: tuple[tuple[str, str], ...] = ()
    drops_index_files: bool = False

    def __bool__(self) -> bool:
        return bool(self.dropped or self.prefixes or self.drops_index_files)

    def __call__(self, url: str) -> str:
        for other, public in self.prefixes:
            if (bare := urls.bare(url)).startswith(other):
                url = public + bare[len(other) :]
                break
        if self.drops_index_files:
            url = urls.without_index_file(url)
        return urls.drop_params(url, self.dropped) if self.dropped else url


class Admission:
    """The rules in force: the start URLs, their scopes, the filters and the logins."""

    def __init__(
        self,
        sites: Sequence[Site],
        filters: Filters,
        settings: Settings,
        cache: Cache,
        logins: Logins | None = None,
    ) -> None:
        self.sites, self.filters, self.settings, self.cache = sites, filters, settings, cache
        self.logins = logins or Logins(settings, sites)
        self.starts = {site.url for site in sites}
        self.adopted: set[str] = set()  # where start URLs redirected when first fetched
        previews = [site.roots for site in sites if site.preview]
        prefixes = [(urls.bare(root), roots[0]) for roots in previews for root in roots[::-1]]
        self.is_built_site = isinstance(cache, BuiltSite)
        known = tuple(prefix for prefix in prefixes if prefix[0])
        self.rewrite = Rewrite(filters.dropped_params, known, self.is_built_site)
        self.scopes: dict[Site, list[str]] = {}
        self._site_of = {site.url: site for site in sites}
        self._areas: dict[str, dict[tuple[str, Site], Reach]] = {}
        self.has_local_site = any(urls.is_local(urls.hostname(site.url)) for site in sites)
        self._has_domains = any(site.scope == "domain" for site in sites)
        # Only a start host widens to a public suffix. A redirect or a link never does.
        names = {urls.hostname(site.url).rstrip(".") for site in sites if site.scope == "domain"}
        self._start_suffixes = set(filter(urls.is_public_suffix, names))
        for site in sites:
            self._place(site)
        depths = [site.depth or UNLIMITED for site in sites]
        self.limits_depth = min(depths, default=UNLIMITED) < UNLIMITED
        self.widest = Reach(
            max(depths, default=UNLIMITED), max((site.hops for site in sites), default=0)
        )
        self.outside_depth = max((s.depth or UNLIMITED for s in sites if s.hops), default=0)

    @classmethod
    def read(cls, workspace: Workspace, settings: Settings | None = None) -> Admission:
        settings = settings or load_settings(workspace.settings)
        sites = read_sites(workspace.sites, settings.crawl)
        return cls(sites, Filters.read(workspace.filters), settings, Cache(workspace.cache))

    @classmethod
    def of_built_site(cls, workspace: Workspace, root: Path) -> Admission:
        """For `index FOLDER`. Every file is in scope, and the filters and settings still apply."""
        settings = load_settings(workspace.settings)
        pages = BuiltSite(root, workspace.cache, int(settings.limits.body_mb * MB))
        return cls([], Filters.read(workspace.filters), settings, pages)

    def renewed(self, filters: Filters) -> Admission:
        return Admission(self.sites, filters, self.settings, self.cache, self.logins)

    def learn(self, entry: Entry) -> bool:
        """Take in a start URL's new sidecar, and tell whether that moved anything."""
        site = self._site_of[entry.url]
        before = self.scopes[site], len(self.adopted)
        self._place(site)
        return before != (self.scopes[site], len(self.adopted))

    def _place(self, site: Site) -> None:
        for area in self.scopes.get(site, ()):
            host, _, folder = area.partition("/")
            del self._areas[host][f"/{folder}", site]
        self.scopes[site] = self._scope(site)
        for area in self.scopes[site]:
            host, _, folder = area.partition("/")
            reach = Reach(site.depth or UNLIMITED, site.hops)
            self._areas.setdefault(host, {})[f"/{folder}", site] = reach

    def _scope(self, site: Site) -> list[str]:
        """Bare URL prefixes, or `*.domain/`, that the site covers."""
        url, folders = site.url, {urls.bare(urls.folder(site.url)): site.url}
        entry = self.cache.entry(url)
        for _ in range(self.settings.limits.redirects):
            if not entry or not entry.first_location or entry.first_location == site.url:
                break
            old, url = url, entry.first_location
            self.adopted.add(url)
            if secrets_in(site.url, is_start=True):
                self.logins.add_token_host(url)
            self._site_of.setdefault(url, site)
            if urls.bare(url) == f"{urls.bare(old)}/":  # /docs turned out to be a folder
                folders.pop(urls.bare(urls.folder(old)), None)
            # Moving to another host keeps the folder, if that host has it: / leads to /en/home.
            kept = urls.origin(url) + urls.path(urls.folder(old))
            is_inside = url.startswith(kept) and urls.bare(url) != f"{urls.bare(old)}/"
            if not any(map(urls.bare(url).startswith, folders)):
                folders[urls.bare(kept if is_inside else urls.folder(url))] = url
            entry = self.cache.entry(url)
        is_sitemap = entry.body == "xml" if entry else _SITEMAP_NAME.search(urls.path(url))
        if site.scope == "domain":
            return sorted({f"*.{urls.domain(urls.hostname(url))}/" for url in folders.values()})
        if site.scope == "host" or is_sitemap:
            return sorted({f"{folder.partition('/')[0]}/" for folder in folders})
        return list(folders)

    def is_start(self, url: str) -> bool:
        """A start URL, or where one redirected when it was first fetched."""
        return url in self.starts or url in self.adopted

    def reach(self, url: str) -> Reach | None:
        """The limits that hold for a URL in scope; None for one outside."""
        if not self.sites:
            return self.widest
        _, _, host, path = url.split("/", 3)
        areas = self._areas.get(host.removeprefix("www."), {})
        if self._has_domains:
            name = urls.hostname(url)
            suffixes = self._start_suffixes.intersection(urls.parent_domains(name))
            for domain in (urls.domain(name), *suffixes):
                areas = areas | self._areas.get(f"*.{domain}", {})
        found = [reach for (folder, _), reach in areas.items() if f"/{path}/".startswith(folder)]
        if len(found) > 1:
            return Reach(max(r.depth for r in found), max(r.hops for r in found))
        if found:
            return found[0]
        return self.widest if self.filters.follow.match(url) else None

    def covers_host(self, url: str) -> bool:
        """Whether some of the host is in scope with unlimited depth, so its sitemaps are read."""
        areas = self._areas.get(urls.bare_host(url), {})
        reaches = [*areas.values(), self.reach(url)]
        return any(reach and reach.depth == UNLIMITED for reach in reaches)

    def refuse(
        self, url: str, depth: int, hops_left: int | None, sitemap: bool = False
    ) -> Refusal | None:
        """Why the URL may not be fetched, if it may not.

        `hops_left` is how many more hops could be made from it: None if it is too far outside.
        """
        if len(url) > self.settings.limits.url_length:
            return Refusal(Reason.URL_TOO_LONG, "see limits.url_length")
        if url in self.starts:
            return None
        if sitemap:  # only a rule against its whole host stops one
            rule = (
                None
                if self.covers_host(url)
                else self.filters.exclude.match(f"{urls.origin(url)}/")
            )
            return Refusal(Reason.EXCLUDED, str(rule)) if rule else None
        if refusal := self.refuse_by_rules(url, exempt_from_include=url in self.adopted):
            return refusal
        reach = self.reach(url)
        if reach is None and (hops_left is None or not self.outside_depth):
            return Refusal(Reason.OUT_OF_SCOPE)
        if depth > (limit := reach.depth if reach else self.outside_depth):
            return Refusal(Reason.TOO_DEEP, f"depth {depth}, and the limit is {limit}")
        if url in self.adopted:
            return None
        if refusal := self.refuse_logout(url):
            return refusal
        if refusal := self.refuse_by_ending(url):
            return refusal
        if (prefix := endless_prefix(url)) and not self.filters.allow.match(url):
            return Refusal(Reason.TRAP, f"prefix {prefix}")
        return None

    def refuse_by_rules(self, url: str, exempt_from_include: bool = False) -> Refusal | None:
        if rule := self.filters.exclude.match(url):
            return Refusal(Reason.EXCLUDED, str(rule))
        if not exempt_from_include and (rule := self.filters.unmet_include(url)):
            return Refusal(Reason.NOT_INCLUDED, f"it matches no include rule, such as {rule}")
        return None

    def refuse_logout(self, url: str) -> Refusal | None:
        if self.logins.cover(url) and looks_like_logout(url) and not self.filters.allow.match(url):
            return Refusal(Reason.LOGOUT, "it would end the login; an `allow` rule overrules this")
        return None

    def refuse_by_ending(self, url: str) -> Refusal | None:
        ending = urls.extension(url)
        if ending in ASSETS and not re.search(r"/[A-Z]\w+:[^/]*$", url):  # a wiki's File:x.png
            return Refusal(Reason.NOT_A_PAGE, f"a .{ending} file")
        if ending in DOCUMENT_ENDINGS and not self.settings.crawl.documents:
            return DOCUMENTS_OFF
        return None

    def refuse_to_index(self, url: str) -> Refusal | None:
        """Why the user's rules keep the URL out of the index, wherever it lies."""
        if refusal := self.refuse_by_rules(url):
            return refusal
        rule = self.filters.hide.match(url)
        return Refusal(Reason.HIDDEN, str(rule)) if rule else None

    def refuse_title(self, title: str) -> Refusal | None:
        """Why the user's rules keep a page with this title out of the index."""
        rule = self.filters.hiding_title(title)
        return Refusal(Reason.HIDDEN, str(rule)) if rule else None


DOCUMENTS_OFF = Refusal(Reason.DOCUMENTS_OFF, "set documents = true under [crawl] to index these")


def endless_prefix(url: str) -> str:
    """For a path whose folders repeat, the start that all such URLs share; else ""."""
    folders = urls.path(url).split("/")[1:-1]
    if len(folders) > _MOST_FOLDERS:
        return "/".join([urls.origin(url), *folders[:3], ""])
    if len(folders) - len(set(folders)) < _REPEATS - 1:
        return ""
    for start in range(len(folders)):
        for length in range(1, _LONGEST_CYCLE + 1):
            cycle = folders[start : start + length]
            is_words = not all(name.isdigit() for name in cycle)  # /1/1/1/1/ may be a version
            if is_words and folders[start : start + length * _REPEATS] == cycle * _REPEATS:
                return "/".join([urls.origin(url), *folders[: start + length], ""])
    return ""
