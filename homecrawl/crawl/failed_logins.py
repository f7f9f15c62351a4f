"""Signs that a login has stopped working."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from homecrawl import urls
from homecrawl.crawl.answers import FORBIDDEN, UNAUTHORIZED
from homecrawl.crawl.frontier.records import Record, State, Yield
from homecrawl.rules.logins import Logins

GetRecord = Callable[[str], Record | None]

_SIGN_IN = re.compile(r"log-?_?[io]n|sign-?_?[io]n|\b(?:sso|o?auth\w*|saml2?|cas)\b", re.IGNORECASE)
_FEWEST_TO_REPORT = 3  # one or two pages may be closed to this user alone


def leads_to_sign_in(target: str, get: GetRecord) -> bool:
    record = get(target)
    return bool(
        _SIGN_IN.search(target.partition("?")[0]) or (record and record.brought is Yield.OBSTACLE)
    )


def login_failures(records: Iterable[Record], get: GetRecord, logins: Logins) -> list[Record]:
    """Those that were asked for with a login, and answered as they would without one."""
    return [
        record
        for record in records
        if logins.cover(record.url)
        and (
            (record.state is State.FAILED and record.refusal in (UNAUTHORIZED, FORBIDDEN))
            or (record.state is State.REDIRECT and leads_to_sign_in(record.detail, get))
            or (record.brought is Yield.OBSTACLE and not _SIGN_IN.search(urls.path(record.url)))
        )
    ]


def hosts_that_refuse(failures: Iterable[Record]) -> dict[str, int]:
    """How many pages each host has refused, for the hosts whose login seems to be at fault."""
    counts, sure = Counter[str](), set[str]()
    for record in failures:
        counts[host := urls.host(record.url)] += 1
        if record.refusal == UNAUTHORIZED or record.state is State.REDIRECT:
            sure.add(host)
    return {host: n for host, n in counts.items() if n >= _FEWEST_TO_REPORT or host in sure}
