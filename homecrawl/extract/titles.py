"""The parts of a title: the page's own name, and what may be its site's."""

import re
from functools import lru_cache

_SEPARATOR = re.compile(
    r"\s+(?:[-–—|·•»«›>/~]+|::)\s+|\s*[|｜]\s*|:\s+|\s+(?=\(.*\)$)|\s+(?=\[.*\]$)"
)
_LONGEST_SEARCHED = 300
_AROUND_A_NAME = " *-–—|｜·•»«›>/~:()[]"


@lru_cache(maxsize=4)  # several steps ask about the page at hand
def title_parts(title: str) -> tuple[str, ...]:
    return tuple(_SEPARATOR.split(title))


def affixes(title: str) -> set[str]:
    """What could be a site's name in this title: `*` stands for the rest."""
    found = set()
    for separator in _SEPARATOR.finditer(title[:_LONGEST_SEARCHED]):
        if separator.start() and separator.end() < len(title):
            found.add(f"*{title[separator.start() :]}")
            found.add(f"{title[: separator.end()]}*")
    return found


def name_in_affix(affix: str) -> str:
    return affix.strip(_AROUND_A_NAME)
