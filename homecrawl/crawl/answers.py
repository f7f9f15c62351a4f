"""What can be told of an answer without parsing its body."""

import html
import re
from typing import NamedTuple

from homecrawl import urls
from homecrawl.crawl.fetching.messages import FetchError, Response
from homecrawl.crawl.politeness.hosts import Trouble
from homecrawl.errors import Refused
from homecrawl.kinds.wording import Topic, find_notice
from homecrawl.reasons import Reason, Refusal
from homecrawl.settings import AGENT

Answer = Response | Refused | FetchError

WITH_A_BODY = (200, 203)
NOT_MODIFIED = 304
GONE = (Refusal(Reason.HTTP_STATUS, "404"), Refusal(Reason.HTTP_STATUS, "410"))
UNAUTHORIZED, FORBIDDEN = Refusal(Reason.HTTP_STATUS, "401"), Refusal(Reason.HTTP_STATUS, "403")
BOT_CHECK_CURE = (
    f'the site turns crawlers away. Its owner can let the user agent "{AGENT}" or your address '
    "through their firewall, or give you a header to put under [hosts] in homecrawl.toml"
)

_TROUBLE_OF_STATUS = {
    408: Trouble.PAGE_BROKEN,
    425: Trouble.PAGE_BROKEN,
    429: Trouble.HOST_BUSY,
    502: Trouble.HOST_DOWN,
    503: Trouble.HOST_BUSY,
    504: Trouble.HOST_DOWN,
}
_TROUBLE_OF_REASON = {
    Reason.CERTIFICATE: Trouble.HOPELESS,
    Reason.BROKEN_ANSWER: Trouble.PAGE_BROKEN,
}
_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-datadome", "x-vercel-mitigated")
_CHALLENGE_MARKUP = re.compile(r"captcha|/challenge-platform/|_Incapsula_Resource|cf-chl", re.I)
_TITLE_OR_TEXT = re.compile(r"<(?:title|h1|h2|p)\b[^<>]*>([^<]{1,300})", re.I)
_HEADER_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_LINK_PARAMETER = re.compile(r';\s*(\w+)\s*=\s*(?:"([^"]*)"|([^\s;,]*))')
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")


def trouble_of(answer: Answer) -> Trouble:
    """How much a failure that may pass counts against its host."""
    if isinstance(answer, FetchError):
        return _TROUBLE_OF_REASON.get(answer.refusal.reason, Trouble.HOST_DOWN)
    if isinstance(answer, Refused):
        return Trouble.NONE
    usual = Trouble.PAGE_BROKEN if answer.status >= 500 else Trouble.NONE
    return _TROUBLE_OF_STATUS.get(answer.status, usual)


def refusal_of(answer: Answer) -> Refusal:
    """Why an answer is no page."""
    if not isinstance(answer, Response):
        return answer.refusal
    if answer.status in (403, 405, 429, 503) and _is_bot_check(answer):
        return Refusal(Reason.BOT_CHECK, f"HTTP {answer.status}; {BOT_CHECK_CURE}")
    return Refusal(Reason.HTTP_STATUS, str(answer.status))


def _is_bot_check(response: Response) -> bool:
    if any(map(response.header, _CHALLENGE_HEADERS)):
        return True
    source = response.body[:64_000].decode(errors="replace")
    title, *lines = [html.unescape(t).strip() for t in _TITLE_OR_TEXT.findall(source)[:20]] or [""]
    notice = find_notice(title, lines[:2], lines)
    if notice and notice.topic is Topic.BOT_CHECK:
        return True
    # A site's own error page can have a CAPTCHA in a form, but it has its menus too.
    return source.count("<a ") < 5 and _CHALLENGE_MARKUP.search(source) is not None


class HeaderLinks(NamedTuple):
    """The URLs that an answer's headers lead to."""

    pages: list[str]
    feeds: list[str]  # and sitemaps


def header_links(url: str, response: Response) -> HeaderLinks:
    """From `Link` (RFC 8288) and `Refresh`."""
    found = HeaderLinks([], [])
    if response.header("refresh") and (later := response.refresh_target(url)):
        found.pages.append(later)
    for address, rest in _HEADER_LINK.findall(response.header("link")):
        values = {name.lower(): a or b for name, a, b in _LINK_PARAMETER.findall(rest)}
        relations = set(values.get("rel", "").lower().split())
        is_alternate = "alternate" in relations
        if not (target := urls.normalize(address, url)):
            continue
        if "sitemap" in relations or (is_alternate and values.get("type") in _FEED_TYPES):
            found.feeds.append(target)
        elif relations & {"next", "prev", "previous"} or (is_alternate and "hreflang" in values):
            found.pages.append(target)
    return found
