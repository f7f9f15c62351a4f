"""What the crawl has found out about each host, apart from its URLs."""

from msgspec import Struct

from homecrawl.storage.key_values import KeyValues


class Facts(Struct):
    """Of one host."""

    good_url: str = ""  # a page that answered well, to tell a broken page from a broken host
    answer_seconds: float = 0  # a moving average
    sitemap_sought_at: float = 0
    has_true_404: bool = False
    probe_url: str = ""  # the made-up address whose answer is in the cache
    probed_at: float = 0
    validators_lie: bool = False  # a page changed, and its ETag or Last-Modified did not
    dates_lie: bool = False  # its sitemaps show changes that did not happen


class HostFacts:
    """The facts by host. Change them in place, and `save` what must survive a kill."""

    def __init__(self, values: KeyValues) -> None:
        self._values = values
        self._facts: dict[str, Facts] = {}

    def __getitem__(self, host: str) -> Facts:
        if host not in self._facts:
            self._facts[host] = self._values.load(f"facts {host}", Facts) or Facts()
        return self._facts[host]

    def save(self, host: str) -> None:
        self._values.save(f"facts {host}", self[host])

    def save_all(self) -> None:
        for host, facts in self._facts.items():
            if facts.answer_seconds:
                self.save(host)
