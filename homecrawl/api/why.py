"""Why a URL is where it is, and what a cached page yields."""

import time
from contextlib import suppress
from dataclasses import dataclass, field

from homecrawl import urls
from homecrawl.api import advice
from homecrawl.api.status import have_rules_changed, open_view
from homecrawl.corpus.build_record import read_record, variants_of
from homecrawl.corpus.parsed.parsing import Reading, entry_size, read_page
from homecrawl.crawl.frontier.records import Record, State
from homecrawl.crawl.frontier.view import FrontierView
from homecrawl.crawl.politeness.robots_cache import RobotsCache
from homecrawl.crawl.rules_in_force import settings_signature
from homecrawl.errors import HomecrawlError, Refused, UsageError
from homecrawl.extract.fields import as_text, check_selectors
from homecrawl.extract.page import TERM, Page
from homecrawl.kinds.outline import outline
from homecrawl.kinds.verdict import judge
from homecrawl.reasons import Reason, Refusal
from homecrawl.rules.admission import Admission
from homecrawl.storage.cache import Entry
from homecrawl.storage.key_values import KeyValues
from homecrawl.storage.previous import previous_copies
from homecrawl.workers.pool import Pool
from homecrawl.workspace import PathLike, Workspace

__all__ = ["TERM", "Page", "Why", "as_text", "inspect", "kind_and_variants", "why"]

_LONGEST_CHAIN = 200
_WILL_FETCH = "the rules now allow it, and the next crawl will fetch it"
_WILL_RETRY = "the settings have changed since, and the next crawl tries it again"


@dataclass
class Why:
    """The keys of `why --json`."""

    url: str
    state: str  # a State, or "unseen"
    crawl: str
    index: str = ""
    refresh: str = ""  # what a refresh has found and not acted on
    kind: str = ""  # with its evidence
    variants: list[str] = field(default_factory=list)
    chain: list[str] = field(default_factory=list)  # from a start URL to this one


def _spellings(admission: Admission, typed: str) -> list[str]:
    """The URL as typed, and then those that it could stand for."""
    if (url := urls.from_typed(typed.strip())) is None:
        raise UsageError(f'"{typed}" is not an http(s) URL')
    schemes = () if "://" in typed else ("https", "http")
    others = [f"{scheme}://{url.partition('://')[2]}" for scheme in schemes]
    return list(dict.fromkeys([admission.rewrite(url), url, *others]))


def why(url: str, dir: PathLike = ".") -> Why:
    workspace = Workspace(dir)
    admission = Admission.read(workspace)
    spellings = _spellings(admission, url)
    with open_view(workspace) as view:
        url = next((u for u in spellings if view.get(u) or admission.cache.entry(u)), spellings[0])
        record, entry = view.get(url), admission.cache.entry(url)
        if entry:
            story = _cached_story(admission, record, entry)
        elif record:
            story = _uncached_story(admission, view, record)
        else:
            story = _unseen_story(workspace, admission, url)
        state = record.state.value if record else State.CACHED.value if entry else "unseen"
        found = Why(url, state, story, chain=_chain(view, record))
        if entry and entry.has_body and not entry.probe:
            found.refresh = _refresh_story(workspace, view, record, entry)
            if record and record.brought and entry.is_live:
                found.kind = f"{record.brought} (the crawl's provisional verdict)"
            _add_build_story(found, workspace, admission, entry)
    return found


def _chain(view: FrontierView, record: Record | None) -> list[str]:
    chain: list[str] = []
    while record and record.url not in chain and len(chain) < _LONGEST_CHAIN:
        chain.append(record.url)
        parent, record = record.parent, view.get(record.parent) if record.parent else None
        if parent and not record:  # such as robots.txt
            chain.append(parent)
    return chain[::-1]


def _cached_story(admission: Admission, record: Record | None, entry: Entry) -> str:
    aside = f" ({advice.describe(record)})" if record and record.reason else ""
    if entry.probe:
        return "the crawl made this address up, to learn what its host answers for a missing page"
    if entry.is_live:
        when = f" on {entry.time}" if entry.time else ""
        depth = f", at depth {record.depth}" if record else ""
        if record and record.says_nofollow:
            aside += "; its links are not followed, since it says nofollow"
        return f"cached{when} as cache/{urls.key(entry.url)}.{entry.body}{depth}{aside}"
    if entry.location:
        return f"redirects to {entry.location}{aside}"
    refusal = entry.refusal or Refusal(Reason.NOT_A_PAGE)
    is_outdated = entry.settings not in ("", Reason.ROBOTS_TXT, settings_signature(admission))
    return f"failed: {refusal.label}; {_WILL_RETRY}" if is_outdated else f"failed: {refusal}"


def _uncached_story(admission: Admission, view: FrontierView, record: Record) -> str:
    url, is_sitemap = record.url, record.is_true_sitemap
    refusal = admission.refuse(url, record.depth, record.hops_left, is_sitemap)
    if record.state is State.QUEUED:
        parts = [f"queued at depth {record.depth}"]
        if last_try := view.progress.host_problems.get(urls.host(url)) or record.refusal:
            parts.append(f"the last try gave {last_try}")
        return "; ".join([*parts, f"it will be skipped: {refusal}"] if refusal else parts)
    if record.state is not State.SKIPPED or record.reason is None:
        return f"{record.state}: {advice.describe(record)}"
    if refusal:
        is_past_share = refusal.reason is Reason.OUT_OF_SCOPE and record.is_past_share
        return f"skipped: {record.refusal if is_past_share else refusal}"
    if record.is_put_off or record.is_logout:
        if admission.filters.allow.match(url):
            return f"skipped: {record.reason}; {_WILL_FETCH}"
    elif record.reason.is_revivable:
        return f"skipped: {record.reason}; {_WILL_FETCH}"
    elif record.reason is not Reason.ROBOTS_TXT and have_rules_changed(admission, view):
        return f"skipped: {record.reason}; {_WILL_RETRY}"
    if record.is_put_off and (yields := view.yields_of(record)):
        return (
            f"skipped: put off, since the last {yields.misses:,} pages of the pattern "
            f"{record.detail} brought no text of their own and no new pages; "
            "an `allow` rule overrules this"
        )
    return f"skipped: {record.refusal}"


def _unseen_story(workspace: Workspace, admission: Admission, url: str) -> str:
    hops = admission.widest.hops
    refusal = admission.refuse(url, 1, hops - 1 if hops else None)
    if refusal is None and workspace.hosts.is_dir():
        # diskcache cannot open its files in a read-only workspace.
        with suppress(HomecrawlError, OSError), KeyValues(workspace.hosts) as values:
            rules = RobotsCache(values, time.time, 0).known(urls.origin(url))
            refusal = Refusal(Reason.ROBOTS_TXT) if rules and not rules.allows(url) else None
    outcome = f"skipped: {refusal}" if refusal else "fetched"
    return f"not seen yet. If the crawl followed a link to it, it would be {outcome}"


def _refresh_story(
    workspace: Workspace, view: FrontierView, record: Record | None, entry: Entry
) -> str:
    parts = []
    if found := (record and record.unheeded) or entry.dated_finding:
        parts.append(f"found {found}, and kept the cached copy")
    if view.is_held(entry.url):
        parts.append("a new answer waits until the refresh has been through its host")
    if previous := previous_copies(workspace).entry(entry.url):
        parts.append(f"`restore` goes back to the copy of {previous.time[:10]}")
    return "; ".join(parts)


def _add_build_story(found: Why, workspace: Workspace, admission: Admission, entry: Entry) -> None:
    built = read_record(workspace, entry.url)
    refusal = admission.refuse_to_index(entry.url) or entry.refusal
    if built and built.refusal:
        found.index = f"left out of the last build: {built.refusal}"
        if refusal is None and _is_lifted(built.refusal.reason, admission, entry):
            found.index = f"left out of the last build ({built.refusal.label}): run `index` again"
    else:
        found.index = "indexed" if built else "not indexed yet"
        if refusal:
            found.index += f"; the next build will leave it out: {refusal}"
    if built:
        found.kind = str(built.verdict or found.kind)
        found.variants = variants_of(workspace, built)


def _is_lifted(reason: Reason, admission: Admission, entry: Entry) -> bool:
    """Whether the user has since done what would bring the page into the index."""
    if reason in (Reason.EMPTY, Reason.NOT_FOUND, Reason.OBSTACLE):
        return admission.filters.keep.match(entry.url) is not None
    if reason is Reason.LOGIN:
        return any(host.publish for host in admission.logins.host_settings(entry.url))
    if reason is Reason.OUT_OF_SCOPE:
        return admission.reach(entry.url) is not None
    if reason is Reason.HIDDEN:
        return not admission.filters.hide.rules
    if reason is Reason.DOCUMENTS_OFF:
        return admission.settings.crawl.documents
    return reason in (Reason.EXCLUDED, Reason.NOT_INCLUDED, Reason.HTTP_STATUS)


def kind_and_variants(page: Page, dir: PathLike = ".") -> tuple[str, list[str]]:
    """By the last build, or before one from the page alone."""
    workspace = Workspace(dir)
    built = read_record(workspace, page.url)
    kind = (
        built.verdict
        if built and built.verdict
        else f"{judge(outline(page))} (from the page alone)"
    )
    return str(kind), variants_of(workspace, built) if built else []


def inspect(url: str, dir: PathLike = ".") -> Page:
    """What a cached page yields under the settings as they are now."""
    admission = Admission.read(Workspace(dir))
    check_selectors(admission.settings)
    entry = next(filter(None, map(admission.cache.entry, _spellings(admission, url))), None)
    for _ in range(admission.settings.limits.redirects):
        entry = admission.cache.entry(entry.location) if entry and entry.location else entry
    if entry is None or not entry.has_body:
        raise HomecrawlError(f"{url} is not cached: `why {url}` gives the reason")
    with Pool(1, admission.settings.limits) as pool:
        [page] = pool.run(read_page, Reading.under(admission), [entry], entry_size)
    if isinstance(page, Refused):
        raise HomecrawlError(f"{url} cannot be read: {page}")
    return page
