"""The numbers of a build that only benchmarks and tests change."""

from typing import NamedTuple

from homecrawl.index.postings.shards import Layout
from homecrawl.index.scoring import Weights


class Tuning(NamedTuple):
    """The ranking's weights and the sizes of the files."""

    weights: Weights = Weights()
    layout: Layout = Layout()
