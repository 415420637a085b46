"""Simulated vehicles with a choice of anchors, and their models."""

import argparse
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from movement_detector.model import Model, load_model, save_model
from movement_detector.training.train import train
from rssi_common.readings import Readings
from rssi_sim import generate
from rssi_sim.truck import SILL_ANCHOR, Truck

MOUNTED = {
    **{str(count): [*range(count)] for count in (6, 9, 10)},
    '+walls': [*range(SILL_ANCHOR)],
    **{f'+{n}sill': [*range(6), *range(SILL_ANCHOR, SILL_ANCHOR + n)] for n in (1, 2, 3)},
}


class CandidateLayout(NamedTuple):
    """A vehicle, the anchors that are mounted on it, and the size of its survey."""

    name: str
    vehicle: str
    mounted: list[int]
    points: int

    @property
    def simulated(self) -> int:
        """How many anchors must be simulated."""
        return self.mounted[-1] + 1

    def hears(self, readings: Readings) -> Readings:
        """Leave out the anchors that are not mounted."""
        names = tuple(readings.anchors[index] for index in self.mounted)
        return replace(readings, anchors=names, rssi=readings.rssi[:, self.mounted])

    def survey(self, seed: int) -> Readings:
        return self.hears(generate.survey(Truck(self.vehicle), self.simulated, self.points, seed))

    def model(self, args: argparse.Namespace) -> Model:
        """Train on the survey, unless `--models` already holds this layout's model."""
        name = f'{self.name}-{args.seed}-{args.effort:g}.npz'.replace(':', '-')
        path = args.models and args.models / name
        if path and path.exists():
            return load_model(path)
        model = train(self.survey(args.seed), progress=True, effort=args.effort).model
        if path:
            save_model(path, model)
        return model


def layout(text: str) -> CandidateLayout:
    """Parse `B6`, `A+2sill` or `A9:300`, as an argparse type."""
    match = re.fullmatch(r'([A-D])([^:]+)(?::(\d+))?', text)
    if not match or match[2] not in MOUNTED:
        raise ValueError(text)
    return CandidateLayout(
        text, match[1], MOUNTED[match[2]], int(match[3] or generate.PAPER_POINTS)
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that choose layouts and their models."""
    parser.add_argument(
        '--layouts',
        nargs='+',
        type=layout,
        default=[layout('A10')],
        help=f'a vehicle, its anchors ({", ".join(MOUNTED)}) and, after a colon, survey points',
    )
    parser.add_argument('--seed', type=int, default=9100, help='of the survey')
    parser.add_argument('--effort', type=float, default=1, help='of training; `train` uses 1')
    parser.add_argument('--models', type=Path, help='a folder that keeps models between runs')
