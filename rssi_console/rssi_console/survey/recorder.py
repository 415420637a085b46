"""Record one stretch: the installer moves to a spot, holds the tag there, and moves on."""

import math

from rssi_console.survey.data import SurveyRound
from rssi_console.survey.zones import Spot, Zone

HOLD_S = 2.4
FEWEST_ROUNDS = 5  # of a slow tag, which would otherwise give one or two
READ_S = 1.0  # to see where the next spot is
WALKING_M_S = 1.0


class StretchRecorder:
    """The recorder of one stretch. The installer stands at the first spot when it starts.

    Where the tag may be out of reach, a silent spot is tried again nearer to the box. If the tag is
    silent there too, `tag_lost` is set: it may be dead.
    """

    def __init__(self, zone: Zone, spots: list[Spot], round_s: float, now_s: float) -> None:
        self.zone = zone
        self.spots = list(spots)
        self.measured: list[list[SurveyRound]] = []  # the rounds of each finished spot
        self.out_of_reach = 0  # silent spots, after which the tag was heard nearer to the box
        self._wanted = max(FEWEST_ROUNDS, round(HOLD_S / round_s))
        self._timeout_s = 1.5 * self._wanted * round_s
        self.resume(now_s)

    @property
    def done(self) -> bool:
        return len(self.measured) == len(self.spots)

    @property
    def spot(self) -> Spot:
        """Where the tag should be, or be going."""
        return self.spots[len(self.measured)]

    @property
    def holding(self) -> bool:
        return self._now_s >= self._hold_from_s

    @property
    def progress(self) -> float:
        """Of the present spot, from 0 to 1."""
        return len(self._rounds) / self._wanted

    def resume(self, now_s: float) -> None:
        """Begin the present spot again, with the installer standing at it."""
        self.retrying = self.tag_lost = False
        self._rounds: list[SurveyRound] = []
        self._now_s = self._hold_from_s = now_s

    def drop_after(self, time_s: float) -> None:
        """Forget the spots that were finished after this time."""
        self.measured = [rounds for rounds in self.measured if rounds[-1].time_s <= time_s]

    def feed(self, now_s: float, rounds: list[SurveyRound]) -> list[SurveyRound] | None:
        """Add the rounds that have arrived. Return those of a spot that is now finished."""
        self._now_s = now_s
        self._rounds += [each for each in rounds if each.time_s > self._hold_from_s]
        timed_out = self.zone.may_be_silent and now_s > self._hold_from_s + self._timeout_s
        if self.progress < 1 and not timed_out:
            return None
        left, finished = self.spot, None
        if self.progress >= 0.5:
            self.measured.append(finished := self._rounds[: self._wanted])
            self.out_of_reach += self.retrying
        else:
            self.tag_lost = self.retrying
            self.spots[len(self.measured)] = self.zone.nearest_to_box(left)
        self.retrying, self._rounds = not finished, []
        if not self.done:
            self._hold_from_s = now_s + READ_S + math.dist(left, self.spot) / WALKING_M_S
        return finished
