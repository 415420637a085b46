"""Packet loss between the tags and the vehicle computer, in network namespaces. It needs root.

The simulated tags use Linux's TCP, whose timeouts are shorter than those of an ESP32.
"""

import argparse
import time
from contextlib import ExitStack

from benchmarks.measure import print_table
from harness.remote_truck import TAGS, remote_truck
from rssi_common.causes import Level


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--seconds', type=float, default=600)
    parser.add_argument('--percent', type=int, nargs='+', default=[10, 20, 30, 40, 100])
    args = parser.parse_args()
    with ExitStack() as stack:
        trucks = [stack.enter_context(remote_truck(n)) for n, _ in enumerate(args.percent)]
        for truck, percent in zip(trucks, args.percent, strict=True):
            truck.lose(percent)
        start = time.monotonic()
        time.sleep(args.seconds)
        rows = []
        for truck, percent in zip(trucks, args.percent, strict=True):
            alarms = [e.steady_s for e in truck.events.messages if e.level.value == Level.ALARM]
            first = f'{alarms[0] - start:.0f} s' if alarms else 'none'
            rows.append([f'{percent}%', truck.raised(Level.WARNING), len(alarms), first])
    print(f'{TAGS} tags for {args.seconds:g} s.\n')
    print_table(['Loss each way', 'Warnings', 'Alarms', 'First alarm'], rows)


if __name__ == '__main__':
    main()
