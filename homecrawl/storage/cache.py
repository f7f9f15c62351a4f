"""The cache: a body and a sidecar for each URL. docs/cache.md describes the files.

Durability: both files are written under temporary names first, then the body is renamed, then
the sidecar. A kill at any point leaves the old pair, the new pair, or a new body whose sidecar
`recover` puts in place.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from homecrawl import files, urls
from homecrawl.errors import HomecrawlError
from homecrawl.extract.file_types import HTML, KINDS, SITEMAP
from homecrawl.reasons import Refusal

FORMAT = 1
_SIGNATURES = 2**61 - 1
_URL_START = re.compile("https?://[^/]+/")  # enough for a URL that we wrote ourselves
_NAME = re.compile(r"[0-9a-f]{32}\.url")


class Damaged(Exception):
    """A pair that cannot be trusted. The crawl fetches it again."""


class Stamp(NamedTuple):
    """What the file system says of a pair."""

    signature: int  # changes whenever the pair is touched; 0 if there is no pair
    size: int  # of the body
    written: int  # when the sidecar was, in nanoseconds
    file_type: str = HTML


class Entry(msgspec.Struct, omit_defaults=True, rename=lambda n: n.title().replace("_", "-")):
    """A sidecar. The defaults describe one that holds only the URL."""

    url: str
    format: int = 0
    status: int = 200
    content_type: str = ""
    etag: str = ""
    last_modified: str = ""
    x_robots_tag: str = ""
    time: str = ""
    body: str = HTML  # the body file's extension, or "none"
    length: int = -1
    digest: str = ""
    run: str = ""  # the id, in history.jsonl, of the run that first fetched it
    location: str = ""
    first_location: str = ""  # where it redirected when first fetched
    problem: str = ""  # why this is not a page, or no longer one
    settings: str = ""  # of the limits that caused the problem; other limits try again
    links: str = ""  # the pages that the headers name, with spaces between
    feeds: str = ""  # likewise, the feeds and sitemaps
    finding: str = ""  # what a refresh found in place of this copy, and has not acted on
    missing: str = ""  # the day on which it first found that
    lacks_text: bool = False  # it took the place of a copy that had far more
    restored: bool = False  # the user went back to this copy
    probe: bool = False  # the host's answer to a made-up address: evidence, and never a page
    login: bool = False
    rendered: bool = False

    @property
    def normal_url(self) -> str:
        """A sidecar that another program wrote may spell its URL in any way."""
        return self.url if self.format else urls.join(self.url) or self.url

    @property
    def has_body(self) -> bool:
        return self.body != "none"

    @property
    def is_live(self) -> bool:
        return self.has_body and not self.problem and not self.location

    @property
    def refusal(self) -> Refusal | None:
        return Refusal.decode(self.problem) if self.problem else None

    @property
    def dated_finding(self) -> str:
        return f"{self.finding or 'missing'} (since {self.missing})" if self.missing else ""

    @property
    def is_live_page(self) -> bool:
        return self.is_live and self.body != SITEMAP

    @property
    def has_page_body(self) -> bool:
        """Whether the body is a page's, even if that page has gone since."""
        return self.has_body and self.body != SITEMAP and not self.probe

    @property
    def timestamp(self) -> float:
        try:
            return datetime.fromisoformat(self.time).timestamp()
        except ValueError:
            return 0

    def encode(self) -> bytes:
        fields = msgspec.to_builtins(msgspec.structs.replace(self, format=FORMAT))
        lines = [fields.pop("Url"), f"Format: {fields.pop('Format')}"]
        fields = {"Status": self.status} | fields
        lines += [f"{name}: {' '.join(str(value).split())}" for name, value in fields.items()]
        return "\n".join([*lines, "End: .\n"]).encode(errors="replace")

    @staticmethod
    def decode(data: bytes) -> Entry:
        first, *lines = data.decode("utf-8-sig", "replace").strip().split("\n")
        fields = dict(line.rstrip("\r").partition(": ")[::2] for line in lines)
        if fields.get("Format", "").isdigit() and int(fields["Format"]) > FORMAT:
            raise HomecrawlError(
                f"the cache is in format {fields['Format']}, and this homecrawl reads format "
                f"{FORMAT}: upgrade homecrawl"
            )
        if lines and "Format".startswith(lines[0][:6].strip()) and fields.get("End") != ".":
            raise Damaged("the sidecar is cut short")
        try:
            entry = msgspec.convert(fields | {"Url": first.strip()}, Entry, strict=False)
        except msgspec.ValidationError as error:
            raise Damaged(f"the sidecar is unreadable: {error}") from None
        if entry.has_body and entry.body not in KINDS:
            raise Damaged("the sidecar names an unknown type of body")
        return entry


def iso_time(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="seconds")


def digest(body: bytes) -> str:
    return f"sha1:{hashlib.sha1(body, usedforsecurity=False).hexdigest()}"


class Cache:
    """A folder of pairs."""

    def __init__(self, folder: Path, incoming: Path | None = None) -> None:
        """`incoming` is a folder on the same disk, for files that are being written."""
        self.folder = folder
        # Plain strings: pathlib would cost more than the system calls do.
        self._stem = os.path.join(folder, "")
        self._incoming = os.path.join(incoming or os.path.join(folder, ".state", "incoming"), "")

    def keys(self) -> Iterator[str]:
        """The key of every sidecar, in no order."""
        with suppress(FileNotFoundError), os.scandir(self.folder) as listing:
            for file in listing:
                if _NAME.fullmatch(file.name):
                    yield file.name[:32]

    def stamp(self, key: str) -> Stamp:
        try:
            sidecar = os.stat(f"{self._stem}{key}.url")
        except FileNotFoundError:
            return Stamp(0, 0, 0)
        stamp, written = sidecar.st_mtime_ns * 31 + sidecar.st_size, max(sidecar.st_mtime_ns, 0)
        for file_type in KINDS:
            try:
                body = os.stat(f"{self._stem}{key}.{file_type}")
            except FileNotFoundError:
                continue
            stamp = (stamp * 1_000_003 + body.st_mtime_ns) * 31 + body.st_size
            return Stamp(stamp % _SIGNATURES + 1, body.st_size, written, file_type)
        return Stamp(stamp % _SIGNATURES + 1, 0, written)

    def read_ahead(self, key: str, file_type: str) -> None:
        """Have the disk start on a page that is about to be read, where the system can."""
        for path in self._files_of(key, file_type) if hasattr(os, "posix_fadvise") else ():
            with suppress(OSError):
                file = os.open(path, os.O_RDONLY)
                try:
                    os.posix_fadvise(file, 0, 0, os.POSIX_FADV_WILLNEED)
                finally:
                    os.close(file)

    def _files_of(self, key: str, file_type: str) -> list[str]:
        return [f"{self._stem}{key}.url", f"{self._stem}{key}.{file_type}"]

    def read_entry(self, key: str) -> Entry | None:
        """None if there is no sidecar; raises Damaged."""
        try:
            entry = Entry.decode(files.read_bytes(f"{self._stem}{key}.url"))
        except FileNotFoundError:
            return None
        if urls.key(entry.url) != key:
            raise Damaged("the sidecar's URL does not match its name")
        if not (_URL_START.match if entry.format else urls.join)(entry.url):
            raise Damaged("the sidecar does not start with an http(s) URL")
        return entry

    def entry(self, url: str) -> Entry | None:
        """The URL's sidecar, if it has a sound one."""
        return self.sound_entry(urls.key(url))

    def entries(self) -> Iterator[Entry]:
        return filter(None, map(self.sound_entry, self.keys()))

    def sound_entry(self, key: str) -> Entry | None:
        try:
            return self.read_entry(key)
        except Damaged:
            return None

    def body(self, entry: Entry) -> bytes:
        try:
            body = files.read_bytes(f"{self._stem}{urls.key(entry.url)}.{entry.body}")
        except FileNotFoundError:
            raise Damaged("the body is missing") from None
        if digest(body) != entry.digest if entry.digest else not body:
            raise Damaged("the body is not what was saved")
        return body

    def is_whole(self, entry: Entry) -> bool:
        try:
            self.body(entry)
        except Damaged:
            return False
        return True

    def write(self, entry: Entry, body: bytes | None = None, old: Entry | None = None) -> None:
        """Store a pair, or with no `body` the sidecar alone. Pass the sidecar that it replaces."""
        key, sync = urls.key(entry.url), old is not None and old.has_body
        if body is not None:
            entry.length, entry.digest = len(body), entry.digest or digest(body)
            files.write_bytes(f"{self._incoming}{key}.{entry.body}", body, sync)
        files.write_bytes(f"{self._incoming}{key}.url", entry.encode(), sync)
        if body is not None:
            self._promote(f"{key}.{entry.body}")
        self._promote(f"{key}.url")
        if old and old.has_body and entry.has_body and old.body != entry.body:
            Path(f"{self._stem}{key}.{old.body}").unlink(missing_ok=True)

    def _promote(self, name: str) -> None:
        files.replace(self._incoming + name, self._stem + name)

    def recover(self) -> None:
        """Finish the writes that a kill cut off. Call it with the crawl lock held."""
        os.makedirs(self.folder, exist_ok=True)
        os.makedirs(self._incoming, exist_ok=True)
        for name in filter(_NAME.fullmatch, os.listdir(self._incoming)):
            with suppress(Damaged):
                entry = Entry.decode(files.read_bytes(self._incoming + name))
                body = f"{name[:32]}.{entry.body}"
                with suppress(FileNotFoundError):
                    if digest(files.read_bytes(self._incoming + body)) == entry.digest:
                        self._promote(body)
                if entry.format and (not entry.has_body or self.is_whole(entry)):
                    self._promote(name)
        for name in os.listdir(self._incoming):
            os.unlink(self._incoming + name)

    def flag(self, key: str) -> None:
        """Change the pair's stamp, so that the next crawl looks at it."""
        with suppress(OSError):
            os.utime(f"{self._stem}{key}.url")

    def delete(self, key: str) -> None:
        for ending in (*KINDS, "url"):
            with suppress(FileNotFoundError):
                os.unlink(f"{self._stem}{key}.{ending}")
