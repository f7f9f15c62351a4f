"""Which words of a query say nothing of its subject: "how do I" in "how do I appeal"."""

from typing import Any

from homecrawl.search.constants import SENTENCE_WORDS
from homecrawl.search.query import Unit
from homecrawl.site_format import ALSO_A_NOUN


def mark_fillers(
    units: list[Unit], languages: list[dict[str, Any]], wanted: tuple[str, ...]
) -> list[Unit]:
    """By the index's language that finds the most. One word is enough only for the commonest of
    those languages and the wanted ones. If all the words are fillers, none is."""
    likely = {*(tag.partition("-")[0] for tag in wanted), *(each["code"] for each in languages[:1])}
    best = [False] * len(units)
    for language in languages:
        found = _fillers(units, set(language["fillers"].split(" ")))
        if sum(found) > max(sum(best), 0 if language["code"] in likely else 1):
            best = found
    if all(best):
        return units
    return [item._replace(is_filler=flag) for item, flag in zip(units, best, strict=True)]


def _fillers(units: list[Unit], listed: set[str]) -> list[bool]:
    is_sentence = len(units) >= SENTENCE_WORDS
    is_shouted = is_sentence and all(item.typed == item.typed.upper() for item in units)
    found: list[bool] = []
    for place, item in reversed(list(enumerate(units))):
        # WHO, IT support, vitamin A.
        is_name = item.typed.isupper() and item.typed != "I" and (len(item.typed) > 1 or place > 0)
        # "Can I" and "what can happen to", but "make a will".
        is_verb = bool(found) and (found[0] or is_sentence)
        is_listed = item.whole in listed or (is_verb and item.whole + ALSO_A_NOUN in listed)
        found.insert(0, is_listed and not item.is_literal and (is_shouted or not is_name))
    return found
