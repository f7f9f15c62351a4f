"""The last step of a build: the dead pages' text goes, and a new manifest takes effect."""

import os
import shutil
from pathlib import Path

from homecrawl.index import segments
from homecrawl.index.plan import Plan
from homecrawl.index.request import Work
from homecrawl.index.segments import Base, Division
from homecrawl.index.site import dead_pages, manifest, search_page
from homecrawl.index.site.data_folders import Inventory
from homecrawl.index.site.output import Output
from homecrawl.index.site.segment_files import Segment
from homecrawl.index.tuning import Tuning
from homecrawl.storage.built_site import as_url_path


def open_site(work: Work, division: Division, before: Inventory) -> Output:
    kept_folder = division.base.described["folder"] if division.base else None
    return Output(work.request.out, work.request.settings.offline, before, kept_folder)


def publish(
    work: Work,
    plan: Plan,
    division: Division,
    segment: Segment | None,
    site: Output,
    tuning: Tuning,
) -> tuple[Base, list[str]]:
    """`segment` is the one that this build wrote. Returns the base as it now stands, and notes
    about the pins."""
    ids, recent = division.base_ids.copy(), []
    if segment:
        ids[division.to_write] = segment.ids
    if division.base:
        rewritten = dead_pages.erase_text(division.base, division.is_dead, site)
        base = segments.with_deaths(division.base, division.is_dead, rewritten)
        recent = [segment.described] if segment else []
    else:
        assert segment
        base = segments.new_base(work, plan, tuning, segment.described, segment.mean_length, ids)
    letters = "".join(each["letters"] for each in [base.described, *recent])
    described, notes = manifest.describe_index(work, plan, ids, letters, site, tuning)
    described["segments"] = [base.described, *recent]
    described["changes"] = dead_pages.write_changes(base, site)
    if root := work.request.built_site:
        described["root"] = _link_to(root, work.request.out)
    site.publish(described, search_page.page_files(work.request.settings), work.request.say)
    segments.save_base(work, base, site.inventory)
    if not division.base:  # its spill files take much room, and the next build needs none of them
        for folder in filter(Path.is_dir, work.state.iterdir()):
            shutil.rmtree(folder, ignore_errors=True)
    return base, notes


def _link_to(root: Path, out: Path) -> str:
    """A relative URL, so that results work wherever the two folders are served together."""
    try:
        return f"./{as_url_path(Path(os.path.relpath(root, out)).as_posix())}/"
    except ValueError:  # they are on different drives
        return "/"
