"""The report for programs, as JSON, and its timeline for spreadsheets, as CSV."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from movement_detector.events import Event, Sighting
from rssi_common.causes import Level
from rssi_common.spreadsheet import as_text
from rssi_common.stamps import iso_time
from rssi_guard.report.incidents import Incident
from rssi_guard.report.shipments import Package, Shipment
from rssi_guard.report.sources import Sources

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
)
# How each file starts, by which an earlier report is told from a file of the user's.
CSV_START = '\ufeffsequence,time,vehicle,'
JSON_START = '{\n "format": "rssi-guard report"'


def as_csv(sources: Sources, shipments: Sequence[Shipment]) -> str:
    """Return a row for each event. The byte order mark tells spreadsheets that it is UTF-8."""
    text = io.StringIO()
    text.write('\ufeff')
    writer = csv.DictWriter(text, EVENT_COLUMNS)
    writer.writeheader()
    for shipment in shipments:
        for event in shipment.events:
            row = _event(event, sources).items()
            writer.writerow({k: as_text(v) if isinstance(v, str) else v for k, v in row})
    return text.getvalue()


def as_json(sources: Sources, shipments: Sequence[Shipment]) -> str:
    """Return all that the page shows, except its plots."""
    checked = sources.verification
    report = {
        'format': 'rssi-guard report',
        'version': VERSION,
        'journal': {
            'verifies': bool(checked and not checked.problem),
            'problem': checked.problem if checked else 'there is no journal',
            'records': checked.count if checked else 0,
            'hash': checked and checked.head.hash,
        },
        'notes': sources.notes,
        'shipments': [_shipment(shipment, sources) for shipment in shipments],
    }
    return json.dumps(report, indent=1) + '\n'


def _shipment(shipment: Shipment, sources: Sources) -> dict[str, Any]:
    def incidents(level: Level) -> list[dict[str, Any]]:
        return [_incident(each) for each in shipment.incidents if each.raised.level is level]

    return {
        'name': shipment.name,
        'vehicle': shipment.vehicle,
        'start': iso_time(shipment.start),
        'end': iso_time(shipment.end),
        'packages': [_package(package, shipment) for package in shipment.packages.values()],
        'alarms': incidents(Level.ALARM),
        'faults': incidents(Level.FAULT),
        'gaps': [
            asdict(gap) | {'start': iso_time(gap.start), 'end': iso_time(gap.end)}
            for gap in shipment.gaps
        ],
        'events': [_event(event, sources) for event in shipment.events],
    }


def _package(package: Package, shipment: Shipment) -> dict[str, Any]:
    levels = [incident.raised.level for incident in package.incidents]
    return {
        'name': package.name,
        'tag': package.tag,
        'description': package.description,
        'custody': package.custody,
        **_sighting(package.last_inside),
        'alarms': levels.count(Level.ALARM),
        'warnings': levels.count(Level.WARNING),
        'rounds': shipment.signals.rounds_of(package.tag),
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


def _event(event: Event, sources: Sources) -> dict[str, Any]:
    values = vars(event) | {
        'time': iso_time(event.stamp),
        'level': event.level.name.lower() if event.level else '',
        'operator': event.operator_name,
        'duration_s': round(event.duration_s, 3) or None,
        'journalled': event.id not in sources.unjournalled,
        **_position(event),
        **_sighting(event.last_inside),
    }
    return {column: values[column] for column in EVENT_COLUMNS}


def _sighting(seen: Sighting | None) -> dict[str, Any]:
    return {'last_inside': seen and iso_time(seen.stamp), **_position(seen, 'last_inside_')}


def _position(placed: Event | Sighting | None, prefix: str = '') -> dict[str, float | None]:
    position = placed.position if placed else None
    return {
        f'{prefix}latitude_deg': position.latitude_deg if position else None,
        f'{prefix}longitude_deg': position.longitude_deg if position else None,
    }
