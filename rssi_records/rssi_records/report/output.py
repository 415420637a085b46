"""The files that `report`, `proof` and `notice` write, and the arguments that they share."""

import argparse
from collections.abc import Iterable
from datetime import tzinfo
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.storage import replacing
from rssi_records.report.local_time import zone_named

_NOT_PAGES = ('.csv', '.json', '.xlsx', '.xls', '.doc', '.docx', '.odt', '.txt', '.png', '.jpg')


def add_time_zone_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--time-zone', type=_zone, metavar='ZONE', help="of local times, if not the vehicle's"
    )


def _zone(name: str) -> tzinfo:
    if not (zone := zone_named(name)):
        raise argparse.ArgumentTypeError(f'"{name}" is unknown; give one such as Europe/Berlin')
    return zone


def check_page_name(path: Path) -> None:
    """Refuse a name that promises another format than HTML."""
    if path.suffix.lower() == '.pdf':
        cure = f'Give --out {path.with_suffix(".html")}, open it in a browser, and print it to PDF'
        raise UserError(f'--out {path}: the page is HTML. {cure}')
    if path.suffix.lower() in _NOT_PAGES or (path.exists() and not path.is_file()):
        raise UserError(f'--out {path} must name the page, such as page.html')


def check_replaceable(path: Path, start: str, kind: str) -> None:
    """Refuse to replace a file that does not start like an earlier one of this kind."""
    if path.exists():
        with open(path, 'rb') as file:
            if file.read(len(start.encode())) not in (start.encode(), b''):
                raise UserError(f'{path} exists and is not an earlier {kind}; choose another --out')


def write_text(path: Path, pieces: Iterable[str]) -> None:
    """Write a file that only its owner can read, and print its name."""
    with replacing(path, private=True) as file:
        # An edited journal can hold half of a surrogate pair, which is shown escaped.
        file.writelines(piece.encode(errors='backslashreplace') for piece in pieces)
    print(path)
