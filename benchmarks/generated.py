"""A server for a made-up web of any size, on many loopback hosts. Pages are made as they are asked for.

Host sizes and word frequencies follow Zipf's law. Half of the text is stock phrases, each host
has favourite words of its own, and links favour a host's early pages.
"""

import argparse
import asyncio
from functools import lru_cache

import numpy as np

HOSTS, _VOCABULARY, _PHRASES, _CHILDREN = 200, 2_000_000, 100_000, 8
_SYLLABLES = [c + v for c in "tnsrldcmpbfghvwk" for v in ("a", "e", "i", "o", "u", "er", "an")]
_ENDINGS = ["", "", "", "", "", "s", "ed", "ing"]


@lru_cache(maxsize=300_000)
def word(rank: int) -> str:
    """Common words are short."""
    letters, ending, rank = (
        "",
        _ENDINGS[rank % 8] * (rank > 300),
        rank if rank <= 300 else rank * 3 // 4,
    )
    while rank:
        rank, digit = divmod(rank, len(_SYLLABLES))
        letters += _SYLLABLES[digit]
    return (letters or "a") + ending


class Web:
    def __init__(self, pages: int, port: int = 0) -> None:
        shares = 1 / np.arange(3, HOSTS + 3)
        self.sizes = np.diff(np.round(np.cumsum(shares) / shares.sum() * pages), prepend=0).astype(
            int
        )
        self._port = port
        odds = 1 / (np.arange(_VOCABULARY) + 2.7) ** np.where(
            np.arange(_VOCABULARY) < 9000, 1, 1.12
        )
        self._ranks = np.cumsum(odds) / odds.sum()
        self._phrases = self._draw(np.random.default_rng(0), 4 * _PHRASES).reshape(-1, 4)

    def _draw(self, chance: np.random.Generator, count: int) -> np.ndarray:
        return self._ranks.searchsorted(chance.random(count))

    @lru_cache(maxsize=200_000)  # noqa: B019 (there is one Web)
    def title(self, host: int, number: int) -> str:
        seed = (host * 1_000_003 + number + 1) * 0x9E3779B97F4A7C15
        ranks = (
            int(60 * 2 ** ((seed >> 10 * n & 1023) / 110)) + (seed >> 50 + n) % 50 for n in range(3)
        )
        return " ".join(map(word, ranks)).capitalize()

    def _link(self, host: int, number: int, text: str = "") -> str:
        path = f"{word(500 + number % 40)}/{number}.html" if number else ""
        return f'<a href="http://127.0.0.{host + 1}:{self._port}/{path}">{text or self.title(host, number)}</a>'

    def page(self, host: int, number: int) -> str:
        chance, size = np.random.default_rng((host, number)), self.sizes[host]
        quads = int(chance.lognormal(4.2, 0.8)) + 10
        ranks = self._draw(chance, 4 * quads).reshape(-1, 4)
        stock = chance.random(quads) < 0.5
        ranks[stock] = self._phrases[(_PHRASES ** chance.random(stock.sum())).astype(int) - 1]
        ranks[::9, 0] = 2000 + 300 * host + (300 ** chance.random(len(ranks[::9]))).astype(int)
        text = list(map(word, ranks.ravel().tolist()))
        for place, pick, kind in chance.random((8, 3)).tolist():
            target = host if kind < 0.9 else int(HOSTS**pick) - 1
            at = int(place * len(text))
            text[at] = self._link(
                target, int(self.sizes[target] ** pick) - 1, text[at] * (kind < 0.25)
            )
        body = "".join(
            f'<h2 id="s{n}">{self.title(host, number + 7 * n)}</h2>' * (n % 120 == 60)
            + f"<p>{' '.join(text[n : n + 60])}.</p>"
            for n in range(0, len(text), 60)
        )
        children = range(_CHILDREN * number + 1, min(size, _CHILDREN * (number + 1) + 1))
        menu = "".join(f"<li>{self._link(host, n)}</li>" for n in range(min(size, 9)))
        title, site = self.title(host, number), self.title(host, 0)
        return (
            f'<!doctype html><html lang="en"><head><title>{title} | {site}</title></head><body>'
            f'<div class="top"><ul>{menu}</ul></div><div><h1>{title}</h1>{body}'
            f"<ul>{''.join(f'<li>{self._link(host, n)}</li>' for n in children)}</ul></div>"
            f"<div>Copyright {site}</div></body></html>"
        )


async def serve(pages: int, port: int, seconds: float) -> None:
    web = Web(pages, port)

    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        host = int(writer.get_extra_info("sockname")[0].rpartition(".")[2]) - 1
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                name = head.split(b" ")[1].rpartition(b"/")[2].removesuffix(b".html") or b"0"
                status = 404 if not name.isdigit() else 304 if b"If-None-Match" in head else 200
                body = web.page(host, int(name)).encode() if status == 200 else b""
                top = f'HTTP/1.1 {status} X\r\nContent-Type: text/html\r\nETag: "1"\r\nContent-Length: {len(body)}'
                writer.write(top.encode() + b"\r\n\r\n" + body)
        except asyncio.IncompleteReadError, ConnectionError:
            writer.close()

    addresses = [f"127.0.0.{n + 1}" for n in range(HOSTS)]
    async with await asyncio.start_server(talk, addresses, port):
        print(*(f"http://{address}:{port}/" for address in addresses), flush=True)
        await asyncio.sleep(seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=int)
    parser.add_argument("--port", type=int, default=8800)
    parser.add_argument("--seconds", type=float, default=7200)
    asyncio.run(serve(**vars(parser.parse_args())))
