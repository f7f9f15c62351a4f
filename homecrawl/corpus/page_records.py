"""The outcome of a selection for each cached URL, as reports show it."""

from collections.abc import Iterator

import numpy as np

from homecrawl.corpus.build_record import PageRecord
from homecrawl.corpus.parsed.summary import Summary
from homecrawl.corpus.selection import Selection
from homecrawl.corpus.variants import ALONE
from homecrawl.kinds.verdict import CONTENT
from homecrawl.reasons import Reason, Refusal


def page_records(selection: Selection, source: int = 0) -> Iterator[tuple[Summary, PageRecord]]:
    """Those of one catalog. The answers to made-up addresses are not among them."""
    final = selection.table.final
    is_original = np.zeros(len(final), bool)
    is_original[final[selection.refusals.because(Reason.DUPLICATE)]] = True
    originals = selection.summaries.chosen(is_original) if is_original.any() else ()
    shown = {page: summary.shown_url for page, _, summary in originals}
    for page, _, summary in selection.pages(source):
        refusal, verdict = selection.refusal(page), selection.verdict(page)
        if refusal and refusal.reason is Reason.PROBE:
            continue
        if refusal and refusal.reason is Reason.DUPLICATE:
            refusal = Refusal(Reason.DUPLICATE, f"it is shown as {shown[final.item(page)]}")
        record = PageRecord(summary.url, refusal)
        if refusal is None or verdict is not CONTENT:
            record.verdict = verdict
        if (group := selection.groups.group.item(page)) != ALONE:
            record.group = group
        yield summary, record
