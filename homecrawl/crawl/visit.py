"""One request for a page, and what its answer means for the cache. Runs in the fetch threads."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from homecrawl import urls
from homecrawl.crawl.fetching.messages import REDIRECTS, Request, Response
from homecrawl.errors import Refused
from homecrawl.extract import file_types
from homecrawl.reasons import Reason
from homecrawl.rules.admission import DOCUMENTS_OFF, Admission
from homecrawl.settings import MB
from homecrawl.storage.cache import Cache, Entry, digest, iso_time

ADDED, CHANGED, UNCHANGED, NO_PAGE, KEPT = "added", "changed", "unchanged", "no page", "kept"
MISSING = ("HTTP 404", "HTTP 410")
_DEPENDS_ON_SETTINGS = (401, 403, 407)


class Visit(NamedTuple):
    url: str
    ask: str  # the spelling to request
    old: Entry | None  # what the cache has, if it is whole
    maybe_sitemap: bool
    conditional: bool
    render: bool


class Stored(NamedTuple):
    outcome: str
    entry: Entry
    folder: Path  # the cache, or the refresh's holding place
    raw_location: str = ""


def is_passing(status: int) -> bool:
    return status >= 500 or status in (408, 425, 429)


def location_of(response: Response) -> str:
    return response.location


class Visitor:
    def __init__(
        self,
        admission: Admission,
        held: Cache,
        clock: Callable[[], float],
        run: str,
        settings_mark: str,
    ) -> None:
        self.admission, self._settings = admission, admission.settings
        self._cache, self._held = admission.cache, held
        self._clock, self._run, self.settings_mark = clock, run, settings_mark
        self._writers = threading.Condition()
        self._writing, self._closed = 0, False

    def request(self, visit: Visit) -> Request:
        headers = {}
        if visit.conditional and visit.old and visit.old.is_live and not visit.render:
            headers = {
                "If-None-Match": visit.old.etag,
                "If-Modified-Since": visit.old.last_modified,
            }
        return Request(
            visit.ask,
            {name: value for name, value in headers.items() if value and value.isascii()},
            self._settings.limits.request_seconds,
            partial(self._most_bytes, visit),
        )

    def _kind(self, visit: Visit, content_type: str, head: bytes) -> str:
        kind = file_types.sniff(visit.url, content_type, head, visit.maybe_sitemap)
        if kind is None:
            label = content_type.partition(";")[0][:60]
            raise Refused(Reason.NOT_A_PAGE, "binary data" if label in ("", "text/html") else label)
        if kind in file_types.DOCUMENTS and not self._settings.crawl.documents:
            raise Refused(*DOCUMENTS_OFF)
        return kind

    def is_html(self, visit: Visit, response: Response) -> bool:
        """Whether this is a whole HTML page, within the size limit."""
        kind = file_types.sniff(
            visit.url, response.header("content-type"), response.body, visit.maybe_sitemap
        )
        return kind == file_types.HTML and len(response.body) <= self._settings.limits.body_mb * MB

    def _most_bytes(self, visit: Visit, content_type: str, head: bytes) -> int:
        limits = self._settings.limits
        is_sitemap = self._kind(visit, content_type, head) == file_types.SITEMAP
        return int((limits.sitemap_mb if is_sitemap else limits.body_mb) * MB)

    def store(self, visit: Visit, answer: Response | Refused, rendered: bool = False) -> Stored:
        """Record a lasting answer: anything but a failure that may pass."""
        old = visit.old
        entry = Entry(visit.url, time=iso_time(self._clock()), body="none", run=self._run)
        if old:
            entry.first_location = old.first_location
            entry.run = old.run if old.has_body else self._run
        try:
            if isinstance(answer, Refused):
                raise answer
            entry.status = answer.status
            if answer.status == 304 and old and old.is_live:
                return self._confirm(old, old.etag, old.last_modified)
            if answer.status in (200, 203):
                return self._store_body(visit, entry, answer, rendered)
            self._describe_other(
                entry, answer, is_first=not (old and (old.has_body or old.location))
            )
        except Refused as refusal:
            entry.problem, entry.settings = str(refusal), self.settings_mark
        raw = location_of(answer) if isinstance(answer, Response) and entry.location else ""
        if old and old.is_live and not entry.location and entry.problem not in MISSING:
            return Stored(KEPT, old, self._cache.folder)  # no evidence that the page is gone
        stored = self._write(NO_PAGE, without_page(entry, old), None, old)
        return stored._replace(raw_location=urls.join(raw, visit.ask) or "")

    def _describe_other(self, entry: Entry, answer: Response, is_first: bool) -> None:
        if answer.status not in REDIRECTS:
            entry.problem = f"HTTP {answer.status}"
            entry.settings = self.settings_mark if answer.status in _DEPENDS_ON_SETTINGS else ""
        elif (raw := location_of(answer)) and (target := urls.normalize(raw, entry.url)):
            entry.location = self.admission.rewrite(target)
            if is_first and entry.location != entry.url:
                entry.first_location = entry.location
        else:
            entry.problem = "bad redirect: its Location is not an http(s) URL"

    def _store_body(self, visit: Visit, entry: Entry, answer: Response, rendered: bool) -> Stored:
        old, body, content_type = visit.old, answer.body, answer.header("content-type")
        if not body or body.isspace():
            raise Refused(Reason.EMPTY_BODY)
        kind = self._kind(visit, content_type, body)
        if len(body) > self._most_bytes(visit, content_type, body):
            setting = "sitemap_mb" if kind == file_types.SITEMAP else "body_mb"
            raise Refused(Reason.TOO_LARGE, f"see limits.{setting}")
        if old and old.is_live and old.body == file_types.SITEMAP != kind:
            raise Refused(
                Reason.NO_LONGER_A_SITEMAP
            )  # an error page, which must not change the scope
        entry.login = self.admission.logins.cover(visit.url)
        entry.body, entry.digest, entry.rendered = kind, digest(body), rendered
        entry.content_type = " ".join(content_type.split())
        entry.x_robots_tag = " ".join(answer.header("x-robots-tag").split())
        entry.etag, entry.last_modified = answer.header("etag"), answer.header("last-modified")
        if entry.first_location == entry.url or (old and old.location == entry.first_location):
            entry.first_location = ""  # that redirect only set a cookie
        if old and old.is_live and _content(old) == _content(entry):
            return self._confirm(old, entry.etag, entry.last_modified)
        return self._write(CHANGED if old and old.is_live else ADDED, entry, body, old)

    def _confirm(self, old: Entry, etag: str, last_modified: str) -> Stored:
        entry = msgspec.structs.replace(old, etag=etag, last_modified=last_modified, missing="")
        if entry != old:
            self._guarded(partial(self._cache.write, entry, None, old))
        return Stored(UNCHANGED, entry, self._cache.folder)

    def _write(self, outcome: str, entry: Entry, body: bytes | None, old: Entry | None) -> Stored:
        """What would replace a live page is held, until the refresh has seen enough of its host."""
        is_held = old is not None and old.is_live and old.body != file_types.SITEMAP
        if is_held:
            self._guarded(partial(self._held.write, entry, body))
        else:
            self._guarded(partial(self._cache.write, entry, body, old))
        return Stored(outcome, entry, (self._held if is_held else self._cache).folder)

    def _guarded(self, write: Callable[[], None]) -> None:
        with self._writers:
            if self._closed:
                raise InterruptedError("the crawl has stopped")
            self._writing += 1
        try:
            write()
        finally:
            with self._writers:
                self._writing -= 1
                self._writers.notify_all()

    def close(self) -> None:
        """After this no thread touches the cache, however late its answer comes."""
        with self._writers:
            self._closed = True
            self._writers.wait_for(lambda: not self._writing)


def _content(entry: Entry) -> tuple[object, ...]:
    return entry.digest, entry.content_type, entry.x_robots_tag, entry.login, entry.rendered


def without_page(entry: Entry, old: Entry | None) -> Entry:
    """The sidecar for a URL that is not a page now. A body that it had stays on record."""
    if not old or not old.has_body:
        return entry
    news = {n: getattr(entry, n) for n in ("status", "time", "location", "problem", "settings")}
    return msgspec.structs.replace(old, missing="", **news)
