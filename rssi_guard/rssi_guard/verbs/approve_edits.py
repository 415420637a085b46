"""Put into use the edits that wait for an operator, and journal them under the operator's name.

While packages are in custody, an edit that could weaken guarding waits: another seal, key or model,
or a change to the siren, for example. `rssi-guard status` lists these edits. Read them first.

Example:
    rssi-guard approve-edits --operator driver --reason "new seal after the inspection"
"""

import argparse

from rssi_guard import operating


def add_arguments(parser: argparse.ArgumentParser) -> None:
    operating.add_reason(parser)
    operating.add_request_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return operating.request(args, 'approve_edits', reason=args.reason)
