"""Words that were probably meant: put in for unknown words, and offered for very rare ones."""

from homecrawl.search.constants import LIKELIER, RARE_PAGES, SHORTEST_SUSPECT
from homecrawl.search.lookup import Lookup
from homecrawl.search.query import Unit


def correction(lookup: Lookup, item: Unit) -> str:
    """For an unknown word, the commonest of the nearest that a live page has; else ""."""
    near = (word for _, _, word in lookup.near_words(item.whole) if lookup.word(word))
    return _shown(lookup, item, next(near, ""))


def suggestion(lookup: Lookup, item: Unit) -> str:
    """For a word that a few pages have, a far commoner one that is one slip away; else ""."""
    if item.is_literal or len(item.words) > 1 or len(item.whole) < SHORTEST_SUSPECT:
        return ""
    own = lookup.word(item.whole)
    if not 0 < (pages := sum(postings.total for postings in own)) <= RARE_PAGES:
        return ""
    likelier = (
        word
        for slips, rarity, word in lookup.near_words(item.whole)
        if slips == 1
        and -rarity >= pages.bit_length() + LIKELIER
        and set(lookup.word(word)) - set(own)
    )
    return _shown(lookup, item, next(likelier, ""))


def _shown(lookup: Lookup, item: Unit, term: str) -> str:
    """With the pages' accents, and with a capital if one was typed."""
    word = term and lookup.as_written(term)
    return word[:1].upper() + word[1:] if item.typed[0] != item.typed[0].lower() else word


def with_words(typed: str, replacements: list[tuple[Unit, str]]) -> str | None:
    """The query with each of its units replaced, unless by "". None if that changes nothing."""
    text, done = "", 0
    for item, word in replacements:
        start = typed.find(item.typed, max(done, item.offset))
        if start >= 0:
            text += typed[done:start] + (word or item.typed)
            done = start + len(item.typed)
    text += typed[done:]
    return text if text != typed else None


def without_corrections(typed: str, corrected: list[Unit]) -> str:
    """The query with a + before each part that was corrected."""
    for offset in sorted({item.offset for item in corrected}, reverse=True):
        typed = f"{typed[:offset]}+{typed[offset:]}"
    return typed
