"""What the manifest says of an index as a whole, beside its segments."""

from collections import Counter

import numpy as np

from homecrawl import urls, words
from homecrawl.arrays import Numbers
from homecrawl.index import scoring
from homecrawl.index.analysis import acronyms
from homecrawl.index.languages import describe_languages
from homecrawl.index.plan import Plan
from homecrawl.index.postings.shards import Ints, encode_table
from homecrawl.index.request import Work
from homecrawl.index.scoring import Weights
from homecrawl.index.site.output import Output
from homecrawl.index.tuning import Tuning
from homecrawl.site_format import LANGUAGE_FIELD, VARIANTS


def describe_index(
    work: Work, plan: Plan, ids: Numbers, letters: str, output: Output, tuning: Tuning
) -> tuple[dict[str, object], list[str]]:
    """`ids` has each document's page id, and `letters` some that words start with. Writes the table
    of variants, and returns the manifest's entries and notes for the owner."""
    pins, notes = _pins(work, plan, ids)
    table = _variants_table(plan, ids)
    described = {
        "pages": plan.pages,
        "language": work.request.settings.language,
        "languages": describe_languages(_languages(work, plan), letters),
        "head": tuning.layout.head,
        "fields": plan.fields.describe(plan.pages),
        "ranking": _ranking(tuning.weights),
        "synonyms": _synonyms(work),
        "pins": pins,
        "variants": table and output.add_lone_file(f"{VARIANTS}0", table),
    }
    return described, notes


def _languages(work: Work, plan: Plan) -> list[str]:
    """The commonest first."""
    pages = Counter(
        {tag: len(found) for tag, found in plan.fields.documents_by_value(LANGUAGE_FIELD).items()}
    )
    pages[work.request.settings.language] += plan.pages - pages.total()
    return sorted(+pages, key=lambda tag: (-pages[tag], tag))


def _variants_table(plan: Plan, ids: Numbers) -> bytes | None:
    """Every page that has variants, in order of id. None if no page has."""
    grouped = np.flatnonzero(plan.groups >= 0)
    _, group, sizes = np.unique(plan.groups[grouped], return_inverse=True, return_counts=True)
    grouped = grouped[sizes[group] > 1]
    if not len(grouped):
        return None
    grouped = grouped[np.argsort(ids[grouped])]
    _, firsts, group = np.unique(plan.groups[grouped], return_index=True, return_inverse=True)
    by_language = sorted(plan.fields.documents_by_value(LANGUAGE_FIELD).items())
    language = np.zeros(len(ids), np.uint32)
    for number, (_, documents) in enumerate(by_language, 1):
        language[np.array(documents)] = number
    columns: dict[str, Ints] = {
        "gap": np.diff(ids[grouped], prepend=0),
        "group": np.argsort(np.argsort(firsts))[group],  # numbered as they come, which packs best
        "preference": plan.preferences[grouped],
        "language": language[grouped],
    }
    languages = ["", *(tag.lower().replace("_", "-") for tag, _ in by_language)]
    return encode_table({"languages": languages}, columns, has_repeats=True)


def _pins(work: Work, plan: Plan, ids: Numbers) -> tuple[list[tuple[str, int]], list[str]]:
    """Each pinned query, as its words, with its page; and a note for each pin without a page."""
    settings = work.request.settings
    pins = [*settings.pins, *(pin for c in work.catalogs for pin in c.settings.index.pins)]
    pinned: dict[str, int] = {}
    notes = []
    for pin in dict.fromkeys(pins):
        if (document := _find_document(plan, pin.url)) is None:
            notes.append(f"The pin for {pin.url} is not used: that page is not in the index.")
            continue
        for query in pin.all_queries:
            pinned.setdefault(" ".join(words.terms(query)), ids.item(document))
    return sorted(pinned.items()), notes


def _find_document(plan: Plan, typed: str) -> int | None:
    """Through redirects and copies, and with or without its scheme, `www.` and last slash."""
    if (url := urls.from_typed(typed)) is None:
        return None
    page = plan.table.resolve(np.array([urls.number(url)], np.uint64)).item()
    if page >= 0 and plan.kept[page]:
        return int(plan.kept[:page].sum())
    wanted = urls.bare(url).rstrip("/")
    found = (
        n for n, url in enumerate(plan.fields.addresses) if urls.bare(url).rstrip("/") == wanted
    )
    return next(found, None)


def _ranking(weights: Weights) -> dict[str, int]:
    found = {n.removeprefix("query_"): v for n, v in weights._asdict().items() if "query_" in n}
    return found | {"sequenceStep": scoring.SEQUENCE_STEP, "longestName": scoring.LONGEST_NAME}


def _synonyms(work: Work) -> list[str]:
    groups = {
        *work.request.settings.synonyms,
        *(group for catalog in work.catalogs for group in catalog.settings.index.synonyms),
    }
    phrases = ([" ".join(words.terms(phrase)) for phrase in group] for group in groups)
    return sorted({key for group in phrases for key in acronyms.equivalents(group)})
