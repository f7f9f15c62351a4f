"""A seeded corpus and queries, for comparing readers and layouts."""

import random

from homecrawl.index.postings.shards import Layout, Size

# Small enough that a few hundred pages have tails, many shards and a two-level directory.
TINY = Layout(
    word_shard=Size(60, 60),
    sequence_shard=Size(40, 40),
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
