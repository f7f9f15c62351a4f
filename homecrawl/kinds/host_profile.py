"""What a host's pages show about each other: the lines they repeat, and their blank pages."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Set
from itertools import chain
from typing import NamedTuple

from homecrawl.extract.page import Feature
from homecrawl.kinds.outline import Outline, Role
from homecrawl.kinds.volatile import YEAR

REPEATED_SHARE = 0.5  # of the pages
FEWEST_FOR_REPETITION = 3  # pages
_FEWEST_BLANK_DATES, _FEWEST_DATES_A_YEAR = 5, 3
_FEWEST_PICTURE_PAGES = 3


class HostProfile(NamedTuple):
    """The default stands for a host of which nothing is known."""

    repeated_lines: Set[int] = frozenset()  # their hashes
    blank_dates: Collection[int] = frozenset()  # `undated_hash` of the pages of an empty calendar
    has_picture_pages: bool = False  # its system makes a page for each image
    made_up_answer: Outline | None = None  # what it answers for an address that cannot exist


def repeated_lines(pages: Collection[bytes], fewest: int = FEWEST_FOR_REPETITION) -> set[int]:
    """The lines on at least half of some pages, given each page's `Outline.hashes`."""
    counts = Counter(chain.from_iterable(set(memoryview(hashes).cast("I")) for hashes in pages))
    enough = max(fewest, REPEATED_SHARE * len(pages))
    return {line for line, count in counts.items() if count >= enough}


def is_picture_page(page: Outline) -> bool:
    """One image without a caption, under a heading."""
    has_text = Role.TEXT in page.roles or page.middle_size > 0
    return Feature.SINGLE_IMAGE in page.features and not has_text and not page.has_download


class BlankPages:
    """Counts the pages of one host that say the same, or nothing, under different names."""

    def __init__(self) -> None:
        self._dates: dict[int, set[str]] = defaultdict(set)  # by `undated_hash`
        self._picture_pages = 0

    def add(self, page: Outline) -> None:
        self._picture_pages += is_picture_page(page)
        if page.undated_hash and not page.has_download:
            self._dates[page.undated_hash].add(page.date)

    def profile(self, repeated: Set[int], made_up_answer: Outline | None) -> HostProfile:
        blank_dates = {text for text, dates in self._dates.items() if _is_a_calendar(dates)}
        has_picture_pages = self._picture_pages >= _FEWEST_PICTURE_PAGES
        return HostProfile(repeated, blank_dates, has_picture_pages, made_up_answer)


def _is_a_calendar(dates: set[str]) -> bool:
    """A notice that is issued again each year is not one."""
    years = set(YEAR.findall(" ".join(dates)))
    return len(dates) >= max(_FEWEST_BLANK_DATES, _FEWEST_DATES_A_YEAR * len(years))


def learn_profile(pages: Iterable[Outline], made_up_answer: Outline | None = None) -> HostProfile:
    """From a sample of a host's pages. Twenty are enough."""
    blank, hashes = BlankPages(), []
    for page in pages:
        blank.add(page)
        hashes.append(page.hashes)
    return blank.profile(repeated_lines(hashes), made_up_answer)
