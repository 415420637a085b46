"""The dose guard: it learns the load's count rate, and judges each change of it.

| From | On | To |
|---|---|---|
| any | a release, or other packages aboard | no baseline |
| no baseline | `learn_s` of counts, with nothing released or waiting | watching |
| watching | a change | an alarm; a warning if a package was moved shortly before |
| warning | the new rate has been measured | watching, if restacking explains it; else an alarm |
| warning or alarm | the old rate is back | watching |
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rssi_common.causes import Cause, Level
from rssi_common.sensor_report import Finding
from rssi_sensors.dose.baseline import Baseline, Floats, mean_rate
from rssi_sensors.dose.cusum import Cusum
from rssi_sensors.dose.load import Load
from rssi_sensors.dose.settings import DoseSettings

STATE_VERSION = 1
WINDOW_S = 240  # the baseline is narrowed this often
HANDLING_S = 120  # how long handling explains a change, and how long it can put off an alarm
RESTACK_RISE = 2.0
# A narrowed bound is never widened. So the many later windows must each be surer than the first.
FIRST_SIGMAS, LATER_SIGMAS = 1.5, 3.0


class DoseGuard:
    """The state of the watch over one load. Times are seconds since 1970."""

    # The seconds that are being measured, and how many of them are wanted.
    _stamps: Floats
    _counts: Floats
    _window_s: int

    def __init__(self, settings: DoseSettings) -> None:
        self.load = Load()
        self.baseline: Baseline | None = None
        self.finding: Finding | None = None
        self._settings = settings
        self._kept = 1.0  # the share of the rate that restacking has left since an operator's act
        self._handled_at = self._delivered_at = -math.inf
        self._cusum = Cusum()
        self._start_window()

    def set_load(self, load: Load, now: float) -> None:
        """Take in the detector's newest state."""
        if load.released or load.packages != self.load.packages:
            if self.load.packages - load.packages:
                self._delivered_at = now
            self.baseline, self.finding, self._kept, self._cusum = None, None, 1.0, Cusum()
            self._start_window()
        elif self.baseline and load.half_life_s != self.baseline.half_life_s:
            self.baseline = replace(self.baseline.at(now), half_life_s=load.half_life_s)
        self.load = load
        if load.handled:
            self._handled_at = now
            warned = self.baseline and self.finding and self.finding.level is Level.WARNING
            if warned and self.baseline and 0 <= now - self.baseline.stamp < HANDLING_S:
                self._start_window()

    def why_paused(self, now: float) -> str:
        """Return why no count rate is being watched or learned, or '' if one is."""
        if self.baseline:
            return ''
        if not self.load.packages:
            return 'no package is guarded'
        if self.load.released:
            return 'a package is released'
        if self.load.waiting:
            return 'a listed package is not guarded yet'
        if 0 <= now - self._delivered_at < self._settings.settle_s:
            return 'a package has just left'
        return ''

    def count(self, stamps: Floats, counts: Floats) -> None:
        """Take in the counts of any number of seconds, up to the one at which a finding begins."""
        if self.why_paused(stamps[0]):
            self._start_window()
            return
        if len(self._stamps) and not 0 <= stamps[0] - self._stamps[0] < 2 * WINDOW_S:
            self._start_window()  # the counter was away, or the clock has stepped
        while len(counts):
            room = self._window_s - len(self._counts)
            if self._finds_change(stamps[:room], counts[:room]):
                return
            self._stamps = np.concatenate([self._stamps, stamps[:room]])
            self._counts = np.concatenate([self._counts, counts[:room]])
            if len(self._counts) == self._window_s:
                self._use_window()
            stamps, counts = stamps[room:], counts[room:]

    def as_dict(self) -> dict[str, Any]:
        """Return what must survive a restart, as plain values for JSON."""
        return {
            'version': STATE_VERSION,
            'packages': sorted(self.load.packages),
            'baseline': self.baseline and vars(self.baseline),
            'finding': self.finding and list(self.finding),
            'kept': self._kept,
        }

    def restore(self, stored: Mapping[str, Any]) -> None:
        """Undo `as_dict`. Anything else raises one of `MALFORMED`, and changes nothing."""
        if stored['version'] != STATE_VERSION:
            raise ValueError(f'version {stored["version"]} is not known')
        if not stored['baseline']:
            return
        values = {name: float(value) for name, value in stored['baseline'].items()}
        baseline, kept, finding = Baseline(**values), float(stored['kept']), None
        if not all(0 <= value < math.inf for value in values.values()) or not baseline.half_life_s:
            raise ValueError('a number is out of range')
        if stored['finding']:
            level, cause, detail, _ = stored['finding']
            finding = Finding(Level(level), Cause(cause), str(detail))
        self.load = Load(frozenset(map(str, stored['packages'])), baseline.half_life_s)
        self.baseline, self.finding, self._kept = baseline, finding, kept

    def _start_window(self, later: bool = False) -> None:
        self._stamps = self._counts = np.empty(0)
        self._window_s = WINDOW_S if later else self._settings.learn_s
        self._sigmas = LATER_SIGMAS if later else FIRST_SIGMAS

    def _finds_change(self, stamps: Floats, counts: Floats) -> bool:
        if self.finding or not self.baseline:
            return False
        low_cps, high_cps = self.baseline.limits(stamps)
        change = self._cusum.first_change(counts, low_cps, high_cps, rises=not self.load.waiting)
        if not change:
            return False
        now = stamps[change.second]
        self.baseline = self.baseline.at(now)
        how = (
            f'well {"below" if change.fell else "above"} the expected '
            f'{self.baseline.middle_cps:.1f} counts a second'
        )
        if self.load.waiting or 0 <= now - self._handled_at < HANDLING_S:
            self.finding = Finding(Level.WARNING, Cause.DOSE_CHANGED, how)
        else:
            cause = Cause.DOSE_FELL if change.fell else Cause.DOSE_ROSE
            self.finding = Finding(Level.ALARM, cause, f'{how}, and no package was released')
        self._start_window()
        return True

    def _use_window(self) -> None:
        measured = Baseline.measured(
            self._stamps,
            self._counts,
            self._sigmas,
            self.load.half_life_s,
            self._settings.background_cps,
        )
        if self.baseline and self.finding:
            self._judge(self.finding, self.baseline, measured)
            self._start_window()
            return
        if not self.baseline:
            self.baseline = measured
        elif not self.load.waiting:
            self.baseline = self.baseline.narrowed(measured)
        if self._window_s < WINDOW_S:
            self._window_s = min(2 * self._window_s, WINDOW_S)
        else:
            self._start_window(later=True)

    def _judge(self, finding: Finding, before: Baseline, measured: Baseline) -> None:
        """End a finding, or turn a warning into an alarm, by the rate since the change."""
        rate = mean_rate(self._counts)
        # The limits at the time of the change: waiting for decay must not end an alarm.
        low_cps, high_cps = before.limits(np.array(before.stamp))
        if low_cps <= rate <= high_cps:
            self.finding = None
        elif finding.level is Level.WARNING:
            share = rate / before.middle_cps
            self._kept *= min(share, 1.0)
            if self._kept >= 1 - self._settings.restack_loss and share <= RESTACK_RISE:
                self.baseline, self.finding = measured, None
            else:
                self.finding = Finding(
                    Level.ALARM,
                    Cause.DOSE_FELL if share < 1 else Cause.DOSE_ROSE,
                    f'from {before.middle_cps:.1f} to {rate:.1f} counts a second, which is more '
                    'than restacking may explain',
                )
