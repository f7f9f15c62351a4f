"""The only two ways in which a cached body is ever deleted: `prune` and `history delete`."""

from collections.abc import Callable
from typing import NamedTuple

from homecrawl import urls
from homecrawl.api.history import find_run
from homecrawl.corpus.parsed.catalog import Progress
from homecrawl.crawl import history
from homecrawl.crawl.frontier import tables
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.migration import migrate
from homecrawl.crawl.frontier.records import State
from homecrawl.errors import HomecrawlError
from homecrawl.reasons import Reason, Refusal
from homecrawl.rules.admission import Admission
from homecrawl.storage.cache import Cache, Entry
from homecrawl.storage.database import healing
from homecrawl.storage.previous import previous_copies
from homecrawl.workspace import PathLike, Workspace
lazy from homecrawl.export.selected_pages import selected

_FEW_PAGES = 10


class Doomed(NamedTuple):
    """A body that `prune` deletes."""

    url: str
    reason: str
    bytes: int
    is_earlier_copy: bool = False  # in cache/previous/; the page itself stays


def prune(
    dir: PathLike = ".",
    delete: bool = False,
    progress: Progress = lambda *_: None,
    most: bool = False,
) -> list[Doomed]:
    """The cached pages that are gone, or that the filters and the scope now leave out, and the
    earlier copies that refreshes have set aside. Deleting most of a cache takes `most`."""
    workspace = Workspace(dir)
    doomed, pages = _doomed_pages(workspace, progress)
    previous = previous_copies(workspace)
    doomed += sorted(Doomed(e.url, "an earlier copy", e.length, True) for e in previous.entries())
    if not delete or not doomed:
        return doomed
    hit = len({item.url for item in doomed})
    if not most and hit * 2 > pages and (hit > _FEW_PAGES or hit == pages):
        raise HomecrawlError(
            f"that would delete the copies of {hit:,} of the {pages:,} cached pages, so nothing "
            "was deleted. `prune` alone gives the reasons: check sites.txt and filters.txt. "
            "If you mean it, add --most"
        )
    with workspace.lock("crawl"):
        _delete(workspace, [d.url for d in doomed if not d.is_earlier_copy], keeps_verdicts=True)
        for item in doomed:
            previous.delete(urls.key(item.url))
    return doomed


def _doomed_pages(workspace: Workspace, progress: Progress) -> tuple[list[Doomed], int]:
    """And how many pages there are in all."""
    doomed, pages = [], 0
    with selected(workspace, progress) as (catalog, selection, _):
        admission, cache = catalog.admission, catalog.admission.cache
        for page, _, summary in selection.pages():
            if (refusal := selection.refusal(page)) is None:
                pages += 1
            elif (entry := cache.sound_entry(summary.key)) and entry.has_page_body:
                pages += 1
                if not entry.is_live or _is_left_out(admission, summary.url, refusal):
                    reason = str(refusal) if entry.is_live else f"gone: {refusal}"
                    doomed.append(Doomed(summary.url, reason, cache.stamp(summary.key).size))
    return doomed, pages


def _is_left_out(admission: Admission, url: str, refusal: Refusal) -> bool:
    """Hidden pages and start URLs stay, because the crawl goes through them."""
    is_outside = admission.reach(url) is None and not admission.widest.hops
    is_barred = refusal.reason.is_prunable or is_outside or admission.refuse_by_rules(url)
    return bool(is_barred) and not admission.is_start(url)


def _delete(workspace: Workspace, doomed: list[str], keeps_verdicts: bool = False) -> None:
    if not doomed:
        return
    cache, previous = Cache(workspace.cache), previous_copies(workspace)
    cache.recover()
    healing([workspace.frontier], lambda: _tell_frontier(workspace, doomed, keeps_verdicts))
    for url in doomed:
        old = cache.entry(url)
        cache.delete(urls.key(url))
        previous.delete(urls.key(url))
        if keeps_verdicts and old and not old.is_live:  # still known to be dead, or to have moved
            entry = Entry(url, status=old.status, time=old.time, body="none")
            entry.location, entry.problem, entry.settings = old.location, old.problem, old.settings
            cache.write(entry)


def _tell_frontier(workspace: Workspace, doomed: list[str], may_stay_finished: bool) -> None:
    with tables.open_database(workspace) as database:
        migrate(workspace, database)
        frontier = Frontier(database)
        frontier.progress.is_finished &= may_stay_finished
        frontier.progress.has_lost_pages = True
        for record in filter(None, map(frontier.get, doomed)):
            record.size = 0
            frontier.save(record)
            if record.state is State.CACHED:
                frontier.move(record, State.SKIPPED, Refusal(Reason.DELETED))
        frontier.commit()


def delete_run(
    number: int, dir: PathLike = ".", confirm: Callable[[int], bool] = lambda _: True
) -> int | None:
    """Delete the pages that a run added, if `confirm(how many)` agrees. Returns how many."""
    workspace, run = Workspace(dir), find_run(number, dir)
    with workspace.lock("crawl"):
        entries = Cache(workspace.cache).entries()
        added = [entry.url for entry in entries if entry.run == run.id and entry.has_body]
        if added and not confirm(len(added)):
            return None
        _delete(workspace, added)
        run.deleted = True
        history.save_runs(workspace, [run])
    return len(added)
