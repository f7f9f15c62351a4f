"""`export left-out`: every known URL that is not in the index, with its reason."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from homecrawl.corpus.page_records import page_records
from homecrawl.export.rows import Row
from homecrawl.export.selected_pages import Selected
from homecrawl.reasons import Reason
from homecrawl.rules.publication import public_url
from homecrawl.rules.secrets import mask_urls_in
from homecrawl.storage.database import Database

# On disk, to put a million URLs in order with little memory. An indexed page has no reason.
_SCHEMA = """CREATE TABLE known (
    url TEXT PRIMARY KEY, state TEXT, reason TEXT, detail TEXT, found_on TEXT
) WITHOUT ROWID"""


class LeftOut(NamedTuple):
    """One row of the export."""

    url: str
    state: str  # as `why` names it
    reason: str | None
    detail: str
    found_on: str


def left_out_rows(selected: Selected, met_by_the_crawl: Iterable[LeftOut]) -> Iterator[Row]:
    """In order of URL. For a URL that is in the cache, the reason is the index's own."""
    logins = selected.catalog.admission.logins
    with Database(selected.scratch / "left-out" / "urls.db", _SCHEMA) as database:
        database.write_many("INSERT INTO known VALUES (?, ?, ?, ?, ?)", met_by_the_crawl)
        database.write_many(
            """INSERT INTO known VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (url) DO UPDATE SET reason = excluded.reason, detail = excluded.detail""",
            _in_the_cache(selected),
        )
        for row in database.rows("SELECT * FROM known WHERE reason IS NOT NULL ORDER BY url"):
            found = LeftOut(*row)
            yield found._replace(
                url=public_url(logins, found.url),
                detail=mask_urls_in(found.detail) if logins.exist else found.detail,
                found_on=public_url(logins, found.found_on),
            )._asdict()


def _in_the_cache(selected: Selected) -> Iterator[LeftOut]:
    for summary, record in page_records(selected.selection):
        if (refusal := record.refusal) is None:
            yield LeftOut(summary.url, "cached", None, "", "")
        else:
            detail = summary.redirect if refusal.reason is Reason.REDIRECT else refusal.detail
            detail = "" if refusal.reason is Reason.HTTP_STATUS else detail  # it is in the label
            yield LeftOut(summary.url, "cached", refusal.label, detail, "")
