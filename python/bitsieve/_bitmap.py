from __future__ import annotations

from collections.abc import Iterator

from bitsieve._handles import Filter
from bitsieve._options import Key, Keys, whole


def _ends(start: int, stop: int | None) -> tuple[int, int] | None:
    """The first and last of `range(start, stop)`, if it has any."""
    first = whole("start", start)
    end = 2**64 if stop is None else min(whole("stop", stop, 65), 2**64)
    return (first, end - 1) if first < end else None


class Bitmap(Filter):
    """An exact set of integers. As in `range`, a span has its start and not its stop."""

    __slots__ = ()
    _kind = "bitmap"

    def discard(self, value: Key) -> bool:
        """Removes the value, and says whether it was present. One past the end is an error."""
        return self._clear(value)

    def difference_update(self, values: Keys) -> None:
        """Removes the values of an iterable or an array."""
        self._clear_all(self._batch(values, skip_blanks=True))

    def add_range(self, start: int, stop: int) -> None:
        self._require_open()
        if ends := _ends(start, stop):
            self._fill(*ends, True)

    def discard_range(self, start: int, stop: int) -> None:
        self._require_open()
        if ends := _ends(start, stop):
            self._fill(*ends, False)

    def count(self, start: int = 0, stop: int | None = None) -> int:
        self._require_open()
        ends = _ends(start, stop)
        return self._count(*ends) if ends else 0

    def min(self) -> int | None:
        return self._next(0, True)

    def max(self) -> int | None:
        return self._largest()

    def next_set(self, start: int) -> int | None:
        """The first value at or after `start` that is present."""
        return self._next(whole("start", start), True)

    def next_clear(self, start: int) -> int | None:
        """The first value at or after `start` that is absent, and within the bitmap."""
        return self._next(whole("start", start), False)

    def __len__(self) -> int:
        return self.count()

    def __bool__(self) -> bool:
        return self.min() is not None

    def __iter__(self) -> Iterator[int]:
        """In ascending order. It may or may not see changes made meanwhile."""
        start = 0
        while values := self._list(start):
            yield from values
            start = values[-1] + 1
