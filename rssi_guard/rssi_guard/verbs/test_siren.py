"""Sound the running siren for a moment, and say whether each of its outputs worked.

The siren node does it, so the test has the user and the permissions of a real alarm. Listen for the
siren too: a relay cannot say that it has switched. The exit code is 1 if an output failed.

Example:
    rssi-guard test-siren
"""

import argparse

from rssi_guard.options import add_namespace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_namespace(parser)


def run(args: argparse.Namespace) -> int:
    from rssi_common.ros.client import Client
    from rssi_common.ros.topics import TEST_SIREN

    with Client(args.namespace) as client:
        response = client.call(TEST_SIREN, TEST_SIREN.type.Request(), server='siren')
    print(response.message)
    return int(not response.success)
