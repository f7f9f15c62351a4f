"""Files for filters, facets and sorting: each field's values, and the pages that have them."""

import json
import zlib
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from homecrawl import urls, words
from homecrawl.arrays import Hashes, Numbers, bounds, distinct, packed
from homecrawl.corpus.parsed.catalog import Catalog
from homecrawl.errors import UsageError
from homecrawl.extract.fields import DEFAULT_FIELDS, as_text
from homecrawl.extract.page import Value
from homecrawl.index.site.address_files import Addresses
from homecrawl.settings import Field
from homecrawl.site_format import CRAWLER_FIELD, LANGUAGE_FIELD, SITE_FIELD
from homecrawl.workers.pool import batched

_LONGEST_VALUE, _MOST_CHOICES = 2000, 100
_DOCUMENTS_AT_ONCE = 100_000
_SORTABLE = "integer", "float", "date"


def crawler_names(catalogs: Sequence[Catalog]) -> list[str]:
    """Each workspace's folder name, numbered where a filter could not tell two apart."""
    names = [catalog.workspace.folder.name for catalog in catalogs]
    folded = list(map(words.fold, names))
    return [
        name if folded.count(folded[n]) == 1 else f"{name}-{n + 1}" for n, name in enumerate(names)
    ]


def _declared_fields(catalogs: Sequence[Catalog]) -> dict[str, Field]:
    """Those of all the workspaces. Where several define one, the first definition holds."""
    declared = dict(DEFAULT_FIELDS)
    for catalog in reversed(catalogs):
        declared |= catalog.settings.fields
    for name in declared:
        folders = {
            field.type: catalog.workspace.folder
            for catalog in catalogs
            if (field := catalog.settings.fields.get(name) or DEFAULT_FIELDS.get(name))
        }
        if len(folders) > 1:
            types = " and ".join(f'"{kind}" in {folder}' for kind, folder in folders.items())
            raise UsageError(
                f"the field {name} has the type {types}: give it one type, or two names, in their "
                "homecrawl.toml"
            )
    return declared


_folded = lru_cache(maxsize=1000)(words.fold)  # most values are on many pages


class FieldValues:
    """Gathers the address and the field values of each document, in order."""

    def __init__(self, catalogs: Sequence[Catalog]) -> None:
        self.addresses = Addresses()
        self._crawlers = crawler_names(catalogs) if len(catalogs) > 1 else []
        self._declared = _declared_fields(catalogs)
        self._documents: dict[str, dict[str, array[int]]] = defaultdict(dict)  # by field and value
        self._spellings: dict[tuple[str, str], str] = {}

    def add(self, document: int, source: int, url: str, fields: Mapping[str, list[Value]]) -> None:
        self.addresses.add(url)
        self._add(SITE_FIELD, urls.bare_host(url), document)
        self.add_crawler(document, source)
        for name, values in fields.items():
            if self._declared[name].type == "text":  # it is filtered by the postings of its words
                continue
            for value in values:
                text = as_text(value)[:_LONGEST_VALUE]  # "Tax" and "tax" are one, as first spelt
                self._add(name, self._spellings.setdefault((name, _folded(text)), text), document)

    def add_crawler(self, document: int, source: int) -> None:
        if self._crawlers:
            self._add(CRAWLER_FIELD, self._crawlers[source], document)

    def _add(self, name: str, value: str, document: int) -> None:
        values = self._documents[name]
        (values.get(value) or values.setdefault(value, array("I"))).append(document)

    def documents_by_value(self, name: str) -> Mapping[str, Sequence[int]]:
        return self._documents.get(name, {})

    def crawler_hashes(self, documents: int) -> Hashes:
        """For each document, a number that changes with the crawlers that have it."""
        hashes = np.zeros(documents, np.uint64)
        for name, listed in self.documents_by_value(CRAWLER_FIELD).items():
            hashes[distinct(np.array(listed))] += np.uint64(zlib.crc32(name.encode()))
        return hashes

    def describe(self, fetched: int) -> list[dict[str, object]]:
        """The manifest's list of what a query can filter by. The first `fetched` documents are
        the fetched pages."""
        described: list[dict[str, object]] = []
        for name in [CRAWLER_FIELD, SITE_FIELD] if self._crawlers else [SITE_FIELD]:
            in_use = sum(min(listed) < fetched for listed in self._documents[name].values())
            described.append(
                {"name": name, "type": "string", "facet": in_use > 1, "sortable": False}
            )
        for name, field in sorted(self._declared.items()):
            sortable = field.type in _SORTABLE and not field.multiple
            described.append(
                {"name": name, "type": field.type, "facet": field.facet, "sortable": sortable}
                | self._for_the_page(name, field)
            )
        return described

    def _for_the_page(self, name: str, field: Field) -> dict[str, object]:
        """How the search page shows a field. `choices` fill its menus of languages and years."""
        values, choices = self.documents_by_value(name), set[str]()
        if name == LANGUAGE_FIELD:
            choices = {tag.partition("-")[0] for tag in values}
        elif name == "date":
            choices = {date.partition("-")[0] for date in values}
        about = {
            "label": field.label,
            "unit": field.unit,
            "choices": sorted(choices)[-_MOST_CHOICES:],
        }
        return {key: value for key, value in about.items() if value}

    def files(self, documents: NDArray[np.intp], ids: Numbers) -> Iterator[tuple[str, bytes]]:
        """The name and file of each field that these documents, with these ids, have values of.
        A value is followed by the first and last id of each range of its pages, as gaps."""
        place_of = np.full(len(self.addresses), -1, np.int32)
        place_of[documents] = np.arange(len(documents))
        for name, values in sorted(self._documents.items()):
            batches = batched(values.values(), len(values), _DOCUMENTS_AT_ONCE, len)
            by_value = (gaps for batch in batches for gaps in _range_gaps(batch, place_of, ids))
            ranges = zip(values, by_value, strict=True)
            if rows := sorted([(value, *gaps) for value, gaps in ranges if gaps]):
                text = json.dumps(rows, ensure_ascii=False, separators=(",", ":"))
                yield name, zlib.compress(text.encode())


def _range_gaps(
    by_value: Collection[array[int]], place_of: Numbers, ids: Numbers
) -> Iterator[list[int]]:
    """For each value, given its documents. A field can have as many values as there are pages, so
    numpy takes many at once."""
    value = np.repeat(np.arange(len(by_value), dtype=np.int32), list(map(len, by_value)))
    place = place_of[np.frombuffer(b"".join(by_value), np.uint32)]
    pairs = distinct(packed(value, place)[place >= 0])
    place, value = pairs.view("<u4").reshape(-1, 2).T
    edges = bounds(pairs - np.arange(len(pairs), dtype=np.uint64))  # of consecutive places
    ends = ids[np.stack([place[edges[:-1]], place[edges[1:] - 1]], 1).ravel()]
    starts = 2 * value[edges[:-1]].searchsorted(np.arange(len(by_value) + 1))
    gaps, firsts = np.diff(ends, prepend=0), starts[starts < len(ends)]
    gaps[firsts] = ends[firsts]
    return (gaps[start:end].tolist() for start, end in pairwise(starts.tolist()))
