"""Learn a vehicle from its survey, and say how well it can be guarded.

The survey is a readings file with a region for each point; `interior` is the guarded one. The same
survey, trips and seed give the same model.

With --trips it also learns from recorded trips. It holds out a quarter of them, and compares the
new model with the old one on those. A model that it replaces is kept beside the new one.

Example:
    rssi-guard train data/survey.csv --out model.npz
    rssi-guard train data/survey.csv --out new.npz --trips data --old model.npz
    rssi-guard train data/survey.csv --out paper.npz --method paper
"""

import argparse
from functools import partial
from pathlib import Path

from movement_detector.inference.archive import is_archive
from movement_detector.model import DEFAULT_METHOD, METHODS, PAPER, save_model
from rssi_common.errors import UserError, needs_extra
from rssi_guard.options import add_filter_arguments, number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('survey', type=Path, metavar='SURVEY', help='a readings file with regions')
    add('--out', type=Path, required=True, metavar='MODEL', help='the model file to write')
    add('--method', choices=METHODS, default=DEFAULT_METHOD, help='default: %(default)s')
    add('--seed', type=number(int, 0, 2**63), default=0, help='default: %(default)s')
    add(
        '--trips',
        type=Path,
        nargs='+',
        action='extend',
        metavar='PATH',
        help='data folders, or readings files with times and regions',
    )
    add(
        '--old',
        type=Path,
        metavar='MODEL',
        help='the model to compare with; default: the one at --out, or else the survey alone',
    )
    add_filter_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from movement_detector.training.survey import SurveyError
    from rssi_common.readings import read_readings

    if args.trips and args.method == PAPER:
        raise UserError("the paper's method learns from a survey alone; leave out --trips")
    if args.old and not args.trips:
        raise UserError('--old is compared on recorded trips; name them with --trips')
    readings = read_readings(args.survey, labelled=True)
    _check_target(args.out)
    with needs_extra('train'):
        from movement_detector.training.train import train
        from rssi_guard.trips.command import train_with_trips
    on_survey = partial(
        train,
        readings,
        args.method,
        seed=args.seed,
        window=args.window,
        sigmas=args.sigmas,
        progress=True,
    )
    try:
        if args.trips:
            report = train_with_trips(
                readings, on_survey, args.trips, args.out, args.old, args.seed
            )
        else:
            model, report = on_survey()
            save_model(args.out, model)
    except SurveyError as error:
        raise UserError(f'{args.survey}: {error}') from None
    print(report, f'Wrote {args.out}', sep='\n\n')


def _check_target(path: Path) -> None:
    """Refuse, before the work is done, to replace anything but a model."""
    if path.is_dir():
        raise UserError(f'{path} is a folder; --out names the model file, such as {path}/model.npz')
    if path.is_file() and path.stat().st_size and not is_archive(path):
        raise UserError(f'{path} exists and is not a model; choose another --out')
