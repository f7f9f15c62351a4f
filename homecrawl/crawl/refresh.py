"""What a refresh does with the pages that changed or vanished.

Nothing replaces a live page at once. It is held in a second, small cache until enough of its host
has been seen to tell news about a page from an accident to the site.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import msgspec

from homecrawl import urls
from homecrawl.corpus.cache import Cache, Damaged, Entry
from homecrawl.crawl.frontier import CACHED, Frontier
from homecrawl.crawl.history import Run

_MANY_PAGES = 20
_SAME_PAGE_TOO_OFTEN = 10


class _Held(msgspec.Struct, array_like=True):
    url: str
    vanished: bool
    gist: int
    old_gist: int


def holding_place(state: Path) -> Cache:
    held = Cache(state / "held")
    held.recover()
    return held


def hold(frontier: Frontier, url: str, vanished: bool, gist: int = 0, old_gist: int = 0) -> None:
    frontier.store.save(f"g/{urls.key(url)}", _Held(url, vanished, gist, old_gist))


def forget(frontier: Frontier, url: str) -> None:
    """The page answered as before after all."""
    if frontier.store.get(row := f"g/{urls.key(url)}"):
        frontier.store.put(row, None)


class Settlement:
    def __init__(
        self,
        frontier: Frontier,
        cache: Cache,
        held: Cache,
        run: Run,
        accept_removals: bool,
        say: Callable[[str], None],
    ) -> None:
        self._frontier, self._cache, self._held, self._run = frontier, cache, held, run
        self._accept, self._say = accept_removals, say
        self._today = run.started[:10]

    def settle(self, is_complete: bool) -> None:
        """Apply what is safe. Removals wait for the end of the refresh."""
        self._frontier.commit()
        by_host: dict[str, list[tuple[str, _Held]]] = defaultdict(list)
        for row, data in self._frontier.store.scan("g/"):
            item = msgspec.msgpack.decode(data, type=_Held)
            by_host[urls.host(item.url)].append((row, item))
        for host, items in by_host.items():
            self._settle_host(host, items, is_complete)
        self._frontier.commit()
        waiting = {row[-32:] for row, _ in self._frontier.store.scan("g/")}
        for key in set(self._held.keys()) - waiting:
            self._held.delete(key)

    def _settle_host(self, host: str, items: list[tuple[str, _Held]], is_complete: bool) -> None:
        refresh = self._frontier.meta.refresh
        checked = max(refresh.checked.get(host, 0) if refresh else 0, len(items))
        copies = Counter(item.gist for _, item in items if not item.vanished)
        vanished = sum(item.vanished for _, item in items)
        is_mass = vanished > _MANY_PAGES and vanished * 2 > checked
        alike = self._newly_alike(items, copies, checked)
        stay: Counter[str] = Counter()
        for row, item in items:
            is_alike = not item.vanished and item.gist in alike
            if not is_complete and (item.vanished or is_alike or (refresh and checked < 2)):
                continue
            old = self._cache.entry(item.url)
            is_confirmed = old and old.missing and old.missing < self._today
            if self._accept or old is None:
                self._apply(item, old)
            elif is_alike and (copies[item.gist] * 2 > checked or not is_confirmed):
                self._keep(old, stay, "now show one and the same page")
            elif item.vanished and is_mass and not is_confirmed:
                self._keep(old, stay, "have vanished; a refresh on a later day will confirm it")
            else:
                self._apply(item, old)
            self._frontier.store.put(row, None)
        for what, count in stay.items():
            self._say(
                f"{host}: {count:,} of {checked:,} pages {what}. The cached copies stay; "
                "to remove them now, run: crawl --refresh --accept-removals"
            )

    def _newly_alike(
        self, items: list[tuple[str, _Held]], copies: Counter[int], checked: int
    ) -> set[int]:
        """Texts that have taken the place of many different pages: a maintenance or parking page."""
        was: dict[int, set[int]] = defaultdict(set)
        for _, item in items:
            count = copies[item.gist]
            is_common = count >= _SAME_PAGE_TOO_OFTEN or (count > 1 and count * 2 > checked)
            if is_common and not item.vanished:
                was[item.gist].add(item.old_gist)
        return {gist for gist, earlier in was.items() if len(earlier) > 1}

    def _keep(self, old: Entry, stay: Counter[str], what: str) -> None:
        stay[what] += 1
        if not old.missing:
            self._cache.write(msgspec.structs.replace(old, missing=self._today), None, old)
        self._restamp(old.url, still_cached=True)

    def _apply(self, item: _Held, old: Entry | None) -> None:
        if (entry := self._held.entry(item.url)) is None:
            return
        try:
            body = self._held.body(entry) if entry.is_live else None
        except Damaged:
            return
        self._cache.write(entry, body, old)
        self._run.removed += item.vanished
        self._run.changed += not item.vanished
        self._restamp(item.url, still_cached=False)

    def _restamp(self, url: str, still_cached: bool) -> None:
        if record := self._frontier.get(url):
            record.stamp, record.size = self._cache.stamp(urls.key(url))
            self._frontier.save(record)
            if still_cached:
                self._frontier.move(record, CACHED, "removal held back")
