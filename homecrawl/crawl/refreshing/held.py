"""Answers that would replace a cached page, and wait to be judged with the rest of their host."""

import msgspec

from homecrawl import urls
from homecrawl.crawl.frontier.tables import url_id
from homecrawl.kinds.changes import Difference
from homecrawl.reasons import Refusal
from homecrawl.storage.cache import Cache, Entry
from homecrawl.storage.database import Database, unpack
from homecrawl.workspace import Workspace

_LONGEST_NOTICE = 300  # characters


class Held(msgspec.Struct, array_like=True):
    """What the scan of one such answer has shown."""

    url: str
    difference: Difference | None = None
    has_left_index: bool = False  # it has begun to say noindex, or to redirect by a meta tag
    unreadable: Refusal | None = None

    @property
    def has_grown(self) -> bool:
        """Whether it has far more text than it has lost, as when a notice gives way to content."""
        found = self.difference
        return found is not None and found.new_size > max(_LONGEST_NOTICE, 3 * found.gone_size)


_decode = msgspec.msgpack.Decoder(Held).decode


class HeldAnswers:
    """Each is a pair in a small cache of its own, and once it is scanned also a row."""

    def __init__(self, workspace: Workspace, database: Database) -> None:
        self._database = database
        self.pairs = Cache(workspace.held)
        self.pairs.recover()
        self._keys = set(self.pairs.keys())
        self._urls = {
            unpack(_decode, data).url for (data,) in database.rows("SELECT answer FROM held")
        }

    def __contains__(self, url: str) -> bool:
        return url in self._urls

    def unscanned(self, url: str) -> Entry | None:
        """An answer that an earlier run saved, and did not live to scan."""
        is_there = self._keys and url not in self._urls and urls.key(url) in self._keys
        return self.pairs.entry(url) if is_there else None

    def add(self, held: Held) -> None:
        self._urls.add(held.url)
        self._keys.discard(urls.key(held.url))
        row = url_id(held.url), urls.host(held.url), msgspec.msgpack.encode(held)
        self._database.write("INSERT OR REPLACE INTO held VALUES (?, ?, ?)", row)

    def drop(self, url: str) -> None:
        """It has been dealt with, or a later answer has overtaken it."""
        if url in self._urls or (self._keys and urls.key(url) in self._keys):
            self._urls.discard(url)
            self._keys.discard(urls.key(url))
            self._database.write("DELETE FROM held WHERE page = ?", (url_id(url),))
            self.pairs.delete(urls.key(url))

    def hosts(self) -> list[str]:
        return sorted(set(map(urls.host, self._urls)))

    def urls_of(self, host: str) -> list[str]:
        return sorted(url for url in self._urls if urls.host(url) == host)

    def load(self, url: str) -> Held:
        return unpack(
            _decode, self._database.value("SELECT answer FROM held WHERE page = ?", (url_id(url),))
        )

    def delete_leftovers(self) -> None:
        """When nothing is queued, no unscanned answer will be used."""
        for key in set(self.pairs.keys()) - set(map(urls.key, self._urls)):
            self.pairs.delete(key)
        self._keys.clear()
