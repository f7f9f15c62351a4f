"""What the rest of the corpus shows about one page, as far as its postings depend on that."""

import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl.arrays import Flags, distinct, mix
from homecrawl.corpus.page_kinds import entry_targets
from homecrawl.corpus.parsed.catalog import Catalog
from homecrawl.corpus.parsed.page_links import LINK_COLUMNS, NO_VOTE
from homecrawl.corpus.parsed.summary import Summary
from homecrawl.corpus.selection import Selection
from homecrawl.corpus.templates import Template
from homecrawl.corpus.url_table import NOT_CACHED
from homecrawl.corpus.variants import ALONE
from homecrawl.extract.file_types import HTML
from homecrawl.extract.page import Value
from homecrawl.index.analysis import naming
from homecrawl.index.analysis.borrowed_text import Borrowing, Owner
from homecrawl.index.analysis.site_names import SiteNames, find_homes
from homecrawl.kinds.verdict import PageKind
from homecrawl.settings import Field

_SEARCHED_FOR_A_QUOTE, _SIZE_STEP = 10_000, 500  # characters


class PageContext(NamedTuple):
    """The default is that of a URL that was never fetched."""

    template: Template = Template()
    site_name: str = ""
    title_is_shared: bool = False
    description_is_shared: bool = False
    stands_for_its_site: bool = False  # a home page, in an index of several hosts
    is_later_page: bool = False  # of a list, whose first page has its name
    borrowing: Borrowing | None = None  # for a listing

    def signature(self) -> int:
        borrowed = self.borrowing.signature if self.borrowing else None
        flags = self.title_is_shared, self.description_is_shared, self.stands_for_its_site
        facts = f"{self.site_name} {flags} {self.is_later_page} {borrowed}"
        return (self.template.signature << 32 ^ zlib.crc32(facts.encode())) % 2**64

    def complete_fields(
        self, values: dict[str, list[Value]], declared: Mapping[str, Field]
    ) -> dict[str, list[Value]]:
        """A page's fields with its site's name. The dates on a listing are its entries'."""
        if self.site_name and "site_name" not in declared:
            values = values | {"site_name": [self.site_name]}
        if self.borrowing and "date" not in declared:
            values = {name: value for name, value in values.items() if name != "date"}
        return values


def indexed_hosts(selection: Selection) -> list[str]:
    return [selection.hosts[n] for n in distinct(selection.host_of[selection.kept]).tolist()]


class PageContexts:
    """Works out each indexed page's PageContext. Its arrays have a value for every cached page."""

    def __init__(self, catalogs: Sequence[Catalog], selection: Selection) -> None:
        self._selection = selection
        self._is_listing = selection.is_of_kind(PageKind.LISTING)
        self._is_content = selection.kept & ~self._is_listing
        self._homes = find_homes(catalogs, selection)
        self._site_names = SiteNames(selection, self._homes)
        self._has_several_hosts = len(indexed_hosts(selection)) > 1
        self._shared_titles = _shared_on_its_host(selection, selection.titles)
        self._shared_descriptions = _shared_on_its_host(selection, selection.descriptions)

    def of(self, page: int, source: int, summary: Summary) -> PageContext:
        is_home = bool(self._homes[page]) or summary.outline.is_home
        is_html = summary.file_type == HTML
        return PageContext(
            self._selection.templates.of(summary.url) if is_html else Template(),
            self._site_names.of(page, summary),
            bool(self._shared_titles[page]),
            bool(self._shared_descriptions[page]) and not is_home,
            is_home and self._has_several_hosts,
            self._selection.groups.first_page.item(page) != ALONE,
            self._borrowing(page, source, summary) if self._is_listing[page] else None,
        )

    def _borrowing(self, page: int, source: int, summary: Summary) -> Borrowing:
        selection = self._selection
        in_its_store = range(*selection.summaries.starts[source : source + 2])
        entries = [entry for entry in summary.outline.entries if entry.text_size]
        targets_of_entries = entry_targets(selection.table, entries)
        owners, texts = [], 0
        for entry in entries:
            target = targets_of_entries[entry.target]
            if target not in in_its_store or not self._is_content.item(target):
                continue
            is_its_start = not set(entry.openings).isdisjoint(selection.openings[target].tolist())
            if is_its_start or entry.looks_like_teaser:
                size = entry.text_size if is_its_start else _SEARCHED_FOR_A_QUOTE
                size += -size % _SIZE_STEP  # so that a worker can use one text for several lists
                owners.append((entry.line, Owner(selection.store_ids.item(target), size)))
                texts += selection.text_hashes.item(target)
        first_page = None
        if (first := selection.groups.first_page.item(page)) in in_its_store:
            first_page = Owner(selection.store_ids.item(first), 0)
            texts += selection.text_hashes.item(first)
        columns = summary.links()
        links = np.frombuffer(columns.rows, LINK_COLUMNS)
        targets = selection.table.resolve(np.frombuffer(columns.targets, "<u8"))[links["target"]]
        is_credited = (targets != NOT_CACHED) & (targets != page) & (links["flags"] & NO_VOTE == 0)
        labels = links["label"][is_credited & selection.kept[targets]].tolist()
        return Borrowing(owners, first_page, frozenset(labels), texts + sum(set(labels)))


def _shared_on_its_host(selection: Selection, hashes: NDArray[np.uint32]) -> Flags:
    """For each page: whether many pages have its value. The variants of a page count once."""
    values, group = mix(selection.host_of, hashes), selection.groups.group
    owner = np.where(group == ALONE, np.arange(len(group)), group)
    _, firsts = np.unique(mix(values, owner)[selection.kept], return_index=True)
    found, counts = np.unique(values[selection.kept][firsts], return_counts=True)
    return np.isin(values, found[counts >= naming.MANY])
