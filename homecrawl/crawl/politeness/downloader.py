"""Sends requests: one place where every request, for a page, robots.txt or a browser's script,
waits for its host's turn and is judged by robots.txt."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from homecrawl import urls
from homecrawl.crawl.fetching import messages
from homecrawl.crawl.fetching.messages import FetchError, Request, Response
from homecrawl.crawl.fetching.preview import Previews
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.politeness import hosts, robots
from homecrawl.crawl.politeness.hosts import Host, Hosts
from homecrawl.crawl.politeness.robots import Robots, Rules
from homecrawl.crawl.threads import Threads
from homecrawl.crawl.visit import is_passing, location_of
from homecrawl.errors import Refused
from homecrawl.reasons import Reason
from homecrawl.rules.admission import Admission
from homecrawl.settings import MB

Answer = Response | Refused | FetchError
_BUSY = (429, 502, 503, 504)
_CERTIFICATE_CURE = (
    'set ca_bundle under [crawl], or verify = false under [hosts."{}"], in homecrawl.toml'
)


class Errand(NamedTuple):
    """A request that is not for a page."""

    url: str
    most_bytes: int
    then: Callable[[Answer], None]
    is_robots: bool = False
    redirects: int = 0
    headers: Mapping[str, str] = {}


class Dispatcher:
    def __init__(
        self,
        frontier: Frontier,
        admission: Admission,
        previews: Previews,
        threads: Threads,
        clock: Callable[[], float],
    ) -> None:
        self.admission, self._settings, self._previews = admission, admission.settings, previews
        self._frontier, self._threads, self._clock = frontier, threads, clock
        meta = frontier.meta
        meta.last_request = clock() if meta.running else meta.last_request  # after a kill, unknown
        self.hosts: Hosts[Errand] = Hosts(frontier.store, clock, self._delay_for, meta.last_request)
        self.robots = Robots(frontier.store, clock)
        self.on_rules: Callable[[Rules], None] = lambda _: None
        self.barred: dict[str, Refused] = {}  # origins that the guard refuses
        self.answers = 0
        self._awaiting_rules: dict[str, list[Errand]] = {}
        self._robots_failures: Counter[str] = Counter()

    def _delay_for(self, name: str) -> float:
        url = f"http://{name}/"
        host = self._settings.for_host(url)
        for chosen in (host and host.delay, self._settings.crawl.delay):
            if isinstance(chosen, float | int):
                return chosen
        site = self._previews.site_for(url)
        is_own = site.is_folder if site else False
        is_own = is_own or urls.is_loopback(urls.hostname(site.preview if site else url))
        return 0 if is_own else hosts.DEFAULT_DELAY

    def has_room(self, host: Host[Errand]) -> bool:
        """A host that failed, or that asks for a delay, gets one request at a time."""
        return host.active < (
            1 if host.trouble or host.crawl_delay else self._settings.crawl.per_host
        )

    def send(
        self,
        host: Host[Errand],
        request: Request,
        digest: Callable[[Answer], Any],
        then: Callable[[Any], None],
    ) -> None:
        """`digest` gets the answer in the fetch thread, and `then` its result in the loop."""
        self.hosts.started(host)
        finish = partial(self._finish, host, request.url, then)
        self._threads.submit(partial(self._fetch, request, digest), finish)

    def _fetch(
        self, request: Request, digest: Callable[[Answer], Any]
    ) -> tuple[Answer, float, Any]:
        began = time.monotonic()
        answer: Answer
        try:
            answer = self._previews(request)
        except (Refused, FetchError) as error:
            answer = error
        except OSError as error:  # from a fetcher of the user's
            answer = FetchError(messages.UNREACHABLE, str(error))
        return answer, time.monotonic() - began, digest(answer)

    def _finish(
        self,
        host: Host[Errand],
        url: str,
        then: Callable[[Any], None],
        done: tuple[Answer, float, Any],
    ) -> None:
        answer, took, result = done
        trouble, asked_for = trouble_of(answer), 0.0
        if trouble and isinstance(answer, Response):
            asked_for = hosts.retry_after(answer.header("retry-after"), self._clock())
            trouble = hosts.HOST_BUSY if asked_for else trouble
        self.hosts.finished(host, took, trouble, asked_for)
        self._frontier.meta.last_request = self._clock()
        self.answers += not trouble and not url.endswith("/robots.txt")
        self._note(host, answer, host.trouble >= hosts.HOST_DOWN)
        then(result)
        if trouble == hosts.HOST_BUSY:
            self._frontier.commit(with_meta=True)  # a restart must know to wait
        self.hosts.schedule(host)

    def note_requests_in_flight(self) -> None:
        if self._threads.busy:
            self._frontier.meta.last_request = self._clock()

    def _note(self, host: Host[Errand], answer: Answer, is_problem: bool) -> None:
        problems = self._frontier.meta.problems
        if not is_problem:
            problems.pop(host.name, None)
            return
        problems[host.name] = describe(answer)
        if isinstance(answer, FetchError) and answer.kind == messages.CERTIFICATE:
            problems[host.name] += f"; {_CERTIFICATE_CURE.format(host.name)}"

    def rules_for(self, url: str, waiting: Errand | None = None) -> Rules | None:
        """The current robots.txt rules. Without them: None, and they are sent for."""
        origin = urls.origin(url)
        if rules := self.robots.current(origin):
            return rules
        if origin not in self._awaiting_rules:
            self._awaiting_rules[origin] = []
            learn = partial(self._learn_rules, origin)
            self.run_errand(
                Errand(f"{origin}/robots.txt", robots.MOST_BYTES, learn, is_robots=True)
            )
        if waiting:
            self._awaiting_rules[origin].append(waiting)
        return None

    def _learn_rules(self, origin: str, answer: Answer) -> None:
        waiting, host = self._awaiting_rules.pop(origin), self.hosts[urls.host(f"{origin}/")]
        if trouble_of(
            answer
        ):  # unknown rules bar everything, so the host waits and keeps its queue
            self._robots_failures[origin] += 1
            self._frontier.meta.problems.setdefault(host.name, f"robots.txt: {describe(answer)}")
            self.hosts.back_off(host, self._robots_failures[origin] * hosts.HOST_DOWN)
            for errand in waiting:
                errand.then(answer)
        else:
            if isinstance(answer, Refused) and answer.reason == Reason.PRIVATE_ADDRESS:
                self.barred[origin] = answer
            else:
                is_file = isinstance(answer, Response) and answer.status in (200, 203)
                text = (
                    robots.decode(answer.body) if isinstance(answer, Response) and is_file else ""
                )
                rules = self.robots.learn(origin, text)
                self.hosts.set_crawl_delay(host, rules.delay)
                self.on_rules(rules)
                self._frontier.commit(with_meta=True)
            host.errands.extend(waiting)
        self.hosts.schedule(host)

    def fetch_resource(
        self, url: str, headers: Mapping[str, str], then: Callable[[Answer], None]
    ) -> None:
        self.run_errand(Errand(url, int(self._settings.limits.body_mb * MB), then, headers=headers))

    def run_errand(self, errand: Errand) -> None:
        host = self.hosts[urls.host(errand.url)]
        if not errand.is_robots and host.ready_at - time.monotonic() > hosts.PATIENCE + host.pause:
            return errand.then(FetchError(messages.UNREACHABLE, "the host is resting"))
        host.errands.append(errand)
        return self.hosts.schedule(host)

    def start_errand(self, host: Host[Errand]) -> None:
        errand = host.errands.popleft()
        url = errand.url
        if refusal := self.barred.get(urls.origin(url)):
            return errand.then(refusal)
        rule = self.admission.filters.exclude.match(url)
        # A rule about paths, such as `exclude ext txt`, must not switch robots.txt off.
        if rule and (not errand.is_robots or (errand.redirects and rule.kind in ("domain", "tld"))):
            return errand.then(Refused(Reason.EXCLUDED, str(rule)))
        if not errand.is_robots:
            if (rules := self.rules_for(url, errand)) is None:
                return None
            if not rules.allows(url):
                return errand.then(Refused(Reason.ROBOTS_TXT))
        seconds = self._settings.limits.request_seconds
        request = Request(url, errand.headers, seconds, lambda _type, _head: errand.most_bytes)
        return self.send(host, request, lambda answer: answer, partial(self._end_errand, errand))

    def _end_errand(self, errand: Errand, answer: Answer) -> None:
        most = robots.MOST_REDIRECTS if errand.is_robots else 0
        if isinstance(answer, Response):
            is_redirect = answer.status in messages.REDIRECTS and errand.redirects < most
            if is_redirect and (target := urls.join(location_of(answer), errand.url)):
                return self.run_errand(errand._replace(url=target, redirects=errand.redirects + 1))
            if len(answer.body) > errand.most_bytes and not errand.is_robots:
                answer = Refused(Reason.TOO_LARGE)
        elif isinstance(answer, Refused) and errand.redirects:
            answer = Refused(Reason.BAD_REDIRECT)  # about the target, not the host that we asked
        return errand.then(answer)


def trouble_of(answer: Answer) -> int:
    """How much a failure that may pass counts against its host; 0 for any other answer."""
    if isinstance(answer, FetchError):
        if answer.kind == messages.CERTIFICATE:
            return hosts.HOPELESS
        return hosts.PAGE_BROKEN if answer.kind == messages.BROKEN else hosts.HOST_DOWN
    if isinstance(answer, Response) and is_passing(answer.status):
        return hosts.HOST_BUSY if answer.status in _BUSY else hosts.PAGE_BROKEN
    return 0


def describe(answer: Answer) -> str:
    return f"HTTP {answer.status}" if isinstance(answer, Response) else str(answer)
