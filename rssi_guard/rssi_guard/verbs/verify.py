"""Verify a journal's hash chain, and name the first record that is edited or missing.

A chain cannot show that its end was cut off, or that all of it was written anew. For that, pass a
head that was kept off the vehicle, such as one from the uplink. The exit code is 1 on a problem.

Example:
    rssi-guard verify truck/data
    rssi-guard verify copy/journal.jsonl
"""

import argparse
import re
from pathlib import Path


def _head(text: str) -> tuple[int, str]:
    if not (found := re.fullmatch(r'(\d{1,18}):([0-9a-f]{64})', text.strip().lower())):
        raise argparse.ArgumentTypeError("give a record's number, a colon and its 64-digit hash")
    return int(found[1]), found[2]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('path', type=Path, metavar='DIR', help='a data folder, or a journal')
    parser.add_argument(
        '--head', type=_head, metavar='NUMBER:HASH', help='a record that the journal must hold'
    )


def run(args: argparse.Namespace) -> int:
    from movement_detector.journal import FILE_NAME, Head, verify_journal
    from movement_detector.store import known_head

    path = args.path / FILE_NAME if args.path.is_dir() else args.path
    known = Head(*args.head) if args.head else known_head(path)
    found = verify_journal(path, known=known)
    if found.problem or not found.count:
        print(f'{path}: {found.problem if found.count else "it holds no record of a journal"}')
        return 1
    print(
        f'{path}: {found.count} records verify; the head is {found.head.sequence}:{found.head.hash}'
    )
    return 0
