"""Play a readings file or a simulated shipment through TCP into live nodes, in real time.

Each point gets a simulated tag, and all start together. What the nodes raise is printed as
`detect` prints it, up to each point's last row; after that its tag is silent, and the nodes say so.
With --vehicle, the nodes are those that you have started. Otherwise it starts its own nodes, which
arm each package after 15 s, as `detect` does. Radios give whole dBm, so readings are rounded.

Example:
    rssi-guard play tracks.csv --model model.npz
    rssi-guard play --shipment walk_out --vehicle trial/vehicle.yaml
"""

import argparse
import signal
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from rssi_common.errors import UserError
from rssi_common.ros.dds import HIGHEST_DOMAIN
from rssi_guard.options import add_namespace, number

if TYPE_CHECKING:
    from rssi_common.readings import Readings
    from rssi_sim.player import Track

MAX_POINTS = 250
LEAD_IN_S = 30  # of a simulated theft: time enough to arm before the package is lifted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    source = parser.add_mutually_exclusive_group(required=True).add_argument
    source('readings', type=Path, nargs='?', metavar='READINGS', help='a timed readings file')
    source('--shipment', metavar='KIND', help='simulate one instead, such as walk_out or driving')
    nodes = parser.add_mutually_exclusive_group().add_argument
    nodes('--model', type=Path, help="start nodes with this model (default: the demo's)")
    nodes('--vehicle', type=Path, help='a running vehicle from `init --simulated`')
    add('--point', action='append', default=[], help='play only this point; may be repeated')
    add('--seed', type=number(int, 0, 2**63), default=0, help='of the simulated shipment')
    add_namespace(parser)
    add('--domain', type=number(int, 0, HIGHEST_DOMAIN), help='their ROS domain')


def run(args: argparse.Namespace) -> None:
    from movement_detector.model import load_model
    from rssi_common.vehicle import load_vehicle
    from rssi_guard.onset_csv import print_onsets
    from rssi_guard.ros import playback
    from rssi_sim import DEMO_MODEL

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that our nodes end with us
    if args.vehicle:
        vehicle = load_vehicle(args.vehicle)
        tracks = _tracks(args, tuple(vehicle.anchors), len(vehicle.tags))
        onsets = playback.play_into(args.vehicle, tracks, args.namespace, args.domain)
    else:
        model = args.model or DEMO_MODEL
        anchors = load_model(model).anchors
        tracks = _tracks(args, anchors, MAX_POINTS)
        onsets = playback.play_into_new_nodes(model, anchors, tracks, args.namespace, args.domain)
    with closing(onsets):
        print_onsets(onsets, decimals=2, flush=True)


def _tracks(args: argparse.Namespace, anchors: Sequence[str], most: int) -> list['Track']:
    from rssi_common.readings import stream_readings
    from rssi_sim.player import Unplayable, collect_tracks

    if args.readings:
        blocks = stream_readings(args.readings, anchors, timed=True)
    else:
        blocks = iter([_simulate(args.shipment, anchors, args.seed)])
    try:
        return collect_tracks(blocks, args.point, most)
    except Unplayable as problem:
        raise UserError(f'{args.readings or args.shipment}: {problem}') from None


def _simulate(kind: str, anchors: Sequence[str], seed: int) -> 'Readings':
    import numpy as np

    from rssi_sim import generate
    from rssi_sim.suites import KINDS
    from rssi_sim.truck import LAYOUTS, Truck, anchor_names

    if kind not in KINDS:
        raise UserError(f'--shipment must be one of {", ".join(KINDS)}')
    if tuple(anchors) not in map(anchor_names, LAYOUTS):
        raise UserError('a simulated shipment needs the anchors ap1 to ap6, ap9 or ap10, in order')
    shipment = generate.play(
        KINDS[kind], np.random.default_rng(seed), Truck('A'), len(anchors), kind
    )
    readings, truth = shipment.readings, shipment.truth
    if truth.theft_s is None:
        return readings
    first_s = max(0, (truth.earliest_s or truth.theft_s) - LEAD_IN_S)
    print(f'Playing from {first_s:.1f} s. The theft is at {truth.theft_s:g} s.', file=sys.stderr)
    return readings.take(readings.time_s >= first_s)
