"""Move the journal's old records to a new folder, with the hash chain intact.

Do it between trips, with the nodes stopped. A named shipment is never split, and records that the
uplink has not sent yet stay. `verify` and `report` read the new folder like a data folder.

Example:
    rssi-guard archive truck/data --before 2027-01-01 --out /media/usb/truck-2026
"""

import argparse
import os
import sys
from contextlib import ExitStack
from datetime import date
from pathlib import Path

from rssi_common.errors import UserError


def _date(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise argparse.ArgumentTypeError('give a date like 2027-01-31') from None


def _delivered(data: Path) -> int | None:
    """Return the number of the newest record that the uplink has delivered, if one is in use."""
    from rssi_outputs.uplink.outbox import CURSOR_FILE, load_cursor

    return load_cursor(data).sequence if (data / CURSOR_FILE).exists() else None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('data', type=Path, metavar='DIR', help='a data folder')
    parser.add_argument(
        '--before', type=_date, required=True, metavar='DATE', help='the first day to keep, in UTC'
    )
    parser.add_argument('--out', type=Path, required=True, metavar='DIR', help='the new folder')


def run(args: argparse.Namespace) -> None:
    from movement_detector.persistence.store import has_guarded_packages, known_head
    from rssi_common import journal
    from rssi_common.journal_archive import find_cut, move_records
    from rssi_common.storage import lock_folder

    path, archive = args.data / journal.FILE_NAME, args.out / journal.FILE_NAME
    if archive.exists():
        raise UserError(f'{args.out} holds a journal already. Name a new folder')
    with ExitStack() as stack:
        busy = f'{args.data}: the detector is running. Stop it first'
        stack.callback(os.close, lock_folder(args.data, busy))
        end = path.stat().st_size
        if not (saved := known_head(path)):
            raise UserError(f'{args.data} has no saved state. Run the vehicle once, and stop it')
        if has_guarded_packages(args.data):
            raise UserError('packages are in custody. Archive after they are delivered')
        delivered = _delivered(args.data)
        if delivered is not None and delivered < saved.sequence:
            print(f'The uplink has delivered up to record {delivered} only.', file=sys.stderr)
        newest = saved.sequence if delivered is None else min(saved.sequence, delivered)
        end = min(end, journal.offset_after(path, newest - 1))
        if not (cut := find_cut(path, args.before.isoformat(), end)):
            raise UserError(f'{path} has nothing to archive before {args.before}')
        head = move_records(path, cut, archive)
    print(f'Moved the records up to {head.sequence}:{head.hash} to {archive}')
