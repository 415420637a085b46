"""Say which tag is on a package.

If another package has that tag, the two exchange their tags.

Example:
    rssi-guard pair drum-7 tag3 --operator driver
    rssi-guard pair sample-2 --untagged --operator driver
"""

import argparse

from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('package', metavar='PACKAGE', help='as the manifest names it')
    add('tag', nargs='?', default='', metavar='TAG', help='default: the only spare that is on')
    add('--untagged', action='store_true', help='it travels without a tag, and is not guarded')
    add('--force', action='store_true', help='even if the tag is silent')
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    return operator_request.send(
        args,
        'pair_tag',
        package=args.package,
        tag=args.tag,
        untagged=args.untagged,
        force=args.force,
    )
