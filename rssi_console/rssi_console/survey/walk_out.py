"""Carry the survey tag out of the truck, and time the detector's alarm."""

from pathlib import Path

import numpy as np

from movement_detector.model import load_model
from movement_detector.offline import ARM_AFTER_S, detect
from rssi_common.causes import Cause
from rssi_common.readings import INTERIOR, Readings
from rssi_console.survey.data import (
    SurveyData,
    SurveyRound,
    WalkOutOutcome,
    WalkOutResult,
    sha256_of,
)
from rssi_console.survey.monitor import BoardMonitor

SETTLE_S = ARM_AFTER_S + 5
LIMIT_S = 10.0  # from the sill to the alarm
EARLY_S = 1.0  # allowed for a late finger
IN_REACH_S = 5.0  # of walking; a working tag is heard at least this far from open doors
GIVE_UP_S = 300.0


class WalkOutTest:
    """One walk-out test. The rounds go through the detector's own core, with the new model."""

    def __init__(self, model: Path, data: SurveyData, by: str, now_s: float) -> None:
        self.crossed_s: float | None = None
        self._model, self._digest = load_model(model), sha256_of(model)
        self._tag, self._by = data.tag, by
        self._columns = [data.anchors.index(anchor) for anchor in self._model.anchors]
        self._rounds: list[SurveyRound] = []
        self._started_s = self._now_s = self._evaluated_s = now_s

    @property
    def settled(self) -> float:
        """From 0 to 1, when the tag is armed and may be picked up."""
        at_rest_s = self._rounds[-1].time_s - self._rounds[0].time_s if self._rounds else 0
        return min(1.0, at_rest_s / SETTLE_S)

    def cross(self) -> None:
        """Note that the tag is passing over the sill."""
        self.crossed_s = self._now_s

    def feed(
        self, now_s: float, rounds: list[SurveyRound], monitor: BoardMonitor
    ) -> WalkOutResult | None:
        """Add the rounds that have arrived, and return the result once there is one."""
        self._now_s = now_s
        was_settling = self.settled < 1
        self._rounds += rounds
        if was_settling and self.settled == 1:
            monitor.check_spot(INTERIOR, self._rounds[len(self._rounds) // 2 :], [])
        if lost := ', '.join(monitor.lost_anchors):
            return self._stopped(f'anchor {lost} stopped working', f'Check the power of {lost}.')
        if self.crossed_s is None:
            if not monitor.tag_is_reporting:
                return self._tag_lost()
            if now_s - self._started_s > GIVE_UP_S:
                return self._stopped('nobody carried the tag out')
        elif now_s - self._evaluated_s >= 1:
            self._evaluated_s = now_s
            return self._evaluate(self.crossed_s, monitor.tag_heard_s)
        return None

    def cancelled(self) -> WalkOutResult:
        """Return the result of a test that the installer has ended."""
        if self.crossed_s is None:
            return self._stopped('it was cancelled before the sill')
        return self._stopped(
            f'it was cancelled {self._now_s - self.crossed_s:.1f} s after the sill'
        )

    def page_lost(self) -> WalkOutResult:
        """Return the result of a test whose installer cannot press at the sill."""
        return self._stopped('the page lost its connection', 'Keep the Survey page open.')

    def _evaluate(self, crossed_s: float, heard_s: float) -> WalkOutResult | None:
        onsets = detect(self._model, [self._readings()])
        alarm = next((onset for onset in onsets if onset.level == 'alarm'), None)
        delay_s = (alarm.time_s if alarm else self._now_s) - crossed_s
        if alarm and alarm.cause == Cause.SILENT:
            return self._tag_lost()
        if delay_s > LIMIT_S and heard_s < crossed_s + IN_REACH_S:
            return self._tag_lost()
        if delay_s > LIMIT_S:
            return self._result(
                WalkOutOutcome.FAILED,
                f'failed: no alarm within {LIMIT_S:g} s of the sill',
                'If you pressed too early, test again. If not, add a stretch to sill-out-open and '
                'one to far-open, and train again.',
            )
        if delay_s < -EARLY_S:
            return self._result(
                WalkOutOutcome.FAILED,
                f'failed: an alarm {-delay_s:.1f} s before the sill, with the tag inside',
                'If you pressed too late, test again. If not, add a stretch to box-rear-open and '
                'one to sill-in-open, and train again.',
            )
        if not alarm:
            return None
        delay_s = round(max(0.0, delay_s), 1)
        finding = f'passed: an alarm {delay_s:.1f} s after the sill'
        return self._result(WalkOutOutcome.PASSED, finding, '', delay_s)

    def _tag_lost(self) -> WalkOutResult:
        return self._stopped(f'tag {self._tag} stopped reporting', "Check the tag's battery.")

    def _stopped(self, why: str, advice: str = '') -> WalkOutResult:
        advice = f'This says nothing about the model. {advice} Test again.'.replace('  ', ' ')
        return self._result(WalkOutOutcome.STOPPED, f'was not completed: {why}', advice)

    def _result(
        self, outcome: WalkOutOutcome, finding: str, advice: str, delay_s: float | None = None
    ) -> WalkOutResult:
        return WalkOutResult(self._by, self._digest, outcome, finding, advice, delay_s)

    def _readings(self) -> Readings:
        rows = len(self._rounds)
        return Readings(
            anchors=self._model.anchors,
            points=('walk-out',),
            regions=(),
            point=np.zeros(rows, np.int32),
            time_s=np.array([each.time_s for each in self._rounds]),
            region=np.full(rows, -1, np.int32),
            rssi=np.array([each.rssi[self._columns] for each in self._rounds], np.float32),
        )
