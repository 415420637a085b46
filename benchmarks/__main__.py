"""Run every benchmark in turn, or the named ones, and print their tables. All take over an hour."""

import argparse
import subprocess
import sys

NAMES = (
    *('detection', 'peers', 'measured', 'duty', 'commissioning', 'trips'),
    *('load', 'driver', 'week', 'faults', 'loss', 'files', 'records', 'years', 'console'),
    *('loading', 'centre', 'sensors'),
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('names', nargs='*', metavar='NAME', help=', '.join(NAMES))
    failed = []
    for name in parser.parse_args().names or NAMES:
        print(f'## {name}\n', flush=True)
        if subprocess.call([sys.executable, '-m', f'benchmarks.{name}']):
            failed.append(name)
    if failed:
        print(f'These failed: {", ".join(failed)}', file=sys.stderr)
    return bool(failed)


if __name__ == '__main__':
    sys.exit(main())
