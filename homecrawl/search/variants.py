"""Groups of variants: copies, translations and versions of one page, which show as one result."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import accumulate

from homecrawl.site_format import Table


class Variants:
    """Which group each page is in. A page without variants is a group by itself."""

    def __init__(self, table: Table | None) -> None:
        self._table = table
        pages = list(accumulate(table.column("gap"))) if table else []
        self._group_of = dict(zip(pages, table.column("group") if table else (), strict=True))

    def __bool__(self) -> bool:
        return bool(self._group_of)

    def groups(self, pages: Iterable[int]) -> list[int]:
        """A number for each page's group; below zero for a page without variants."""
        group_of = self._group_of.get
        return [group_of(page, -1 - page) for page in pages]

    def count_groups(self, pages: list[int]) -> int:
        return len(set(self.groups(pages))) if self else len(pages)

    @cached_property
    def surplus(self) -> int:
        """How many more pages there are than groups."""
        return len(self._group_of) - len(set(self._group_of.values()))

    @cached_property
    def _members(self) -> dict[int, list[int]]:
        members = defaultdict(list)
        for page, group in self._group_of.items():
            members[group].append(page)
        return members

    def others(self, page: int) -> list[int]:
        """The rest of the page's group."""
        members = self._members[self._group_of[page]] if page in self._group_of else []
        return [member for member in members if member != page]

    @cached_property
    def _traits(self) -> dict[int, tuple[str, int]]:
        """Each grouped page's language and preference."""
        assert self._table
        languages = map(self._table.header["languages"].__getitem__, self._table.column("language"))
        traits = zip(languages, self._table.column("preference"), strict=True)
        return dict(zip(self._group_of, traits, strict=True))

    def preference(self, page: int, languages: tuple[str, ...]) -> tuple[int, int]:
        """Lower is better: first by its language, and then by the build's preference."""
        language, preference = self._traits[page]
        return _language_rank(language, languages), preference

    def is_foreign(self, page: int, languages: tuple[str, ...]) -> bool | None:
        """Whether it is in none of these languages. None if it has no variants or no language."""
        tag = self._traits[page][0] if page in self._group_of else ""
        return all(_primary(tag) != _primary(other) for other in languages) if tag else None


@lru_cache(maxsize=1000)
def _language_rank(tag: str, wanted: tuple[str, ...]) -> int:
    """By its place among the wanted tags, where the very same tag beats one that starts alike."""
    fits = [fit for other in wanted for fit in (tag == other, _primary(tag) == _primary(other))]
    return [*fits, True].index(True)


def _primary(tag: str) -> str:
    return tag.partition("-")[0]
