"""Write a proof of delivery for each consignee of a shipment, as printable HTML pages.

A page has that consignee's packages, and nothing about the others. The shipment is the newest,
unless you name one. Earlier proofs of the same name are replaced.

Example:
    rssi-guard proof data --out proofs
    rssi-guard proof data --consignee "City Hospital" --out hospital.html
"""

import argparse
import re
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.yaml_file import suggest
from rssi_records.bags.arguments import add_recording_arguments
from rssi_records.report import output

_MAX_NAME_BYTES = 100  # of each of the two parts of a file's name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_arguments(parser)
    parser.add_argument(
        '--out', type=Path, required=True, metavar='PATH', help='a folder, or one .html page'
    )
    parser.add_argument('--shipment', metavar='NAME', help='its name or id')
    parser.add_argument('--consignee', metavar='NAME', help='only this one')
    output.add_time_zone_argument(parser)


def run(args: argparse.Namespace) -> None:
    from rssi_records.bags.recording import Recording
    from rssi_records.report.proof import as_proof, by_consignee
    from rssi_records.report.rendering import page_start
    from rssi_records.report.sources import read_report, temporary_database

    is_page = re.fullmatch(r'\.[A-Za-z]{3,4}', args.out.suffix) and not args.out.is_dir()
    if is_page:
        output.check_page_name(args.out)
    with temporary_database() as database:
        recording = Recording(args.recording, args.namespace)
        report = read_report(recording, database, args.shipment, last=True, signals=False)
        report.zone = args.time_zone
        (shipment,) = database.shipments()
        groups = by_consignee(shipment)
        if not groups:
            raise UserError(f'shipment "{shipment.title}" has no consignee, stop or delivery')
        paths = _paths(args, list(groups), shipment.title, shipment.id)
        if is_page and len(paths) > 1:
            raise UserError('there are several consignees. Give --consignee, or a folder as --out')
        paths = dict.fromkeys(paths, args.out) if is_page else paths
        for path in paths.values():
            output.check_replaceable(path, page_start('proof'), 'proof of delivery')
        for name, path in paths.items():
            output.write_text(path, as_proof(report, shipment, name, groups[name]))


def _paths(args: argparse.Namespace, names: list[str], *shipment: str) -> dict[str, Path]:
    """Return the file of each chosen consignee. No two share one, in any letter case."""
    paths, taken = dict[str, Path](), set[str]()
    for name in names:
        stem = f'{_file_name(" ".join(dict.fromkeys(shipment)))}_{_file_name(name)}'
        while stem.casefold() in taken:
            stem += '+'
        taken.add(stem.casefold())
        if args.consignee is None or args.consignee.casefold() == name.casefold():
            paths[name] = args.out / f'{stem}.html'
    if not paths:
        raise UserError(
            f'there is no consignee "{args.consignee}". {suggest(args.consignee, names)}'
        )
    return paths


def _file_name(text: str) -> str:
    name = '-'.join(re.findall(r'[^\W_]+', text)) or 'unnamed'
    return name.encode()[:_MAX_NAME_BYTES].decode(errors='ignore')
