"""The age of the readings behind the guard's state, by the computer's own clock.

The guard's time is that of the batches, so it cannot see that they come late. A replay has no
such age, and does without this.
"""

import math

from movement_detector.custody.batch import EstimateBatch
from movement_detector.custody.package import PackageGuard
from movement_detector.custody.vehicle import OUTAGE_S, VehicleGuard
from rssi_common.causes import Cause, Custody, Level

SUBJECT = 'delay'
BEHIND_S, CAUGHT_UP_S = 2.5, 1.0
GRACE_S = 0.75  # lets the `silent` warning come first for a tag that is merely silent
LEAST_OUTAGE_S = 0.1  # spares the check straight after each batch
MAX_DRIFT = 200e-6


class FreshnessMonitor:
    """A check that raises `monitoring_lost` while batches, or the rounds in them, are too old.

    `own_run` begins the name of every run whose clock is the same as ours.
    """

    def __init__(self, own_run: str, now: float) -> None:
        self._own_run = own_run
        self._run: str | None = None
        self._offset_s = 0.0  # add it to a time of the stream
        self._sent_at = self._arrived_at = now  # of the newest batch
        self._read_at: dict[str, float] = {}  # by tag: its newest usable live round
        self._stale_since: dict[str, float] = {}  # by package
        self._behind = False

    def on_batch(self, batch: EstimateBatch, now: float) -> None:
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
        for estimate in batch.rounds:
            if estimate.flags is not None and not estimate.backlog:
                self._read_at[estimate.tag] = estimate.steady_s + self._offset_s

    def review(self, guard: VehicleGuard, now: float) -> None:
        """Raise or end the warning and the alarm. Call it just before the state is published."""
        outage_s = now - self._arrived_at
        if outage_s >= LEAST_OUTAGE_S:
            guard.on_input_timeout(outage_s)
        if outage_s >= guard.settings.monitoring_alarm_s:  # tags get their time anew after this
            self._stale_since = {}
        if self._run is None or (outage_s >= OUTAGE_S and not self._behind):
            return  # an outage, which the guard itself reports
        age_s = now - self._sent_at
        self._behind = age_s >= (CAUGHT_UP_S if self._behind else BEHIND_S)
        stale = self._stale_packages(guard, now)
        self._stale_since = {each.name: self._stale_since.get(each.name, now) for each in stale}
        about = Cause.MONITORING_LOST, guard.present, SUBJECT
        if self._behind or any(package.level is Level.NORMAL for package in stale):
            guard.conditions.begin(Level.WARNING, *about, 'the readings are too old')
        else:
            guard.conditions.end(Level.WARNING, *about)
        # Outages are left out of a tag's silence, so many short ones could put off its alarm.
        limit_s = guard.settings.monitoring_alarm_s
        unheard = any(
            now - self._stale_since[package.name] >= package.tag_state.alarm_s + limit_s
            for package in stale
        )
        if unheard or (self._behind and age_s >= limit_s and guard.guarded):
            guard.conditions.begin(Level.ALARM, *about, 'the readings are too old')
        elif not self._behind:
            guard.conditions.end(Level.ALARM, *about)

    def _stale_packages(self, guard: VehicleGuard, now: float) -> list[PackageGuard]:
        """Return the guarded packages without a fresh reading, an alarm, or time to come back."""
        oldest_s = now - guard.settings.silence_warning_s - GRACE_S
        return [
            package
            for package in guard.manifest
            if (read_at := self._read_at.get(package.tag, -math.inf)) < oldest_s
            and now - read_at > package.tag_state.warning_s + GRACE_S
            and package.custody is Custody.GUARDED
            and not package.tag_state.is_awaited
            and package.level is not Level.ALARM
        ]
