"""Convert logs and tables that you already have into one readings file.

It reads NetAssist logs, ESP-AT +CWLAP output, Arduino scan output, tables with a column for each
anchor (such as the paper's), and long tables of time, anchor and RSSI. Each log becomes one point.

Example:
    rssi-guard import --region interior in/*.log --region rear behind/*.log --out survey.csv
    rssi-guard import walk.log --anchors ap1=TRUCK-1,ap2=TRUCK-2 --round-s 2.4 --out walk.csv
    rssi-guard import paper.csv --regions 1=interior,2=left,3=right,4=rear --out survey.csv
"""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.storage import replacing
from rssi_guard.options import check_new, number, renamings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add('files', type=Path, nargs='*', metavar='FILE', help='logs or tables')
    add('--out', type=Path, metavar='READINGS', help='where to write (default: standard output)')
    add('--force', action='store_true', help='replace that file if it is there')
    add(
        '--region',
        nargs='+',
        action='append',
        default=[],
        metavar=('NAME', 'FILE'),
        help='where these files were recorded; with no files, where the FILEs were',
    )
    add(
        '--regions',
        type=renamings,
        default=[],
        metavar='OLD=NEW,...',
        help="names for a table's regions; needed if they are numbers",
    )
    add(
        '--anchors',
        type=renamings,
        default=[],
        metavar='[NEW=]NAME,...',
        help='the anchors to keep, by name or address (default: everything that was heard)',
    )
    add(
        '--unheard',
        type=number(float, -1e6, 1e6),
        default=-200,
        metavar='NUMBER',
        help='what the files have for an anchor that was not heard, such as 100 or 0',
    )
    add(
        '--split',
        type=number(int, 1, 10**9),
        metavar='ROUNDS',
        help='start a new point after this many rounds, for a log that covers many spots',
    )
    add(
        '--round-s',
        type=number(float, 0.001, 3600),
        metavar='SECONDS',
        help="between scans in a log without times, or between an anchor's rows in a long table",
    )


def run(args: argparse.Namespace) -> None:
    from rssi_guard.importing.convert import convert
    from rssi_guard.importing.state import ImportOptions

    files = _files_and_regions(args)
    if args.out:
        check_new(args.out, args.force, inputs=[path for path, _ in files])
    options = ImportOptions(
        args.anchors, dict(args.regions), args.split, args.round_s, args.unheard
    )
    with replacing(args.out) if args.out else nullcontext(sys.stdout.buffer) as out:
        summary = convert(files, out, options)
    print(*summary.line_counts, sep='\n', file=sys.stderr)
    shares = (f'{name} {count / summary.rounds:.0%}' for name, count in summary.heard.items())
    print(f'Rounds: {summary.rounds:,}. Points: {summary.points:,}.', file=sys.stderr)
    print(f'Heard: {", ".join(shares)}.', file=sys.stderr)
    if not args.anchors:
        print('If any of these is not your anchor, list yours with --anchors.', file=sys.stderr)


def _files_and_regions(args: argparse.Namespace) -> list[tuple[Path, str]]:
    general = [name for name, *paths in args.region if not paths]
    if len(general) > bool(args.files):
        raise UserError(f'--region {general[-1]} needs its files, as in --region rear behind.log')
    files = [(path, ''.join(general)) for path in args.files]
    files += [(Path(path), name) for name, *paths in args.region for path in paths]
    if not files:
        raise UserError('name at least one file to import')
    return files
