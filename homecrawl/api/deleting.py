"""The only two ways in which a cached body is ever deleted: `prune` and `history delete`."""

from collections.abc import Callable
from typing import NamedTuple

from homecrawl import urls
from homecrawl.corpus.catalog import Progress
from homecrawl.crawl import history
from homecrawl.crawl.frontier.frontier import CACHED, SKIPPED, Frontier
from homecrawl.crawl.history import Run
from homecrawl.errors import UsageError
from homecrawl.reasons import Reason
from homecrawl.storage.cache import Cache, Entry
from homecrawl.storage.store import Store, healing
from homecrawl.workspace import PathLike, Workspace

_LEFT_OUT = (Reason.EXCLUDED, Reason.NOT_INCLUDED, Reason.OUT_OF_SCOPE, Reason.TOO_DEEP)


class Doomed(NamedTuple):
    url: str
    reason: str
    bytes: int


def prune(
    dir: PathLike = ".", delete: bool = False, progress: Progress = lambda *_: None
) -> list[Doomed]:
    """The cached pages that are gone, or that the filters and the scope now leave out. Hidden
    pages and start URLs stay, because the crawl goes through them."""
    from homecrawl.export.selected_pages import selected

    workspace = Workspace(dir)
    with selected(workspace, progress) as (catalog, selection, _):
        gate, doomed = catalog.admission, []
        for page, _, summary in selection.pages():
            verdict, url = str(selection.refusal(page) or ""), summary.url
            if not verdict or summary.file_type in ("none", "xml"):
                continue
            is_gone = (
                entry := gate.cache.sound_entry(summary.key)
            ) is not None and not entry.is_live
            refusal = gate.refuse_by_rules(url) or (
                gate.reach(url) is None and not gate.widest.hops
            )
            is_left_out = (verdict.startswith(_LEFT_OUT) or refusal) and not gate.is_start(url)
            if is_gone or is_left_out:
                doomed.append(
                    Doomed(
                        url,
                        f"gone: {verdict}" if is_gone else verdict,
                        gate.cache.stamp(summary.key).size,
                    )
                )
    if delete and doomed:
        with workspace.lock("crawl"):
            _delete(workspace, [item.url for item in doomed], keep_verdicts=True)
    return doomed


def _delete(workspace: Workspace, doomed: list[str], keep_verdicts: bool = False) -> None:
    cache = Cache(workspace.cache)
    cache.recover()

    def unsettle() -> None:
        with Store(workspace.frontier) as store:
            frontier = Frontier(store)
            frontier.meta.finished = frontier.meta.finished and keep_verdicts
            for record in filter(None, map(frontier.get, doomed)):
                record.size = 0
                frontier.save(record)
                if record.state == CACHED:
                    frontier.move(record, SKIPPED, "deleted")
            frontier.meta.reach = ["pages were deleted"]  # the next crawl starts from what is left
            frontier.commit(with_meta=True)

    healing([workspace.frontier], unsettle)
    for url in doomed:
        old = cache.entry(url)
        cache.delete(urls.key(url))
        if keep_verdicts and old and not old.is_live:  # still known to be dead, or to have moved
            facts = {
                name: getattr(old, name)
                for name in ("status", "time", "location", "problem", "settings")
            }
            cache.write(Entry(url, body="none", **facts))


def runs(dir: PathLike = ".") -> list[Run]:
    workspace = Workspace(dir)
    if not workspace.frontier.is_dir():
        return history.read_runs(workspace, None)
    from homecrawl.api.status import with_frontier

    is_running = workspace.is_running("crawl")
    return with_frontier(workspace, lambda f: history.read_runs(workspace, f.store, is_running))


def delete_run(
    number: int, dir: PathLike = ".", confirm: Callable[[int], bool] = lambda _: True
) -> int | None:
    """Delete the pages that a run added, if `confirm(how many)` agrees. Returns how many."""
    workspace = Workspace(dir)
    run = next((run for run in runs(dir) if run.run == number), None)
    if run is None:
        raise UsageError(f"there is no run {number}: `history` lists them")
    with workspace.lock("crawl"):
        added = [
            entry.url
            for entry in Cache(workspace.cache).entries()
            if entry.run == run.id and entry.has_body
        ]
        if added and not confirm(len(added)):
            return None
        _delete(workspace, added)
        run.deleted = True
        history.save_runs(workspace, [run])
    return len(added)
