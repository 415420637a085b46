"""When the demo's thief strikes, and when it ends. Times count from its start."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto

LOOK_S = 10.0  # at a quiet truck, for a visitor who has just opened the page
AFTERMATH_S = 1.0  # in which a second, wrong alarm would still be seen
GONE_S = 10.0  # without the page, which outlasts a reload
IDLE_S = 120.0  # without a terminal, nobody could press Ctrl-C on a forgotten page


class Cue(Enum):
    WAIT = auto()
    STEAL = auto()
    END = auto()


@dataclass
class Script:
    """A visitor on the page keeps the demo going, and one who acts takes the thief's place."""

    target: str
    quiet_s: float  # from arming to the theft
    limit_s: float  # without a visitor, it ends by then whatever has happened
    at_terminal: bool
    alarms: dict[str, float] = field(default_factory=dict)  # when each package first raised one
    armed_s: float = math.inf
    stolen_s: float = math.inf
    acted_s: float = -math.inf
    _arrived_s: float = -math.inf
    _watched_s: float = -math.inf

    @property
    def taken_over(self) -> bool:
        return math.isfinite(self.acted_s)

    @property
    def failure(self) -> str:
        """What went wrong; empty if the stolen package, and nothing else, raised an alarm."""
        wrong = [
            name or 'the vehicle'
            for name, raised_s in self.alarms.items()
            if name != self.target or raised_s < self.stolen_s
        ]
        if wrong:
            return f'false alarm for {", ".join(wrong)}'
        if math.isinf(self.stolen_s):
            return 'the packages were not armed in time'
        return '' if self.alarms else f'no alarm for {self.target}'

    def watched(self, now_s: float) -> None:
        """Note that a browser shows the page."""
        if math.isinf(self._arrived_s):
            self._arrived_s = now_s
        self._watched_s = now_s

    def cue(self, now_s: float) -> Cue:
        """Return what to do now."""
        attentive = self.at_terminal or now_s - max(self._arrived_s, self.acted_s) < IDLE_S
        visited = attentive and now_s - max(self._watched_s, self.acted_s) < GONE_S
        if self.taken_over:
            return Cue.WAIT if visited else Cue.END
        due_s = max(self.armed_s + self.quiet_s, self._arrived_s + LOOK_S)
        if now_s >= due_s and math.isinf(self.stolen_s):
            self.stolen_s = now_s
            return Cue.STEAL
        over_s = min(self.limit_s, self.alarms.get(self.target, math.inf) + AFTERMATH_S)
        return Cue.END if now_s >= over_s and not visited else Cue.WAIT
