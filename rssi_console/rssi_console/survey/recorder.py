"""Pace the installer through one stretch: move to a spot, hold the tag there, move on."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rssi_console.survey.zones import Spot, Zone

HOLD_S = 4.0
FEWEST_ROUNDS = 5  # of a slow tag, which would otherwise give one or two
READ_S = 1.0  # to see where the next spot is
WALKING_M_S = 1.0


@dataclass(frozen=True)
class SurveyRound:
    """What the survey tag heard at one time."""

    time_s: float
    rssi: NDArray[np.float32]  # dBm for each anchor; NaN where not heard


class StretchRecorder:
    """The recorder of one stretch. The installer stands at the first spot when it starts."""

    def __init__(self, zone: Zone, spots: list[Spot], round_s: float, now_s: float) -> None:
        self.zone = zone
        self.spots = spots
        self.held: list[list[SurveyRound]] = []  # for each finished spot; empty if out of reach
        self._wanted = max(FEWEST_ROUNDS, round(HOLD_S / round_s))
        self._timeout_s = 1.5 * self._wanted * round_s
        self._rounds: list[SurveyRound] = []
        self._now_s = self._hold_from_s = now_s

    @property
    def done(self) -> bool:
        return len(self.held) == len(self.spots)

    @property
    def spot(self) -> Spot:
        """Where the tag should be, or be going."""
        return self.spots[len(self.held)]

    @property
    def holding(self) -> bool:
        return self._now_s >= self._hold_from_s

    @property
    def progress(self) -> float:
        """Of the present spot, from 0 to 1."""
        return len(self._rounds) / self._wanted

    def feed(self, now_s: float, rounds: list[SurveyRound]) -> None:
        """Take the rounds that have arrived, if any."""
        self._now_s = now_s
        self._rounds += [each for each in rounds if each.time_s > self._hold_from_s]
        out_of_reach = self.zone.may_be_silent and now_s > self._hold_from_s + self._timeout_s
        if len(self._rounds) >= self._wanted or out_of_reach:
            left = self.spot
            self.held.append(self._rounds[: self._wanted] if self.progress >= 0.5 else [])
            self._rounds = []
            if not self.done:
                self._hold_from_s = now_s + READ_S + math.dist(left, self.spot) / WALKING_M_S
