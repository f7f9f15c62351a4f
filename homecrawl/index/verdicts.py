"""Puts on record what a build made of each cached URL."""

from collections.abc import Iterator, Sequence

import numpy as np

from homecrawl.corpus.build_record import PageRecord, write_records
from homecrawl.corpus.catalog import Catalog
from homecrawl.corpus.selection import Selection
from homecrawl.corpus.variants import ALONE
from homecrawl.kinds.verdict import CONTENT
from homecrawl.reasons import Reason, Refusal

_WARNINGS_SHOWN = 5


def record_verdicts(catalogs: Sequence[Catalog], selection: Selection) -> list[str]:
    """Returns some warnings about fields and selectors."""
    warnings, final = list[str](), selection.table.final
    is_original = np.zeros(len(final), bool)
    is_original[final[selection.refusals.because(Reason.DUPLICATE)]] = True
    originals = selection.summaries.chosen(is_original) if is_original.any() else ()
    shown = {page: summary.shown_url for page, _, summary in originals}

    def records(source: int) -> Iterator[PageRecord]:
        for page, _, summary in selection.pages(source):
            refusal, verdict = selection.refusal(page), selection.verdict(page)
            if refusal and refusal.reason is Reason.PROBE:
                continue
            if refusal and refusal.reason is Reason.DUPLICATE:
                refusal = Refusal(Reason.DUPLICATE, f"it is shown as {shown[final.item(page)]}")
            if summary.warnings and not refusal and len(warnings) <= _WARNINGS_SHOWN:
                warnings.append(f"{summary.url}: {summary.warnings[0]}")
            is_judged = refusal is None or verdict is not CONTENT
            group = selection.groups.group.item(page)
            yield PageRecord(
                summary.url,
                refusal,
                verdict if is_judged else None,
                None if group == ALONE else group,
            )

    for source, catalog in enumerate(catalogs):
        write_records(catalog.workspace, records(source))
    if len(warnings) > _WARNINGS_SHOWN:
        warnings[-1] = "More pages have such problems: `inspect URL` shows a page's."
    return warnings
