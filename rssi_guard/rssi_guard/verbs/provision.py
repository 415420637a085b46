"""Put the firmware and a new key on a board and enter it in the vehicle file, or revoke it.

With --image, it first erases the board and writes that MicroPython. It saves the key only after it
has seen the firmware run.

A running driver follows within two seconds. While packages are in custody, a new key or seal for
their tags, and a new key for an anchor, wait for `rssi-guard approve-edits`. A key that is revoked
or replaced stops working at once. With only --seal, no board needs to be plugged in.

Example:
    rssi-guard provision vehicle.yaml --anchor ap1 --image ESP32_GENERIC-v1.29.0.bin
    rssi-guard provision vehicle.yaml --tag tag1 --port /dev/ttyUSB0
    rssi-guard provision vehicle.yaml --tag tag1 --replace
    rssi-guard provision vehicle.yaml --tag tag1 --seal 40211
    rssi-guard provision vehicle.yaml --tag tag1 --revoke
"""

import argparse
import shlex
import sys
from pathlib import Path

from rssi_common.boards import ROUND_S
from rssi_common.errors import UserError
from rssi_guard.options import number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('vehicle', type=Path, help='the vehicle file')
    board = parser.add_mutually_exclusive_group(required=True).add_argument
    board('--tag', metavar='NAME', help='a tag, new or listed')
    board('--anchor', metavar='NAME', help='an anchor of the vehicle file')
    action = parser.add_mutually_exclusive_group().add_argument
    action(
        '--replace', action='store_true', help='give the name a new key; the old key stops working'
    )
    action('--revoke', action='store_true', help='delete the key of a lost board')
    action(
        '--seal',
        type=number(int, 0, 999_999_999),
        metavar='NUMBER',
        help='record that a tag has a new, closed seal loop; 0 for none',
    )
    add('--image', type=Path, metavar='FILE', help='the .bin file of MicroPython to write first')
    add('--port', default='auto', help="the board's serial port (default: the only USB one)")
    add('--mode', choices=ROUND_S, help='how a tag measures (default: beacon)')
    add('--wired', action='store_true', help='the tag stays on --port and reports through it')
    add('--no-battery', action='store_true', help='the tag has no divider to measure a battery')


def run(args: argparse.Namespace) -> None:
    from rssi_common.vehicle import load_vehicle
    from rssi_driver.wire import Role
    from rssi_guard.provisioning import enrolment
    from rssi_guard.provisioning.board import MicroPythonBoard
    from rssi_guard.provisioning.image import load_image
    from rssi_guard.provisioning.ports import only_usb_port

    _check(args)
    board = (Role.ANCHOR, args.anchor) if args.tag is None else (Role.TAG, args.tag)
    if args.revoke:
        enrolment.revoke(args.vehicle, board)
        print(f'Revoked {board[1]}. It stays listed until you replace it or delete its entry.')
    elif args.seal is not None:
        enrolment.set_seal(args.vehicle, args.tag, args.seal)
        print(f'{args.tag} has seal {args.seal}.' if args.seal else f'{args.tag} has no seal.')
        _print_approval_hint(args.vehicle)
    else:
        entry = {'mode': args.mode, 'serial': args.wired and args.port}
        request = enrolment.ProvisionRequest(
            board,
            {key: value for key, value in entry.items() if value},
            replace=args.replace,
            battery=not (args.no_battery or args.wired),
            image=args.image and load_image(args.image),
        )
        port = only_usb_port(load_vehicle(args.vehicle)) if args.port == 'auto' else args.port
        slow = ' Writing MicroPython takes about a minute.' if args.image else ''
        print(f'Provisioning {board[1]} on port {port}...{slow}', file=sys.stderr)
        firmware = enrolment.provision(args.vehicle, request, MicroPythonBoard(port))
        print(f'{board[1]} runs firmware {firmware}. Write its name on it.')
        _print_approval_hint(args.vehicle)
        _print_next_step(args.vehicle, firmware, args.image)


def _check(args: argparse.Namespace) -> None:
    for_a_new_tag = args.mode or args.wired or args.no_battery
    if args.tag is None and (for_a_new_tag or args.seal is not None):
        raise UserError('--mode, --wired, --no-battery and --seal are for tags')
    if for_a_new_tag and (args.revoke or args.seal is not None):
        raise UserError('--mode, --wired and --no-battery go with neither --revoke nor --seal')
    if args.image and (args.revoke or args.seal is not None):
        raise UserError('--image goes with neither --revoke nor --seal')
    if args.wired and not Path(args.port).is_absolute():
        raise UserError(
            '--wired needs --port, with a name from /dev/serial/by-id, which does not change'
        )


def _print_approval_hint(path: Path) -> None:
    from rssi_common.last_good import load_in_force

    if load_in_force(path).last_good:
        print(
            'Packages are in custody. If this could weaken their guarding, it waits for an '
            'operator:\n  rssi-guard approve-edits --operator NAME',
            file=sys.stderr,
        )


def _print_next_step(path: Path, firmware: str, image: Path | None) -> None:
    from rssi_common.keys import load_keys
    from rssi_common.vehicle import load_vehicle

    vehicle = load_vehicle(path)
    keys = load_keys(vehicle.keys_path)
    if firmware != vehicle.network.firmware:
        print(
            f'The other boards run {vehicle.network.firmware}, so this one will be a fault. Give '
            'them all the same, change network.firmware, and survey again.'
        )
    missing = [('--anchor', name) for name in vehicle.anchors if name not in keys.anchors]
    missing += [
        ('--tag', name)
        for name, tag in vehicle.tags.items() or [('tag1', None)]
        if name not in keys.tags and not (tag and tag.plain)
    ]
    step = ['provision', str(path), *missing[0]] if missing else ['self-test', str(path)]
    if missing and image:
        step += ['--image', str(image)]
    print(f'Next: rssi-guard {shlex.join(step)}')
