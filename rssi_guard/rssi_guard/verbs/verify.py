"""Verify a journal's hash chain, and name the first record that is edited or missing.

A chain cannot show that its end was cut off, or that all of it was rewritten. For that, pass a
head that was kept off the vehicle, such as one from the uplink. The exit code is 1 on a problem.

Example:
    rssi-guard verify truck/data
    rssi-guard verify copy/journal.jsonl
    rssi-guard verify truck-2025 truck-2026 truck/data
"""

import argparse
import re
from pathlib import Path


def _head(text: str) -> tuple[int, str]:
    if not (found := re.fullmatch(r'(\d{1,18}):([0-9a-f]{64})', text.strip().lower())):
        raise argparse.ArgumentTypeError("give a record's number, a colon and its 64-digit hash")
    return int(found[1]), found[2]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'paths',
        type=Path,
        nargs='+',
        metavar='DIR',
        help='a data folder, or a journal. Its archives may come before it, oldest first',
    )
    parser.add_argument(
        '--head', type=_head, metavar='NUMBER:HASH', help='a record that the journal must hold'
    )


def run(args: argparse.Namespace) -> int:
    from rssi_common import journal
    from rssi_common.events import Kind
    from rssi_records.bags.states import known_head

    paths = [path / journal.FILE_NAME if path.is_dir() else path for path in args.paths]
    head = journal.archived_head(paths[0])
    if head.sequence:
        print(f'{paths[0]}: records 1 to {head.sequence} are archived, and not checked here')
        if args.head and args.head[0] <= head.sequence:
            print(f'{paths[0]}: name the archive too, to check record {args.head[0]}')
            return 1
    for path in paths:
        known = journal.Head(*args.head) if args.head else known_head(path)
        start = journal.Head(head.sequence, head.hash)
        found = journal.verify_journal(path, start, known, complete=path is paths[-1])
        if found.problem or not found.count:
            print(f'{path}: {found.problem if found.count else "it holds no record of a journal"}')
            return 1
        head = found.head
        verified = '1 record verifies' if found.count == 1 else f'{found.count} records verify'
        print(f'{path}: {verified}; the head is {head.sequence}:{head.hash}')
    last = journal.parse_line(next(journal.read_backward(path, head.offset))[1])
    if not known and last and last.kind != Kind.STOPPED:
        print(f'{path}: it does not end with a stop, so its end may have been cut off')
    return 0
