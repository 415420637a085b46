"""An operator's request to a running vehicle: its arguments, its credential and its response."""

import argparse
import getpass
import json
import sys
from contextlib import suppress

from movement_detector.settings import MAX_RELEASE_S
from rssi_common.errors import UserError
from rssi_guard.options import add_namespace, number

EXIT_REFUSED = 1


def add_operator(parser: argparse.ArgumentParser) -> None:
    """Add `--operator` and `--namespace`, which `send` needs."""
    parser.add_argument(
        '--operator',
        required=True,
        help='who is asking; the secret is asked for, or read from standard input',
    )
    add_namespace(parser)


def add_packages(parser: argparse.ArgumentParser) -> None:
    """Add the names of one or more packages."""
    parser.add_argument('packages', nargs='+', metavar='PACKAGE', help='as the manifest names them')


def add_reason(parser: argparse.ArgumentParser) -> None:
    """Add `--reason`."""
    parser.add_argument('--reason', default='', help='for the journal')


def add_minutes(parser: argparse.ArgumentParser) -> None:
    """Add `--minutes`, the length of a release."""
    parser.add_argument(
        '--minutes',
        type=number(float, 0.01, MAX_RELEASE_S // 60),
        default=0.0,
        help="how long it lasts (default: the vehicle file's setting)",
    )


def read_secret(prompt: str) -> str:
    """Read a secret from the terminal or standard input. Any user could read an argument."""
    secret = ''
    with suppress(EOFError):
        if sys.stdin:
            secret = getpass.getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline()
    if not secret.strip():
        raise UserError('no secret was given: type it, or send it on standard input')
    return secret.rstrip('\r\n')


def send(args: argparse.Namespace, service: str, **fields: object) -> int:
    """Call one of the detector's services, print its response, and return the exit code."""
    from rssi_guard.ros.services import call_detector

    secret = read_secret(f'Secret of {args.operator}: ')
    try:
        json.dumps([args.operator, secret, fields], ensure_ascii=False, default=vars).encode()
    except UnicodeEncodeError:
        raise UserError('a name, the secret or the reason is not valid UTF-8') from None
    result = call_detector(args.namespace, service, args.operator, secret, fields)
    reasons = [f'  - {reason}' for reason in result.not_ready]
    print(result.message, *reasons, sep='\n', file=sys.stdout if result.success else sys.stderr)
    return 0 if result.success else EXIT_REFUSED
