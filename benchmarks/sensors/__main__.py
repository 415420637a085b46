"""Print the simulated figures of the sensor nodes, and fail if one is past what it must be."""

import argparse
import sys

from benchmarks.sensors import dose, route

PARTS = {'route': route.rows, 'dose': dose.rows}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--only', choices=PARTS, help='run one part')
    only, failed = parser.parse_args().only, False
    print('| Simulated | Measured | Must | Aim |\n|---|---|---|---|')
    for part in [only] if only else PARTS:
        for row in PARTS[part]():
            values = row.measured, row.must, row.aim
            cells = ['' if value is None else f'{value:.3g} {row.unit}'.strip() for value in values]
            print('|', ' | '.join([row.what + ' **FAILED**' * row.fails, *cells]), '|', flush=True)
            failed |= row.fails
    return failed


if __name__ == '__main__':
    sys.exit(main())
