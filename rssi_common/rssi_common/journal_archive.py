"""Move the old part of a journal to another folder. Every line stays as it is."""

import re
from pathlib import Path

from rssi_common import journal
from rssi_common.journal import Head
from rssi_common.storage import replacing

# Parsing every line would take ten times as long.
_MEMBERS = re.compile(rb'"time": "([^"]*)".*?"shipment": "((?:[^"\\]|\\.)*)"')
_COPY_BYTES = 2**20


def find_cut(path: Path, before: str, end: int) -> int:
    """Return the byte up to which records can go: those before an ISO date and the byte `end`.

    The newest record stays, and a named shipment is not split.
    """
    date, offset, cut, shipment = before.encode(), 0, 0, b''
    for line in journal.read_lines(path, 0):
        if offset > end:
            break
        if found := _MEMBERS.search(line):
            if not shipment or found[2] != shipment:
                cut, shipment = offset, found[2]
            if found[1] >= date:
                break
        offset += len(line)
    return cut


def move_records(path: Path, cut: int, archive: Path) -> Head:
    """Move what precedes a byte to a new journal, and return its head. A crash loses nothing."""
    first, last = journal.archived_head(path), journal.head_before(path, cut)
    _copy(path, 0, cut, archive)
    if first.sequence:
        journal.write_archive_mark(archive, first)
    journal.write_archive_mark(path, last)
    _copy(path, cut, path.stat().st_size, path)
    return last


def _copy(path: Path, start: int, end: int, target: Path) -> None:
    with open(path, 'rb') as source, replacing(target, private=True) as file:
        source.seek(start)
        for offset in range(start, end, _COPY_BYTES):
            file.write(source.read(min(_COPY_BYTES, end - offset)))
