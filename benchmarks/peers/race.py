"""Train every method on one survey, and run them all over the same shipments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from tqdm import tqdm

from benchmarks.peers.methods import PAPER, Angles, Boosting, Paper, Rounds, WhereAmI
from benchmarks.peers.sweep import Best, Contest
from movement_detector.training.train import train
from rssi_common.readings import Readings, join_readings
from rssi_common.scoring import Score, score
from rssi_guard.evaluation.recordings import onsets_of
from rssi_sim import generate
from rssi_sim.kinds import walk_out
from rssi_sim.truck import Truck

KIND = walk_out.__name__
QUANTILES = {'median': 0.5, '95th percentile': 0.95}
FALSE_ALARMS = (0, 1, 2, 3, 5, 10, 20, 50, 100, 200)
FACTOR, QUICK_ENOUGH_S = 2, 1.0
BATCH = 50  # shipments


@dataclass(frozen=True)
class Result:
    """One vehicle's figures. Delays follow `QUANTILES`."""

    name: str
    hours: float
    false_alarms: int
    delays_s: list[float]
    peers: dict[str, dict[int, list[Best]]]  # by method, and by the false alarms allowed
    paper_untuned: Score

    def best_peer(self, place: int) -> tuple[float, str]:
        """Return the shortest delay at as many false alarms as ours, and whose it is."""
        return min((by[self.false_alarms][place].delay_s, name) for name, by in self.peers.items())

    def passes(self, place: int) -> bool:
        """Whether ours is twice as fast as that, or within a second."""
        ours = self.delays_s[place]
        twice = np.isfinite(ours) and FACTOR * ours <= self.best_peer(place)[0]
        return bool(twice or ours <= QUICK_ENOUGH_S)


def race_on(layout: str, points: int, hours: float, thefts: int, seed: int) -> Result:
    """Return the figures for a vehicle and a number of anchors, such as `A9`."""
    truck, anchors = Truck(layout[0]), int(layout[1:])
    survey = generate.survey(truck, anchors, points, seed)
    model = train(survey).model
    learners = [peer(survey, seed) for peer in (Paper, WhereAmI, Boosting)]
    contest, onsets = Contest([*learners, Angles(survey, truck)]), []
    kinds = [*generate.mix(hours, 0), *[walk_out] * thefts]
    shipments = generate.shipments(truck, anchors, kinds, seed + 1)
    shipments = iter(tqdm(shipments, 'shipments', len(kinds), delay=2, leave=False))
    while batch := list(islice(shipments, BATCH)):
        readings = together(batch)
        onsets += onsets_of(model, [readings])
        contest.add(Rounds(readings), [shipment.truth for shipment in batch])
    ours, shares = score(contest.truths, onsets), list(QUANTILES.values())
    allowed = {*FALSE_ALARMS, ours.false_alarms}
    (paper,) = contest.records[PAPER].values()
    return Result(
        name=f'Vehicle {truck.name}, {anchors} anchors',
        hours=ours.hours,
        false_alarms=ours.false_alarms,
        delays_s=[ours.theft[KIND].delay(share) for share in shares],
        peers={method: contest.curve(method, allowed, KIND, shares) for method in contest.records},
        paper_untuned=paper.score(contest.truths, threshold=0),
    )


def together(shipments: Sequence[generate.SimulatedShipment]) -> Readings:
    """Return the shipments as the points of one file."""
    points = tuple(shipment.truth.point for shipment in shipments)
    parts = [shipment.readings for shipment in shipments]
    return join_readings(
        [replace(part, points=points, point=part.point + i) for i, part in enumerate(parts)]
    )
