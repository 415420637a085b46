"""Check the set-up of this computer and of a vehicle, and say what to correct.

It changes nothing, and may run beside the nodes. The exit code is 1 if there is a problem, and 0
if there are only warnings.

Example:
    rssi-guard doctor
    rssi-guard doctor vehicle.yaml
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from rssi_common.errors import UserError, explain
from rssi_guard.doctor.finding import CheckStatus, Diagnosis, problem
from rssi_guard.options import add_namespace

Check = Callable[[], Iterable[Diagnosis]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'vehicle',
        nargs='?',
        type=Path,
        metavar='VEHICLE',
        help='the vehicle file; without one, only the computer is checked',
    )
    add_namespace(parser)


def run(args: argparse.Namespace) -> int:
    statuses = set()
    for subject, check in _checks(args).items():
        for finding in _findings(check):
            statuses.add(finding.status)
            print(f'{finding.status.value:8} {subject:10} {finding.text}', flush=True)
            if finding.advice:
                print(f'{"":19} -> {finding.advice}')
    return int(CheckStatus.PROBLEM in statuses)


def _checks(args: argparse.Namespace) -> dict[str, Check]:
    from rssi_common.vehicle import load_vehicle
    from rssi_guard.doctor import access_point, computer, connections, files

    checks: dict[str, Check] = {
        'ROS': computer.check_ros,
        'training': computer.check_training,
        'clock': computer.check_clock,
    }
    if not args.vehicle:
        return checks
    vehicle = load_vehicle(args.vehicle)
    of_vehicle: dict[str, Callable[..., Iterable[Diagnosis]]] = {
        'vehicle': files.check_vehicle,
        'model': files.check_model,
        'keys': files.check_keys,
        'operators': files.check_operators,
        'ports': partial(connections.check_ports, namespace=args.namespace),
        'Wi-Fi': access_point.check_access_point,
        'outputs': connections.check_outputs,
        'disk': computer.check_disk,
    }
    return checks | {subject: partial(check, vehicle) for subject, check in of_vehicle.items()}


def _findings(check: Check) -> Iterator[Diagnosis]:
    try:
        yield from check()
    except (UserError, OSError) as error:
        yield problem(explain(error), 'Correct this, and check again.')
