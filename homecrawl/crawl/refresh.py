"""What a refresh does with the pages that changed or vanished.

Nothing replaces a live page at once. It is held in a second, small cache until enough of its host
has been seen to tell news about a page from an accident to the site.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import msgspec

from homecrawl import urls
from homecrawl.crawl.frontier.frontier import CACHED, Frontier
from homecrawl.crawl.history import Run
from homecrawl.storage.cache import Cache, Damaged, Entry

_MANY_PAGES = 20
_SAME_PAGE_TOO_OFTEN, _NEARLY_ALL = 10, 0.9


class Held(msgspec.Struct, array_like=True):
    url: str
    vanished: bool
    gist: int = 0
    old_gist: int = 0
    location: str = ""


def holding_place(state: Path) -> Cache:
    held = Cache(state / "held")
    held.recover()
    return held


def hold(frontier: Frontier, item: Held) -> None:
    frontier.store.save(f"g/{urls.key(item.url)}", item)


def forget(frontier: Frontier, url: str) -> None:
    """The page answered as before after all."""
    if frontier.store.get(row := f"g/{urls.key(url)}"):
        frontier.store.put(row, None)


def _newly_alike(items: list[Held], checked: int) -> dict[int, bool]:
    """Texts and redirects that have taken the place of many different pages, as a maintenance
    or parking notice does; and whether of most of the host."""
    by_gist: dict[int, list[Held]] = defaultdict(list)
    for item in items:
        by_gist[item.gist].append(item)
    alike = {}
    for gist, group in by_gist.items():
        count = len(group)
        if group[0].vanished:  # many retired pages may well lead to one, but not nearly all
            targets = {item.location for item in group} - {""}  # perhaps among those checked
            is_most = is_common = count >= _NEARLY_ALL * (checked - len(targets))
        else:
            is_most, is_common = count * 2 > checked, count >= _SAME_PAGE_TOO_OFTEN
        if gist and (is_most or is_common) and len({item.old_gist for item in group}) > 1:
            alike[gist] = is_most
    return alike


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

    def settle(self, has_ended: bool) -> None:
        """Apply what is safe. Removals wait until the refresh has been through their host."""
        frontier = self._frontier
        frontier.commit()
        by_host: dict[str, list[tuple[str, Held]]] = defaultdict(list)
        for row, data in frontier.store.scan("g/"):
            item = msgspec.msgpack.decode(data, type=Held)
            by_host[urls.host(item.url)].append((row, item))
        for host, items in by_host.items():
            self._settle_host(host, items, is_complete=has_ended and not frontier.queued[host])
        if has_ended:
            asked = frontier.meta.asked_again
            frontier.meta.asked_again = {
                host: n for host, n in asked.items() if frontier.queued[host]
            }
        frontier.commit()
        waiting = {row[-32:] for row, _ in frontier.store.scan("g/")}
        for key in set(self._held.keys()) - waiting:
            self._held.delete(key)

    def _settle_host(self, host: str, items: list[tuple[str, Held]], is_complete: bool) -> None:
        checked = max(self._frontier.meta.asked_again.get(host, 0), len(items))
        vanished = sum(item.vanished for _, item in items)
        is_mass = vanished > _MANY_PAGES and vanished * 2 > checked
        alike = _newly_alike([item for _, item in items], checked)
        stay: Counter[str] = Counter()
        for row, item in items:
            if not is_complete and (item.vanished or item.gist in alike or checked < 2):
                continue
            old = self._cache.entry(item.url)
            is_confirmed = old and old.missing and old.missing < self._today
            if self._accept or old is None:
                self._apply(item, old)
            elif item.gist in alike and (alike[item.gist] or not is_confirmed):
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

    def _keep(self, old: Entry, stay: Counter[str], what: str) -> None:
        stay[what] += 1
        if not old.missing:
            self._cache.write(msgspec.structs.replace(old, missing=self._today), None, old)
        self._restamp(old.url, still_cached=True)

    def _apply(self, item: Held, old: Entry | None) -> None:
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
            record.restamp(self._cache)
            self._frontier.save(record)
            if still_cached:
                self._frontier.move(record, CACHED, "removal held back")
