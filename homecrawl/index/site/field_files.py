"""Files for filters and facets: for each field, its values and the pages that have them."""

import json
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from homecrawl import urls, words
from homecrawl.corpus.catalog import Catalog
from homecrawl.extract.fields import DEFAULT_FIELDS, as_text
from homecrawl.extract.page import Value

_LONGEST_VALUE = 2000


def crawler_names(catalogs: Sequence[Catalog]) -> list[str]:
    """Each workspace's folder name, numbered where two are the same."""
    names = [catalog.workspace.folder.name for catalog in catalogs]
    return [f"{name}-{n + 1}" if names.count(name) > 1 else name for n, name in enumerate(names)]


class FieldValues:
    def __init__(self, catalogs: Sequence[Catalog]) -> None:
        self._crawlers = crawler_names(catalogs) if len(catalogs) > 1 else []
        self._declared = dict(DEFAULT_FIELDS)
        for catalog in reversed(catalogs):
            self._declared |= catalog.settings.fields
        self._documents: dict[str, dict[str, array[int]]] = defaultdict(dict)
        self._spellings: dict[tuple[str, str], str] = {}
        self._text_fields: set[str] = set()

    def add(self, document: int, source: int, url: str, fields: Mapping[str, list[Value]]) -> None:
        self._add("site", urls.host(url).removeprefix("www."), document)
        self.add_crawler(document, source)
        for name, values in fields.items():
            if self._declared[name].type == "text":  # filtered by its words, like a phrase
                self._text_fields.add(name)
                continue
            for value in values:
                text = as_text(value)[:_LONGEST_VALUE]  # "Tax" and "tax" are one, as first spelt
                self._add(
                    name, self._spellings.setdefault((name, words.fold(text)), text), document
                )

    def add_crawler(self, document: int, source: int) -> None:
        if self._crawlers:
            self._add("crawler", self._crawlers[source], document)

    def _add(self, name: str, value: str, document: int) -> None:
        values = self._documents[name]
        (values.get(value) or values.setdefault(value, array("I"))).append(document)

    def describe(self, fetched: int) -> list[dict[str, object]]:
        """The manifest's list. A field's place in it is the number of its file."""
        described: list[dict[str, object]] = []
        for name in self._names():
            field, values = self._declared.get(name), self._documents[name].values()
            is_facet = field.facet if field else sum(pages[0] < fetched for pages in values) > 1
            described.append(
                {"name": name, "type": field.type if field else "string", "facet": is_facet}
            )
        return described

    def _names(self) -> list[str]:
        declared = [
            name for name, field in self._declared.items() if field is not DEFAULT_FIELDS.get(name)
        ]
        found = {"site", *self._documents, *self._text_fields, *declared}
        return sorted(found, key=lambda name: (name not in ("crawler", "site"), name))

    def files(self, ids: NDArray[np.integer]) -> Iterator[bytes]:
        """Each value has ranges of pages, as pairs: how far past the last range, and how long."""
        for name in self._names():
            rows = []
            for value, listed in sorted(self._documents[name].items()):
                if len(listed) == 1:
                    rows.append([value, int(ids[listed[0]]), 0])
                    continue
                documents = np.unique(listed)
                breaks = np.flatnonzero(np.diff(documents) > 1)
                ends = np.stack([documents[np.r_[0, breaks + 1]], documents[np.r_[breaks, -1]]], 1)
                rows.append([value, *np.diff(ids[ends.ravel()], prepend=0).tolist()])
            yield zlib.compress(
                json.dumps(rows, ensure_ascii=False, separators=(",", ":")).encode()
            )
