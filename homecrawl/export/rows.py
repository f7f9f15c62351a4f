"""What a page, a record and a link look like in an export. docs/export.md lists the keys."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from homecrawl.extract.fields import DEFAULT_FIELDS
from homecrawl.extract.page import TERM, Page
from homecrawl.settings import Field

Row = dict[str, Any]
LEVELS = ("l0", "l1", "l2", "l3", "l4")
_LEVEL_WEIGHTS = (100, 90, 80, 70, 60, 50)  # the title, h1 to h4, a term; text has 0


class Standing(NamedTuple):
    """A page's place in the link graph."""

    page_rank: float
    inbound: int
    outbound: int


def metadata(page: Page, fields: Mapping[str, Field]) -> Row:
    declared = DEFAULT_FIELDS | dict(fields)
    found = {name: page.fields.get(name, []) for name in declared}
    return {
        n: values if declared[n].multiple else next(iter(values), None)
        for n, values in found.items()
    }


def page_rows(page: Page, fields: Mapping[str, Field], standing: Standing | None) -> Iterator[Row]:
    row: Row = {"url": page.url, "title": page.title, "language": page.language, "text": page.text}
    row["main_text"] = page.main_text
    row["metadata"] = metadata(page, fields)
    if standing:
        row["pageRank"] = standing.page_rank
        row["inbound"], row["outbound"] = standing.inbound, standing.outbound
    yield row


def link_rows(page: Page, fields: Mapping[str, Field], standing: Standing | None) -> Iterator[Row]:
    for link in page.links:
        nofollow = page.nofollow or not link.vote
        yield {"source": page.url, "target": link.url, "text": link.text, "nofollow": nofollow}


def record_rows(
    page: Page, fields: Mapping[str, Field], standing: Standing | None
) -> Iterator[Row]:
    """One for each heading and block, with the headings that stood over it. A text that a page
    repeats under the same anchor would repeat its id, so it is given once."""
    about, seen, anchor = metadata(page, fields), set(), ""
    hierarchy: list[str | None] = [page.title or None, None, None, None, None]

    def record(text: str, level: int | None) -> Iterator[Row]:
        url = f"{page.url}#{anchor}" if anchor else page.url
        unique = hashlib.md5((url + text).encode(), usedforsecurity=False).hexdigest()
        if unique not in seen:
            seen.add(unique)
            content = text if level is None or level == TERM else None
            yield {
                "uniqueId": unique,
                "url": url,
                "title": page.title,
                "content": text,
                "hierarchy": dict(zip(LEVELS, hierarchy, strict=True)) | {"content": content},
                "metadata": about,
                "weight": {
                    "level": 0 if level is None else _LEVEL_WEIGHTS[level],
                    "pageRank": standing.page_rank if standing else None,
                },
            }

    for section, is_heading, text in page.lines():
        anchor = section.anchor or anchor
        if is_heading and section.level < TERM:
            hierarchy[section.level :] = [text, *[None] * (4 - section.level)]
        yield from record(text, section.level if is_heading else None)
    if not seen and page.title:
        yield from record(page.title, 0)


ROWS = {"pages": page_rows, "records": record_rows, "links": link_rows}
