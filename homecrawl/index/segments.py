"""Which documents a build has to write.

An index is a *base* segment and perhaps a *recent* one, which holds every page that is new or
changed since the base was written. The base's copy of a page that changed or went is *dead*.
A *compaction* writes everything as a new base.
"""

import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from homecrawl import __version__, files, site_format
from homecrawl.arrays import Flags, Hashes, mix
from homecrawl.index.plan import Plan
from homecrawl.index.request import DEAD_SECONDS, Work, has_passed
from homecrawl.index.site.data_folders import Inventory
from homecrawl.index.tuning import Tuning
from homecrawl.storage.database import signature

# What is remembered of each of the base's documents. `cached` is the hash of its URL in the cache,
# and 0 for one that was never fetched.
BASE_DOCUMENT = np.dtype([("identity", "<u8"), ("cached", "<u8"), ("id", "<i4"), ("is_dead", "?")])


class Base(msgspec.Struct):
    """What a later build needs to know of the base segment."""

    described: dict[str, Any]  # its entry in the manifest
    mean_length: float
    documents: bytes  # BASE_DOCUMENT rows, in order of id
    settings: str  # a signature of those that its files depend on
    rules: str  # and of those that can remove a page
    rewritten: dict[int, int | None] = {}  # text blocks' checksums; None for one that is now empty
    compact_by: float | None = None  # set by the first death

    def rows(self) -> NDArray[np.void]:
        return np.frombuffer(self.documents, BASE_DOCUMENT)


class _Record(msgspec.Struct):
    base: Base
    site: str  # a signature of the data files that this is true of


class Division(NamedTuple):
    """How the plan's documents fall into segments."""

    base: Base | None  # None for a compaction
    to_write: Flags  # by document
    base_ids: NDArray[np.int32]  # by document, for those that are not written
    is_dead: Flags  # by document of the base


def divide(work: Work, plan: Plan, before: Inventory, tuning: Tuning) -> Division:
    """`before` is what the site folder holds."""
    count = len(plan.documents.signatures)
    compaction = Division(None, np.ones(count, bool), np.zeros(count, np.int32), np.zeros(0, bool))
    base = None if work.request.compact else _load_base(work, before)
    if base is None or base.settings != _settings_signature(work, tuning):
        return compaction
    rows, identities = base.rows(), _identities(plan)
    is_dead = rows["is_dead"] | ~np.isin(rows["identity"], identities)
    live = rows[~is_dead]
    to_write = ~np.isin(identities, live["identity"])
    if max(is_dead.sum(), to_write.sum()) > tuning.layout.recent_share * len(rows) or not len(live):
        return compaction
    if is_dead.any() and _must_forget(work, plan, base, rows["cached"][is_dead]):
        return compaction
    order = np.argsort(live["identity"])
    places = order[live["identity"][order][:-1].searchsorted(identities)]
    return Division(base, to_write, live["id"][places], is_dead)


def _must_forget(work: Work, plan: Plan, base: Base, dead_urls: Hashes) -> bool:
    """Whether the dead pages' postings have to go now: their time is up, or the user may have
    removed a page, by a rule, a login or `prune`."""
    left_the_cache = (plan.table.find(dead_urls[dead_urls != 0]) < 0).any()
    return (
        has_passed(base.compact_by) or bool(left_the_cache) or base.rules != _rules_signature(work)
    )


def new_base(
    work: Work,
    plan: Plan,
    tuning: Tuning,
    described: dict[str, Any],
    mean_length: float,
    ids: NDArray[np.int32],
) -> Base:
    rows = np.zeros(len(ids), BASE_DOCUMENT)
    rows["identity"], rows["id"] = _identities(plan), ids
    rows["cached"][: plan.pages] = plan.table.hashes[plan.kept]
    signatures = _settings_signature(work, tuning), _rules_signature(work)
    return Base(described, mean_length, rows.tobytes(), *signatures)


def with_deaths(base: Base, is_dead: Flags, rewritten: dict[int, int | None]) -> Base:
    rows = base.rows().copy()
    rows["is_dead"] = is_dead
    compact_by = base.compact_by or (time.time() + DEAD_SECONDS if is_dead.any() else None)
    return msgspec.structs.replace(
        base, documents=rows.tobytes(), rewritten=rewritten, compact_by=compact_by
    )


def _identities(plan: Plan) -> Hashes:
    """A document stays in the base while this holds. For a page it ignores what other pages say of
    it. A page that was never fetched is nothing else."""
    pages = mix(plan.contents[: plan.pages], plan.table.hashes[plan.kept])
    own = np.concatenate([pages, plan.documents.signatures[plan.pages :]])
    identities: Hashes = own + plan.fields.crawler_hashes(len(own))
    return identities


def _settings_signature(work: Work, tuning: Tuning) -> str:
    settings = work.request.settings
    by_source = [
        (catalog.settings.fields, catalog.settings.pages, catalog.admission.filters.text)
        for catalog in work.catalogs
    ]
    return signature(
        __version__, site_format.VERSION, settings.language, settings.offline, tuning, by_source
    )


def _rules_signature(work: Work) -> str:
    return signature(
        [
            (c.admission.sites, c.settings.crawl, c.settings.limits, c.settings.hosts)
            for c in work.catalogs
        ]
    )


def _record_path(work: Work) -> Path:
    return work.state / f"base-{signature(str(work.request.out))}"


def _load_base(work: Work, inventory: Inventory) -> Base | None:
    """None unless the site's data files are just as the last build left them."""
    with suppress(OSError, zlib.error, msgspec.DecodeError):
        packed = zlib.decompress(_record_path(work).read_bytes())
        record = msgspec.msgpack.decode(packed, type=_Record)
        if record.site == signature(inventory):
            return record.base
    return None


def save_base(work: Work, base: Base, inventory: Inventory) -> None:
    packed = msgspec.msgpack.encode(_Record(base, signature(inventory)))
    files.write_atomic(_record_path(work), zlib.compress(packed, 0))  # for zlib's checksum
