"""Run a recording through the real filter and detector, and print the events as CSV.

It runs apart from the live system, and never sounds the siren or uses the uplink. At the end it
says how the events differ from the recorded ones.

Example:
    rssi-guard replay data
    rssi-guard replay data --model new.npz
"""

import argparse
import csv
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from rssi_common.errors import UserError
from rssi_common.ros.dds import live_domain
from rssi_common.spreadsheet import as_text
from rssi_common.stamps import iso_time
from rssi_guard.options import number
from rssi_records.bags.arguments import add_recording_arguments, open_recording

if TYPE_CHECKING:
    from rssi_common.events import Event
    from rssi_records.ros.replay.session import ReplayResult

COLUMNS = ('time', 'package', 'kind', 'level', 'cause', 'subject', 'operator')
MAX_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_arguments(parser)
    add = parser.add_argument
    add('--model', type=Path, help='use this model instead of the recorded one')
    add('--vehicle', type=Path, metavar='FILE', help="use this file's packages, settings and model")
    add(
        '--speed',
        type=number(float, 0.01, math.inf),
        default=math.inf,
        help='times real time (default: as fast as the nodes go)',
    )
    add('--domain', type=number(int, 0, 101), help='the ROS domain in which to watch /replay/...')
    add('--check', action='store_true', help='exit with 1 if the events are not the recorded ones')


def run(args: argparse.Namespace) -> int:
    from rssi_records.ros.replay.session import replay

    if args.domain == live_domain():
        raise UserError(f'ROS domain {args.domain} is that of the live system: choose another')
    rows = csv.writer(sys.stdout, lineterminator='\n')
    header = [COLUMNS]  # held back, so that an error comes with no output

    def show(event: 'Event') -> None:
        rows.writerows([*header, map(as_text, _row(event))])
        header.clear()
        sys.stdout.flush()

    outcome = replay(
        open_recording(args),
        show,
        speed=args.speed,
        vehicle=args.vehicle,
        model=args.model,
        domain=args.domain,
    )
    rows.writerows(header)
    print(_verdict(outcome), file=sys.stderr)
    return int(args.check and bool(outcome.only_recorded or outcome.only_replayed))


def _row(event: 'Event') -> list[str]:
    level = event.level.name.lower() if event.level else ''
    about = event.package, event.kind, level, event.cause, event.subject, event.operator_name
    return [iso_time(event.stamp) or '', *about]


def _verdict(outcome: 'ReplayResult') -> str:
    if not outcome.recorded:
        return 'The recording holds no events to compare with.'
    same = outcome.recorded - len(outcome.only_recorded)
    lines = [
        f'{same} of {outcome.recorded} recorded events came again within one round; '
        f'{len(outcome.only_replayed)} others are new.'
    ]
    for label, events in ('missing', outcome.only_recorded), ('new', outcome.only_replayed):
        lines += [f'  {label}: {" ".join(filter(None, _row(e)))}' for e in events[:MAX_LISTED]]
    return '\n'.join(lines)
