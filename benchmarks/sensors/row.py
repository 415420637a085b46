"""One row of the table."""

from typing import NamedTuple


class Row(NamedTuple):
    """A figure for which less is better, and the most that it must be and should be."""

    what: str
    measured: float
    must: float | None = None
    aim: float | None = None
    unit: str = ''

    @property
    def fails(self) -> bool:
        return self.must is not None and not self.measured <= self.must
