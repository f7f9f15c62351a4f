"""Values that many pages share, numbered so that a page needs only a number in an array."""

from collections.abc import Hashable


class Numbering[T: Hashable]:
    """Gives each distinct value the next number."""

    def __init__(self, *first: T) -> None:
        self.values = list(first)
        self._numbers = {value: number for number, value in enumerate(first)}

    def number(self, value: T) -> int:
        if value not in self._numbers:
            self._numbers[value] = len(self.values)
            self.values.append(value)
        return self._numbers[value]
