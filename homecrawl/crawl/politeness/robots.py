"""robots.txt, as RFC 9309 has it."""

import re

from protego import Protego

from homecrawl import urls
from homecrawl.settings import AGENT

MOST_BYTES = 512_000
MOST_REDIRECTS = 5
_LONGEST_DELAY = 3600
_AGENT_LINE = re.compile(
    r"^[ \t]*+user[- ]?agent(?:[ \t]*+:|[ \t])[ \t]*+([^#\n]*+).*", re.I | re.M
)
_ALLOWED_INDEX = re.compile(r"^[ \t]*+allow[ \t:]++[^\s#]*/index\.html(?![^\s#])", re.I | re.M)


class Rules:
    """What one origin's robots.txt asks of us."""

    def __init__(self, origin: str, text: str) -> None:
        self.origin = origin
        self._parsed = Protego.parse(_as_the_standard_reads(text)) if text.strip() else None

    def allows(self, url: str) -> bool:
        return self._parsed is None or self._parsed.can_fetch(url, AGENT)

    @property
    def delay(self) -> float:
        delay = self._parsed and self._parsed.crawl_delay(AGENT)
        return min(delay, _LONGEST_DELAY) if delay and delay > 0 else 0

    @property
    def sitemaps(self) -> list[str]:
        named = self._parsed.sitemaps if self._parsed else ()
        return [url for name in named if (url := urls.normalize(name, f"{self.origin}/"))]


def _as_the_standard_reads(text: str) -> str:
    """Rewrite the two kinds of line that protego reads otherwise than RFC 9309."""

    def agent(line: re.Match[str]) -> str:
        # protego takes any start of our name for us, and our name with a version for another's.
        token = re.match(r"\*(?!\S)|\*?([A-Za-z_-]*)", line[1])
        assert token
        name = "*" if token[1] is None else token[1].lower()
        return f"User-agent: {name if name in ('*', AGENT.lower()) else 'another'}"

    text = _AGENT_LINE.sub(agent, "\n".join(text.splitlines()))
    # protego lets `Allow: /index.html` open `/` too. With a `*` after it, it does not.
    return _ALLOWED_INDEX.sub(r"\g<0>*", text)


def decode(body: bytes) -> str:
    """A file past the size limit loses its last, partial line."""
    if len(body) > MOST_BYTES:
        body = body[:MOST_BYTES].rpartition(b"\n")[0]
    body = body.lstrip(b"\xef\xbb\xbf")  # a byte-order mark, or part of one
    return body.decode(errors="replace")
