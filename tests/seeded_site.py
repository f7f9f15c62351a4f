"""A seeded corpus and queries, for comparing readers and layouts."""

import random

from homecrawl.index.postings.shards import Layout, Size
from tests.helpers import fill_cache, withdraw, write

# Small enough that a few hundred pages have tails, many shards and a two-level directory.
TINY = Layout(
    word_shard=Size(60, 60),
    sequence_shard=Size(40, 40),
    address_file=Size(7, 7),
    longest_whole=12,
    head=10,
    tail_chunk=9,
    directory=8,
    spill=Size(20_000, 20_000),
    partition=900,
    heap=7,
)
SYLLABLES = ["ka", "lo", "mu", "ri", "to", "zo", "pa", "gu"]
# No word is another with an English ending, or two others joined, so a plain scan can judge.
WORDS = [f"{a}{b}{c}k" for a in SYLLABLES for b in SYLLABLES for c in SYLLABLES[:3]]
_ZIPF = [1 / (n + 1) for n in range(len(WORDS))]


def sentence(chance, length):
    return chance.choices(WORDS, _ZIPF, k=length)


def random_texts(seed, pages):
    """URL to lines of words."""
    chance = random.Random(seed)
    return {
        f"https://site{n % 3}.example/{n}": [
            sentence(chance, chance.randrange(4, 25))
            for _ in range(chance.choice([1, 2, 5, 5, 9, 200]))
        ]
        for n in range(pages)
    }


def as_pages(texts):
    return {url: "".join(f"<p>{' '.join(line)}" for line in lines) for url, lines in texts.items()}


class Model:
    """A changing site in a workspace's cache, and a scan that says which of its pages match."""

    SETTINGS = """[fields]
    colour = {meta = "colour", facet = true, search = false}
    price = {meta = "price", type = "integer", search = false}
    note = {meta = "note", type = "text", search = false}"""
    FOLDERS = ("news", "newsroom", "help", "en/guide", "fr/guide")
    COLOURS = ("red", "green", "blue")

    def __init__(self, folder, seed, pages):
        self._folder, self._chance, self._made = folder, random.Random(seed), 0
        self.lines, self._values = {}, {}
        write(folder / "homecrawl.toml", self.SETTINGS)
        self.change(added=pages)

    def change(self, edited=0, added=0, removed=0):
        chance = self._chance
        chosen = chance.sample(sorted(self.lines), edited + removed)
        for url in chosen[edited:]:
            withdraw(self._folder, url)
            del self.lines[url]
        for n in range(self._made, self._made + added):
            # Pages 3 and 4 of each five are translations of each other.
            chosen.append(f"https://site{n // 5 % 3}.example/{self.FOLDERS[n % 5]}/{n // 5}")
        self._made += added
        for url in chosen[:edited] + chosen[edited + removed :]:
            self._write(url)

    def _write(self, url):
        chance = self._chance
        self.lines[url] = [
            " ".join(sentence(chance, chance.randrange(6, 25)))
            for _ in range(chance.choice([1, 2, 5, 9, 150]))
        ]
        values = {"colour": chance.choice(self.COLOURS), "note": " ".join(sentence(chance, 2))}
        if "guide" not in url:
            values["price"] = chance.randrange(30)
        self._values[url] = values
        head = "".join(f'<meta name={name} content="{value}">' for name, value in values.items())
        language = "fr" if "/fr/" in url else "en"
        fill_cache(
            self._folder, {url: f"<html lang={language}>{head}<p>" + "<p>".join(self.lines[url])}
        )

    def group(self, url):
        return url.replace("/fr/", "/en/")

    def colour(self, url):
        return self._values[url]["colour"]

    def price(self, url):
        return self._values[url].get("price")

    def _having(self, text):
        return {
            url for url, lines in self.lines.items() if any(text in f" {line} " for line in lines)
        }

    def _random_condition(self, chance, kind):
        """What to type, and the pages that it names."""
        if kind == "word":
            return (word := chance.choice(WORDS[:60])), self._having(f" {word} ")
        if kind == "phrase":
            phrase = " ".join(sentence(chance, chance.choice([2, 2, 3])))
            return f'"{phrase}"', self._having(f" {phrase} ")
        if kind == "site":
            start = chance.choice(sorted(self._values))[8 : 8 + chance.choice([13, 16, 18, 19, 99])]
            return f"site:{start}", {url for url in self.lines if url[8:].startswith(start)}
        colour, low, word = (
            chance.choice(self.COLOURS),
            chance.randrange(30),
            chance.choice(WORDS[:4]),
        )
        typed, test = {
            "colour": (colour, lambda url: self.colour(url) == colour),
            "price": (f">={low}", lambda url: self._values[url].get("price", -1) >= low),
            "note": (word, lambda url: word in self._values[url]["note"]),
            "lang": ("fr", lambda url: "/fr/" in url),
        }[kind]
        return f"{kind}:{typed}", set(filter(test, self.lines))

    def random_query(self, chance):
        """A query, the URLs that match it, and if it sorts, the prices of its results in order."""
        parts, pages = [], set(self.lines)
        start = chance.choice(["words", "words", "prefix", "phrase", "nothing"])
        kinds = ["word", "phrase", "site", "site", "colour", "price", "note", "lang"]
        for kind in dict.fromkeys(chance.sample(kinds, chance.randrange(start == "nothing", 3))):
            typed, named = self._random_condition(chance, kind)
            is_negative = kind in ("word", "phrase") or chance.random() < 0.3
            parts.append(f"-{typed}" if is_negative else typed)
            pages = pages - named if is_negative else pages & named
        sort = chance.choice([None, None, None, None, "price", "-price"])
        parts += [f"sort:{sort}"] if sort else []
        picked = sentence(chance, chance.randrange(1, 4))
        if start == "words":
            parts.append(" ".join(picked) + " ")
            pages &= set().union(*(self._having(f" {word} ") for word in picked))
        elif start == "prefix":
            parts.append(picked[0][: chance.randrange(2, 7)])
            pages &= self._having(f" {parts[-1]}")
        elif start == "phrase":
            typed, named = self._random_condition(chance, "phrase")
            parts.append(typed)
            pages &= named
        prices = list({self.group(url): self.price(url) for url in pages}.values())
        prices.sort(
            key=lambda price: 99 if price is None else -price if sort == "-price" else price
        )
        return " ".join(parts), pages, prices if sort else None
