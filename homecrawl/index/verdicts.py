"""The record of why each cached URL is in the index or not, for `why` and the build's report."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from homecrawl import files
from homecrawl.corpus.catalog import Catalog
from homecrawl.corpus.selection import DUPLICATE, Selection

_WARNINGS_SHOWN = 5


def record_verdicts(catalogs: Sequence[Catalog], selection: Selection) -> list[str]:
    """Returns some warnings about fields and selectors."""
    warnings, verdicts = list[str](), selection.verdicts.data
    originals = set(selection.final[selection.verdicts == selection.code(DUPLICATE)].tolist())
    pages = selection.pages() if originals else ()
    shown = {n: summary.url for n, _, summary in pages if n in originals}

    def lines(source: int) -> Iterator[str]:
        for page, _, summary in selection.pages(source):
            verdict = selection.reasons[verdicts[page]]
            if verdict == DUPLICATE:
                verdict += f": it is shown as {shown.get(int(selection.final[page]))}"
            if summary.warnings and not verdict and len(warnings) <= _WARNINGS_SHOWN:
                warnings.append(f"{summary.url}: {summary.warnings[0]}")
            yield f"{summary.url}\t{verdict}\n"

    for source, catalog in enumerate(catalogs):
        temporary = catalog.workspace.verdicts.with_suffix(".tmp")
        with temporary.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(lines(source))
        files.replace(temporary, catalog.workspace.verdicts)
    if len(warnings) > _WARNINGS_SHOWN:
        warnings[-1] = "More pages have such problems: `inspect URL` shows a page's."
    return warnings


def count_left_out(selection: Selection) -> Counter[str]:
    left_out: Counter[str] = Counter()
    counts = np.bincount(selection.verdicts)[1:].tolist()
    for reason, count in zip(selection.reasons[1:], counts, strict=False):
        left_out[reason.partition(":")[0]] += count
    return +left_out
