"""The pages that an index would hold. As in a build, only those that have changed are parsed."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from homecrawl.corpus.graph import Graph, LinkedPages, link_chunks
from homecrawl.corpus.parsed.catalog import Catalog, Progress
from homecrawl.corpus.parsed.page_store import PageStore, page_id, worker_store
from homecrawl.corpus.parsed.summary import Summary
from homecrawl.corpus.selection import Selection, select_pages
from homecrawl.errors import HomecrawlError
from homecrawl.export import formats
from homecrawl.export.formats import Encoded, Format
from homecrawl.export.rows import ROWS, Standing
from homecrawl.extract.page import Page
from homecrawl.rules.logins import Logins
from homecrawl.rules.publication import public_page, without_tokens
from homecrawl.settings import Field
from homecrawl.storage.database import CorruptState, healing
from homecrawl.workers.pool import Pool, batched, default_jobs
from homecrawl.workspace import Workspace

_BATCH_PAGES, _BATCH_BYTES = 200, 200_000


class _Item(NamedTuple):
    summary: Summary
    standing: Standing


class _Wanted(NamedTuple):
    store: Path
    fields: Mapping[str, Field]
    what: str
    format: Format
    logins: Logins


class Selected(NamedTuple):
    """A workspace's parsed pages, their verdicts, and a folder for temporary files."""

    catalog: Catalog
    selection: Selection
    scratch: Path


@contextmanager
def selected(workspace: Workspace, progress: Progress) -> Iterator[Selected]:
    """The workspace's pages as they stand now, with a verdict on each."""

    def select() -> Selection:
        with Pool(default_jobs(), catalog.settings.limits) as pool:
            catalog.list_files()
            catalog.sync(pool, progress)
        return select_pages([catalog], scratch)

    workspace.require_cache()
    with _catalog_and_scratch(workspace) as (catalog, scratch):
        try:
            yield Selected(catalog, healing([catalog.folder], select), scratch)
        except CorruptState:  # too late to start again: some pages have been handed on
            shutil.rmtree(catalog.folder, ignore_errors=True)
            raise HomecrawlError("cache/.state was damaged, and is mended: run it again") from None


@contextmanager
def _catalog_and_scratch(workspace: Workspace) -> Iterator[tuple[Catalog, Path]]:
    """A workspace that cannot be written to gets a temporary copy of its parsed pages."""
    catalog = Catalog(workspace)
    with ExitStack() as stack:
        try:
            stack.enter_context(workspace.indexing())
            scratch = stack.enter_context(workspace.scratch())
        except OSError:
            temporary = TemporaryDirectory(prefix="homecrawl-", ignore_cleanup_errors=True)
            scratch = Path(stack.enter_context(temporary))
            (copy := scratch / "parsed").mkdir()
            for file in catalog.folder.glob("*"):
                shutil.copyfile(file, copy / file.name)
            catalog = Catalog(workspace, copy)
        yield catalog, scratch


def _whole_page(
    store: PageStore, logins: Logins, summary: Summary, with_links: bool = True
) -> Page:
    page = store.page(page_id(summary.key))
    page.link_texts = []
    page.links += summary.links().as_list() if with_links else []
    return public_page(logins, page, summary.login)


def whole_pages(workspace: Workspace, progress: Progress) -> Iterator[Page]:
    with (
        selected(workspace, progress) as (catalog, selection, _),
        PageStore(catalog.folder) as store,
    ):
        for _, _, summary in selection.indexed():
            yield _whole_page(store, catalog.admission.logins, summary)


def encoded_pages(
    workspace: Workspace, what: str, format: Format, progress: Progress
) -> Iterator[Encoded]:
    """The pages' rows in order of URL, encoded in the workers."""
    with (
        selected(workspace, progress) as (catalog, selection, scratch),
        Pool(default_jobs(), catalog.settings.limits) as pool,
    ):
        pool.prepare(_encode)
        with Graph(selection.kept, scratch) as graph:
            for links in link_chunks(LinkedPages.of(selection)):
                graph.add(links)
            ranks, inbound, outbound = graph.page_rank(), graph.inbound, graph.outbound
        items = (
            _Item(
                summary,
                Standing(round(ranks.item(n), 4), inbound.item(n), outbound.item(n)),
            )
            for n, _, summary in selection.indexed()
        )
        batches = batched(items, _BATCH_PAGES, _BATCH_BYTES, lambda item: item.summary.text_size)
        wanted = _Wanted(
            catalog.folder, catalog.settings.fields, what, format, catalog.admission.logins
        )
        done, total = 0, int(selection.kept.sum())
        for pages in pool.each(_encode, wanted, batches):
            yield from pages
            progress("exporting", done := done + len(pages), total)


def _encode(wanted: _Wanted, items: list[_Item]) -> list[Encoded]:
    store, rows_of, encoded = worker_store(wanted.store), ROWS[wanted.what], []
    for summary, standing in items:
        page = _whole_page(store, wanted.logins, summary, with_links=wanted.what == "links")
        rows = formats.encode(rows_of(page, wanted.fields, standing), wanted.format)
        encoded.append(rows._replace(data=without_tokens(wanted.logins, rows.data)))
    return encoded
