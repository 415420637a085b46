"""The dose sensor as a whole: the counter's faults, the guard's findings, and both in words."""

import math
from collections import deque

import numpy as np

from rssi_common.causes import Cause, Level
from rssi_common.sensor_report import Finding, Report
from rssi_sensors.dose.baseline import BACKGROUND_FACTOR, Baseline, mean_rate
from rssi_sensors.dose.cusum import DETECTION_S, detectable_loss
from rssi_sensors.dose.guard import FIRST_SIGMAS, WINDOW_S, DoseGuard
from rssi_sensors.dose.settings import DoseSettings

STALE_S = 8.0
SHOWN_S = 10  # the rate that people see is the mean of this many seconds
STUCK_EVIDENCE = 25.0  # a run of equal counts is a fault once its chance is below exp(-this)


class DoseMonitor:
    """It takes each second's count. `now` is seconds since 1970, and `steady_s` never steps."""

    def __init__(self, settings: DoseSettings, steady_s: float) -> None:
        self.guard = DoseGuard(settings)
        self._settings = settings
        self._recent: deque[int] = deque(maxlen=settings.learn_s)
        self._counted_s = steady_s
        self._repeats = self._saturated = 0

    def count(self, count: int, now: float, steady_s: float) -> None:
        """Take in the count of one second."""
        if steady_s - self._counted_s > STALE_S:
            self._recent.clear()
        self._repeats = self._repeats + 1 if self._recent and count == self._recent[-1] else 0
        self._saturated = self._saturated + 1 if count >= self._settings.saturation_cps else 0
        self._recent.append(count)
        self._counted_s = steady_s
        # A saturated counter can still show a rise, but nothing can be learned from it.
        usable = bool(self.guard.baseline) if self._saturated else not self._stuck()
        if usable:
            self.guard.count(np.array([now]), np.array([float(count)]))

    def report(self, now: float, steady_s: float, link_problem: str = '') -> Report:
        """Return all that is found and measured now."""
        findings = [self.guard.finding] if self.guard.finding else []
        if fault := self._fault(steady_s, link_problem):
            findings.append(Finding(Level.FAULT, Cause.SENSOR_FAILED, fault, 'dose'))
        if fault or not self._recent:
            why = fault or 'no count has arrived yet'
            return Report(findings, {}, why, f'The radiation counter can see no loss: {why}.')
        rate = mean_rate(np.array(self._recent, float)[-SHOWN_S:])
        measurements = {'count_rate_cps': rate}
        shown = f'{rate:.1f} counts/s'
        if self._settings.cpm_per_usv_h:
            measurements['dose_rate_usv_h'] = 60 * rate / self._settings.cpm_per_usv_h
            shown += f' (about {measurements["dose_rate_usv_h"]:.1f} µSv/h)'
        baseline = self.guard.baseline
        if baseline:
            measurements['expected_cps'] = baseline.middle_cps
        loss = detectable_loss(baseline or self._forecast(now), self._ahead_s(now))
        if loss and baseline and not findings:
            measurements['detectable_loss'] = loss
        return Report(
            findings, measurements, f'{shown}, {self._state(now, loss)}', self._at_arming(loss)
        )

    def _fault(self, steady_s: float, link_problem: str) -> str:
        if steady_s - self._counted_s > STALE_S:
            return link_problem or 'the counter sends no counts'
        if self._saturated >= 3:
            return 'the counter is saturated, so the true rate may be much higher'
        return f'the counter is stuck at {self._recent[-1]}' if self._stuck() else ''

    def _stuck(self) -> bool:
        if not self._repeats:
            return False
        count = self._recent[-1]
        # Minus the log of the highest chance that any rate gives this count (Stirling's formula).
        lowest_cps = self._settings.background_cps / BACKGROUND_FACTOR
        surprise = math.log(2 * math.pi * count) / 2 if count else lowest_cps
        return self._repeats * surprise > STUCK_EVIDENCE

    def _forecast(self, now: float) -> Baseline:
        """Return the baseline that would be learned if the load stayed as it is."""
        counts = np.array(self._recent, float)
        return Baseline.measured(
            now - np.arange(len(counts), dtype=float)[::-1],
            counts,
            2 * FIRST_SIGMAS,  # the counts that will be learned are others than these
            self.guard.load.half_life_s,
            self._settings.background_cps,
        )

    def _ahead_s(self, now: float) -> float:
        since = self.guard.baseline.stamp if self.guard.baseline else now
        return max(now - since + DETECTION_S, WINDOW_S)

    def _state(self, now: float, loss: float | None) -> str:
        if paused := self.guard.why_paused(now):
            return f'not watched: {paused}'
        if not self.guard.baseline:
            return 'learning the load'
        if self.guard.finding:
            return f'expected {self.guard.baseline.middle_cps:.1f}'
        return f'a loss of {loss:.0%} would be seen' if loss else 'too weak to show a loss'

    def _at_arming(self, loss: float | None) -> str:
        if self.guard.finding:
            return 'The count rate has changed, and the radiation counter can see no further loss.'
        if not loss:
            return 'The radiation counter reads too little from this load to see a loss.'
        sentence = (
            f"The radiation counter can see a loss of {loss:.0%} of this load's count rate within "
            f'{DETECTION_S} s. It can miss a source that adds less than that.'
        )
        if self.guard.baseline:
            return sentence
        return f'{sentence} It starts {self._settings.learn_s} s after all packages are guarded.'
