"""How far each cached page is from the start URLs, in links and in hops outside the scope."""

import tempfile
from array import array
from collections.abc import Iterable

import numpy as np

from homecrawl.arrays import Flags, Numbers
from homecrawl.corpus.parsed.summary import Summary
from homecrawl.extract.file_types import SITEMAP
from homecrawl.rules.admission import UNLIMITED, Admission


def measure(
    admission: Admission,
    pages: Iterable[tuple[Summary, Numbers]],
    roots: Numbers,
    first: int,
    count: int,
) -> tuple[Flags, Flags]:
    """For the pages numbered from `first`, given with their link targets: which are past their
    depth, and which are within the hops. A page that no link leads to any more is not too deep:
    it stays until there is evidence about itself."""
    limits, spare = np.full(count, UNLIMITED), np.full(count, -1)
    is_sitemap, offsets = np.zeros(count, bool), np.zeros(count + 1, np.int64)
    with tempfile.TemporaryFile(dir=admission.cache.folder / ".state") as file:
        for n, (summary, targets) in enumerate(pages):
            targets = targets[targets >= 0] - first
            file.write(targets.tobytes())
            offsets[n + 1] = offsets[n] + len(targets)
            reach = admission.reach(summary.url)
            is_sitemap[n] = summary.file_type == SITEMAP
            limits[n] = reach.depth if reach else admission.outside_depth or UNLIMITED
            spare[n] = reach.hops if reach and not is_sitemap[n] else -1
        is_outside = spare < 0

        def linked_from(sources: Numbers) -> Numbers:
            found: set[int] = set()
            for source in sources.tolist():
                start, end = offsets[source : source + 2].tolist()
                file.seek(4 * start)
                found.update(array("i", file.read(4 * (end - start))))
            return np.fromiter(found, np.int32)

        depths = np.full(count, UNLIMITED + 1)  # not reached
        level, depth = roots[roots >= 0] - first, 0
        while len(level):
            sitemaps = level
            while len(sitemaps):  # a sitemap index lists its sitemaps at no cost
                depths[sitemaps] = depth
                listed = linked_from(sitemaps[is_sitemap[sitemaps]])
                sitemaps = listed[is_sitemap[listed] & (depths[listed] > depth)]
                level = np.concatenate([level, sitemaps])
            level, depth = linked_from(level), depth + 1
            level = level[depths[level] > UNLIMITED]
        # The sitemaps of robots.txt are read for unlimited depth only.
        everyone = np.arange(count, dtype=np.int32)
        listed = linked_from(everyone[is_sitemap])
        depths[listed] = np.minimum(depths[listed], UNLIMITED)
        left = spare.max(initial=0)
        while left > 0:
            near = linked_from(everyone[spare == left])
            near = near[is_outside[near]]
            spare[near] = np.maximum(spare[near], left - 1)
            left = spare[spare < left].max(initial=0)
    return (depths > limits) & (depths <= UNLIMITED), spare >= 0
