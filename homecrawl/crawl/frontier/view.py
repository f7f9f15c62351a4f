"""The frontier as it was last committed, for reports. It writes nothing, so it works beside a
running crawl and in a read-only workspace."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from homecrawl import urls
from homecrawl.crawl.frontier import migration, tables
from homecrawl.crawl.frontier.records import CacheChange, Progress, Record, Sample, State
from homecrawl.crawl.frontier.tables import Shortlist, url_id
from homecrawl.crawl.history import Run
from homecrawl.crawl.learning.patterns import Family, Pattern, family_id
from homecrawl.crawl.learning.yields import Yields, decode_family, decode_yields
from homecrawl.storage.database import unpack
from homecrawl.workspace import Workspace

_MOST_EXCEPTIONS = 3


class Total(NamedTuple):
    """The running totals of one Group of URLs."""

    host: str
    folder: str
    pattern: str
    state: str
    reason: str
    brought: str
    urls: int
    pages: int  # those with a body in the cache
    bytes: int


class PutOff(NamedTuple):
    """A pattern whose URLs are put off."""

    host: str
    pattern: str
    urls: int
    fetched: int
    useful: int
    regex: str  # matches its URLs
    safe_regex: str  # and no known page of content; "" if there is no such regex
    hits: int  # how many known URLs that matches
    example: str


class Holders(NamedTuple):
    """The pages that link to some URL."""

    pages: int
    examples: list[str]


class FrontierView:
    """Only `records`, `holders` and `put_off` take longer as the crawl grows."""

    def __init__(self, workspace: Workspace) -> None:
        self._members: dict[int | None, dict[str, bool]] = {}  # of families: may each be content?
        if migration.is_migration_due(workspace):
            self._database = tables.database_in_memory()
            migration.copy_records(workspace, self._database)
        else:
            self._database = tables.open_database(workspace, read_only=True)
        try:
            self._database.write("BEGIN")  # so that all of it is of one moment
            self.progress = tables.load_named(self._database, "progress", Progress) or Progress()
        except BaseException:
            self.close()
            raise

    def _select(self, condition: str, *values: object) -> Iterator[Record]:
        rows = self._database.rows(f"SELECT record FROM urls WHERE {condition}", values)
        return (tables.decode_record(data) for (data,) in rows)

    def get(self, url: str) -> Record | None:
        return next(self._select("id = ?", url_id(url)), None)

    def records(self, host: str | None = None) -> Iterator[Record]:
        """All of them, or those of one host that have ever been queued."""
        if host is None:
            return self._select("1")
        return self._select("family IN (SELECT id FROM families WHERE host = ?)", host)

    def problems(self) -> Iterator[Record]:
        """Failures, soft 404s, obstacles, script shells, endless paths and findings."""
        return self._select("shortlist = ?", Shortlist.PROBLEM)

    def redirects(self) -> Iterator[Record]:
        return self._select("shortlist = ?", Shortlist.REDIRECT)

    def heaviest(self, count: int) -> list[Record]:
        return list(self._select("size > 0 ORDER BY size DESC LIMIT ?", count))

    def latest(self, count: int) -> list[Record]:
        """The pages that were last added or changed, the newest first."""
        sql = "SELECT url FROM changes WHERE change != ? ORDER BY rowid DESC LIMIT ?"
        found = (self.get(url) for (url,) in self._database.all(sql, (CacheChange.REMOVED, count)))
        return list(filter(None, found))

    def totals(self, host: str | None = None) -> list[Total]:
        sql = "SELECT * FROM totals WHERE urls > 0" + (" AND host = ?" if host else "")
        return [Total(*row) for row in self._database.all(sql, [host] if host else [])]

    def host_totals(self) -> list[Total]:
        """With the folders and patterns of each host added up."""
        sql = """SELECT host, '', '', state, reason, brought, sum(urls), sum(pages), sum(bytes)
            FROM totals WHERE urls > 0 GROUP BY host, state, reason, brought"""
        return [Total(*row) for row in self._database.all(sql)]

    def counts(self) -> Counter[str]:
        """By State."""
        return Counter(dict(self._database.all("SELECT state, sum(urls) FROM totals GROUP BY 1")))

    def hosts_with_work(self) -> set[str]:
        sql = "SELECT DISTINCT host FROM totals WHERE state = ? AND urls > 0"
        return {host for (host,) in self._database.all(sql, (State.QUEUED,))}

    def samples(self) -> list[Sample]:
        """Of the running or the last run."""
        return tables.load_named(self._database, "samples", list[Sample]) or []

    def latest_run(self) -> Run | None:
        return tables.load_named(self._database, "run", Run)

    def changes(self, run: Run) -> Iterator[tuple[CacheChange, str]]:
        rows = self._database.rows("SELECT change, url FROM changes WHERE run = ?", (run.id,))
        return ((CacheChange(change), url) for change, url in rows)

    def is_held(self, url: str) -> bool:
        """Whether a new answer for the URL waits to be judged with the rest of its host."""
        return self._database.value("SELECT 1 FROM held WHERE page = ?", (url_id(url),)) is not None

    def holders(self, leads_to: dict[str, str], examples: int) -> dict[str, Holders]:
        """For each value of `leads_to`, the pages that link to one of its keys."""
        targets = {url_id(source): target for source, target in leads_to.items()}
        wanted, counts, pages = set(targets), Counter[str](), defaultdict[str, list[int]](list)
        for page, links in self._database.rows("SELECT * FROM links") if wanted else ():
            for target in {targets[link] for link in wanted.intersection(tables.link_ids(links))}:
                counts[target] += 1
                if counts[target] <= examples:
                    pages[target].append(page)
        return {
            target: Holders(
                count, sorted(r.url for n in pages[target] for r in self._select("id = ?", n))
            )
            for target, count in counts.items()
        }

    def yields(self, host: str) -> list[Yields]:
        """Of each of the host's patterns that has been fetched from."""
        rows = self._database.all("SELECT yields FROM patterns WHERE host = ?", (host,))
        return [unpack(decode_yields, data) for (data,) in rows]

    def yields_of(self, record: Record) -> Yields | None:
        """Of the pattern that puts the URL off."""
        data = self._database.value(
            "SELECT yields FROM patterns WHERE id = ?", (record.put_off_by,)
        )
        return unpack(decode_yields, data) if data else None

    def put_off(self, count: int, with_lines: bool = True) -> list[PutOff]:
        """The patterns that put off the most URLs. `safe_regex` and `hits` take a look at each
        URL of their families, and are left empty without `with_lines`."""
        sql = """SELECT put_off_by, count(*) FROM urls WHERE put_off_by IS NOT NULL
            GROUP BY 1 ORDER BY 2 DESC LIMIT ?"""
        found = []
        for number, parked in self._database.all(sql, (count,)):
            record = next(self._select("put_off_by = ? LIMIT 1", number))
            if yields := self.yields_of(record):
                found.append(self._describe(yields, record, parked, with_lines))
        return found

    def _family(self, pattern: Pattern) -> tuple[int, Family | None]:
        number = family_id(pattern.host, pattern.skeleton)
        data = self._database.value("SELECT family FROM families WHERE id = ?", (number,))
        return number, unpack(decode_family, data) if data else None

    def _describe(self, yields: Yields, example: Record, parked: int, with_line: bool) -> PutOff:
        number, family = self._family(yields.pattern)
        pattern = yields.pattern.narrowed(family.constants() if family else ())
        regex = pattern.regex()
        safe, hits = self._safe_line(regex, number if family else None) if with_line else ("", 0)
        counts = parked, yields.fetched, yields.useful
        return PutOff(urls.host(example.url), str(pattern), *counts, regex, safe, hits, example.url)

    def _safe_line(self, regex: str, family: int | None) -> tuple[str, int]:
        """The regex with exceptions for a few pages of content, and how many URLs that hits."""
        if family not in self._members:
            records = self.records() if family is None else self._select("family = ?", family)
            self._members[family] = {record.url: record.may_be_content for record in records}
        members = self._members[family]
        hit = list(filter(re.compile(regex).search, members))
        content = [url for url in hit if members[url]]
        if len(content) > _MOST_EXCEPTIONS:
            return "", 0
        return _excepting(regex, content), len(hit) - len(content)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _excepting(regex: str, exceptions: Iterable[str]) -> str:
    return "".join(
        ["^", *(f"(?!{re.escape(url)}$)" for url in exceptions), regex.removeprefix("^")]
    )
