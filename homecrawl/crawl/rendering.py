"""The browser's thread, and its way to the network through the crawl's own downloader."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial

from homecrawl.crawl.answers import Answer
from homecrawl.crawl.fetching.browser import Renderer
from homecrawl.crawl.fetching.messages import FetchError, Response
from homecrawl.crawl.politeness.downloader import Downloader, SideRequest
from homecrawl.crawl.storing import AnswerStore, PageRequest, Stored
from homecrawl.crawl.threads import Events, Threads, all_cores
from homecrawl.rules.admission import Admission

_BACKLOG = 2


class Rendering:
    """Renders pages one at a time, and stores what their scripts leave."""

    def __init__(
        self, admission: Admission, events: Events, downloader: Downloader, store: AnswerStore
    ) -> None:
        self._events, self._downloader, self._store = events, downloader, store
        self._renderer = Renderer(admission.settings, self._resource, admission.logins)
        self._thread = Threads(events, 1, all_cores())
        self._awaited: Future[Answer] | None = None

    @property
    def has_room(self) -> bool:
        return self._thread.busy < _BACKLOG

    def submit(self, page: PageRequest, response: Response, then: Callable[[Stored], None]) -> None:
        self._thread.submit(partial(self._render, page, response), then)

    def _render(self, page: PageRequest, response: Response) -> Stored:
        return self._store.store(
            page, self._renderer.render(page.spelling, response), rendered=True
        )

    def _resource(self, url: str, headers: Mapping[str, str]) -> Response | None:
        """In the browser's thread: have the loop fetch it, and wait."""
        self._awaited = future = Future[Answer]()
        if self._renderer.is_stopping:
            return None
        request = SideRequest(url, future.set_result, headers=headers)
        self._events.put(partial(self._downloader.request, request))
        answer = future.result()
        return answer if isinstance(answer, Response) else None

    def close(self) -> None:
        self._renderer.is_stopping = True
        if self._awaited and not self._awaited.done():
            self._awaited.set_result(FetchError())
        if self._renderer.was_used or self._thread.busy:
            self._thread.submit(self._renderer.close, lambda _: None)
        self._thread.close(wait=10)
