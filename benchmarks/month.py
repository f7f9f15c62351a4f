"""A simulated month of daily updates: how many requests it takes, and how soon each change is seen."""

import random
import zlib
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.measure import table
from homecrawl import api
from homecrawl.storage.cache import Cache

HOME = "https://news.example/"
_DAY, _FIRST_DAY = 24 * 3600, 1_800_000_000
_SECTIONS, _PER_LISTING, _PER_SITEMAP = 10, 25, 5000
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def _words(seed: object, count: int) -> str:
    chance = random.Random(str(seed))
    return " ".join("".join(chance.choices(_SYLLABLES, k=3)) for _ in range(count))


class NewsSite:
    """Stories in sections, each with a pagination that has the newest first. It is a fetcher."""

    def __init__(self, stories: int, has_sitemap: bool) -> None:
        self.has_sitemap, self.day, self.requests = has_sitemap, 0, 0
        self.dates_lie = self.validators_lie = False
        self.edited = dict.fromkeys(range(stories), -30)  # each story's last day of change
        self.unseen: dict[int, tuple[str, int]] = {}  # what happened to a story, and when
        self.delays: dict[str, Counter[int]] = {k: Counter() for k in ("new", "edit", "removal")}
        self._next, self._chance = stories, random.Random(0)
        self._list_sections()

    def _list_sections(self) -> None:
        self._all = sorted(self.edited)
        self._sections = [
            [n for n in self._all[::-1] if n % _SECTIONS == s] for s in range(_SECTIONS)
        ]

    def clock(self) -> float:
        return _FIRST_DAY + self.day * _DAY

    def pass_a_day(self, changes: int) -> None:
        """Eight in ten changes are edits. The rest are new stories and removals."""
        self.day += 1
        for n, story in enumerate(self._chance.sample(self._all, changes)):
            what = {0: "new", 1: "removal"}.get(n % 10, "edit")
            if what == "new":
                story, self._next = self._next, self._next + 1
            self.edited[story] = self.day
            if what == "removal":
                del self.edited[story]
            self.unseen.setdefault(story, (what, self.day))
        self._list_sections()

    def update(self, folder: Path) -> api.CrawlResult:
        """Refresh as `update` does, and note which changes have reached the cache."""
        result = api.crawl(HOME, dir=folder, fetcher=self, delay=0, clock=self.clock, due_only=True)
        cache = Cache(folder / "cache")
        for story, (what, day) in list(self.unseen.items()):
            entry = cache.entry(f"{HOME}story/{story}")
            body = cache.body(entry).decode() if entry and entry.is_live else None
            if body == self._story(story):
                self.delays[what][self.day - day + 1] += 1  # a change comes just after an update
                del self.unseen[story]
        return result

    def longest_delay(self, what: str) -> int:
        """In days, counting the changes that have not been seen yet."""
        waiting = [self.day - day + 2 for kind, day in self.unseen.values() if kind == what]
        return max([*self.delays[what], *waiting], default=0)

    def _story(self, n: int) -> str | None:
        if n not in self.edited:
            return None
        text = f"<p>{_words(n, 60)}<p>{_words((n, self.edited[n]), 12)}"
        related = "".join(f'<a href="/story/{m}">{_words(m, 4)}</a> ' for m in (n // 2, n // 3))
        return _page(_words(n, 4), f"{text}</main><aside>{related}</aside>")

    def _listing(self, section: int, number: int) -> str | None:
        stories = self._sections[section][number * _PER_LISTING :]
        items = [
            f'<h2><a href="/story/{n}">{_words(n, 4)}</a></h2>' for n in stories[:_PER_LISTING]
        ]
        if len(stories) > _PER_LISTING:
            items.append(f'<a href="/section/{section}/{number + 1}">Older</a>')
        return _page(f"Section {section}", "".join(items)) if items else None

    def _sitemap(self, number: int) -> str:
        def entry(n: int) -> str:
            day = self.day if self.dates_lie else self.edited[n]
            date = datetime.fromtimestamp(_FIRST_DAY + day * _DAY, UTC).date()
            return f"<url><loc>{HOME}story/{n}</loc><lastmod>{date}</lastmod></url>"

        return f"<urlset>{''.join(entry(n) for n in self._all if n // _PER_SITEMAP == number)}</urlset>"

    def _body(self, path: list[str]) -> str | None:
        match path:
            case [""]:
                return _page("News", "<p>All the news of the day.")
            case ["story", n]:
                return self._story(int(n))
            case ["section", section, number]:
                return self._listing(int(section), int(number))
            case ["robots.txt"] if self.has_sitemap:
                return "\n".join(
                    f"Sitemap: /map/{n}" for n in range(self._next // _PER_SITEMAP + 1)
                )
            case ["map", number]:
                return self._sitemap(int(number))
        return None

    def __call__(self, request: api.Request) -> api.Response:
        self.requests += 1
        if (body := self._body(request.url.removeprefix(HOME).split("/"))) is None:
            return api.Response(404, {})
        is_stuck = self.validators_lie and "/story/" in request.url
        etag = '"1"' if is_stuck else f'"{zlib.crc32(body.encode())}"'
        if request.headers.get("If-None-Match") == etag:
            return api.Response(304, {})
        return api.Response(200, {"Content-Type": "text/html", "ETag": etag}, body.encode())


def _page(title: str, main: str) -> str:
    menu = "".join(f'<a href="/section/{s}/0">Section {s}</a>' for s in range(_SECTIONS))
    return f"<!doctype html><title>{title}</title><nav>{menu}</nav><main><h1>{title}</h1>{main}"


def run(
    work: Path, stories: int = 20_000, days: int = 30, sitemaps: tuple[bool, ...] = (True, False)
) -> None:
    rows = []
    for has_sitemap in sitemaps:
        site, folder = NewsSite(stories, has_sitemap), work / f"month-{has_sitemap}"
        site.update(folder)
        site.requests = everything = 0
        for _ in range(days):
            site.pass_a_day(stories // 100)
            counts = site.update(folder).counts
            everything += counts.cached + counts.failed  # what `crawl --refresh` would ask for
        delays = map(site.longest_delay, ("new", "edit", "removal"))
        name = "a truthful sitemap" if has_sitemap else "no sitemap"
        rows.append([name, f"{site.requests:,}", f"{site.requests / everything:.1%}", *delays])
    header = [
        "",
        "requests",
        "of asking for all",
        "days to see: a new page",
        "an edit",
        "a removal",
    ]
    table(f"{days} daily updates of {stories:,} pages, 1% changing a day", header, rows)
