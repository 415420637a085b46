"""What the readers of logs and of tables fill."""

from dataclasses import dataclass, field
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.tables.cells import MAX_NAMES, Names
from rssi_common.tables.columns import region_spelling
from rssi_guard.importing.anchors import Transmitters
from rssi_guard.importing.spool import Spool


@dataclass(frozen=True)
class Source:
    """One file to import."""

    path: Path
    label: str  # what its points are named after
    alone: bool  # the only file, so that its own names for points cannot clash
    region: str  # of readings that name none; may be empty
    round_s: float | None


@dataclass
class Intake:
    """Readings, and the names that their numbers stand for."""

    spool: Spool
    transmitters: Transmitters = field(default_factory=Transmitters)
    regions: Names = field(default_factory=lambda: Names(region_spelling))
    points: list[str] = field(default_factory=list)
    row_by_row: list[int] = field(default_factory=list)  # "points" whose every row is a point

    def new_point(self, source: Source, name: str = '') -> int:
        """Return the number for a point of this file, which may have a name there."""
        if len(self.points) == MAX_NAMES:
            raise UserError(f'{source.path}: there are more than {MAX_NAMES:,} points')
        self.points.append(name if name and source.alone else f'{source.label} {name}'.strip())
        return len(self.points) - 1
