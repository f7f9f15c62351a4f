"""What the last build made of each cached URL, for `why` and `status`. A line of JSON for each."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

from homecrawl import files
from homecrawl.kinds.verdict import Verdict
from homecrawl.reasons import Refusal
from homecrawl.workspace import Workspace

_FILE = "last-build.jsonl"
_MOST_VARIANTS = 50


class PageRecord(msgspec.Struct, omit_defaults=True):
    """One cached URL."""

    url: str
    refusal: Refusal | None = None  # None if it is indexed
    verdict: Verdict | None = None  # None if it was left out before its kind was judged
    group: int | None = None  # the same for all the variants of a page


_decode = msgspec.json.Decoder(PageRecord).decode


def write_records(workspace: Workspace, records: Iterable[PageRecord]) -> None:
    temporary = workspace.state / f"{_FILE}.tmp"
    with temporary.open("wb") as file:
        file.writelines(msgspec.json.encode(record) + b"\n" for record in records)
    files.replace(temporary, workspace.state / _FILE)


def read_records(workspace: Workspace, containing: bytes = b"") -> Iterator[PageRecord]:
    """All of them, or for speed only those whose line holds some bytes. Damaged lines are passed
    over, since the next build writes them again."""
    with suppress(FileNotFoundError), (workspace.state / _FILE).open("rb") as lines:
        for line in lines:
            if containing in line:
                try:
                    yield _decode(line)
                except msgspec.DecodeError, UnicodeDecodeError:
                    continue


def read_record(workspace: Workspace, url: str) -> PageRecord | None:
    found = read_records(workspace, msgspec.json.encode(url))
    return next((record for record in found if record.url == url), None)


def variants_of(workspace: Workspace, record: PageRecord) -> list[str]:
    """The URLs of the other members of its group."""
    if record.group is None:
        return []
    members = read_records(workspace, b'"group":%d}' % record.group)
    return [member.url for member in members if member.url != record.url][:_MOST_VARIANTS]
