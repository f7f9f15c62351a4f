"""What the selected pages say of themselves: the part of the plan that needs no link analysis."""

import pickle
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from homecrawl.arrays import Hashes, mix
from homecrawl.corpus.chunk_file import ChunkFile
from homecrawl.corpus.parsed.catalog import Catalog
from homecrawl.corpus.selection import Selection
from homecrawl.index.analysis import recency
from homecrawl.index.analysis.page_context import PageContext, PageContexts
from homecrawl.index.scoring import Standing
from homecrawl.index.site.field_files import FieldValues
from homecrawl.kinds import volatile
from homecrawl.reasons import Reason

_PAGES_IN_A_CHUNK = 100

# What inverting needs of a page: its source, its id in that store, its URL and its context.
SurveyedPage = tuple[int, int, str, PageContext]


@dataclass(frozen=True)
class Survey:
    """Each array has a value for each indexed page."""

    catalogs: Sequence[Catalog]
    selection: Selection
    pages: ChunkFile[SurveyedPage]
    fields: FieldValues
    contents: Hashes  # of the page and its URL
    context_hashes: Hashes
    boosts: NDArray[np.float32]
    text_sizes: NDArray[np.uint32]
    standing: Standing


def survey_pages(catalogs: Sequence[Catalog], selection: Selection, scratch: Path) -> Survey:
    pages, chunk = ChunkFile[SurveyedPage](scratch / "contexts", pickle.loads), []
    contexts, fields = PageContexts(catalogs, selection), FieldValues(catalogs)
    contents, context_hashes, names = array("Q"), array("Q"), array("I")
    boosts, text_sizes, link_shares, days = array("f"), array("I"), array("f"), array("i")
    is_archive, is_home = array("b"), array("b")
    for document, (page, source, summary) in enumerate(selection.indexed()):
        context, url = contexts.of(page, source, summary), summary.shown_url
        declared = catalogs[source].settings.fields
        values = context.complete_fields(summary.fields, declared)
        fields.add(document, source, url, values)
        chunk.append((source, selection.store_ids.item(page), url, context))
        if len(chunk) == _PAGES_IN_A_CHUNK:
            pages.append(pickle.dumps(chunk), len(chunk))
            chunk.clear()
        contents.append(summary.page_hash)
        context_hashes.append(context.signature())
        boosts.append(catalogs[source].settings.boost(url))
        text_sizes.append(summary.text_size)
        link_shares.append(summary.link_size / max(summary.text_size, 1))
        days.append(recency.UNDATED if context.borrowing else recency.day_of(summary))
        names.append(volatile.line_hash(volatile.without_figures(summary.title)) if days[-1] else 0)
        is_home.append(context.stands_for_its_site)
        is_archive.append(selection.verdict(page).is_archive or context.is_later_page)
    pages.append(pickle.dumps(chunk), len(chunk))
    for document, source in _copies_in_other_crawlers(selection):
        fields.add_crawler(document, source)
    ages = recency.find_ages(
        np.array(days), mix(selection.host_of[selection.kept], np.array(names))
    )
    standing = Standing(
        np.array(link_shares), np.array(is_archive, bool), np.array(is_home, bool), *ages
    )
    columns = np.array(contents), np.array(context_hashes), np.array(boosts), np.array(text_sizes)
    return Survey(catalogs, selection, pages, fields, *columns, standing)


def _copies_in_other_crawlers(selection: Selection) -> Iterator[tuple[int, int]]:
    """A page that two crawlers have is one result, under both names. Yields document and source."""
    copies = np.flatnonzero(selection.refusals.because(Reason.DUPLICATE))
    documents = np.flatnonzero(selection.kept).searchsorted(selection.table.final[copies])
    sources = np.searchsorted(selection.summaries.starts, copies, "right") - 1
    return zip(documents.tolist(), sources.tolist(), strict=True)
