"""Approve the edits that wait for an operator. The journal records the operator's name.

While packages are in custody, an edit that could weaken guarding waits: another seal, key or model,
or a change to the siren, for example. `rssi-guard status` lists these edits. Read them first.

Example:
    rssi-guard approve-edits --operator driver --reason "new seal after the inspection"
"""

import argparse

from rssi_guard import operator_request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    operator_request.add_reason(parser)
    operator_request.add_operator(parser)


def run(args: argparse.Namespace) -> int:
    return operator_request.send(args, 'approve_edits', reason=args.reason)
