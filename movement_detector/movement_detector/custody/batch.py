"""What the guard is told of one batch of scans, and the clock that batches drive."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class EstimatedRound(NamedTuple):
    """One judged round of one tag."""

    tag: str
    steady_s: float
    signs: int | None  # None if nothing usable was heard
    lost_anchors: int = 0  # a bit for each of Batch.judged_anchors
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
    """Stream.msg explains most of these."""

    run: str
    steady_s: float
    stamp: float
    rounds: Sequence[EstimatedRound] = ()
    judged_anchors: Sequence[str] = ()
    heard_anchors: Sequence[str] = ()
    heartbeat_age_s: Mapping[str, float] = field(default_factory=dict)
    notices: Sequence[Notice] = ()


class StreamClock:
    """Seconds since the start. It never steps, not even when the driver restarts."""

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
