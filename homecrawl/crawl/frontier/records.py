"""What the frontier keeps: a record for each URL, and the progress of the crawl as a whole."""

from enum import IntEnum, StrEnum
from typing import NamedTuple

from msgspec import Struct, field

from homecrawl import urls
from homecrawl.kinds.wording import Topic
from homecrawl.reasons import Reason, Refusal
from homecrawl.storage.cache import Cache, iso_time

WEEK_DAYS = 7


class State(StrEnum):
    """Where a URL stands. The values are those of `status` and `why`."""

    CACHED = "cached"
    QUEUED = "queued"
    SKIPPED = "skipped"
    FAILED = "failed"
    REDIRECT = "redirect"
    SITEMAP = "sitemap"


class Priority(IntEnum):
    """The order of a host's queue. Within one priority, the crawl is breadth first."""

    URGENT = 0  # sitemaps, and what they show to have changed
    NORMAL = 1
    LOW = 2  # URLs of a pattern that has yielded little
    RETRY = 3
    NEXT_RUN = 4  # still queued, but this run does not ask for it


class Yield(StrEnum):
    """What a request brought, as far as the crawl can tell. The build's verdict is final."""

    CONTENT = "content"
    LISTING = "listing"
    DUPLICATE = "duplicate"
    COPY = "copy"  # of a page elsewhere on its site, as in another version or language folder
    NEAR_DUPLICATE = "near duplicate"  # only a date, a counter or an echo of its URL is new
    EMPTY = "empty"
    NOINDEX = "noindex"
    NOT_FOUND = "not found"
    OBSTACLE = "obstacle"
    REDIRECT = "redirect"
    FAILURE = "failure"


class CacheChange(StrEnum):
    """What a run did to a page of the cache."""

    ADDED = "added"
    CHANGED = "changed"
    REMOVED = "removed"


class Group(NamedTuple):
    """URLs that the frontier's running totals count together."""

    host: str
    folder: str  # the URL of the top-level folder, or of the host; "" if never queued
    pattern: str
    state: State
    reason: str  # a Refusal's label
    brought: str  # a Yield, or ""


class Record(Struct, array_like=True, gc=False):
    """One URL that the crawl has met."""

    url: str
    depth: int = 0
    hops_left: int | None = None  # for a URL outside the scope; None if the hops do not reach it
    parent: str = ""  # where it was found
    redirects: int = 0  # in the chain that led here
    state: State = State.SKIPPED
    reason: Reason | None = None
    detail: str = ""  # of the reason; for a redirect, its target
    priority: Priority | None = None  # while it is queued
    sequence: int = 0  # its place among those of the same priority and depth

    # How it was found.
    is_outside: bool = False
    is_past_share: bool = False  # an outside link beyond its page's share of them
    is_logout: bool = False  # by the text of its link
    is_sitemap: bool = False
    is_feed: bool = False  # a sitemap that a page names, which the rules treat like a page
    is_listed: bool = False  # by a sitemap, a feed or a start page, so it is never put off
    is_paginated: bool = False  # some page of a pagination lists it

    # What is to be done with it.
    is_stale: bool = False  # ask the server again, although it is cached
    is_unread: bool = True  # its links have not been followed from this depth
    is_sample: bool = False  # fetch it although its pattern is put off
    is_news: bool = False  # it has changed, and has not been read since
    spelling: str = ""  # the form of the URL that the server insists on
    was_in_loop: bool = False  # it has had its second chance in a redirect loop
    failed_runs: int = 0
    failed_at: float = 0

    # What it brought.
    stamp: int = 0  # of its files in the cache, when they were last read
    size: int = 0
    is_rendered: bool = False
    needs_scripts: bool = False
    notice: Topic | None = None  # what it is about, if it is only a notice
    brought: Yield | None = None
    was_useful: bool = False  # it had text of its own, or led to a page that had
    is_hub: bool = False  # new pages show up here
    finding: str = ""  # what a refresh found here and has not acted on, with the date

    # What the crawl has learnt of its kind.
    pattern: str = ""
    family: int | None = None
    put_off_by: int | None = None  # the pattern whose yield put it off

    # When it is due.
    checked_at: float = 0
    check_days: int = WEEK_DAYS
    listed_date: float = 0  # its date in a sitemap
    has_new_date: bool = False  # which has moved since the page was checked

    says_nofollow: bool = False

    counted: tuple[Group, int] | None = None  # with its size, as in the totals; never stored

    @property
    def refusal(self) -> Refusal | None:
        return Refusal(self.reason, self.detail) if self.reason else None

    @property
    def is_true_sitemap(self) -> bool:
        """One from robots.txt, an index or a start URL. It goes first, whatever the filters."""
        return self.is_sitemap and not self.is_feed

    @property
    def is_put_off(self) -> bool:
        return self.reason is Reason.PUT_OFF

    @property
    def is_blocked(self) -> bool:
        """By an obstacle that may pass. A login form is there to stay."""
        is_notice = self.brought is Yield.OBSTACLE and self.state is State.CACHED
        return self.reason is Reason.BOT_CHECK or (is_notice and self.notice is not Topic.LOGIN)

    @property
    def is_bot_check(self) -> bool:
        return self.is_blocked and (
            self.reason is Reason.BOT_CHECK or self.notice is Topic.BOT_CHECK
        )

    @property
    def may_be_content(self) -> bool:
        is_unjudged = self.brought is None and (self.size > 0 or self.is_listed)
        return self.brought is Yield.CONTENT or is_unjudged

    @property
    def unheeded(self) -> str:
        """What the last request for a cached page found, if its copy has stayed all the same."""
        if self.size and self.is_stale and self.failed_at > self.checked_at and self.reason:
            return f"{self.refusal} (on {iso_time(self.failed_at)[:10]})"
        return self.finding

    @property
    def group(self) -> Group:
        refusal = self.refusal
        has_weight = self.size or self.state is State.QUEUED or self.pattern
        return Group(
            urls.host(self.url),
            top_folder(self.url) if has_weight else "",
            self.pattern,
            self.state,
            refusal.label if refusal else "",
            self.brought or "",
        )

    def allow_request(self) -> None:
        """Have it asked for again, with all its tries."""
        self.is_stale, self.was_in_loop, self.failed_runs = True, False, 0

    def restamp(self, cache: Cache) -> None:
        stamp = cache.stamp(urls.key(self.url))
        self.stamp, self.size = stamp.signature, stamp.size


def top_folder(url: str) -> str:
    parts = url.partition("?")[0].split("/", 4)
    return "/".join(parts[: 4 if len(parts) == 5 else 3]) + "/"


class Refresh(Struct):
    """A refresh that has begun, and may take several runs."""

    started: float
    is_full: bool = False
    is_due_only: bool = False  # on large hosts, ask only for what is due
    is_queued: bool = False  # every record that it asks for has been put back in the queue
    queued_to: int | None = None  # the last record that has been
    is_sampled: bool = False  # it has taken its sample of what is put off
    partial_hosts: set[str] = field(default_factory=set)  # those asked only for what is due
    hosts_to_redo: set[str] = field(default_factory=set)  # in full, as they gave cause for doubt


class Sample(NamedTuple):
    """The size of the crawl at one moment."""

    time: float
    cached: int
    queued: int


class Progress(Struct):
    """What holds for the frontier as a whole."""

    sequence: int = 0
    reach: list[str] = field(default_factory=list)  # what depths and hops were worked out under
    has_lost_pages: bool = False  # so depths and hops must be worked out from what is left
    rules: str | None = None  # signatures of what every record has been judged by
    settings: str | None = None
    renders: bool = False
    has_passing_skips: bool = False  # some URLs were skipped for a reason that may not last
    refresh: Refresh | None = None
    asked_again: dict[str, int] = field(default_factory=dict)  # live pages in a refresh, by host
    outside_links: dict[str, int] = field(default_factory=dict)  # by host
    host_problems: dict[str, str] = field(default_factory=dict)
    host_pauses: dict[str, float] = field(default_factory=dict)  # seconds between requests
    barred_hosts: dict[str, str] = field(default_factory=dict)  # by the address guard, and why
    is_running: bool = False  # still set after a kill
    is_finished: bool = False  # the last run ended for lack of work
    last_request: float = 0
