"""How old the readings behind the guard's state are, by the computer's own clock.

The guard's time is that of the batches, so it cannot see that they come late. A replay has no
such age, and does without this.
"""

import math

from movement_detector.guard.batch import Batch
from movement_detector.guard.package import silence_limits
from movement_detector.guard.vehicle import OUTAGE_S, VehicleGuard
from rssi_common.causes import Cause, Level

SUBJECT = 'delay'
BEHIND_S, CAUGHT_UP_S = 2.5, 1.0
GRACE_S = 0.75  # lets the `silent` warning come first for a tag that is merely silent
MAX_DRIFT = 200e-6


class Freshness:
    """Raises `monitoring_lost` while batches, or the rounds in them, are too old.

    `own_run` begins the name of every run whose clock is the same as ours.
    """

    def __init__(self, own_run: str, now: float) -> None:
        self._own_run = own_run
        self._run: str | None = None
        self._offset_s = 0.0  # add it to a time of the stream
        self._sent_at = self._arrived_at = now  # of the newest batch
        self._read_at: dict[str, float] = {}  # by tag: its newest usable live round
        self._behind = False

    def take(self, batch: Batch, now: float) -> None:
        """Note a batch as it arrives."""
        offset_s = now - batch.steady_s
        if batch.run.startswith(self._own_run):
            self._offset_s = min(0.0, offset_s)
        elif batch.run != self._run:
            self._offset_s = offset_s
        else:  # of another clock, the quickest batch is the best measure
            drift_s = MAX_DRIFT * (now - self._arrived_at)
            self._offset_s = min(self._offset_s + drift_s, offset_s)
        self._run, self._arrived_at = batch.run, now
        self._sent_at = batch.steady_s + self._offset_s
        for judged in batch.rounds:
            if judged.signs is not None and not judged.backlog:
                self._read_at[judged.tag] = judged.steady_s + self._offset_s

    def review(self, guard: VehicleGuard, now: float) -> None:
        """Raise or end the warning and the alarm. Call it just before the state is published."""
        outage_s = now - self._arrived_at
        guard.starve(outage_s)
        if self._run is None or (outage_s >= OUTAGE_S and not self._behind):
            return  # an outage, which the guard itself reports
        age_s = now - self._sent_at
        self._behind = age_s >= (CAUGHT_UP_S if self._behind else BEHIND_S)
        about = Cause.MONITORING_LOST, guard.present, SUBJECT
        if self._behind or self._has_stale_package(guard, now):
            guard.conditions.begin(Level.WARNING, *about, 'the readings are too old')
        else:
            guard.conditions.end(Level.WARNING, *about)
        if not self._behind:
            guard.conditions.end(Level.ALARM, *about)
        elif age_s >= guard.settings.monitoring_alarm_s and guard.guarded:
            guard.conditions.begin(Level.ALARM, *about, f'the readings are {age_s:.0f} s old')

    def _has_stale_package(self, guard: VehicleGuard, now: float) -> bool:
        oldest_s = now - guard.settings.silence_warning_s - GRACE_S
        return any(
            (read_at := self._read_at.get(package.tag, -math.inf)) < oldest_s
            and now - read_at > silence_limits(guard.settings, package.round_s)[0] + GRACE_S
            and package.level is Level.NORMAL
            for package in guard.manifest
        )
