"""The guard's input for one batch of scans, and the clock that batches drive."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class EstimatedRound(NamedTuple):
    """One round of one tag, with its estimate."""

    tag: str
    steady_s: float
    flags: int | None  # None if nothing usable was heard
    lost_anchors: int = 0  # a bit for each of EstimateBatch.model_anchors
    region: str = ''
    battery_v: float = float('nan')
    seal_broken: bool = False
    backlog: bool = False


class Notice(NamedTuple):
    """A problem that another node reports."""

    cause: str
    subject: str = ''
    tag: str = ''
    detail: str = ''


@dataclass(frozen=True)
class EstimateBatch:
    """One batch of scans, with their estimates. Stream.msg explains most of the fields."""

    run: str
    steady_s: float
    stamp: float
    rounds: Sequence[EstimatedRound] = ()
    model_anchors: Sequence[str] = ()
    heard_anchors: Sequence[str] = ()
    heartbeat_age_s: Mapping[str, float] = field(default_factory=dict)
    notices: Sequence[Notice] = ()


class StreamClock:
    """A clock of the seconds since the start. It never steps, even when the driver restarts."""

    def __init__(self) -> None:
        self.now = 0.0
        self.run: str | None = None
        self.offset = 0.0  # add it to a time of the stream

    def advance(self, run: str, steady_s: float, waited_s: float) -> float:
        """Move on to a batch; return the seconds that passed. `waited_s` leads to a new run."""
        before = self.now
        if run != self.run:
            if self.run is not None:
                waited_s = max(waited_s, steady_s + self.offset - before)
            self.run, self.offset = run, before + waited_s - steady_s
        self.now = max(before, steady_s + self.offset)
        return self.now - before
