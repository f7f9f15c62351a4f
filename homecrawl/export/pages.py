"""The pages that an index would hold, read in full from the cache."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from homecrawl.corpus.admission import Admission
from homecrawl.corpus.cache import Cache
from homecrawl.corpus.catalog import Catalog, Progress
from homecrawl.corpus.graph import Graph, link_chunks
from homecrawl.corpus.pool import Pool, default_jobs
from homecrawl.corpus.reading import Reading, read_page
from homecrawl.corpus.selection import Selection
from homecrawl.corpus.store import healing
from homecrawl.export import formats
from homecrawl.export.formats import Encoded
from homecrawl.export.rows import ROWS, Standing
from homecrawl.extract.page import Page
from homecrawl.workspace import Workspace

T = TypeVar("T")
_BATCH = 20


class Item(NamedTuple):
    key: str
    url: str
    standing: Standing


class Wanted(NamedTuple):
    reading: Reading
    what: str = ""
    form: str = ""


class Selected(NamedTuple):
    admission: Admission
    selection: Selection
    pool: Pool
    scratch: Path


@contextmanager
def selected(workspace: Workspace, progress: Progress) -> Iterator[Selected]:
    """The workspace's pages as they stand now, with a verdict on each."""
    catalog = Catalog(workspace)

    def select() -> Selection:
        catalog.list_files()
        catalog.sync(pool, progress)
        return Selection([catalog], scratch)

    workspace.require_cache()
    with (
        workspace.lock("index"),
        workspace.scratch() as scratch,
        Pool(default_jobs(), catalog.settings.limits) as pool,
    ):
        yield Selected(catalog.admission, healing([catalog.folder], select), pool, scratch)


def each_page(
    workspace: Workspace,
    function: Callable[[Wanted, Item], T | None],
    what: str,
    form: str,
    progress: Progress,
) -> Iterator[T]:
    """`function` for each indexed page in order of URL, run in the workers."""
    with selected(workspace, progress) as (admission, selection, pool, scratch):
        with Graph(selection, scratch) as graph:
            for links in link_chunks(selection):
                graph.add(links)
            ranks = graph.page_rank()
        items = (
            Item(
                summary.key,
                selection.shown_url(n, 0, summary),
                Standing(round(float(ranks[n]), 4), int(graph.inbound[n]), int(graph.outbound[n])),
            )
            for n, _, summary in selection.indexed()
        )
        wanted = Wanted(Reading.under(admission), what, form)
        batches, total = iter(lambda: list(islice(items, _BATCH)), []), int(selection.kept.sum())
        # These pages have been parsed within the limits once already.
        for done, (_, result) in enumerate(pool.map(function, wanted, batches), 1):
            progress("exporting", done, total)
            if result is not None and not isinstance(result, Exception):
                yield result


def load(wanted: Wanted, item: Item) -> Page | None:
    entry = Cache(wanted.reading.cache).sound_entry(item.key)
    page = entry and read_page(wanted.reading, entry)
    return msgspec.structs.replace(page, url=item.url) if isinstance(page, Page) else None


def encode(wanted: Wanted, item: Item) -> Encoded | None:
    page = load(wanted, item)
    rows = page and ROWS[wanted.what](page, wanted.reading.settings.fields, item.standing)
    return formats.encode(rows, wanted.form) if rows else None
