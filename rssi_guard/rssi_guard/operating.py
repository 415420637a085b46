"""What the verbs that act on a running vehicle share: the credential, the call and its answer."""

import argparse
import getpass
import json
import sys
from contextlib import suppress
from typing import Any

from movement_detector.settings import MAX_RELEASE_S
from rssi_common.errors import UserError
from rssi_guard.options import add_namespace, number

EXIT_REFUSED = 1


def add_request_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--operator',
        required=True,
        help='who is asking; the secret is asked for, or read from standard input',
    )
    add_namespace(parser)


def add_packages(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('packages', nargs='+', metavar='PACKAGE', help='as the manifest names them')


def add_reason(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--reason', default='', help='for the journal')


def add_minutes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--minutes',
        type=number(float, 0.01, MAX_RELEASE_S // 60),
        default=0.0,
        help="how long it lasts (default: the vehicle file's setting)",
    )


def read_secret(prompt: str) -> str:
    """Never from an argument, which every user of the computer could read."""
    secret = ''
    with suppress(EOFError):
        if sys.stdin:
            secret = getpass.getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline()
    if not secret.strip():
        raise UserError('no secret was given: type it, or send it on standard input')
    return secret.rstrip('\r\n')


def request(args: argparse.Namespace, service_name: str, **fields: Any) -> int:
    """Call one of the detector's services, print its answer, and return the exit code."""
    from rssi_common.ros.client import Client
    from rssi_common.ros.topics import SERVICES
    from rssi_msgs.msg import Credential

    service = next(each for each in SERVICES if each.name == service_name)
    secret = read_secret(f'Secret of {args.operator}: ')
    try:
        json.dumps([args.operator, secret, fields], ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise UserError('a name, the secret or the reason is not valid UTF-8') from None
    credential = Credential(operator_name=args.operator, secret=secret)
    with Client(args.namespace) as client:
        answer = client.call(service, service.type.Request(credential=credential, **fields))
    findings = [f'  - {finding}' for finding in getattr(answer, 'not_ready', ())]
    print(answer.message, *findings, sep='\n', file=sys.stdout if answer.success else sys.stderr)
    return 0 if answer.success else EXIT_REFUSED
