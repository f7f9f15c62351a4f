"""An index as a whole: its segments as one, without the dead pages."""

import json
import zlib
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from homecrawl import site_format as fmt
from homecrawl import words
from homecrawl.errors import HomecrawlError
from homecrawl.search.id_ranges import Ranges
from homecrawl.search.postings import Chunk, Entry, Postings
from homecrawl.search.segment import Files, Segment
from homecrawl.search.variants import Variants
from homecrawl.site_format import Table


class Piece(NamedTuple):
    """A part of a page's stored text, with the facts that each part repeats."""

    about: dict[str, Any]
    text: str
    prior: int
    inbound: int
    outbound: int


class _Changes(NamedTuple):
    dead: frozenset[int]
    rewritten: dict[int, int]  # text blocks that lost a dead page's text, and their checksums


class Index:
    """The state of a site folder that one manifest describes."""

    def __init__(self, site: Path) -> None:
        self._manifest_path = site / fmt.MANIFEST
        try:
            self._stamp = _stamp(self._manifest_path)
            self.manifest: dict[str, Any] = json.loads(self._manifest_path.read_bytes())
            if (version := self.manifest["homecrawl"]) != fmt.VERSION:
                cure = "run `homecrawl index`" if version < fmt.VERSION else "upgrade homecrawl"
                raise HomecrawlError(
                    f"the index is in format {version}, and this homecrawl reads format "
                    f"{fmt.VERSION}: {cure}"
                )
            self._files = Files(site, self.manifest["offline"])
            self.segments = [Segment(self._files, each) for each in self.manifest["segments"]]
            self.fields = {field["name"]: field for field in self.manifest["fields"]}
        except FileNotFoundError, NotADirectoryError:
            raise HomecrawlError(f"there is no index in {site}: run `homecrawl index`") from None
        except ValueError, KeyError, TypeError:
            raise HomecrawlError(
                f"{self._manifest_path} is damaged: delete it and index again"
            ) from None
        self.facet_names = [name for name, field in self.fields.items() if field["facet"]]
        self.has_several_hosts = fmt.SITE_FIELD in self.facet_names
        self._values: dict[str, list[tuple[str, Ranges]]] = {}

    def is_current(self) -> bool:
        return self._manifest_path.exists() and _stamp(self._manifest_path) == self._stamp

    @cached_property
    def changes(self) -> _Changes:
        if not (folder := self.manifest["changes"]):
            return _Changes(frozenset(), {})
        table = self._files.load(f"{folder}/{fmt.CHANGES}0", Table)
        blocks = zip(accumulate(table.column("block")), table.column("checksum"), strict=True)
        return _Changes(frozenset(accumulate(table.column("dead"))), dict(blocks))

    @cached_property
    def variants(self) -> Variants:
        folder = self.manifest["variants"]
        return Variants(self._files.load(f"{folder}/{fmt.VARIANTS}0", Table) if folder else None)

    def word(self, stem: str) -> Postings | None:
        return self._postings(stem, 1, [segment.word(stem) for segment in self.segments])

    def sequence(self, label: str, hashed: int) -> Postings | None:
        step = self.manifest["ranking"]["sequenceStep"]
        return self._postings(label, step, [segment.sequence(hashed) for segment in self.segments])

    def _postings(self, key: str, step: int, entries: list[Entry | None]) -> Postings | None:
        if not (found := [entry for entry in entries if entry]):
            return None
        postings = Postings(key, step, found, self.changes.dead)
        if not postings.impacts:  # its head has only dead pages
            self.read_whole([postings])
        return postings if postings.impacts else None

    def read_chunk(self, postings: Postings, chunk: Chunk) -> None:
        if chunk in postings.unread:
            postings.unread.remove(chunk)
            postings.add(self._files.load(chunk.file, Table), chunk.first)

    def read_whole(self, lists: list[Postings]) -> None:
        for postings in lists:
            for chunk in postings.chunks:
                self.read_chunk(postings, chunk)

    def values(self, field: str) -> list[tuple[str, Ranges]]:
        """Each value of a field, with its pages. These may include dead ones."""
        if field not in self._values:
            rows, *recent = (segment.field(field) for segment in self.segments)
            if any(recent):
                by_spelling = {words.fold(value): (value, ranges) for value, ranges in rows}
                for value, ranges in recent[0]:
                    by_spelling.setdefault(words.fold(value), (value, []))[1].extend(ranges)
                rows = list(by_spelling.values())
            self._values[field] = rows
        return self._values[field]

    def pages(self) -> list[int]:
        dead = self.changes.dead
        return [page for segment in self.segments for page in segment.pages() if page not in dead]

    def pieces(self, page: int, block: int) -> list[Piece]:
        """The page's text in one of its blocks, counted from its first."""
        number = (page >> fmt.SLOT_BITS) + block
        folder = next(s.folder for s in reversed(self.segments) if s.first_block <= number)
        name = fmt.text_block_name(number, self.changes.rewritten.get(number))
        found = []
        for (owner, _, *links), packed in self._files.load(f"{folder}/{name}", fmt.split_block):
            if owner == page:
                about, _, text = zlib.decompress(packed).decode().partition("\n")
                found.append(Piece(json.loads(about), text, *links))
        if not found:
            raise ValueError(f"{folder}/{name} lacks a page")
        return found


def _stamp(path: Path) -> tuple[int, int]:
    """Two builds can fall within one tick of the clock, but each writes a new file."""
    status = path.stat()
    return status.st_mtime_ns, status.st_ino
