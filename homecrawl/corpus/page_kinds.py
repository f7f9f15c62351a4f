"""The final verdict on each page's kind, with all that its host and the linked pages show."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from homecrawl import urls
from homecrawl.corpus.parsed.summary import Summary
from homecrawl.corpus.url_table import NOT_CACHED, UrlTable
from homecrawl.extract.file_types import HTML
from homecrawl.kinds import verdict
from homecrawl.kinds.entries import NAMES_OF_A_PAGE, OPENINGS_OF_A_PAGE, ListEntry
from homecrawl.kinds.host_profile import BlankPages, HostProfile
from homecrawl.kinds.outline import Outline
from homecrawl.kinds.verdict import Verdict

OPENING_COLUMNS = NAMES_OF_A_PAGE + OPENINGS_OF_A_PAGE


class HostEvidence:
    """Gathers, in one pass over the cache, what the verdicts need to know of each host."""

    def __init__(self) -> None:
        self._blank_pages: dict[str, BlankPages] = defaultdict(BlankPages)
        self._made_up_answers: dict[str, Outline] = {}

    def add_page(self, summary: Summary) -> None:
        self._blank_pages[urls.bare_host(summary.url)].add(summary.outline)

    def add_made_up_answer(self, summary: Summary) -> None:
        if summary.file_type == HTML:
            self._made_up_answers[urls.bare_host(summary.url)] = summary.outline

    def profiles(self) -> dict[str, HostProfile]:
        """Without the repeated lines, which depend on a page's folder too."""
        return {
            host: blank.profile(frozenset(), self._made_up_answers.get(host))
            for host, blank in self._blank_pages.items()
        }


class Judge:
    """Judges one page at a time. `openings` has each page's `Summary.openings` as a row."""

    def __init__(
        self, profiles: Mapping[str, HostProfile], table: UrlTable, openings: NDArray[np.uint32]
    ) -> None:
        self._profiles, self._table, self._openings = profiles, table, openings

    def verdict(self, summary: Summary, repeated: frozenset[int]) -> Verdict:
        if summary.file_type != HTML:
            return verdict.CONTENT
        host = self._profiles[urls.bare_host(summary.url)]._replace(repeated_lines=repeated)
        targets: dict[int, int] = {}

        def loan(entry: ListEntry) -> verdict.Loan:
            if not targets:  # most verdicts are reached without them
                targets.update(entry_targets(self._table, summary.outline.entries))
            if (target := targets[entry.target]) == NOT_CACHED:
                return verdict.apparent_loan(entry)
            row = self._openings[target].tolist()
            return verdict.confirmed_loan(entry, row[:NAMES_OF_A_PAGE], row[NAMES_OF_A_PAGE:])

        return verdict.judge(summary.outline, host, loan)


def entry_targets(table: UrlTable, entries: Iterable[ListEntry]) -> dict[int, int]:
    """The page that each entry's `target` leads to."""
    if not (hashes := [entry.target for entry in entries]):
        return {}
    return dict(zip(hashes, table.resolve(np.array(hashes, np.uint64)).tolist(), strict=True))
