"""All that the links say about each page. Runs in a worker, while the titles are being read."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homecrawl.arrays import Numbers
from homecrawl.corpus.graph import Graph, LinkedPages, link_chunks
from homecrawl.index.analysis.link_texts import Anchors, Targets
from homecrawl.workers.memory import give_back_memory


class Context(NamedTuple):
    scratch: Path
    with_uncached: bool
    pages_per_heap: int


class Linking(NamedTuple):
    """Of the indexed pages."""

    page_rank: NDArray[np.float64]
    inbound: Numbers
    outbound: Numbers
    targets: Targets


def study_links(context: Context, linked: LinkedPages) -> Linking:
    kept = linked.kept
    anchors = Anchors(context.scratch, kept, context.with_uncached, context.pages_per_heap)
    with Graph(kept, context.scratch) as graph:
        for links in link_chunks(linked):
            graph.add(links)
            anchors.add(links)
        page_rank = graph.page_rank()[kept]
    targets = anchors.finish()
    targets = targets._replace(cached=targets.cached[kept])
    give_back_memory()  # so that this worker is fit for the next step
    return Linking(page_rank, graph.inbound[kept], graph.outbound[kept], targets)
