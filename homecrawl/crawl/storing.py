"""One request for a page, and what its answer means for the cache. Runs in the fetch threads."""

import threading
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import msgspec

from homecrawl import urls
from homecrawl.crawl import answers
from homecrawl.crawl.fetching.messages import REDIRECTS, Request, Response
from homecrawl.crawl.rules_in_force import RulesInForce
from homecrawl.errors import Refused
from homecrawl.extract import file_types
from homecrawl.reasons import Reason, Refusal
from homecrawl.rules.admission import DOCUMENTS_OFF
from homecrawl.settings import MB
from homecrawl.storage.cache import Cache, Entry, digest, iso_time

_DEPENDS_ON_SETTINGS = (401, 403, 407)
_BAD_LOCATION = Refusal(Reason.BAD_REDIRECT, "its Location is not an http(s) URL")


class PageRequest(NamedTuple):
    """What the fetch thread must know of a page."""

    url: str
    spelling: str  # the form of the URL to request
    old: Entry | None = None  # what the cache has, if it is whole
    may_be_sitemap: bool = False
    is_conditional: bool = True
    wants_render: bool = False


class Storage(Enum):
    """Where an answer went."""

    FROM_CACHE = auto()  # there was no request
    WRITTEN = auto()  # to the cache, where it replaces no page
    HELD = auto()  # it would replace a page, so it waits to be judged
    UNCHANGED = auto()
    DROPPED = auto()  # an error in place of a sitemap, whose copy stays


class Stored(NamedTuple):
    """An answer that is safe on disk."""

    storage: Storage
    entry: Entry
    raw_location: str = ""  # a redirect's target, with any session parameter


class AnswerStore:
    """Turns answers into pairs. Several threads use it at once."""

    def __init__(
        self, rules: RulesInForce, held: Cache, clock: Callable[[], float], run_id: str
    ) -> None:
        self._rules, self._settings, self._cache = rules, rules.settings, rules.cache
        self._held, self._clock, self._run_id = held, clock, run_id
        self._writers = threading.Condition()
        self._writing, self._is_closed = 0, False

    def request(self, page: PageRequest) -> Request:
        headers = {}
        if page.is_conditional and page.old and page.old.is_live and not page.wants_render:
            headers = {"If-None-Match": page.old.etag, "If-Modified-Since": page.old.last_modified}
        return Request(
            page.spelling,
            {name: value for name, value in headers.items() if value and value.isascii()},
            self._settings.limits.request_seconds,
            partial(self._most_bytes, page),
        )

    def _file_type(self, page: PageRequest, content_type: str, head: bytes) -> str:
        found = file_types.sniff(page.url, content_type, head, page.may_be_sitemap)
        if found is None:
            label = content_type.partition(";")[0][:60]
            raise Refused(Reason.NOT_A_PAGE, "binary data" if label in ("", "text/html") else label)
        if found in file_types.DOCUMENTS and not self._settings.crawl.documents:
            raise Refused(*DOCUMENTS_OFF)
        return found

    def is_html(self, page: PageRequest, response: Response) -> bool:
        """Whether this is a whole HTML page, within the size limit."""
        content_type, body = response.header("content-type"), response.body
        found = file_types.sniff(page.url, content_type, body, page.may_be_sitemap)
        return found == file_types.HTML and len(body) <= self._settings.limits.body_mb * MB

    def _most_bytes(self, page: PageRequest, content_type: str, head: bytes) -> int:
        return self._limit_for(self._file_type(page, content_type, head))

    def _limit_for(self, file_type: str) -> int:
        limits, is_sitemap = self._settings.limits, file_type == file_types.SITEMAP
        return int((limits.sitemap_mb if is_sitemap else limits.body_mb) * MB)

    def store(
        self, page: PageRequest, answer: Response | Refused, rendered: bool = False
    ) -> Stored:
        """Record a lasting answer: anything but a failure that may pass."""
        old = page.old
        entry = Entry(page.url, time=iso_time(self._clock()), body="none", run=self._run_id)
        if old:
            entry.first_location = old.first_location
            entry.run = old.run if old.has_body else self._run_id
        try:
            if isinstance(answer, Refused):
                raise answer
            entry.status = answer.status
            if answer.status == answers.NOT_MODIFIED and old and old.is_live:
                return self._confirm(old, old)
            if answer.status in answers.WITH_A_BODY:
                return self._store_body(page, entry, answer, rendered)
            self._describe_other(entry, answer, not (old and (old.has_body or old.location)))
        except Refused as refused:
            entry.problem, entry.settings = str(refused), self._rules.settings_signature
        is_gone = entry.location or entry.refusal in answers.GONE
        if old and old.is_live and not old.is_live_page and not is_gone:
            return Stored(Storage.DROPPED, old)
        is_held = old is not None and old.is_live_page
        stored = self._write(without_page(entry, old), None, old, is_held)
        raw = answer.location if isinstance(answer, Response) and entry.location else ""
        return stored._replace(raw_location=urls.join(raw, page.spelling) or "")

    def _describe_other(self, entry: Entry, answer: Response, is_first: bool) -> None:
        if answer.status not in REDIRECTS:
            entry.problem = str(answers.refusal_of(answer))
            if answer.status in _DEPENDS_ON_SETTINGS:
                entry.settings = self._rules.settings_signature
        elif answer.location and (target := urls.normalize(answer.location, entry.url)):
            entry.location = self._rules.admission.rewrite(target)
            if is_first and entry.location != entry.url:
                entry.first_location = entry.location
        else:
            entry.problem = str(_BAD_LOCATION)

    def _store_body(
        self, page: PageRequest, entry: Entry, answer: Response, rendered: bool
    ) -> Stored:
        old, body, content_type = page.old, answer.body, answer.header("content-type")
        if not body or body.isspace():
            raise Refused(Reason.EMPTY_BODY)
        file_type = self._file_type(page, content_type, body)
        if len(body) > self._limit_for(file_type):
            setting = "sitemap_mb" if file_type == file_types.SITEMAP else "body_mb"
            raise Refused(Reason.TOO_LARGE, f"see limits.{setting}")
        if old and old.is_live and old.body == file_types.SITEMAP != file_type:
            raise Refused(Reason.NO_LONGER_A_SITEMAP)  # an error page must not change the scope
        entry.login = self._rules.admission.logins.cover(page.url)
        entry.body, entry.digest, entry.rendered = file_type, digest(body), rendered
        entry.content_type = " ".join(content_type.split())
        entry.x_robots_tag = " ".join(answer.header("x-robots-tag").split())
        entry.etag, entry.last_modified = answer.header("etag"), answer.header("last-modified")
        entry.links, entry.feeds = map(" ".join, answers.header_links(page.url, answer))
        if entry.first_location == entry.url or (old and old.location == entry.first_location):
            entry.first_location = ""  # that redirect only set a cookie
        if old and old.is_live and _content(old) == _content(entry):
            return self._confirm(old, entry)
        return self._write(entry, body, old, is_held=old is not None and old.has_page_body)

    def _confirm(self, old: Entry, new: Entry) -> Stored:
        entry = msgspec.structs.replace(
            old, etag=new.etag, last_modified=new.last_modified, finding="", missing=""
        )
        if entry != old:
            self._unless_closed(partial(self._cache.write, entry, None, old))
        return Stored(Storage.UNCHANGED, entry)

    def _write(self, entry: Entry, body: bytes | None, old: Entry | None, is_held: bool) -> Stored:
        if is_held:
            self._unless_closed(partial(self._held.write, entry, body))
        else:
            self._unless_closed(partial(self._cache.write, entry, body, old))
        return Stored(Storage.HELD if is_held else Storage.WRITTEN, entry)

    def _unless_closed(self, write: Callable[[], None]) -> None:
        with self._writers:
            if self._is_closed:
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
            self._is_closed = True
            self._writers.wait_for(lambda: not self._writing)


def _content(entry: Entry) -> tuple[object, ...]:
    headers = entry.content_type, entry.x_robots_tag, entry.links, entry.feeds
    return entry.digest, headers, entry.login, entry.rendered


def without_page(entry: Entry, old: Entry | None) -> Entry:
    """The sidecar for a URL that is not a page now. A body that it had stays on record."""
    if not old or not old.has_body:
        return entry
    return msgspec.structs.replace(
        old,
        status=entry.status,
        time=entry.time,
        location=entry.location,
        problem=entry.problem,
        settings=entry.settings,
        finding="",
        missing="",
    )
