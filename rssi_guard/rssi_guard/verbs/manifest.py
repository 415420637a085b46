"""Print or change the packages that a vehicle file lists.

This needs no operator, and the nodes need not run. `rssi-guard load` does the same without the
file. A running vehicle uses the change at once. A package in custody stays guarded, with its
current tag, until an operator acts; until then the vehicle is not secure. A table with no rows is
an empty truck. A new --shipment without a table drops the packages that are delivered or missing.

Example:
    rssi-guard manifest truck/vehicle.yaml --shipment 2027-014 --table consignment.csv
    rssi-guard manifest truck/vehicle.yaml --add drum-7 tag3 --description "UN2915"
"""

import argparse
import csv
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from rssi_common.errors import UserError
from rssi_common.shipment import Package, check_name
from rssi_common.spreadsheet import as_text
from rssi_common.vehicle import Vehicle, editing, load_vehicle
from rssi_common.yaml_file import suggest
from rssi_guard.consignment_options import add_consignment_options, read_with_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('vehicle', type=Path, metavar='VEHICLE', help='the vehicle file')
    parser.add_argument('--shipment', help='the name or number of the shipment')
    parser.add_argument('--table', type=Path, help='replace the packages with a consignment')
    parser.add_argument('--add', nargs=2, metavar=('PACKAGE', 'TAG'), help='list one package')
    parser.add_argument('--description', default='', help='of the package that --add lists')
    parser.add_argument('--remove', nargs='+', default=[], metavar='PACKAGE', help='unlist these')
    add_consignment_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.description and not args.add:
        raise UserError('--description goes with --add')
    if args.shipment is not None or args.table or args.add or args.remove:
        _edit(args)
    _print(list(load_vehicle(args.vehicle).packages.values()))


def _print(packages: Sequence[Package]) -> None:
    """Print a table that has a column for everything that is known of any package."""
    rows = [{'package': p.name, **_file_entry(p), **p.other} for p in packages]
    columns = dict.fromkeys(['package', 'tag', 'description', *(k for row in rows for k in row)])
    names = [name for name in columns if name not in ('other', 'activity_bq')]
    table = csv.writer(sys.stdout, lineterminator='\n')
    table.writerow(map(as_text, names))
    table.writerows([as_text(str(row.get(name, ''))) for name in names] for row in rows)


def _edit(args: argparse.Namespace) -> None:
    from rssi_bringup.processes import wanted_nodes
    from rssi_guard import manifest_check

    table = _in_order_of_stops(args) if args.table else None
    with editing(args.vehicle) as document:
        vehicle = load_vehicle(args.vehicle)
        wanted_nodes(vehicle)  # a file with an error in any section would not start the nodes
        saved, removed = manifest_check.read_saved(args.vehicle), list(args.remove)
        name = vehicle.shipment if args.shipment is None else _normalise(args.shipment)
        is_new = name != vehicle.shipment or (
            (args.shipment is not None or table is not None) and manifest_check.has_ended(saved)
        )
        if is_new:
            document['shipment'] = name
            _note_time(document)
            if table is None:
                closed = manifest_check.closed_packages(saved.packages)
                removed += [name for name in closed if name in vehicle.packages]
        packages = _new_packages(vehicle, table, removed, args)
        notes = manifest_check.rename_missing(saved.packages, packages) if is_new else []
        tags = {name: package.tag for name, package in packages.items()}
        notes += manifest_check.check_against_custody(saved.packages, tags, vehicle.packages)
        entries = {name: _file_entry(package) for name, package in packages.items()}
        if table is not None or not vehicle.packages:
            document['packages'] = entries
        else:
            _update_entries(document['packages'], entries, removed)
    for note in notes:
        print(note, file=sys.stderr)


def _in_order_of_stops(args: argparse.Namespace) -> list[Package]:
    """Read the table. A vehicle file has its stops in the order of its packages."""
    shipment = read_with_options(args.table, args)
    places = {stop.name: place for place, stop in enumerate(shipment.stops)}
    return sorted(shipment.packages, key=lambda package: places.get(package.stop, len(places)))


def _note_time(document: Any) -> None:
    """Mark the shipment as a new one, whatever its name."""
    document.pop('shipment_entered', None)
    now = datetime.now(timezone.utc).isoformat()
    document.insert(list(document).index('shipment'), 'shipment_entered', now)


def _file_entry(package: Package) -> dict[str, Any]:
    return {key: value for key, value in package.as_dict().items() if key != 'name'}


def _update_entries(entries: Any, packages: dict[str, dict[str, Any]], removed: list[str]) -> None:
    """Remove and add entries. The others stay as they were typed, with their comments."""
    for name in set(removed):
        del entries[name]
    for name, entry in packages.items():
        entries.setdefault(name, entry)


def _normalise(text: str) -> str:
    """Spell a name as an operator will type it: single spaces, and accents composed."""
    return unicodedata.normalize('NFC', ' '.join(text.split()))


def _new_packages(
    vehicle: Vehicle, table: list[Package] | None, removed: list[str], args: argparse.Namespace
) -> dict[str, Package]:
    rows = list(vehicle.packages.values()) if table is None else table
    for name in removed:
        if name not in (names := [row.name for row in rows]):
            raise UserError(f'no package "{name}" is listed. {suggest(name, names)}')
    rows = [row for row in rows if row.name not in removed]
    if args.add:
        name, tag, description = map(_normalise, [*args.add, args.description])
        rows.append(Package(name, tag, description))

    tags = {'': '', **{tag.casefold(): tag for tag in vehicle.tags}}
    packages: dict[str, Package] = {}
    for row in rows:
        try:
            check_name(row.name)
        except ValueError as problem:
            raise UserError(f'the name "{row.name:.40}" {problem}') from None
        if row.name in packages:
            raise UserError(f'package "{row.name}" would be listed twice')
        if row.tag.casefold() not in tags:
            hint = suggest(row.tag, vehicle.tags)
            raise UserError(f'package "{row.name}": no tag is named "{row.tag}". {hint}')
        packages[row.name] = replace(row, tag=tags[row.tag.casefold()])
    return packages
