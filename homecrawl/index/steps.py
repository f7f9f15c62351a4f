"""The steps of a build, in the order of the table in docs/architecture.md."""

from collections import Counter
from typing import NamedTuple

from homecrawl import __version__, site_format, urls
from homecrawl.corpus.graph import LinkedPages
from homecrawl.corpus.parsed.catalog import Synced
from homecrawl.corpus.selection import select_pages
from homecrawl.errors import HomecrawlError
from homecrawl.index import recording, segments
from homecrawl.index.analysis import link_analysis
from homecrawl.index.analysis.page_context import indexed_hosts
from homecrawl.index.analysis.survey import survey_pages
from homecrawl.index.plan import Plan, make_plan
from homecrawl.index.postings.inversion import invert_documents
from homecrawl.index.request import BuildOutcome, BuildResult, Work
from homecrawl.index.site import output
from homecrawl.index.site.data_folders import Inventory, take_inventory
from homecrawl.index.site.publishing import open_site, publish
from homecrawl.index.site.segment_files import finish_segment, merge_segment
from homecrawl.index.tuning import Tuning
from homecrawl.settings import MB
from homecrawl.storage.database import signature
from homecrawl.workers.memory import give_back_memory

_HOST_LIMITS = "Cloudflare Pages takes 20,000 files on its free plan, and GitHub Pages 1 GB"
_MOST_FILES, _MOST_BYTES = 20_000, 1000 * MB


class _Findings(NamedTuple):
    """What the report says of the selection."""

    hosts: list[str]
    left_out: Counter[str]
    warnings: list[str]


def build_site(work: Work) -> tuple[BuildResult, Inventory]:
    """Returns the report, and the inventory of the site as the build leaves it."""
    request = work.request
    tuning = request.tuning or Tuning()

    synced = _parse(work)
    # While the pages are selected, the workers load a later step and read the earlier site.
    work.get_ready_for(invert_documents)
    inventory = work.pool.call(take_inventory, request.out)
    plan, found = _select_and_plan(work, synced.damaged, tuning)
    before = inventory.result()
    division = segments.divide(work, plan, before, tuning)
    site = open_site(work, division, before)
    get_plan, get_documents = work.set_aside(plan), work.set_aside(plan.documents)
    del plan
    merged = None
    if spills := invert_documents(work, get_documents(), division.to_write, tuning):
        merged = merge_segment(work, get_documents(), division, spills, site.start_folder(), tuning)
    plan = get_plan()
    segment = merged and finish_segment(plan, division.to_write, merged, site)
    base, pin_notes = publish(work, plan, division, segment, site, tuning)

    files = sum(tally.files for tally in site.inventory.values())
    size = sum(tally.size for tally in site.inventory.values())
    result = BuildResult(
        BuildOutcome.BUILT,
        str(request.out),
        pages=plan.pages,
        unfetched=len(plan.contents) - plan.pages,
        parsed=synced.parsed,
        to_retry=synced.to_retry,
        files=files,
        bytes=size,
        left_out=dict(found.left_out.most_common()),
        notes=found.warnings + pin_notes + _notes(synced.damaged, found.hosts, files, size),
        new_files=site.new_files,
        new_bytes=site.new_bytes,
        compacted=division.base is None,
        recent=int(division.to_write.sum()) if division.base else 0,
        dead=int(division.is_dead.sum()),
        compact_by=base.compact_by,
    )
    return result, site.inventory


def _parse(work: Work) -> Synced:
    counts = []
    for catalog in work.catalogs:
        work.pool.limits = catalog.settings.limits
        counts.append(catalog.sync(work.pool, work.request.progress))
    return Synced(*map(sum, zip(*counts, strict=True)))


def _select_and_plan(work: Work, damaged: int, tuning: Tuning) -> tuple[Plan, _Findings]:
    """The selection is the largest thing that a build holds, so it does not outlive this."""
    selection = select_pages(work.catalogs, work.scratch)
    give_back_memory()
    hosts = indexed_hosts(selection)
    left_out = selection.refusals.counts() + Counter(damaged=damaged)
    context = link_analysis.Context(work.scratch, len(hosts) > 1, tuning.layout.heap)
    linking = work.pool.submit(link_analysis.study_links, context, LinkedPages.of(selection))
    warnings = recording.record_verdicts(work.catalogs, selection)
    if not hosts:
        raise _nothing_to_index(work, left_out)
    survey = survey_pages(work.catalogs, selection, work.scratch)  # beside the link analysis
    language = work.request.settings.language
    salt = int(signature(__version__, site_format.VERSION, language, tuning.weights), 16)
    plan = make_plan(survey, linking.result(), work.scratch, tuning.weights, salt)
    return plan, _Findings(hosts, left_out, warnings)


def _nothing_to_index(work: Work, left_out: Counter[str]) -> HomecrawlError:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.most_common())
    cure = (
        f"every cached page is left out ({reasons})"
        if reasons
        else "run `homecrawl crawl URL` first"
    )
    if folder := work.request.built_site:
        cure = f"every page is left out ({reasons})" if reasons else f"{folder} has no HTML file"
    if output.read_manifest(work.request.out):
        cure += f". The earlier site in {work.request.out} is as it was, until you delete it"
    return HomecrawlError(f"there is nothing to index: {cure}")


def _notes(damaged: int, hosts: list[str], files: int, size: int) -> list[str]:
    """What the owner should know before publishing."""
    notes = []
    if damaged:
        notes.append(f"{damaged:,} cached pages are damaged: `crawl` fetches them again.")
    real = (host for host in hosts if host != urls.host(site_format.FOLDER_ROOT))
    if local := [host for host in real if urls.is_local(urls.hostname(f"http://{host}/"))]:
        notes.append(
            f"Results point at {min(local)}, a private address. Before you publish, "
            "crawl with --as https://your.site/"
        )
    if files > _MOST_FILES or size > _MOST_BYTES:
        notes.append(
            f"The site is too large for some hosts: {_HOST_LIMITS}. See docs/publishing.md."
        )
    return notes
