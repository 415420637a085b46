"""A scripted installer follows the guide, and the model then guards fresh simulated shipments."""

import argparse
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measure import print_table
from movement_detector.model import Model, load_model
from movement_detector.offline import detect
from rssi_common.scoring import ReportedOnset, Score, score
from rssi_common.vehicle import editing, load_vehicle
from rssi_console.survey.guide import SurveyGuide
from rssi_console.survey.prompts import prompt_of
from rssi_console.survey.store import SurveyStore
from rssi_guard.demo.truck import write_truck
from rssi_sim import generate, kinds
from rssi_sim.installer import Installer
from rssi_sim.truck import INSIDE_ANCHORS, Truck
from rssi_sim.world import World

SURVEY_S = 35 * 60
OFFLINE_S = 20.0
# What a short survey must achieve: twice the limits for a full one.
FALSE_ALARMS_PER_1000_H, MEDIAN_S, P95_S = 8, 5.0, 8.0
_THEFTS = (kinds.walk_out, kinds.set_down, kinds.blinded)


@dataclass(frozen=True)
class Commissioned:
    model: Model
    minutes: float
    spots: int
    pauses: list[str]
    verdict: str  # of the training
    finding: str  # of the walk-out test


class Figure(NamedTuple):
    """`limit` is None where a short survey has none."""

    name: str
    measured: float
    promised: float
    limit: float | None = None
    less_is_better: bool = True

    def holds(self, bound: float) -> bool:
        return self.measured <= bound if self.less_is_better else self.measured >= bound

    def against(self, bound: float | None) -> str:
        """Return a bound, and whether the measured figure keeps to it."""
        return '' if bound is None else f'{bound:.3g}: {"held" if self.holds(bound) else "BROKEN"}'


def plan_accidents(installer: Installer, seed: int) -> None:
    """Lose the tag, an anchor and the phone's network once each, at random times of the survey."""
    rng, world = np.random.default_rng(seed), installer.world
    accidents: list[Callable[[], object]] = [
        installer.lose_tag,
        partial(world.kill_anchor, int(rng.integers(len(world.anchors)))),
        partial(installer.lose_network, OFFLINE_S),
    ]
    times = (rng.uniform(0.1, 0.9, 3) + np.arange(3)) * 4 * 60
    installer.accidents = [
        (t, accidents[n]) for t, n in zip(times, rng.permutation(3), strict=True)
    ]


def survey(vehicle: str, seed: int, folder: Path, accidents: bool) -> Installer:
    """Return an installer who has surveyed a vehicle that has no model. Close the guide's store.

    As with `rssi-guard init`, only the anchors outside the box send a heartbeat.
    """
    world = World(vehicle, tags=1, seed=seed)
    path = write_truck(folder, world, model=folder / 'model.npz', packages={})
    with editing(path) as document:
        for name in world.anchors[INSIDE_ANCHORS]:
            document['anchors'][name]['heartbeat'] = False
    store = SurveyStore(load_vehicle(path))
    beating = [name for name, anchor in store.vehicle.anchors.items() if anchor.heartbeat]
    installer = Installer(world, SurveyGuide(store, lambda: False), prompt_of, seed, beating)
    if accidents:
        plan_accidents(installer, seed)
    installer.survey(SURVEY_S)
    return installer


def commission(vehicle: str, seed: int, accidents: bool) -> Commissioned:
    """Go through the survey, the training and the walk-out test."""
    with tempfile.TemporaryDirectory() as folder:
        installer = survey(vehicle, seed, Path(folder), accidents)
        with closing(installer.guide.store) as store:
            minutes = installer.world.time_s / 60
            installer.train()
            installer.walk_out()
            model, spots = load_model(store.folder / 'model.npz'), len(store.data.measured_spots())
            verdict = store.training.forecast.splitlines()[0]
    return Commissioned(model, minutes, spots, installer.pauses, verdict, store.tests[0].finding)


def guard(model: Model, vehicle: str, hours: float, thefts: int, seed: int) -> Score:
    """Score a model on shipments with tags and loads that the survey never saw."""
    mix = [*generate.mix(hours, thefts=0), *_THEFTS * thefts]
    truths, onsets = [], []
    for shipment in generate.shipments(Truck(vehicle), len(model.anchors), mix, seed):
        truths.append(shipment.truth)
        onsets += [ReportedOnset(*onset[:3]) for onset in detect(model, [shipment.readings])]
    return score(truths, onsets)


def figures(model: Model, result: Score) -> list[Figure]:
    """Set what was measured beside what the guide promised."""
    promise, walk_out = model.forecast, result.theft['walk_out']
    assert promise

    def caught(kind: str) -> float:
        return 1 - result.theft[kind].missed / len(result.theft[kind].delays)

    return [
        Figure(
            'False alarms in 1,000 h',
            1000 * result.false_alarms / result.hours,
            promise.false_alarms_per_1000_h,
            FALSE_ALARMS_PER_1000_H,
        ),
        Figure('walk_out, median s', walk_out.delay(0.5), promise.walk_out_median_s, MEDIAN_S),
        Figure('walk_out, 95% s', walk_out.delay(0.95), promise.walk_out_p95_s, P95_S),
        Figure('set_down caught', caught('set_down'), promise.set_down_caught, None, False),
        Figure('blinded caught', caught('blinded'), promise.blinded_caught, None, False),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--vehicle', default='B')
    parser.add_argument('--seed', type=int, default=101)
    parser.add_argument('--hours', type=float, default=500, help='of benign shipments')
    parser.add_argument('--thefts', type=int, default=200, help='of each kind')
    parser.add_argument(
        '--accidents', action='store_true', help="lose the tag, an anchor and the phone's network"
    )
    args = parser.parse_args()
    done = commission(args.vehicle, args.seed, args.accidents)
    result = guard(done.model, args.vehicle, args.hours, args.thefts, args.seed + 1000)
    print(
        f'Simulated vehicle {args.vehicle}: {done.spots} spots in {done.minutes:.1f} minutes. '
        f'Pauses: {", ".join(done.pauses) or "none"}. {done.verdict} '
        f'The walk-out test {done.finding}. Then {result.hours:,.0f} benign hours, and '
        f'{args.thefts} thefts of each kind.\n'
    )
    rows = [
        [each.name, f'{each.measured:.3g}', each.against(each.promised), each.against(each.limit)]
        for each in figures(done.model, result)
    ]
    print_table(['Figure', 'Measured', 'Promised by the guide', 'Limit for a short survey'], rows)


if __name__ == '__main__':
    main()
