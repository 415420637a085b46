"""The vehicle's motion, from fixes that have noise and jumps."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from rssi_common.events import Position
from rssi_sensors.route.geometry import offset_m

MIN_STEP_S = 0.9  # a fast receiver's steps would be mostly noise
MAX_STEP_S = 11.0  # a longer time between two fixes is an outage
JUMP_MPS = 8.0  # no truck changes its velocity by this much in one step
NOISE_MULTIPLE = 6.0
MIN_HEADING_MPS = 2.0


class Step(NamedTuple):
    """The motion between two fixes. Velocity is east + north * 1j, in m/s."""

    end_s: float
    duration_s: float
    velocity: complex


class Motion:
    """The last minute of steps. A jump is a step that differs from most of its neighbours."""

    def __init__(self) -> None:
        self._steps: deque[Step] = deque(maxlen=60)
        self._last: tuple[float, Position] | None = None

    def on_fix(self, position: Position, now: float) -> None:
        if self._last:
            then, before = self._last
            if (duration_s := now - then) < MIN_STEP_S:
                return
            if duration_s > MAX_STEP_S:
                self._steps.clear()
            else:
                self._steps.append(Step(now, duration_s, offset_m(before, position) / duration_s))
        self._last = now, position

    def measurements(self) -> dict[str, float]:
        """Return the speed, and the heading clockwise from north, as far as they are known."""
        if len(self._steps) < 3:
            return {}
        velocity = _median(list(self._steps)[-5:])
        values = {'speed_mps': round(abs(velocity), 1)}
        if abs(velocity) >= MIN_HEADING_MPS:
            heading_deg = math.degrees(math.atan2(velocity.real, velocity.imag))
            values['heading_deg'] = round(heading_deg) % 360
        return values

    def travelled_m(self, since_s: float) -> float:
        """Return the straight distance travelled since then, less jumps and what noise explains."""
        steps, way, margin_m = list(self._steps), 0j, NOISE_MULTIPLE * self._noise_m()
        for middle in range(len(steps) - 2, 2, -1):
            step = steps[middle]
            if step.end_s - step.duration_s < since_s:
                break
            usual = _median(steps[middle - 3 : middle + 2])
            is_jump = abs(step.velocity - usual) > max(JUMP_MPS, margin_m / step.duration_s)
            way += (usual if is_jump else step.velocity) * step.duration_s
        return abs(way) - margin_m

    def _noise_m(self) -> float:
        """Return the standard deviation of one fix on one axis, as far as it is white noise."""
        changes = [abs(b.velocity - a.velocity) * b.duration_s for a, b in pairwise(self._steps)]
        # A second difference has 6 times the variance, and its length has a Rayleigh distribution.
        return median(changes) / math.sqrt(6 * math.log(4)) if changes else 0.0


def _median(steps: Sequence[Step]) -> complex:
    return complex(median(s.velocity.real for s in steps), median(s.velocity.imag for s in steps))
