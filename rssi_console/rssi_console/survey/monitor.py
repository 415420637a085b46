"""Whether the survey tag and each anchor are working."""

import math
from collections.abc import Mapping

import numpy as np

from movement_detector.custody.anchors import HEARTBEAT_S
from rssi_common.readings import INTERIOR
from rssi_common.vehicle import Box, Vehicle
from rssi_console.survey.coverage import median_dbm
from rssi_console.survey.data import SurveyRound

SILENT_S, SILENT_ROUNDS = 3.0, 3  # a tag is silent after the longer of these
STRONG_DBM = -76.0  # about 20 dB above what a tag can hear, which is more than fading takes
FEWEST_SPOTS = 3  # to say what is usual in an area


class BoardMonitor:
    """A monitor of the survey tag's rounds and of the anchors' heartbeats.

    From many places a working anchor cannot be heard. So one that the tag does not hear is lost
    only if its heartbeat has stopped too, or if it should be strong at that place.
    """

    def __init__(self, vehicle: Vehicle, anchors: tuple[str, ...], round_s: float) -> None:
        self.tag_heard_s = -math.inf
        self.alive_s = dict.fromkeys(anchors, -math.inf)  # each anchor's last beacon or heartbeat
        self._listed = [vehicle.anchors[name] for name in anchors if name in vehicle.anchors]
        self._inside = {a.name for a in self._listed if _is_inside(a.position_m, vehicle.box)}
        self._silent_s = max(SILENT_S, SILENT_ROUNDS * round_s)
        self._now_s = self._network_since_s = math.inf
        self._missed_s: dict[str, float] = {}  # when each was not heard where it should be strong
        self._beating = False  # whether any anchor has ever sent a heartbeat

    @property
    def tag_is_reporting(self) -> bool:
        return self._now_s - self.tag_heard_s < self._silent_s

    @property
    def lost_anchors(self) -> list[str]:
        """The anchors that seem to be dead."""
        deadline_s = self._now_s - HEARTBEAT_S
        expected = self._beating and self._network_since_s < deadline_s
        return [
            anchor.name
            for anchor in self._listed
            if self.alive_s[anchor.name] < self._missed_s.get(anchor.name, -math.inf)
            or (expected and anchor.heartbeat and self.alive_s[anchor.name] < deadline_s)
        ]

    def feed(
        self, now_s: float, rounds: list[SurveyRound], heartbeat_age_s: Mapping[str, float]
    ) -> None:
        """Add the tag's new rounds, and the age of each anchor's heartbeat (NaN for none)."""
        self._now_s = now_s
        if rounds:
            self.tag_heard_s = now_s
        for time_s, rssi in rounds:
            for name, heard in zip(self.alive_s, np.isfinite(rssi).tolist(), strict=True):
                if heard:
                    self.alive_s[name] = max(self.alive_s[name], time_s)
        ages = {n: age for n, age in heartbeat_age_s.items() if n in self.alive_s and age >= 0}
        for name, age in ages.items():
            self.alive_s[name] = max(self.alive_s[name], now_s - age)
        self._beating |= bool(ages)
        # While nothing at all arrives, the fault is the network's and not an anchor's.
        works = self.tag_is_reporting or any(age < HEARTBEAT_S / 2 for age in ages.values())
        self._network_since_s = min(self._network_since_s, now_s) if works else math.inf

    def check_spot(
        self, region: str, rounds: list[SurveyRound], others: list[list[SurveyRound]]
    ) -> None:
        """Note the anchors that a finished spot lacks, given the other spots of its area."""
        strong = np.zeros(len(self.alive_s), bool)
        if len(others) >= FEWEST_SPOTS:
            strong = np.median([median_dbm(each) for each in others], axis=0) > STRONG_DBM
        for name, is_strong in zip(self.alive_s, strong, strict=True):
            expected = is_strong or (region == INTERIOR and name in self._inside)
            if expected and self.alive_s[name] < rounds[0].time_s:
                self._missed_s[name] = rounds[-1].time_s


def _is_inside(position_m: tuple[float, ...], box: Box) -> bool:
    if not position_m:
        return False
    x, y, z = position_m
    return 0 < x < box.length_m and abs(y) < box.width_m / 2 and 0 < z - box.floor_m < box.height_m
