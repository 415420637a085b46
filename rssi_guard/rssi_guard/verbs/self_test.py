"""Test the real boards of a vehicle, and say pass or fail for each check.

Stop the nodes first: this command takes the driver's place. Switch on the access point and all
boards, and put the tags inside the cargo box. Later, it asks you to hold one tag in four places.

It writes a small file with no names, keys or positions, which you can send to the maintainers.
The exit code is 1 if a check fails.

Example:
    rssi-guard self-test vehicle.yaml
    rssi-guard self-test vehicle.yaml --tag tag1 --minutes 60 --no-walk --out long.json
"""

import argparse
import os
import select
import sys
import termios
import time
from contextlib import closing
from itertools import count
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.keys import Keys, load_keys
from rssi_common.last_good import custody_marker
from rssi_common.storage import write_atomic
from rssi_common.vehicle import Vehicle, load_vehicle
from rssi_common.yaml_file import suggest
from rssi_guard.options import check_new, number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('vehicle', type=Path, help='the vehicle file')
    add(
        '--tag',
        action='append',
        metavar='NAME',
        help='a tag to test; repeat it for more. You carry the first (default: all with a key)',
    )
    add(
        '--minutes',
        type=number(float, 0.5, 60),
        default=5,
        help='how long to measure the tags at rest (default: %(default)s)',
    )
    add('--no-walk', action='store_true', help='skip the checks for which you must carry a tag')
    add('--out', type=Path, help='the file to write (default: a new self-test-NUMBER.json)')
    add('--force', action='store_true', help='replace that file if it exists')


def run(args: argparse.Namespace) -> int:
    from rssi_common.clock import steady_time
    from rssi_driver.aggregator import ScanAggregator
    from rssi_driver.registry import make_registry
    from rssi_driver.server import LinkServer
    from rssi_driver.settings import DriverSettings
    from rssi_guard.self_test.checks import Verdict, run_checks
    from rssi_guard.self_test.procedure import Procedure
    from rssi_guard.self_test.results import result_file, result_lines

    vehicle = load_vehicle(args.vehicle)
    if custody_marker(vehicle).exists():
        raise UserError('packages are in custody, and nothing guards them during a self-test')
    keys = load_keys(vehicle.keys_path)
    tags, out, walk = _tags(vehicle, keys, args.tag), args.out or _new_file(), not args.no_walk
    check_new(out, args.force, [args.vehicle])
    if not os.access(out.absolute().parent, os.W_OK):
        raise UserError(f'cannot write in {out.absolute().parent}; choose another --out')
    if walk and not sys.stdin.isatty():
        raise UserError('you must press Enter during this test. Use a terminal, or give --no-walk')
    aggregator = ScanAggregator(make_registry(vehicle, keys))
    try:
        server = LinkServer(aggregator, vehicle.settings(DriverSettings), steady_time)
    except UserError as error:
        raise UserError(f'{error}. If the nodes are running, stop them first') from None

    def poll() -> float:
        time.sleep(0.01)  # so that several rounds are read in one pass
        server.poll(0.02)
        return steady_time()

    with closing(server):
        procedure = Procedure(vehicle, aggregator, poll, _say, _enter_was_pressed)
        found = procedure.run(tags, args.minutes * 60, walk=walk)
    results = run_checks(found, walk=walk)
    print(*result_lines(found, results), sep='\n')
    write_atomic(out, result_file(found, results, vehicle.network))
    _say(f'Wrote {out}.')
    return int(any(result.verdict is Verdict.FAIL for result in results))


def _tags(vehicle: Vehicle, keys: Keys, chosen: list[str] | None) -> list[str]:
    usable = [name for name, tag in vehicle.tags.items() if name in keys.tags and not tag.plain]
    if not (usable and vehicle.anchors):
        raise UserError(f'{vehicle.path}: first add anchors and a tag with `rssi-guard provision`')
    for name in chosen or []:
        if name not in usable:
            raise UserError(f'no tag "{name}" has a key. {suggest(name, usable)}')
    return list(dict.fromkeys(chosen or usable))


def _new_file() -> Path:
    return next(path for n in count(1) if not (path := Path(f'self-test-{n}.json')).exists())


def _say(text: str) -> None:
    if sys.stdin.isatty():  # an Enter from before must not answer the next question
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    print(text, file=sys.stderr, flush=True)


def _enter_was_pressed() -> bool:
    if not select.select([sys.stdin], [], [], 0)[0]:
        return False
    if not os.read(sys.stdin.fileno(), 1024):
        raise UserError('the input ended before the self-test did')
    return True
