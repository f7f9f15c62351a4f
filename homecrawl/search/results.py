"""What is shown of a page that was found."""

import re
from collections.abc import Iterator
from typing import Any

from homecrawl.search import ranking
from homecrawl.search.index import Index
from homecrawl.search.marker import Marker
from homecrawl.search.matches import Evidence
from homecrawl.search.result_types import Result, Section, Variant
from homecrawl.search.snippets import make_snippet
from homecrawl.site_format import ACCENTED, FOLDER_ROOT

_NOT_IN_FRAGMENT = re.compile(r"""[^!#-&(-;=?-\[\]_a-z~]""")


def describe(
    evidence: Evidence, marker: Marker, page: int, blocks: list[int], is_pinned: bool
) -> Result:
    index = evidence.lookup.index
    pieces = [piece for block in dict.fromkeys(blocks) for piece in index.pieces(page, block)]
    about, text = pieces[0].about, "\n".join(piece.text for piece in pieces)
    snippet = make_snippet(marker, about["name"], about.get("description", ""), text)
    missing = [
        want.unit.typed
        for want, found in zip(evidence.wants, evidence.impacts, strict=True)
        if page not in found
        and not any(p.chunk_for(page) in p.unread for p in want.lists)
        and not want.unit.is_piece
    ]
    return Result(
        url=_link(about["url"], snippet.heading.anchor),
        name=about["name"],
        snippet="".join(snippet.marked),
        score=evidence.scored.scores[page],
        section=snippet.heading.text,
        marked=snippet.marked,
        missing=[] if is_pinned else missing,
        unfetched=about.get("unfetched", False),
        fields=about.get("fields", {}),
        explanation=[],
        date=about.get("date", ""),
        site_name=_site_name(index, about),
        filetype=about.get("filetype", ""),
        lang=about.get("lang", ""),
        sections=[Section(name, _link(about["url"], anchor)) for anchor, name in snippet.sections],
        pinned=is_pinned,
        variant_count=len(index.variants.others(page)),
        variants=[],
    )


def list_variants(index: Index, page: int, languages: tuple[str, ...]) -> Iterator[Variant]:
    """All the other members of the page's group, whether or not they match the query."""
    others = index.variants.others(page)
    for other in sorted(others, key=lambda other: index.variants.preference(other, languages)):
        about = index.pieces(other, 0)[0].about
        facts = about.get("lang", ""), about.get("date", ""), _site_name(index, about)
        yield Variant(about["name"], _link(about["url"], ""), *facts)


def _site_name(index: Index, about: dict[str, Any]) -> str:
    return about.get("site_name", "") if index.has_several_hosts else ""


def _link(url: str, anchor: str) -> str:
    if url.startswith(FOLDER_ROOT):  # of `index FOLDER`: a path from that folder
        url = "/" + url.removeprefix(FOLDER_ROOT)
    escaped = _NOT_IN_FRAGMENT.sub(lambda m: "%" + m[0].encode().hex("%").upper(), anchor)
    return f"{url}#{escaped}" if escaped else url


def explain(evidence: Evidence, page: int, block: int) -> Iterator[str]:
    """The parts of the page's score, a line for each."""
    index, held = evidence.lookup.index, 0
    for want, found in zip(evidence.wants, evidence.impacts, strict=True):
        if page in found:
            held += want.weight
            keys = ", ".join(dict.fromkeys(p.key for p in want.lists if page in p.impacts))
            points = want.weight * found[page] // 100
            product = f"rarity {want.weight} x impact {found[page] / 100:g}"
            yield f"{points:>7} {want.unit.typed}: {product} ({keys})"
    for postings, weight, percent in evidence.bonuses:
        if page in postings.impacts:
            points = weight * postings.impacts[page] * postings.step * percent // 100
            if ACCENTED in postings.key:
                yield f'{points:>7} "{postings.key.partition(ACCENTED)[2]}" has these accents'
            elif postings.key.startswith("="):
                yield f'{points:>7} "{postings.key[1:]}" is a whole title, heading or link text'
            else:
                yield f'{points:>7} "{postings.key}" are adjacent'
    full = sum(want.weight for want in evidence.wants)
    if held < full:
        share = ranking.coverage(held, full, index.manifest["ranking"]["partial"])
        yield f"{share:>6}% of that is kept, because words are missing"
    piece = index.pieces(page, block)[0]
    yield (
        f"{piece.prior:>6}% prior, already in the impacts: {piece.inbound} pages link here, "
        f"it links to {piece.outbound}"
    )
