"""Pages whose request or scan has failed in a way that may pass."""

from collections import Counter
from collections.abc import Callable

from homecrawl.crawl.answers import Answer, refusal_of, trouble_of
from homecrawl.crawl.frontier.frontier import Frontier
from homecrawl.crawl.frontier.records import Priority, Record, State
from homecrawl.crawl.history import Run
from homecrawl.crawl.politeness.downloader import Downloader
from homecrawl.crawl.politeness.hosts import Trouble
from homecrawl.reasons import Reason, Refusal

_TRIES_IN_A_RUN, _RUNS_BEFORE_GIVING_UP = 3, 3


class Retries:
    """Each stays queued, for later in this run or for the next, until it has had its tries."""

    def __init__(
        self, frontier: Frontier, downloader: Downloader, run: Run, clock: Callable[[], float]
    ) -> None:
        self._frontier, self._downloader, self._run, self._clock = frontier, downloader, run, clock
        self._tries: Counter[str] = Counter()
        self._exhausted: dict[str, bool] = {}  # by URL: whether the page itself is surely at fault

    def request_failed(self, record: Record, answer: Answer) -> None:
        refusal = refusal_of(answer)
        is_slow = refusal.reason is Reason.TOO_SLOW
        record.failed_at = self._clock()
        self._tries[record.url] += _TRIES_IN_A_RUN if is_slow else 1
        if self._tries[record.url] < _TRIES_IN_A_RUN:
            self._frontier.enqueue(record, Priority.RETRY, refusal)
        else:
            self._run.failed += 1
            self._exhausted[record.url] = is_slow or trouble_of(answer) is Trouble.PAGE_BROKEN
            self._frontier.enqueue(record, Priority.NEXT_RUN, refusal)

    def pair_was_damaged(self, record: Record) -> None:
        record.is_stale = True
        self._tries[record.url] += 1
        has_tries = self._tries[record.url] <= _TRIES_IN_A_RUN
        priority = Priority.NORMAL if has_tries else Priority.NEXT_RUN
        self._frontier.enqueue(record, priority, Refusal(Reason.DAMAGED))

    def scan_failed(self, record: Record, refusal: Refusal) -> bool:
        """For a failure that may be the machine's. Returns whether the next run tries again."""
        record.failed_runs += 1
        if record.failed_runs < _RUNS_BEFORE_GIVING_UP:
            self._frontier.enqueue(record, Priority.NEXT_RUN, refusal)
        return record.failed_runs < _RUNS_BEFORE_GIVING_UP

    def give_up_on_hopeless_pages(self) -> None:
        """At the end of a run. Only a page's own failures count: a host that is away keeps its
        whole queue."""
        for url, is_own_fault in self._exhausted.items():
            record = self._frontier.get(url)
            if record and record.priority is Priority.NEXT_RUN:
                record.failed_runs += is_own_fault or url in self._downloader.broken_pages
                self._frontier.save(record)
                if record.failed_runs >= _RUNS_BEFORE_GIVING_UP:
                    self._frontier.move(
                        record, State.FAILED, Refusal(Reason.GAVE_UP, str(record.refusal))
                    )
        self._exhausted.clear()
