"""Show what the package logs, as `--verbose` does."""

import logging
from collections.abc import Callable

from homecrawl.rules.secrets import mask_urls_in


class _Handler(logging.Handler):
    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__()
        self._say = say
        self.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))

    def emit(self, record: logging.LogRecord) -> None:
        # Callers mask the URLs that they log. This also covers one inside an error's text.
        self._say(mask_urls_in(self.format(record)))


def send_log_to(say: Callable[[str], None]) -> None:
    """Only homecrawl's own messages: urllib3's would show whole URLs, with their tokens."""
    logger = logging.getLogger("homecrawl")
    logger.addHandler(_Handler(say))
    logger.setLevel(logging.DEBUG)
