"""The arguments of the verbs that read a recording."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from rssi_common.errors import UserError

if TYPE_CHECKING:
    from rssi_records.bags.recording import Recording


def add_recording_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'recording',
        type=Path,
        metavar='DIR',
        help="a vehicle's data folder, one bag, or an .mcap or .db3 file",
    )
    parser.add_argument('--namespace', help='which vehicle, if the bag holds several')


def open_recording(args: argparse.Namespace) -> 'Recording':
    """Return the recording, which has at least one bag."""
    from rssi_records.bags.recording import Recording

    recording = Recording(args.recording, args.namespace)
    if not recording.sources:
        raise UserError(f"{args.recording} holds no bag. Name a vehicle's data folder, or a bag")
    return recording
