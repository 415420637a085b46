"""Write a control centre's folder: Mosquitto with TLS, and each vehicle's account and uplink.

The first run needs --host and --vehicles, and writes centre.yaml. To add or remove a vehicle later,
edit that file and run this again without them. Passwords and the certificate are kept.

Example:
    rssi-guard centre-setup centre --host centre.example.org --vehicles "Van 1" "Van 2"
    rssi-guard centre-setup centre
"""

import argparse
from pathlib import Path

from rssi_common.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('folder', type=Path, metavar='DIR', help="the centre's folder")
    parser.add_argument('--host', help='the name or address by which vehicles reach the broker')
    parser.add_argument('--port', type=int, help="the broker's TLS port (default: 8883)")
    parser.add_argument(
        '--vehicles', nargs='+', metavar='NAME', help='the name in each vehicle file'
    )


def run(args: argparse.Namespace) -> None:
    from rssi_centre import broker_setup
    from rssi_centre.settings import FILE_NAME, BrokerSettings, load_centre
    from rssi_common.words import counted

    folder, path = args.folder, args.folder / FILE_NAME
    if path.exists() and (args.host or args.port or args.vehicles):
        raise UserError(f'{path} exists. Edit it, and run this again without options')
    if not path.exists():
        if not (args.host and args.vehicles):
            raise UserError('a new centre needs --host and --vehicles')
        port = args.port or BrokerSettings.port
        broker_setup.write_centre_file(folder, args.host, port, args.vehicles)
    settings = load_centre(folder)
    broker_setup.write_broker_files(settings)
    print(
        f'{folder} has accounts for {counted(len(settings.vehicles), "vehicle")}. Next:\n'
        f'1. Start or restart the broker: mosquitto -c {folder}/broker/mosquitto.conf\n'
        f'2. Give each vehicle its folder from {folder}/vehicles. Its uplink.yaml says how.\n'
        f'3. Enter contacts in {path}, and try them: rssi-guard test-contacts {folder}\n'
        f'4. Add an operator: rssi-guard operator {folder} --add NAME\n'
        f'5. Start or restart the centre: rssi-guard centre {folder}'
    )
