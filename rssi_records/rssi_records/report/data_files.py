"""The report for programs, as JSON, and its timeline for spreadsheets, as CSV."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from rssi_common.causes import Level
from rssi_common.events import Event, Sighting
from rssi_common.spreadsheet import as_text
from rssi_common.stamps import iso_time
from rssi_records.report.database import ReportDatabase
from rssi_records.report.local_time import local_iso_time
from rssi_records.report.model import (
    Incident,
    Mark,
    PackageSummary,
    ShipmentSummary,
    StopSummary,
    TimelineEntry,
)
from rssi_records.report.sources import ReportContent

VERSION = 1
EVENT_COLUMNS = (
    'sequence',
    'time',
    'vehicle',
    'shipment',
    'package',
    'tag',
    'kind',
    'level',
    'cause',
    'subject',
    'operator',
    'detail',
    'duration_s',
    'latitude_deg',
    'longitude_deg',
    'last_inside',
    'last_inside_latitude_deg',
    'last_inside_longitude_deg',
    'journalled',
    'id',
    'hash',
    'edited',
    'shipment_id',
    'stop',
    'receiver',
    'alarm_id',
    'local_time',
)
# How each file starts, by which an earlier report is told from a file of the user's.
CSV_START = '\ufeffsequence,time,vehicle,'
JSON_START = '{\n "format": "rssi-guard report"'


def as_csv(report: ReportContent) -> Iterator[str]:
    """Yield a row for each event. The byte order mark tells spreadsheets that it is UTF-8."""
    yield f'\ufeff{",".join(EVENT_COLUMNS)}\r\n'
    for cells in event_rows(report):
        csv.writer(row := io.StringIO()).writerow(
            as_text(cell) if isinstance(cell, str) else cell for cell in cells
        )
        yield row.getvalue()


def event_rows(report: ReportContent) -> Iterator[list[Any]]:
    """Yield the values of `EVENT_COLUMNS` for each event."""
    for shipment in report.database.shipments():
        zone = report.zone_of(shipment)
        for entry in report.database.timeline(shipment.key):
            yield [*_event(entry).values(), local_iso_time(entry.event.stamp, zone)]


def as_json(report: ReportContent) -> Iterator[str]:
    """Yield all that the page shows, except its plots."""
    checked, database = report.verification, report.database
    # What happened between shipments is set apart, unless there is nothing else.
    apart = (
        '' in database.shown() and len(database.shown()) > 1 and not database.shipment('').packages
    )
    keys = (key for key in database.shown() if key or not apart)
    yield from _encoded(
        {
            'format': 'rssi-guard report',
            'version': VERSION,
            'missing': (_event(TimelineEntry(event)) for event in report.missing),
            'journal': {
                'verifies': bool(checked and not checked.problem),
                'problem': checked.problem if checked else 'there is no journal',
                'first_record': report.first_record,
                'records': checked.count if checked else 0,
                'hash': checked and checked.head.hash,
            },
            'notes': report.notes,
            'shipments': map(partial(_shipment, database), keys),
            'outside_shipments': _shipment(database, '') if apart else None,
        }
    )
    yield '\n'


def _encoded(value: Any, indent: str = '\n') -> Iterator[str]:
    """Yield JSON in which an iterator is a list, with a line for each item."""
    if isinstance(value, Iterator):
        members, brackets = (('', item) for item in value), '[]'
    elif isinstance(value, dict) and ('events' in value or 'shipments' in value):
        members, brackets = ((f'"{key}": ', item) for key, item in value.items()), '{}'
    else:
        yield json.dumps(value)
        return
    yield brackets[0]
    for number, (key, item) in enumerate(members):
        yield f'{"," if number else ""}{indent} {key}'
        yield from _encoded(item, f'{indent} ')
    yield indent + brackets[1]


def _shipment(database: ReportDatabase, key: str) -> dict[str, Any]:
    shipment = database.shipment(key)
    return {
        'name': shipment.name,
        'id': shipment.id,
        'vehicle': shipment.vehicle,
        'start': iso_time(shipment.start),
        'end': iso_time(shipment.end),
        'closed': shipment.closed and iso_time(shipment.closed.stamp),
        'closed_by': shipment.closed and shipment.closed.operator_name,
        'time_zone': shipment.plan.time_zone,
        'counts': shipment.counts,
        'stops': (_stop(shipment, each) for each in shipment.stops.values()),
        'packages': (package_values(database, shipment, each) for each in shipment.manifest),
        **{section.key: section.as_json() for section in shipment.sections},
        'alarms': (_alarm(shipment, each) for each in database.incidents(key, Level.ALARM)),
        'faults': map(_incident, database.incidents(key, Level.FAULT)),
        'gaps': (
            asdict(gap) | {'start': iso_time(gap.start), 'end': iso_time(gap.end)}
            for gap in database.gaps(key)
        ),
        'events': map(_entry, database.timeline(key)),
    }


def _stop(shipment: ShipmentSummary, stop: StopSummary) -> dict[str, Any]:
    packages = shipment.packages_for(stop.planned.name)
    return {
        'name': stop.planned.name,
        'due': stop.planned.due,
        'begun': stop.begun and iso_time(stop.begun.stamp),
        'ended': stop.ended and iso_time(stop.ended.stamp),
        'packages': len(packages),
        'delivered': sum(package.custody == 'delivered' for package in packages),
    }


def package_values(
    database: ReportDatabase, shipment: ShipmentSummary, package: PackageSummary
) -> dict[str, Any]:
    """Return one line of the manifest."""
    handed_over, left = package.delivery.handed_over, package.delivery.left
    return vars(package.declared) | {
        'name': package.name,
        'tag': package.tag,
        'picked_up': package.picked_up and iso_time(package.picked_up.stamp),
        'handed_over': handed_over and iso_time(handed_over.stamp),
        'handed_over_by': handed_over and handed_over.operator_name,
        'receiver': package.delivery.receiver,
        'delivered': left and iso_time(left.stamp),
        'custody': package.custody,
        **_sighting(package.last_inside),
        'alarms': len(database.incidents(shipment.key, Level.ALARM, package.name)),
        'warnings': len(database.incidents(shipment.key, Level.WARNING, package.name)),
        'rounds': shipment.signals.rounds_of(package.periods),
    }


def _alarm(shipment: ShipmentSummary, alarm: Incident) -> dict[str, Any]:
    return _incident(alarm) | {
        'carried_over': alarm.carried_over,
        'declared_false_by': alarm.declared_false and alarm.declared_false.operator_name,
        'closed_as': alarm.closed and alarm.closed.kind,
        'closed_by': alarm.closed and alarm.closed.operator_name,
        'closed_without_return': shipment.closed_without_return(alarm),
    }


def _incident(incident: Incident) -> dict[str, Any]:
    raised, acknowledged, ended = incident.raised, incident.acknowledged, incident.ended
    return {
        'sequence': raised.sequence,
        'package': raised.package,
        'cause': raised.cause,
        'subject': raised.subject,
        'raised': iso_time(raised.stamp),
        **_position(raised),
        **_sighting(raised.last_inside),
        'acknowledged': acknowledged and iso_time(acknowledged.stamp),
        'acknowledged_by': acknowledged and acknowledged.operator_name,
        'ended': ended and iso_time(ended.stamp),
    }


def _entry(entry: TimelineEntry) -> dict[str, Any]:
    if not (other := entry.journal_version):
        return _event(entry)
    return _event(entry) | {'journal_version': _event(TimelineEntry(other, entry.mark))}


def _event(entry: TimelineEntry) -> dict[str, Any]:
    event = entry.event
    values = vars(event) | {
        'time': iso_time(event.stamp),
        'level': event.level.name.lower() if event.level else '',
        'operator': event.operator_name,
        'duration_s': round(event.duration_s, 3) or None,
        'journalled': entry.mark in (None, Mark.EDITED),
        'edited': entry.mark is Mark.EDITED,
        **_position(event),
        **_sighting(event.last_inside),
    }
    return {column: values[column] for column in EVENT_COLUMNS[:-1]}


def _sighting(seen: Sighting | None) -> dict[str, Any]:
    return {'last_inside': seen and iso_time(seen.stamp), **_position(seen, 'last_inside_')}


def _position(placed: Event | Sighting | None, prefix: str = '') -> dict[str, float | None]:
    position = placed.position if placed else None
    return {
        f'{prefix}latitude_deg': position.latitude_deg if position else None,
        f'{prefix}longitude_deg': position.longitude_deg if position else None,
    }
