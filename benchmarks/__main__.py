"""Print the tables of docs/performance.md. Needs Linux, and `pip install ".[benchmarks]"`."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks import (
    browsing,
    building,
    cms,
    crawling,
    documents,
    features,
    month,
    relevance,
    scale,
    uploading,
    watching,
)
from benchmarks.measure import ROOT

PARTS = (
    "ranking",
    "cms",
    "crawl",
    "month",
    "build",
    "uploads",
    "page",
    "dashboard",
    "features",
    "documents",
    "scale",
)
SIZES = (40_000, 400_000, 1_000_000)

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
parser.add_argument("--pages", type=int, nargs="+", default=SIZES, help="for scale")
parser.add_argument(
    "--data",
    type=Path,
    default=ROOT.parent / "shared/data",
    help="the public data sets, a folder each",
)
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"there is no part {unknown.pop()}")

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # users do not compile at every start
with tempfile.TemporaryDirectory(prefix="homecrawl-benchmarks-") as folder:
    work = Path(folder)
    runners = {
        "ranking": lambda: relevance.run(work, options.data),
        "cms": lambda: cms.run(work, options.data),
        "month": lambda: month.run(work),
        "dashboard": lambda: watching.run(work),
        "crawl": lambda: crawling.run(work),
        "build": lambda: building.run(work),
        "uploads": lambda: uploading.run(work, options.data),
        "page": lambda: browsing.run(work),
        "scale": lambda: scale.run(work, options.pages),
        "features": lambda: features.run(work),
        "documents": lambda: documents.run(work),
    }
    for part in options.parts:
        runners[part]()
