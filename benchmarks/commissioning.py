"""A scripted installer follows the guide, and the model then guards fresh simulated shipments."""

import argparse
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import print_table
from movement_detector.model import Model, load_model
from movement_detector.offline import detect
from rssi_common.scoring import ReportedOnset, Score, score
from rssi_common.vehicle import load_vehicle
from rssi_console.survey.guide import Phase, SurveyGuide
from rssi_console.survey.prompts import prompt_of
from rssi_console.survey.store import SurveyStore
from rssi_guard.demo.truck import write_truck
from rssi_sim import generate, kinds
from rssi_sim.installer import NAME, Installer
from rssi_sim.truck import Truck
from rssi_sim.world import World

SURVEY_S = 30 * 60
# What a short survey must achieve: twice the limits for a full one.
FALSE_ALARMS_PER_1000_H, MEDIAN_S, P95_S = 8, 5.0, 8.0
_THEFTS = (kinds.walk_out, kinds.set_down, kinds.blinded)


@dataclass(frozen=True)
class Commissioned:
    model: Model
    minutes: float
    spots: int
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


def commission(vehicle: str, seed: int) -> Commissioned:
    """Go through the whole guide, on a vehicle that has no model."""
    world = World(vehicle, tags=1, seed=seed)
    with tempfile.TemporaryDirectory() as folder:
        path = write_truck(Path(folder), world, model=Path(folder, 'model.npz'), packages={})
        with closing(SurveyStore(load_vehicle(path))) as store:
            guide = SurveyGuide(store, guarded=lambda: False)
            installer = Installer(world, guide, prompt_of, seed)
            installer.survey(SURVEY_S)
            minutes = world.time_s / 60
            installer.train()
            installer.walk_out()
            if guide.phase is Phase.PASSED:
                guide.do('finish', NAME)
            model, data = load_model(store.folder / 'model.npz'), store.data
    return Commissioned(model, minutes, len(data.measured_spots()), data.trials[0].finding)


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
    args = parser.parse_args()
    done = commission(args.vehicle, args.seed)
    result = guard(done.model, args.vehicle, args.hours, args.thefts, args.seed + 1000)
    print(
        f'Simulated vehicle {args.vehicle}: {done.spots} spots in {done.minutes:.1f} minutes. '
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
