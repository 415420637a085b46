"""Write a new vehicle file, and say what to do next.

With --simulated the vehicle needs no boards and no survey: it is ready for `run` and `play`.

Example:
    rssi-guard init truck7/vehicle.yaml --name "Truck 7" --box 6 2.4 2.3 1
    rssi-guard init trial/vehicle.yaml --simulated
"""

import argparse
import os
import shlex
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.readings import MAX_ANCHORS
from rssi_common.vehicle import MAX_TAGS, Box, parse_vehicle
from rssi_guard.options import number
from rssi_sim import DEMO_MODELS, RECOMMENDED_ANCHORS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        'vehicle',
        type=Path,
        nargs='?',
        default=Path(),
        help='the file to write, or its folder (default: vehicle.yaml)',
    )
    add('--name', default='Truck', help='what people call the vehicle')
    add(
        '--box',
        type=number(float, 0, 30),
        nargs=4,
        default=(),
        metavar=('LENGTH', 'WIDTH', 'HEIGHT', 'FLOOR'),
        help="the cargo box and its floor's height, in metres",
    )
    anchors = parser.add_mutually_exclusive_group().add_argument
    anchors(
        '--anchors',
        type=number(int, 1, MAX_ANCHORS),
        default=RECOMMENDED_ANCHORS,
        help='how many (default: 10: six inside, two on the outer walls and two under the sill)',
    )
    anchors('--model', type=Path, help='use this model, and take the anchors from it')
    add('--simulated', action='store_true', help='give it simulated boards, on this computer only')
    add(
        '--tags',
        type=number(int, 0, MAX_TAGS),
        help='list this many tags, each on a package (default: 1 if simulated)',
    )


def run(args: argparse.Namespace) -> None:
    from movement_detector.model import load_model
    from rssi_common import keys
    from rssi_common.last_good import copy_of, custody_marker, load_copy
    from rssi_common.secret_file import changing_secrets
    from rssi_common.storage import write_atomic
    from rssi_guard.provisioning.template import vehicle_text
    from rssi_sim.rig import write_simulated_keys

    is_folder = args.vehicle.is_dir() or not args.vehicle.suffix
    path = args.vehicle / 'vehicle.yaml' if is_folder else args.vehicle
    anchors = [f'ap{n}' for n in range(1, args.anchors + 1)]
    model = 'model.npz'
    if args.model:
        anchors = list(load_model(args.model).anchors)
        model = os.path.relpath(args.model.resolve(), path.resolve().parent)
    elif args.simulated and args.anchors not in DEMO_MODELS:
        raise UserError('the shipped models are for 9 or 10 anchors. For others, give --model')
    tags = int(args.simulated) if args.tags is None else args.tags
    text = vehicle_text(args.name, model, Box(*args.box), anchors, tags, simulated=args.simulated)
    vehicle = parse_vehicle(path, text.encode())

    copies_model = args.simulated and not args.model
    owned = [path, vehicle.keys_path / keys.FILE_NAME, *[vehicle.model_path] * copies_model]
    with changing_secrets(vehicle.keys_path):  # or two commands could both find the folder free
        for taken in filter(Path.exists, owned):
            raise UserError(f'{taken} exists. Give each vehicle a folder of its own')
        if (copy := load_copy(path)) and custody_marker(copy).exists():
            raise UserError(f'{path} has packages in custody. Restore it from {copy_of(path)}')
        write_atomic(path, text.encode())
    keys.create_wifi_password(vehicle.keys_path)
    if copies_model:
        write_atomic(vehicle.model_path, DEMO_MODELS[args.anchors].read_bytes())
    file = shlex.quote(str(path))
    if args.simulated:
        write_simulated_keys(vehicle)
        print(f'Wrote {path}. Start its nodes:\n  rssi-guard run {file}')
        print(f'Then, in another terminal:\n  rssi-guard play --vehicle {file} --shipment walk_out')
    else:
        print(
            f'Wrote {path}. Plug in an ESP32. If it is new, add --image FILE (docs/hardware.md) to:'
        )
        print(f'  rssi-guard provision {file} --anchor {shlex.quote(anchors[0])}')
