"""Sends requests. Every one, for a page, for robots.txt or for a browser's script, waits here for
its host's turn, and is judged by robots.txt."""

import logging
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from homecrawl import urls
from homecrawl.crawl import answers
from homecrawl.crawl.answers import Answer, refusal_of, trouble_of
from homecrawl.crawl.fetching.messages import REDIRECTS, FetchError, Request, Response
from homecrawl.crawl.fetching.preview import Previews
from homecrawl.crawl.frontier.discovery import Discovery
from homecrawl.crawl.frontier.records import Progress
from homecrawl.crawl.learning.host_facts import HostFacts
from homecrawl.crawl.politeness import hosts, robots
from homecrawl.crawl.politeness.addresses import Addresses
from homecrawl.crawl.politeness.hosts import Host, Hosts, Trouble
from homecrawl.crawl.politeness.robots import Rules
from homecrawl.crawl.politeness.robots_cache import RobotsCache
from homecrawl.crawl.rules_in_force import RulesInForce
from homecrawl.crawl.threads import Threads
from homecrawl.errors import Refused
from homecrawl.reasons import Reason
from homecrawl.rules.secrets import for_log
from homecrawl.settings import MB

_log = logging.getLogger(__name__)
_FAILURES_BEFORE_A_CONTROL = 3
_SAY_NOTHING_OF_THE_PAGE = (Reason.UNREACHABLE, Reason.CERTIFICATE)
_CERTIFICATE_CURE = (
    'set ca_bundle under [crawl], or verify = false under [hosts."{}"], in homecrawl.toml'
)


class SideRequest(NamedTuple):
    """A request for something that has no record in the frontier. It goes ahead of the queue."""

    url: str
    then: Callable[[Answer], None]
    most_bytes: int = 0  # 0 for the limit of a page
    redirects_left: int = 0
    headers: Mapping[str, str] = {}
    is_robots: bool = False
    was_redirected: bool = False


class _Fetched(NamedTuple):
    answer: Answer
    seconds: float
    digested: Any


class Downloader:
    """Starts requests in the fetch threads, and keeps each host's pace by their answers."""

    def __init__(
        self,
        rules: RulesInForce,
        discovery: Discovery,
        progress: Progress,
        all_hosts: Hosts,
        addresses: Addresses,
        robots_cache: RobotsCache,
        facts: HostFacts,
        previews: Previews,
        threads: Threads,
        clock: Callable[[], float],
    ) -> None:
        self._rules, self._settings, self._discovery = rules, rules.settings, discovery
        self._progress, self._hosts, self._addresses = progress, all_hosts, addresses
        self._robots, self._facts, self._previews = robots_cache, facts, previews
        self._threads, self._clock = threads, clock
        self.barred: dict[str, Refused] = {}  # origins that the address guard refuses
        self.answers = 0  # for pages
        self.broken_pages: set[str] = set()  # they failed while their host worked
        self._failed_in_a_row: dict[str, list[str]] = defaultdict(list)
        self._side_requests: dict[str, deque[SideRequest]] = defaultdict(deque)
        self._awaiting_rules: dict[str, list[SideRequest]] = {}
        self._robots_failures: Counter[str] = Counter()

    def has_room(self, host: Host) -> bool:
        """A host that failed, or that asks for a delay, gets one request at a time."""
        most = 1 if host.trouble or host.crawl_delay else self._settings.crawl.per_host
        return host.active < most

    def send(
        self,
        host: Host,
        request: Request,
        digest: Callable[[Answer], Any],
        then: Callable[[Any], None],
        is_page: bool = True,
    ) -> None:
        """`digest` gets the answer in the fetch thread, and `then` its result in the loop."""
        self._hosts.started(host)
        self._addresses.started(host.name)
        if self._addresses.is_crowded(host.name):
            request = request._replace(headers={**request.headers, "Connection": "close"})
        finish = partial(self._finish, host, request.url, is_page, then)
        self._threads.submit(partial(self._fetch, request, digest), finish)

    def _fetch(self, request: Request, digest: Callable[[Answer], Any]) -> _Fetched:
        began = time.monotonic()
        answer: Answer
        try:
            answer = self._previews(request)
        except (Refused, FetchError) as error:
            answer = error
        except OSError as error:  # from a fetcher of the user's
            answer = FetchError(Reason.UNREACHABLE, str(error))
        return _Fetched(answer, time.monotonic() - began, digest(answer))

    def _finish(
        self, host: Host, url: str, is_page: bool, then: Callable[[Any], None], done: _Fetched
    ) -> None:
        answer = done.answer
        if _log.isEnabledFor(logging.INFO):
            said = answer.status if isinstance(answer, Response) else answer.refusal.label
            _log.info("GET %s: %s in %.0f ms", for_log(url), said, 1000 * done.seconds)
        trouble, asked_for = trouble_of(answer), 0.0
        if trouble is not Trouble.NONE and isinstance(answer, Response):
            asked_for = hosts.retry_after(answer.header("retry-after"), self._clock())
        if asked_for:
            trouble = Trouble.HOST_BUSY
        elif trouble is Trouble.HOST_DOWN and url in self.broken_pages:
            trouble = Trouble.PAGE_BROKEN
        self._addresses.finished(host.name)
        self._hosts.finished(host, done.seconds, trouble, asked_for)
        self._progress.last_request = self._clock()
        self._progress.host_pauses[host.name] = host.pause
        if is_page and trouble is Trouble.NONE:
            self._note_success(host, url, done)
        elif is_page and not asked_for:
            self._note_failure(host, url, answer)
        self._note_problem(host, answer)
        then(done.digested)
        self._hosts.schedule(host)

    def _note_success(self, host: Host, url: str, done: _Fetched) -> None:
        self.answers += 1
        self.broken_pages.update(self._failed_in_a_row.pop(host.name, ()))
        facts = self._facts[host.name]
        facts.answer_seconds += (done.seconds - facts.answer_seconds) / 20
        good = (*answers.WITH_A_BODY, answers.NOT_MODIFIED)
        if isinstance(done.answer, Response) and done.answer.status in good:
            is_first, facts.good_url = not facts.good_url, url
            if is_first:
                self._facts.save(host.name)

    def _note_failure(self, host: Host, url: str, answer: Answer) -> None:
        """After a few in a row, ask for a page that worked before. If it still does, the fault
        lies with the pages, and the host need not rest."""
        is_rate_limit = isinstance(answer, Response) and answer.status == 429
        if is_rate_limit or refusal_of(answer).reason in _SAY_NOTHING_OF_THE_PAGE:
            return
        failed, control = self._failed_in_a_row[host.name], self._facts[host.name].good_url
        failed.append(url)
        if len(failed) % _FAILURES_BEFORE_A_CONTROL == 0 and control and control not in failed:
            self.request(SideRequest(control, partial(self._end_control, host)))

    def _end_control(self, host: Host, answer: Answer) -> None:
        if isinstance(answer, Response) and trouble_of(answer) is Trouble.NONE:
            self.answers += 1
            self.broken_pages.update(self._failed_in_a_row.pop(host.name, ()))

    def _note_problem(self, host: Host, answer: Answer) -> None:
        problems = self._progress.host_problems
        if not host.is_failing:
            problems.pop(host.name, None)
            return
        refusal = refusal_of(answer)
        problems[host.name] = str(refusal)
        if refusal.reason is Reason.CERTIFICATE:
            problems[host.name] += f"; {_CERTIFICATE_CURE.format(host.name)}"

    def robots_rules(self, url: str, waiting: SideRequest | None = None) -> Rules | None:
        """The current robots.txt rules. Without them: None, and they are sent for."""
        origin = urls.origin(url)
        if rules := self._robots.current(origin):
            return rules
        if origin not in self._awaiting_rules:
            self._awaiting_rules[origin] = []
            learn = partial(self._learn_rules, origin)
            limits = robots.MOST_BYTES, robots.MOST_REDIRECTS
            self.request(SideRequest(f"{origin}/robots.txt", learn, *limits, is_robots=True))
        if waiting:
            self._awaiting_rules[origin].append(waiting)
        return None

    def _learn_rules(self, origin: str, answer: Answer) -> None:
        waiting, host = self._awaiting_rules.pop(origin), self._hosts[urls.host(f"{origin}/")]
        if trouble_of(answer) is not Trouble.NONE:
            # Unknown rules bar everything, so the host waits and keeps its queue.
            self._robots_failures[origin] += 1
            self._progress.host_problems.setdefault(host.name, f"robots.txt: {refusal_of(answer)}")
            host.back_off(self._robots_failures[origin] * Trouble.HOST_DOWN.value)
            for request in waiting:
                request.then(answer)
        else:
            if isinstance(answer, Refused) and answer.reason is Reason.PRIVATE_ADDRESS:
                self.barred[origin] = answer
            else:
                is_file = isinstance(answer, Response) and answer.status in answers.WITH_A_BODY
                body = answer.body if isinstance(answer, Response) and is_file else b""
                rules = self._robots.learn(origin, robots.decode(body))
                self._hosts.set_crawl_delay(host, rules.delay)
                self._progress.host_pauses[host.name] = host.pause
                self._discovery.offer_sitemaps(rules)
            self._side_requests[host.name].extend(waiting)
        self._hosts.schedule(host)

    def request(self, request: SideRequest) -> None:
        host = self._hosts[urls.host(request.url)]
        if not request.is_robots and host.ready_at - time.monotonic() > hosts.PATIENCE + host.pause:
            return request.then(FetchError(Reason.UNREACHABLE, "the host is resting"))
        self._side_requests[host.name].append(request)
        return self._hosts.schedule(host)

    def has_side_requests(self, host: Host) -> bool:
        return bool(self._side_requests.get(host.name))

    def start_side_request(self, host: Host) -> None:
        side = self._side_requests[host.name].popleft()
        if refused := self._refuse(side):
            return side.then(refused)
        if not side.is_robots:
            if (rules := self.robots_rules(side.url, side)) is None:
                return None
            if not rules.allows(side.url):
                return side.then(Refused(Reason.ROBOTS_TXT))
        limits = self._settings.limits
        side = side._replace(most_bytes=side.most_bytes or int(limits.body_mb * MB))
        request = Request(
            side.url, side.headers, limits.request_seconds, lambda *_: side.most_bytes
        )
        then = partial(self._end_side_request, side)
        return self.send(host, request, lambda answer: answer, then, is_page=False)

    def _refuse(self, side: SideRequest) -> Refused | None:
        admission = self._rules.admission
        if barred := self.barred.get(urls.origin(side.url)):
            return barred
        rule = admission.filters.exclude.match(side.url)
        # A rule about paths, such as `exclude ext txt`, must not switch robots.txt off.
        if rule and (
            not side.is_robots or (side.was_redirected and rule.kind in ("domain", "tld"))
        ):
            return Refused(Reason.EXCLUDED, str(rule))
        logout = admission.refuse_logout(side.url)
        return Refused(*logout) if logout else None

    def _end_side_request(self, side: SideRequest, answer: Answer) -> None:
        if isinstance(answer, Response):
            is_followed = answer.status in REDIRECTS and side.redirects_left
            if is_followed and (target := urls.join(answer.location, side.url)):
                left = side.redirects_left - 1
                return self.request(
                    side._replace(url=target, redirects_left=left, was_redirected=True)
                )
            if len(answer.body) > side.most_bytes and not side.is_robots:
                answer = Refused(Reason.TOO_LARGE)
        elif isinstance(answer, Refused) and side.was_redirected:
            answer = Refused(Reason.BAD_REDIRECT)  # about the target, not the host that we asked
        return side.then(answer)
