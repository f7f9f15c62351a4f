"""How old each page is beside the others, by the dates that they state."""

from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl.arrays import Hashes, bounds, places
from homecrawl.corpus.parsed.summary import Summary

UNDATED = 0


class Ages(NamedTuple):
    """Each array has a value for each page."""

    overall: NDArray[np.float32]  # from 0 for the newest to 1 for the oldest; 0.5 without a date
    newer_editions: NDArray[np.intp]  # later pages of its host whose title differs only in figures


def day_of(summary: Summary) -> int:
    """The user may have redefined `date` as something else."""
    try:
        return date.fromisoformat(str(summary.fields["date"][0])).toordinal()
    except KeyError, ValueError:
        return UNDATED


def find_ages(days: NDArray[np.integer], names: Hashes) -> Ages:
    """By rank and not by years, so that no clock and no single wrong date has a say."""
    dated = np.flatnonzero(days != UNDATED)
    overall, newer_editions = np.full(len(days), 0.5, np.float32), np.zeros(len(days), np.intp)
    distinct_days, rank = np.unique(days[dated], return_inverse=True)
    if len(distinct_days) > 1:
        overall[dated] = 1 - rank / (len(distinct_days) - 1)
        order = dated[np.lexsort((-days[dated], names[dated]))]
        same_name = places(bounds(names[order]))
        same_day = places(bounds(names[order] + days[order].astype(np.uint64)))
        newer_editions[order] = same_name - same_day
    return Ages(overall, newer_editions)
