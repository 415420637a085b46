"""The options of an import, and what its readers collect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.readings import NOT_HEARD_DBM
from rssi_common.tables.cells import MAX_NAMES, NameIndex
from rssi_common.tables.columns import region_spelling
from rssi_common.tables.layout import column_key
from rssi_guard.importing.anchors import Transmitters
from rssi_guard.importing.spool import Spool


@dataclass(frozen=True)
class ImportOptions:
    """The user's answers to what the files themselves cannot say."""

    anchors: Sequence[tuple[str, str]] = ()  # (column, name or address); all if empty
    regions: Mapping[str, str] = field(default_factory=dict)  # new names, by the file's
    split: int | None = None  # rounds in each point
    round_s: float | None = None
    unheard: float = NOT_HEARD_DBM  # a further number that means "not heard"

    @cached_property
    def _wanted(self) -> set[str]:
        return {column_key(source) for _, source in self.anchors}

    def wants(self, *names: str) -> bool:
        """Whether a transmitter with this name or address is to be kept."""
        return not self.anchors or not self._wanted.isdisjoint(map(column_key, names))


@dataclass
class InputFile:
    """One file to import."""

    path: Path
    label: str  # what its points are named after
    alone: bool  # the only file, so that its own names for points cannot clash
    region: str  # of readings that name none; may be empty
    first_point: int
    is_log: bool = False


@dataclass
class ImportState:
    """The readings so far, and the names that their numbers stand for."""

    options: ImportOptions
    spool: Spool
    transmitters: Transmitters = field(default_factory=Transmitters)
    regions: NameIndex = field(default_factory=lambda: NameIndex(region_spelling))
    points: list[str] = field(default_factory=list)
    row_by_row: list[int] = field(default_factory=list)  # "points" whose every row is a point
    line_counts: list[str] = field(default_factory=list)  # what became of each file's lines

    def new_point(self, source: InputFile, name: str = '') -> int:
        """Return the number for a point of this file, which may have a name there."""
        if len(self.points) == MAX_NAMES:
            raise UserError(f'{source.path}: there are more than {MAX_NAMES:,} points')
        self.points.append(name if name and source.alone else f'{source.label} {name}'.strip())
        return len(self.points) - 1
