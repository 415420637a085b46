"""Send a test message to every contact of a control centre, and say who was reached.

The exit code is 1 if a message could not be sent. Ask each contact whether theirs has arrived.

Example:
    rssi-guard test-contacts /var/lib/rssi-guard-centre
"""

import argparse
from pathlib import Path

from rssi_common.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('folder', type=Path, metavar='DIR', help='the folder of centre.yaml')


def run(args: argparse.Namespace) -> int:
    from rssi_centre import contacts
    from rssi_centre.settings import FILE_NAME, load_centre

    chain = load_centre(args.folder).contacts
    if not chain:
        raise UserError(f'{args.folder / FILE_NAME} has no contacts, so nobody would be told')
    for contact in chain:
        contacts.check_url(contact)
    failed, after_minutes = False, 0.0
    for contact in chain:
        problem = contacts.send(contact, contacts.TEST_MESSAGE)
        when = f'after {after_minutes:g} min' if after_minutes else 'at once'
        print(f'{contact.name} (told {when}): {f"FAILED: {problem}" if problem else "sent"}')
        failed, after_minutes = failed or bool(problem), after_minutes + contact.wait_minutes
    return int(failed)
