"""Puts on record what a build made of each cached URL."""

from collections.abc import Iterator, Sequence

from homecrawl.corpus.build_record import PageRecord, write_records
from homecrawl.corpus.page_records import page_records
from homecrawl.corpus.parsed.catalog import Catalog
from homecrawl.corpus.selection import Selection

_WARNINGS_SHOWN = 5


def record_verdicts(catalogs: Sequence[Catalog], selection: Selection) -> list[str]:
    """Returns some warnings about fields and selectors."""
    warnings: list[str] = []
    unused = {name: None for catalog in catalogs for name in catalog.settings.fields}

    def records(source: int) -> Iterator[PageRecord]:
        for summary, record in page_records(selection, source):
            if summary.warnings and not record.refusal and len(warnings) <= _WARNINGS_SHOWN:
                warnings.append(f"{summary.url}: {summary.warnings[0]}")
            for name in summary.fields if unused else ():
                unused.pop(name, None)
            yield record

    for source, catalog in enumerate(catalogs):
        write_records(catalog.workspace, records(source))
    if len(warnings) > _WARNINGS_SHOWN:
        warnings[-1] = "More pages have such problems: `inspect URL` shows a page's."
    return warnings + [
        f"No page has a value for the field {name}: `inspect URL` shows what a page yields."
        for name in unused
    ]
