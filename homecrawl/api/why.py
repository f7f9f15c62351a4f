"""Why a URL is where it is, and what a cached page yields."""

from dataclasses import dataclass, field

from homecrawl import urls
from homecrawl.api import advice
from homecrawl.api.status import with_frontier
from homecrawl.corpus.build_record import read_record
from homecrawl.corpus.parsing import Reading, entry_size, read_page
from homecrawl.crawl.frontier.frontier import QUEUED, SKIPPED, Frontier, Record
from homecrawl.crawl.politeness.robots import Robots
from homecrawl.errors import HomecrawlError, Refused, UsageError
from homecrawl.extract.fields import as_text, check_selectors
from homecrawl.extract.page import TERM, Page
from homecrawl.reasons import Reason
from homecrawl.rules.admission import Admission
from homecrawl.storage.cache import Entry
from homecrawl.workers.pool import Pool
from homecrawl.workspace import PathLike, Workspace

__all__ = ["TERM", "Page", "Why", "as_text", "inspect", "why"]

_LONGEST_CHAIN = 200


@dataclass
class Why:
    url: str
    state: str  # cached, queued, skipped, failed, redirect, sitemap or unseen
    crawl: str
    index: str = ""
    chain: list[str] = field(default_factory=list)  # from a start URL to this one


def _spellings(admission: Admission, typed: str) -> list[str]:
    """The URL as typed, and then those that it could stand for."""
    if (url := urls.from_typed(typed.strip())) is None:
        raise UsageError(f'"{typed}" is not an http(s) URL')
    schemes = (
        [] if "://" in typed else [f"{s}://{url.partition('://')[2]}" for s in ("https", "http")]
    )
    return list(dict.fromkeys([admission.rewrite(url), url, *schemes]))


def why(url: str, dir: PathLike = ".") -> Why:
    workspace = Workspace(dir)
    admission = Admission.read(workspace)
    spellings = _spellings(admission, url)

    def look(frontier: Frontier) -> Why:
        url = next(
            (u for u in spellings if frontier.get(u) or admission.cache.entry(u)), spellings[0]
        )
        record, entry = frontier.get(url), admission.cache.entry(url)
        state = record.state if record else "cached" if entry else "unseen"
        found = Why(url, state, _crawl_story(admission, frontier, url, record, entry))
        if entry and entry.has_body:
            found.index = _index_story(workspace, admission, url, entry)
        while record and record.url not in found.chain and len(found.chain) < _LONGEST_CHAIN:
            found.chain.insert(0, record.url)
            parent, record = record.parent, frontier.get(record.parent) if record.parent else None
            found.chain[:0] = [parent] if parent and not record else []
        return found

    return with_frontier(workspace, look)


def _crawl_story(
    admission: Admission, frontier: Frontier, url: str, record: Record | None, entry: Entry | None
) -> str:
    depth, spare = (record.depth, record.spare) if record else (1, admission.widest.hops - 1)
    refusal = admission.refuse(url, depth, spare, bool(record and record.sitemap))
    if entry and entry.is_live:
        when = f" on {entry.time}" if entry.time else ""
        story = f"cached{when} as cache/{urls.key(url)}.{entry.body}"
        story += f", at depth {depth}" if record else ""
        story += f" ({advice.describe(record)})" if record and record.reason else ""
        return story + (f"; missing since {entry.missing}" if entry.missing else "")
    if entry and entry.location:
        return f"redirects to {entry.location}" + (
            f" ({record.reason})" if record and record.reason else ""
        )
    if entry:
        return f"failed: {entry.problem}"
    if record is None:
        rules = Robots(frontier.store, float).known(urls.origin(url))
        reason = refusal or (Reason.ROBOTS_TXT if rules and not rules.allows(url) else "")
        outcome = f"skipped: {reason}" if reason else "fetched"
        return f"not seen yet. If a crawled page linked to it, it would be {outcome}"
    if record.state == QUEUED:
        waiting = frontier.meta.problems.get(urls.host(url)) or record.reason
        story = f"queued at depth {depth}" + (f"; the last try gave {waiting}" if waiting else "")
        return story + (f"; it will be skipped: {refusal}" if refusal else "")
    if record.state == SKIPPED and refusal:
        has_more_to_say = record.detail and not refusal.detail  # a link past its page's share
        return f"skipped: {advice.describe(record) if has_more_to_say else refusal}"
    is_revived = record.state == SKIPPED and record.reason in (
        "excluded",
        "not included",
        "out of scope",
        "too deep",
    )
    return (
        f"{record.state}: {advice.describe(record)}" + "; the next crawl will fetch it" * is_revived
    )


def _index_story(workspace: Workspace, admission: Admission, url: str, entry: Entry) -> str:
    record = read_record(workspace, url)
    verdict = str(record.refusal or "") if record else None
    if verdict:
        return f"left out of the last build: {verdict}"
    refusal = admission.refuse_to_index(url) or entry.problem
    story = "indexed" if verdict == "" else "not indexed yet"
    return story + (f"; the next build will leave it out: {refusal}" if refusal else "")


def inspect(url: str, dir: PathLike = ".") -> Page:
    """What a cached page yields under the settings as they are now."""
    admission = Admission.read(Workspace(dir))
    check_selectors(admission.settings)
    entry = next(filter(None, map(admission.cache.entry, _spellings(admission, url))), None)
    for _ in range(admission.settings.limits.redirects):
        entry = admission.cache.entry(entry.location) if entry and entry.location else entry
    if entry is None or not entry.has_body:
        raise HomecrawlError(f"{url} is not cached: `why {url}` gives the reason")
    with Pool(1, admission.settings.limits) as pool:
        [page] = pool.run(read_page, Reading.under(admission), [entry], entry_size)
    if isinstance(page, Refused):
        raise HomecrawlError(f"{url} cannot be read: {page}")
    return page
