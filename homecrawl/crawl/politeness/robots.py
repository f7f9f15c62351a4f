"""robots.txt, as RFC 9309 has it, kept for a day."""

import re
from collections.abc import Callable

import msgspec
from protego import Protego

from homecrawl import urls
from homecrawl.settings import AGENT
from homecrawl.storage.store import Store

MOST_BYTES = 512_000
MOST_REDIRECTS = 5
_LIFETIME = 24 * 3600
_LONGEST_DELAY = 3600
_AGENT_LINE = re.compile(
    r"^[ \t]*+user[- ]?agent(?:[ \t]*+:|[ \t])[ \t]*+([^#\n]*+).*", re.I | re.M
)
_ALLOWED_INDEX = re.compile(r"^[ \t]*+allow[ \t:]++[^\s#]*/index\.html(?![^\s#])", re.I | re.M)


class _Saved(msgspec.Struct, array_like=True):
    text: str
    time: float


class Rules:
    """What one origin's robots.txt asks of us."""

    def __init__(self, origin: str, text: str, time: float = 0) -> None:
        self.origin, self.time = origin, time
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


class Robots:
    def __init__(self, store: Store, clock: Callable[[], float]) -> None:
        self._store, self._clock = store, clock
        self._rules: dict[str, Rules] = {}
        self.not_before = 0.0  # a refresh reads them afresh

    def known(self, origin: str) -> Rules | None:
        """The last rules seen, however old."""
        if origin not in self._rules and (saved := self._store.load(f"r/{origin}", _Saved)):
            self._rules[origin] = Rules(origin, saved.text, saved.time)
        return self._rules.get(origin)

    def current(self, origin: str) -> Rules | None:
        rules = self.known(origin)
        oldest = max(self.not_before, self._clock() - _LIFETIME)
        return rules if rules and rules.time >= oldest else None

    def learn(self, origin: str, text: str) -> Rules:
        now = max(self._clock(), self.not_before)
        self._store.save(f"r/{origin}", _Saved(text, now))
        self._rules[origin] = Rules(origin, text, now)
        return self._rules[origin]

    def origins(self) -> list[str]:
        return [key[2:] for key, _ in self._store.scan("r/")]
