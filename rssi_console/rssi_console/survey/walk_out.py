"""Carry the survey tag out of the truck, and time the detector's alarm."""

import numpy as np

from movement_detector.model import Model
from movement_detector.offline import ARM_AFTER_S, detect
from rssi_common.causes import Cause, in_words
from rssi_common.readings import Readings
from rssi_console.survey.data import WalkOutResult
from rssi_console.survey.recorder import SurveyRound

SETTLE_S = ARM_AFTER_S + 5
LIMIT_S = 10.0  # from the sill to the alarm
EARLY_S = 1.0  # allowed for a late finger
GIVE_UP_S = 300.0


class WalkOutTest:
    """One walk-out test. The rounds go through the detector's own core, with the new model."""

    def __init__(self, model: Model, anchors: tuple[str, ...], by: str, now_s: float) -> None:
        self.crossed_s: float | None = None
        self._model, self._by = model, by
        self._columns = [anchors.index(anchor) for anchor in model.anchors]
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

    def feed(self, now_s: float, rounds: list[SurveyRound]) -> WalkOutResult | None:
        """Take the rounds that have arrived, and return the outcome once there is one."""
        self._now_s = now_s
        self._rounds += rounds
        if self.crossed_s is None:
            gave_up = now_s - self._started_s > GIVE_UP_S
            return self._failed('nobody carried the tag out') if gave_up else None
        if now_s - self._evaluated_s < 1:
            return None
        self._evaluated_s = now_s
        return self._evaluate(self.crossed_s)

    def _evaluate(self, crossed_s: float) -> WalkOutResult | None:
        onsets = detect(self._model, [self._readings()])
        alarm = next((onset for onset in onsets if onset.level == 'alarm'), None)
        delay_s = (alarm.time_s if alarm else self._now_s) - crossed_s
        if delay_s > LIMIT_S:
            return self._failed(f'no alarm within {LIMIT_S:g} s of the sill')
        if not alarm:
            return None
        if delay_s < -EARLY_S:
            return self._failed(f'an alarm {-delay_s:.1f} s before the sill, with the tag inside')
        if alarm.cause == Cause.SILENT:
            return self._failed(f'the alarm was for something else: {in_words(alarm.cause)}')
        delay_s = round(max(0.0, delay_s), 1)
        return WalkOutResult(self._by, delay_s, f'passed: an alarm {delay_s:.1f} s after the sill')

    def _failed(self, why: str) -> WalkOutResult:
        return WalkOutResult(self._by, None, f'failed: {why}')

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
