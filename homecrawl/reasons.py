"""Every reason why a URL is not fetched or not indexed, with what follows from it."""

from enum import Flag, StrEnum, auto
from typing import NamedTuple, Self


class Consequence(Flag):
    """What the rest of the program may conclude from a reason."""

    NONE = 0
    REVIVABLE = auto()  # a change of the user's rules puts the URL back in the queue
    PRUNABLE = auto()  # `prune` may delete the cached body
    BROKEN_LINK = auto()  # `status` lists the pages that link to the URL


_BY_THE_USERS_RULES = Consequence.REVIVABLE | Consequence.PRUNABLE


class Reason(StrEnum):
    """The value is the wording in reports and in the cache's sidecars, so it must not change."""

    consequence: Consequence

    def __new__(cls, wording: str, consequence: Consequence = Consequence.NONE) -> Self:
        member = str.__new__(cls, wording)
        member._value_, member.consequence = wording, consequence
        return member

    # The URL is not requested.
    EXCLUDED = "excluded", _BY_THE_USERS_RULES
    NOT_INCLUDED = "not included", _BY_THE_USERS_RULES
    OUT_OF_SCOPE = "out of scope", _BY_THE_USERS_RULES
    TOO_DEEP = "too deep", _BY_THE_USERS_RULES
    TRAP = "trap", Consequence.REVIVABLE
    PUT_OFF = "put off"  # the detail is the pattern of URLs that has yielded nothing
    URL_TOO_LONG = "URL too long", Consequence.REVIVABLE
    DOCUMENTS_OFF = "document", Consequence.REVIVABLE
    TOO_MANY_REDIRECTS = "too many redirects"
    TOO_MANY_OUTSIDE_LINKS = "too many outside links"
    PARAMETER_DROPPED = "parameter dropped"
    LINK_POLICY = "link policy"
    ROBOTS_TXT = "robots.txt"
    PRIVATE_ADDRESS = "private address"
    OUTSIDE_THE_PREVIEW = "outside the preview"
    LOGOUT = "logout", Consequence.REVIVABLE
    DELETED = "deleted"

    # The request failed, and may succeed later.
    UNREACHABLE = "unreachable"
    CERTIFICATE = "certificate"
    TOO_SLOW = "too slow"
    BROKEN_ANSWER = "broken"
    GAVE_UP = "gave up", Consequence.BROKEN_LINK

    # The answer is not a page.
    HTTP_STATUS = "HTTP", Consequence.BROKEN_LINK  # the detail is the status code
    BOT_CHECK = "bot check", Consequence.BROKEN_LINK
    REDIRECT_LOOP = "redirect loop", Consequence.BROKEN_LINK
    BAD_REDIRECT = "bad redirect", Consequence.BROKEN_LINK
    NOT_A_PAGE = "not a page"
    EMPTY_BODY = "empty page"
    TOO_LARGE = "too large"
    NO_LONGER_A_SITEMAP = "not a sitemap now"
    RENDER_FAILED = "render failed"
    LOST_TEXT = "lost most of its text"
    PROBE = "probe"  # the answer to an address that the crawl made up

    # The cached body cannot be read.
    DAMAGED = "damaged"
    PARSER_LIMIT = "parser limit"
    UNREADABLE = "unreadable"
    UNREADABLE_DOCUMENT = "unreadable document"
    TOO_MANY_LINKS = "too many links"

    # The page is cached, and left out of the index.
    HIDDEN = "hidden"
    NOINDEX = "noindex"
    UNMARKED = "unmarked"  # its host marks the bodies of the pages that it wants indexed
    LOGIN = "login"
    REDIRECT = "redirect"
    SITEMAP = "sitemap"
    DUPLICATE = "duplicate"
    EMPTY = "empty"
    NOT_FOUND = "not found", Consequence.BROKEN_LINK
    OBSTACLE = "obstacle", Consequence.BROKEN_LINK

    @property
    def is_revivable(self) -> bool:
        return Consequence.REVIVABLE in self.consequence

    @property
    def is_prunable(self) -> bool:
        return Consequence.PRUNABLE in self.consequence

    @property
    def is_broken_link(self) -> bool:
        return Consequence.BROKEN_LINK in self.consequence


class Refusal(NamedTuple):
    """A reason, and the particulars for one URL."""

    reason: Reason
    detail: str = ""

    @property
    def label(self) -> str:
        """The name that reports count it under."""
        return f"HTTP {self.detail}" if self.reason is Reason.HTTP_STATUS else self.reason.value

    def __str__(self) -> str:
        is_in_label = self.reason is Reason.HTTP_STATUS or not self.detail
        return self.label if is_in_label else f"{self.label}: {self.detail}"

    @classmethod
    def decode(cls, stored: str) -> Refusal:
        """From the `Problem` line of a sidecar. Other scripts may write any text there."""
        if stored.startswith("HTTP "):
            return cls(Reason.HTTP_STATUS, stored.removeprefix("HTTP "))
        wording, _, detail = stored.partition(": ")
        reason = next((reason for reason in Reason if reason.value == wording), None)
        return cls(reason, detail) if reason else cls(Reason.NOT_A_PAGE, stored)
