"""Show the state of a running vehicle: its shipment, stops, packages and faults.

The exit code is 0 only if all packages are aboard and guarded, 1 if not, and 2 if the detector is
not reporting.

Example:
    rssi-guard status
    rssi-guard status --namespace truck7 --json
"""

import argparse
import json
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime

from rssi_common.errors import UserError
from rssi_common.from_messages import shipment_from_message
from rssi_common.overview import Overview, PackageLine, Standing, StopLine, overview_of
from rssi_guard.markdown import markdown_table
from rssi_guard.options import add_namespace, number

SHIPMENT_WAIT_S = 1.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_namespace(parser)
    add('--json', action='store_true', help='print JSON instead of a table')
    add(
        '--wait',
        type=number(float, 1, 600),
        default=6,
        metavar='SECONDS',
        help='how long to wait for the detector (default: %(default)s)',
    )


def run(args: argparse.Namespace) -> int:
    from rssi_common.ros import topics
    from rssi_common.ros.client import Client

    with Client(args.namespace) as client:
        inbox, shipments = client.listen(topics.ALARM), client.listen(topics.SHIPMENT)
        try:  # the first state is a latched one, which DDS sends even if the detector hangs
            state = inbox.wait_for(lambda each: each is not inbox.messages[0], args.wait)
        except TimeoutError:
            raise UserError(
                f'no detector is reporting in namespace {client.namespace}, so nothing is known '
                'of the packages. Is `rssi-guard run` running, in this ROS_DOMAIN_ID?'
            ) from None
        with suppress(TimeoutError):
            shipments.wait_for(lambda each: each.id == state.shipment_id, SHIPMENT_WAIT_S)
    shipment = shipment_from_message(shipments.latest) if shipments.latest else None
    overview = overview_of(state, shipment)
    print(json.dumps(asdict(overview), indent=1) if args.json else _text(overview))
    return int(overview.standing is not Standing.SECURE)


def _text(overview: Overview) -> str:
    title = ', '.join(filter(None, [overview.vehicle, overview.shipment]))
    lines = [f'{overview.headline.upper()} ({title})', *overview.summary, '']
    lines += _shipment_lines(overview)
    if overview.stops:
        header = ['Stop', 'Due', 'State', 'Delivered', 'Packages']
        lines += [markdown_table(header, map(_stop_row, overview.stops)).rstrip(), '']
    header = ['Package', 'Tag', 'Standing', 'State', 'Region', 'Battery', 'Last inside']
    if overview.packages:
        lines.append(markdown_table(header, map(_row, overview.packages)))
    lines += [f'{line.name}: {line.advice}.' for line in overview.packages if line.advice]
    lines += [f'{name.capitalize()}: {summary}.' for name, summary in overview.sensors.items()]
    lines += [f'Waits for `rssi-guard approve-edits`: {edit}.' for edit in overview.pending_edits]
    faults = [('', fault) for fault in overview.faults]
    faults += [(f'{line.name}: ', fault) for line in overview.packages for fault in line.faults]
    lines += [f'Fault: {whose}{fault.text}. {fault.detail}' for whose, fault in faults]
    return '\n'.join(lines).rstrip()


def _shipment_lines(overview: Overview) -> list[str]:
    if not overview.shipment_id:
        return []
    state = 'open' if overview.shipment_open else 'closed'
    on_duty = f' {overview.on_duty} is on duty.' * bool(overview.shipment_open and overview.on_duty)
    counts = ', '.join(f'{n} {custody.replace("_", " ")}' for custody, n in overview.counts.items())
    return [f'Shipment {overview.shipment_id} is {state}: {counts or "no packages"}.{on_duty}', '']


def _stop_row(stop: StopLine) -> list[str]:
    delivered = f'{stop.delivered} of {len(stop.packages)}'
    return [stop.name, stop.due, stop.state, delivered, ', '.join(stop.packages)]


def _row(line: PackageLine) -> list[str]:
    seen = line.last_inside_s and datetime.fromtimestamp(line.last_inside_s).astimezone()
    return [
        line.name,
        line.tag,
        line.standing.value,
        line.text,
        line.region or 'unknown',
        'unknown' if line.battery_v is None else f'{line.battery_v:.2f} V',
        f'{seen:%Y-%m-%d %H:%M:%S %Z}' if seen else 'never',
    ]
