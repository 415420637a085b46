"""Hand packages over to a receiver.

A package that has left the box is delivered at once. One that is still inside has a warning until
it leaves. For a package that is delivered already, this corrects the receiver's name.

Example:
    rssi-guard hand-over --receiver "A. Receiver" --operator driver
    rssi-guard hand-over drum-7 --receiver "A. Receiver" --tag-removed --operator driver
"""

import argparse

from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('packages', nargs='*', metavar='PACKAGE', help='default: those of the current stop')
    add('--receiver', required=True, help='the name of the person who takes them')
    add('--tag-removed', action='store_true', help='their tags were taken off and kept')
    add('--force', action='store_true', help='even a package that is for another stop')
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    fields = 'packages', 'receiver', 'tag_removed', 'force', 'reason'
    return operator_request.send(args, 'hand_over', **{name: vars(args)[name] for name in fields})
