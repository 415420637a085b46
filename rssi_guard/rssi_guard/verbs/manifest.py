"""Print or change the packages that a vehicle carries.

A running vehicle uses the change at once. A package in custody stays guarded, with its current tag,
until an operator acts; until then the vehicle is not secure. A table needs the columns package and
tag, and may have a description. A table with no rows is an empty truck. A new --shipment without a
table drops the packages that are delivered or missing.

Example:
    rssi-guard manifest truck/vehicle.yaml --shipment 2027-014 --table consignment.csv
    rssi-guard manifest truck/vehicle.yaml --add drum-7 tag3 --description "UN2915"
"""

import argparse
import csv
import sys
import unicodedata
from pathlib import Path
from typing import Any

from rssi_common.errors import UserError
from rssi_common.settings import MAX_NAME_CHARACTERS, MAX_TEXT_CHARACTERS
from rssi_common.spreadsheet import as_text
from rssi_common.vehicle import (
    MAX_TAGS,
    Vehicle,
    check_name,
    editing,
    load_vehicle,
)
from rssi_common.yaml_file import suggest

_Row = tuple[str, str, str]  # package, tag and description


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('vehicle', type=Path, metavar='VEHICLE', help='the vehicle file')
    parser.add_argument('--shipment', help='the name or number of the shipment')
    parser.add_argument('--table', type=Path, help='replace the packages with those of a CSV file')
    parser.add_argument('--add', nargs=2, metavar=('PACKAGE', 'TAG'), help='list one package')
    parser.add_argument('--description', default='', help='of the package that --add lists')
    parser.add_argument('--remove', nargs='+', default=[], metavar='PACKAGE', help='unlist these')


def run(args: argparse.Namespace) -> None:
    if args.description and not args.add:
        raise UserError('--description goes with --add')
    if args.shipment is not None or args.table or args.add or args.remove:
        _edit(args)
    vehicle = load_vehicle(args.vehicle)
    table = csv.writer(sys.stdout, lineterminator='\n')
    table.writerow(['package', 'tag', 'description'])
    for package in vehicle.packages.values():
        table.writerow(map(as_text, (package.name, package.tag, package.description)))


def _edit(args: argparse.Namespace) -> None:
    from rssi_bringup.processes import wanted_nodes
    from rssi_guard.manifest_check import check_against_custody, closed_packages, read_custody

    table = _read_table(args.table) if args.table else None
    with editing(args.vehicle) as document:
        vehicle = load_vehicle(args.vehicle)
        wanted_nodes(vehicle)  # a file with an error in any section would not start the nodes
        custody, removed = read_custody(args.vehicle), list(args.remove)
        if args.shipment is not None:
            document['shipment'] = _normalise(args.shipment)
            if table is None and document['shipment'] != vehicle.shipment:
                removed += [name for name in closed_packages(custody) if name in vehicle.packages]
        packages = _new_packages(vehicle, table, removed, args)
        notes = check_against_custody(custody, {name: p['tag'] for name, p in packages.items()})
        if table is not None or not vehicle.packages:
            document['packages'] = packages
        else:
            _update_entries(document['packages'], packages, removed)
    for note in notes:
        print(note, file=sys.stderr)


def _update_entries(entries: Any, packages: dict[str, dict[str, str]], removed: list[str]) -> None:
    """Remove and add entries. The others stay as they were typed, with their comments."""
    for name in set(removed):
        del entries[name]
    for name, entry in packages.items():
        entries.setdefault(name, entry)


def _normalise(text: str) -> str:
    """Spell a name as an operator will type it: single spaces, and accents composed."""
    return unicodedata.normalize('NFC', ' '.join(text.split()))


def _new_packages(
    vehicle: Vehicle, table: list[_Row] | None, removed: list[str], args: argparse.Namespace
) -> dict[str, dict[str, str]]:
    listed = [(each.name, each.tag, each.description) for each in vehicle.packages.values()]
    rows = listed if table is None else table
    for name in removed:
        if name not in (names := [row[0] for row in rows]):
            raise UserError(f'no package "{name}" is listed. {suggest(name, names)}')
    rows = [row for row in rows if row[0] not in removed]
    if args.add:
        rows.append(
            (_normalise(args.add[0]), _normalise(args.add[1]), _normalise(args.description))
        )

    tags = {tag.casefold(): tag for tag in vehicle.tags}
    packages: dict[str, dict[str, str]] = {}
    for name, tag, description in rows:
        try:
            check_name(name)
        except ValueError as problem:
            raise UserError(f'the name "{name:.40}" {problem}') from None
        if name in packages:
            raise UserError(f'package "{name}" would be listed twice')
        if tag.casefold() not in tags:
            raise UserError(
                f'package "{name}": no tag is named "{tag}". {suggest(tag, vehicle.tags)}'
            )
        packages[name] = {'tag': tags[tag.casefold()]}
        if description:
            packages[name]['description'] = description
    return packages


def _read_table(path: Path) -> list[_Row]:
    from rssi_common.tables.layout import Header
    from rssi_common.tables.table import open_table

    header = Header(lambda keys: {'package', 'tag'} <= set(keys), 'the columns package and tag')
    rows: list[_Row] = []
    with open_table(path, header) as table:
        name, tag = table.need('package', 'its name'), table.need('tag', 'the tag on it')
        described = table.find('description')
        for block in table.blocks(may_be_empty=True):
            names = block[name].texts(MAX_NAME_CHARACTERS, required=True)
            tags = block[tag].texts(MAX_TEXT_CHARACTERS, required=True)
            notes = [''] * len(names)
            if described is not None:
                notes = block[described].texts(MAX_TEXT_CHARACTERS)
            rows += zip(names, tags, notes, strict=True)
            if len(rows) > MAX_TAGS:
                raise UserError(f'{path}: more than the limit of {MAX_TAGS} packages')
    return rows
