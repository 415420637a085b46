"""The timing of the demo's stop, theft and end. Times count from its start."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto

LEAD_IN_S = 10.0  # from opening the page to the stop, and from a form to the theft, at least
STOP_S = 15.0  # the longest that the thief waits for the delivery
THEFT_S = 14.0  # that a theft may need before the limit
AFTER_ALARM_S = 1.0  # in which a second, wrong alarm would still be seen
PAGE_TIMEOUT_S = 10.0  # longer than a reload of the page
IDLE_TIMEOUT_S = 120.0  # without a terminal, nobody could press Ctrl-C on a forgotten page


class DemoStep(Enum):
    """What the demo does next."""

    WAIT = auto()
    STOP = auto()
    STEAL = auto()
    END = auto()


@dataclass
class DemoScenario:
    """The state of one demo.

    It goes on while a visitor has the page open. Once the visitor acts, nothing happens by itself.
    """

    target: str
    quiet_s: float  # from arming to the stop
    limit_s: float  # without a visitor, it ends by then whatever has happened
    at_terminal: bool
    alarms: dict[str, float] = field(default_factory=dict)  # when each package first raised one
    armed_s: float = math.inf
    stop_s: float = math.inf
    delivered_s: float = math.inf
    stolen_s: float = math.inf
    dialog_s: float = -math.inf  # when a visitor was last seen to fill in a form, such as the login
    acted_s: float = -math.inf
    _page_opened_s: float = -math.inf
    _page_seen_s: float = -math.inf

    @property
    def interactive(self) -> bool:
        """Whether a visitor has acted."""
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

    def page_seen(self, now_s: float) -> None:
        """Note that a browser shows the page."""
        if math.isinf(self._page_opened_s):
            self._page_opened_s = now_s
        self._page_seen_s = now_s

    def next_step(self, now_s: float) -> DemoStep:
        """Return what to do now."""
        not_idle = (
            self.at_terminal or now_s - max(self._page_opened_s, self.acted_s) < IDLE_TIMEOUT_S
        )
        visited = not_idle and now_s - max(self._page_seen_s, self.acted_s) < PAGE_TIMEOUT_S
        if self.interactive:
            return DemoStep.WAIT if visited else DemoStep.END
        undisturbed_s = max(self._page_opened_s, self.dialog_s) + LEAD_IN_S
        if now_s >= max(self.armed_s + self.quiet_s, undisturbed_s) and math.isinf(self.stop_s):
            self.stop_s = now_s
            return DemoStep.STOP
        latest_s = math.inf if visited else self.limit_s - THEFT_S
        due_s = max(self.stop_s, min(self.delivered_s, self.stop_s + STOP_S, latest_s))
        if now_s >= max(due_s, self.dialog_s + LEAD_IN_S) and math.isinf(self.stolen_s):
            self.stolen_s = now_s
            return DemoStep.STEAL
        over_s = min(self.limit_s, self.alarms.get(self.target, math.inf) + AFTER_ALARM_S)
        return DemoStep.END if now_s >= over_s and not visited else DemoStep.WAIT
