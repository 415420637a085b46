"""Train every method on one survey, and run them all over the same shipments."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from tqdm import tqdm

from benchmarks.layouts import CandidateLayout
from benchmarks.peers.methods import (
    PAPER,
    SYNTHETIC,
    Angles,
    Boosting,
    Paper,
    ShipmentRounds,
    SyntheticBoosting,
    WhereAmI,
)
from benchmarks.peers.sweep import Best, Contest
from movement_detector.model import Model
from rssi_common.readings import Readings, join_readings
from rssi_common.scoring import Score, score
from rssi_guard.evaluation.recordings import onsets_of
from rssi_sim import generate
from rssi_sim.kinds import walk_out
from rssi_sim.suites import SUITES
from rssi_sim.truck import Truck

KIND = walk_out.__name__
QUANTILES = {'median': 0.5, '95th percentile': 0.95}
FALSE_ALARMS = (0, 1, 2, 3, 5, 10, 20, 50, 100, 200)
FACTOR, QUICK_ENOUGH_S = 2, 1.0
BATCH = 50  # shipments


@dataclass(frozen=True)
class Result:
    """The figures of one layout in one suite. Delays follow `QUANTILES`."""

    name: str
    hours: float
    false_alarms: int
    delays_s: list[float]
    peers: dict[str, dict[int, list[Best]]]  # by method, and by the false alarms allowed
    paper_untuned: Score

    def delay_s(self, peer: str, place: int) -> float:
        """Return a peer's delay at as many false alarms as ours."""
        return self.peers[peer][self.false_alarms][place].delay_s

    def best_peer(self, place: int) -> tuple[float, str]:
        """Return the shortest delay at as many false alarms as ours, and whose it is.

        Only the methods that learn from the survey alone count.
        """
        return min((self.delay_s(name, place), name) for name in self.peers if name != SYNTHETIC)

    def passes(self, place: int) -> bool:
        """Whether ours is twice as fast as that, or within a second."""
        ours = self.delays_s[place]
        twice = np.isfinite(ours) and FACTOR * ours <= self.best_peer(place)[0]
        return bool(twice or ours <= QUICK_ENOUGH_S)


def races(layout: CandidateLayout, args: argparse.Namespace) -> Iterator[Result]:
    """Train every method on one layout, and yield its figures in each suite."""
    truck, survey = Truck(layout.vehicle), layout.survey(args.seed)
    model = layout.model(args)
    learners = [peer(survey, args.seed) for peer in (Paper, WhereAmI, Boosting, SyntheticBoosting)]
    for index, name in enumerate(args.suites):
        suite, seed = SUITES[name], args.seed + 100 + index
        kinds = [*generate.mix(args.hours, 0, suite), *[walk_out] * args.thefts]
        shipments = generate.shipments(truck, layout.simulated, kinds, seed, suite.overlay)
        heard = (replace(one, readings=layout.hears(one.readings)) for one in shipments)
        contest = Contest([*learners, Angles(survey, truck)])
        with tqdm(heard, name, len(kinds), delay=2, leave=False) as progress:
            yield _race(f'{layout.name}, {name}', model, contest, iter(progress))


def _race(
    name: str, model: Model, contest: Contest, shipments: Iterator[generate.SimulatedShipment]
) -> Result:
    onsets = []
    while batch := list(islice(shipments, BATCH)):
        readings = together(batch)
        onsets += onsets_of(model, [readings])
        contest.add(ShipmentRounds(readings), [shipment.truth for shipment in batch])
    ours, shares = score(contest.truths, onsets), list(QUANTILES.values())
    allowed = {*FALSE_ALARMS, ours.false_alarms}
    (paper,) = contest.records[PAPER].values()
    return Result(
        name=name,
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
