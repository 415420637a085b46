"""Measure how well a survey is classified, or how well a model guards recorded trips.

Given a survey, it trains on 70% of the points and tests on the rest, and prints the paper's figures
for the paper's method and for the default one. With --model, it runs the alarm over recordings
whose region column says where the package was, and prints false alarms, missed exits and delays.

Example:
    rssi-guard evaluate data/survey.csv --out plots
    rssi-guard evaluate trip.csv --model model.npz
    rssi-guard evaluate data/shipments.csv --model model.npz --truth data/episodes.csv
"""

import argparse
from pathlib import Path

from rssi_common.errors import UserError, needs_extra
from rssi_common.storage import write_atomic
from rssi_guard.options import add_filter_arguments, check_new, number

FILES = ('epochs.png', 'confusion.png', 'epochs.csv')


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('readings', type=Path, metavar='READINGS', help='a survey or recordings')
    survey = parser.add_argument_group('for a survey')
    add = survey.add_argument
    add('--out', type=Path, metavar='FOLDER', help=f'also write {", ".join(FILES)} there')
    add('--force', action='store_true', help='replace those files if they are there')
    add('--splits', type=number(int, 1, 1000), default=5, help='default: %(default)s')
    add('--epochs', type=number(int, 1, 10_000), default=300, help='default: %(default)s')
    add('--seed', type=number(int, 0, 2**62), default=0, help='default: %(default)s')
    add_filter_arguments(survey)
    add = parser.add_argument_group('for recordings').add_argument
    add('--model', type=Path, metavar='MODEL', help='from `rssi-guard train`')
    add('--truth', type=Path, metavar='EPISODES', help="`simulate`'s truth, in place of regions")


def run(args: argparse.Namespace) -> None:
    if args.truth and not args.model:
        raise UserError('--truth needs --model')
    if args.out and args.model:
        raise UserError("--out is for a survey's plots; the figures of --model are all printed")
    print(_recordings(args) if args.model else _survey(args), end='')


def _recordings(args: argparse.Namespace) -> str:
    from movement_detector.model import load_model
    from rssi_guard.evaluation.alarm_report import alarm_report
    from rssi_guard.evaluation.recordings import score_labelled, score_with_truth

    model = load_model(args.model)
    if args.truth:
        return alarm_report(score_with_truth(model, args.readings, args.truth))
    return alarm_report(score_labelled(model, args.readings))


def _survey(args: argparse.Namespace) -> str:
    from movement_detector.training.survey import SurveyError
    from rssi_common.readings import read_readings

    paths = [args.out / name for name in FILES] if args.out else []
    for path in paths:
        check_new(path, args.force, inputs=[args.readings])
    survey = read_readings(args.readings, labelled=True)
    with needs_extra('train'):
        from rssi_guard.evaluation import plots, survey_report, surveys
    settings = surveys.EvaluationSettings(
        args.splits, args.seed, args.epochs, args.window, args.sigmas
    )
    try:
        first = surveys.Split(survey, settings, 0)
        curves, results = surveys.learning_curves(first), surveys.compare(survey, settings)
    except SurveyError as error:
        raise UserError(f'{args.readings}: {error}') from None
    if paths:
        write_atomic(paths[0], plots.plot_curves(curves))
        confusions = survey_report.final_confusions(curves, results)
        write_atomic(paths[1], plots.plot_confusions(confusions))
        write_atomic(paths[2], survey_report.curves_csv(curves))
    return survey_report.survey_report(first, curves, results)
