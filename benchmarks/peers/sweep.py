"""Give a method our silence rule, and with hindsight its best threshold."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from benchmarks.peers.methods import Floats, Peer, ShipmentRounds
from movement_detector.offline import ARM_AFTER_S
from movement_detector.settings import DetectorSettings
from rssi_common.scoring import ROUNDING_S, ReportedOnset, Score, TheftScore, Truth, score
from rssi_sim.radio import RATE

HEARTBEAT = 'Zeng et al., heartbeat'
SILENCE_S = DetectorSettings().silence_alarm_s
TICK_S = 1 / RATE


@dataclass
class Record:
    """Enough of one setting's suspicions to find its first alarms at any threshold."""

    calm: list[float] = field(default_factory=list)  # each shipment's highest before any theft
    rises: dict[int, tuple[Floats, Floats]] = field(default_factory=dict)  # then times and highest

    def add(self, truth: Truth, time_s: Floats, values: Floats, silent_s: float) -> None:
        """Take one shipment, whose silence raises an alarm at `silent_s`."""
        right_s = math.inf if truth.earliest_s is None else truth.earliest_s - ROUNDING_S
        armed, right, silent = np.searchsorted(time_s, [ARM_AFTER_S, right_s, silent_s])
        if truth.theft_s is not None:
            highest = np.maximum.accumulate(np.append(values[right:silent], math.inf))
            self.rises[len(self.calm)] = np.append(time_s[right:silent], silent_s), highest
        highest_calm = values[armed:right].max(initial=-math.inf)
        self.calm.append(math.inf if silent_s < right_s else float(highest_calm))

    def threshold(self, false_alarms: int) -> float:
        """Return the lowest threshold that raises no more false alarms than this."""
        ranked = sorted(self.calm, reverse=True)
        return ranked[false_alarms] if false_alarms < len(ranked) else -math.inf

    def score(self, truths: Sequence[Truth], threshold: float) -> Score:
        """Return the score of alarming above this threshold."""
        threshold = min(threshold, np.finfo(np.float32).max.item())  # silence always alarms
        early = np.flatnonzero(np.greater(self.calm, threshold)).tolist()
        onsets = [ReportedOnset(truths[index].point, ARM_AFTER_S, 'alarm') for index in early]
        for index, (time_s, highest) in self.rises.items():
            first = np.searchsorted(highest, threshold, side='right')
            onsets.append(ReportedOnset(truths[index].point, float(time_s[first]), 'alarm'))
        scored = sorted({*early, *self.rises})  # the rest are quiet, and count for nothing
        return score([truths[index] for index in scored], onsets)


class Best(NamedTuple):
    """A method's shortest delay, and how it got it."""

    delay_s: float
    setting: str


class Contest:
    """Every peer's records over the same shipments."""

    def __init__(self, peers: Sequence[Peer]) -> None:
        self._peers = peers
        self.truths: list[Truth] = []
        self.records: dict[str, dict[str, Record]] = defaultdict(lambda: defaultdict(Record))

    def add(self, rounds: ShipmentRounds, truths: Sequence[Truth]) -> None:
        """Run every peer over these shipments."""
        self.truths += truths
        shipments = []
        for truth, rows in zip(truths, rounds.shipments, strict=True):
            ticks, quiet_s = _silences(truth, rounds.time_s[rows])
            silent_s = float(ticks[quiet_s >= SILENCE_S].min(initial=math.inf))
            self.records[HEARTBEAT]['timeout'].add(truth, ticks, quiet_s, silent_s)
            shipments.append((truth, rows, silent_s))
        for peer in self._peers:
            for method, setting, values in peer.suspicions(rounds):
                for truth, rows, silent_s in shipments:
                    record = self.records[method][setting]
                    record.add(truth, rounds.time_s[rows], values[rows], silent_s)

    def curve(
        self, method: str, allowed: Iterable[int], kind: str, shares: Sequence[float]
    ) -> dict[int, list[Best]]:
        """Return, for each number of false alarms, the best setting for each quantile of the delay.

        A false alarm before a theft is a miss, so a method may do best by raising fewer.
        """
        curve, tried = {}, list[tuple[TheftScore, str]]()
        for count in sorted(allowed):
            for setting, record in self.records[method].items():
                found = record.score(self.truths, record.threshold(count))
                tried.append((found.theft[kind], setting))
            curve[count] = [
                min(Best(thefts.delay(share), setting) for thefts, setting in tried)
                for share in shares
            ]
        return curve


def _silences(truth: Truth, heard_s: Floats) -> tuple[Floats, Floats]:
    """Return the time of every tick, and how long it then is since a usable round."""
    ticks = np.arange(round(truth.seconds / TICK_S)) * TICK_S
    latest = np.append(0, heard_s)[np.searchsorted(heard_s, ticks + TICK_S / 2)]
    return ticks, (ticks - latest).round(3)
