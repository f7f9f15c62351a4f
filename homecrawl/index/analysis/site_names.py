"""Each site's name, and its home pages."""

from collections.abc import Sequence

import numpy as np

from homecrawl import urls
from homecrawl.arrays import Flags
from homecrawl.corpus.parsed.catalog import Catalog
from homecrawl.corpus.parsed.summary import Summary
from homecrawl.corpus.selection import Selection
from homecrawl.corpus.url_table import NOT_CACHED
from homecrawl.extract.titles import name_in_affix, title_parts
from homecrawl.index.analysis import naming
from homecrawl.kinds.outline import is_home
from homecrawl.site_format import FOLDER_ROOT

_LONGEST_NAME = 80
_ROOTS = "http://{}/", "https://{}/", "http://www.{}/", "https://www.{}/"


def find_homes(catalogs: Sequence[Catalog], selection: Selection) -> Flags:
    """For each page: whether a host's root, or a start URL that is a folder, leads to it."""
    addresses = [root.format(host) for host in selection.hosts for root in _ROOTS]
    starts = (url for catalog in catalogs for url in catalog.admission.starts)
    addresses += [url for url in starts if url.endswith("/") or is_home(url)]
    pages = selection.table.resolve(np.fromiter(map(urls.number, addresses), np.uint64))
    homes = np.zeros(len(selection.kept), bool)
    homes[pages[pages != NOT_CACHED]] = True
    return homes


class SiteNames:
    """A page's site is named by the page's own markup, else by what the titles around it share,
    else by its host's home page, else by its host."""

    def __init__(self, selection: Selection, homes: Flags) -> None:
        self._selection = selection
        self._of_host: dict[int, str] = {}
        for page, _, summary in selection.summaries.chosen(homes & selection.kept):
            if name := self._stated(summary) or _name_in_title(summary.title):
                self._of_host.setdefault(selection.host_of.item(page), name)

    def _stated(self, summary: Summary) -> str:
        if declared := summary.fields.get("site_name"):
            return str(declared[0])[:_LONGEST_NAME]
        affixes = self._selection.templates.of_folder(summary.url).affixes
        names = (name_in_affix(affix) for affix in reversed(affixes))
        return next((name for name in names if _is_a_name(name)), "")

    def of(self, page: int, summary: Summary) -> str:
        host = self._selection.host_of.item(page)
        address = "" if summary.url.startswith(FOLDER_ROOT) else self._selection.hosts[host]
        return self._stated(summary) or self._of_host.get(host) or address


def _is_a_name(text: str) -> bool:
    return 0 < len(text) <= _LONGEST_NAME and not naming.is_generic(text)


def _name_in_title(title: str) -> str:
    parts = (part.removeprefix("Welcome to ").removeprefix("the ") for part in title_parts(title))
    return next(filter(_is_a_name, parts), "")
