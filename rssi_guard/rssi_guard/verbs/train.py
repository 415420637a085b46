"""Learn a vehicle from its survey, and say how well it can be guarded.

The survey is a readings file with a region for each point; `interior` is the guarded one. The same
survey and seed give the same model.

Example:
    rssi-guard train data/survey.csv --out model.npz
    rssi-guard train data/survey.csv --out paper.npz --method paper
"""

import argparse
from pathlib import Path

from movement_detector.inference.archive import is_archive
from movement_detector.model import DEFAULT_METHOD, METHODS, save_model
from rssi_common.errors import UserError, needs_extra
from rssi_guard.options import add_filter_arguments, number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('survey', type=Path, metavar='SURVEY', help='a readings file with regions')
    add('--out', type=Path, required=True, metavar='MODEL', help='the model file to write')
    add('--method', choices=METHODS, default=DEFAULT_METHOD, help='default: %(default)s')
    add('--seed', type=number(int, 0, 2**63), default=0, help='default: %(default)s')
    add_filter_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from movement_detector.training.survey import SurveyError
    from rssi_common.readings import read_readings

    readings = read_readings(args.survey, labelled=True)
    _check_target(args.out)
    with needs_extra('train'):
        from movement_detector.training.train import train
    try:
        model, report = train(
            readings,
            args.method,
            seed=args.seed,
            window=args.window,
            sigmas=args.sigmas,
            progress=True,
        )
    except SurveyError as error:
        raise UserError(f'{args.survey}: {error}') from None
    save_model(args.out, model)
    print(report, f'Wrote {args.out}', sep='\n\n')


def _check_target(path: Path) -> None:
    """Refuse, before the work is done, to replace anything but a model."""
    if path.is_dir():
        raise UserError(f'{path} is a folder; --out names the model file, such as {path}/model.npz')
    if path.is_file() and path.stat().st_size and not is_archive(path):
        raise UserError(f'{path} exists and is not a model; choose another --out')
