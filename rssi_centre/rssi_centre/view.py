"""What the centre's page shows, as JSON values. What needs a person comes first."""

import sqlite3
from collections import Counter
from dataclasses import asdict
from typing import Any

from rssi_centre.contacts import TITLES
from rssi_centre.escalation import Escalation
from rssi_centre.fleet import FleetMonitor
from rssi_centre.incidents import OUTCOMES, IncidentKind
from rssi_centre.payloads import ReportedCondition, parse_state
from rssi_centre.vehicle_status import Attention, VehicleStatus
from rssi_common.causes import in_words
from rssi_common.mqtt import topic_name

MAX_INCIDENTS = 50
MAX_CLOSED = 10
MAX_VEHICLES = 100
MAX_LOSSES = 20
MAX_PACKAGES = 200

_LEVELS = ('alarm', 'warning', 'unknown', 'normal')

Json = dict[str, Any]


class FleetView:
    """Builds one update of the page. Long lists are cut, with their full length beside them."""

    def __init__(self, fleet: FleetMonitor, escalation: Escalation) -> None:
        self._fleet, self._escalation = fleet, escalation

    def describe(self, search: str, opened: str, now_s: float, now: float) -> Json:
        """`search` is part of a vehicle's name or shipment, and `opened` is a vehicle's name."""
        fleet, search = self._fleet, search.casefold()
        ranked = sorted(
            (vehicle.attention(now_s, fleet.settings.silent_s), number, vehicle)
            for number, vehicle in enumerate(fleet.vehicles.values())
        )
        found = [(rank, each) for rank, _, each in ranked if not search or _matches(each, search)]
        incidents = fleet.incidents.all_open()
        chosen = fleet.vehicles.get(topic_name(opened))
        return {
            'now': now,
            'outcomes': OUTCOMES,
            'has_contacts': bool(fleet.settings.contacts),
            'counts': Counter(rank.name.lower() for rank, _, _ in ranked),
            'open': len(incidents),
            'untaken': sum(not incident['taken_by'] for incident in incidents),
            'incidents': [self._incident(each) for each in incidents[:MAX_INCIDENTS]],
            'closed': [self._incident(each) for each in fleet.incidents.last_closed(MAX_CLOSED)],
            'found': len(found),
            'vehicles': [_vehicle(rank, each, now_s) for rank, each in found[:MAX_VEHICLES]],
            'opened': chosen and self._opened(chosen),
        }

    def _incident(self, incident: sqlite3.Row) -> Json:
        incidents, number = self._fleet.incidents, incident['id']
        is_loss = incident['kind'] == IncidentKind.LOSS
        return dict(incident) | {
            'title': TITLES[IncidentKind(incident['kind'])],
            'loss_count': incidents.count_losses(number),
            'losses': [
                {'package': each.package, 'words': in_words(each.cause, each.subject)}
                | {'stamp': each.stamp}
                for each in incidents.losses(number, MAX_LOSSES)
            ],
            'notes': [dict(note) for note in incidents.notes(number)],
            'notifications': [dict(each) for each in self._escalation.notifications(number)],
            'deadlines': [
                {'name': each.name, 'at': incident['found_at'] + 60 * each.minutes}
                for each in self._fleet.settings.deadlines
                if is_loss
            ],
        }

    def _opened(self, vehicle: VehicleStatus) -> Json:
        folder = vehicle.mirror.folder.relative_to(self._fleet.settings.folder)
        journal = {'folder': str(folder), 'records': vehicle.mirror.head.sequence}
        return {'name': vehicle.name, 'journal': journal, **_packages(vehicle.state_payload)}


def _matches(vehicle: VehicleStatus, search: str) -> bool:
    shipment = vehicle.heartbeat.shipment if vehicle.heartbeat else ''
    return search in vehicle.name.casefold() or search in shipment.casefold()


def _vehicle(attention: Attention, vehicle: VehicleStatus, now_s: float) -> Json:
    heartbeat = vehicle.heartbeat
    reasons = [*heartbeat.why_not_secure, *heartbeat.faults] if heartbeat else []
    words = [in_words(reason).replace('_', ' ') for reason in dict.fromkeys(reasons)]
    return {
        'name': vehicle.name,
        'attention': attention.name.lower(),
        'reasons': [*filter(None, [*words, vehicle.mirror.problem, vehicle.rejection(now_s)])],
        'shipment': heartbeat.shipment if heartbeat else '',
        'aboard': vehicle.aboard if vehicle.state_payload else None,
        'missing': vehicle.missing,
        'position': asdict(vehicle.position) if vehicle.position else None,
        'located_at': vehicle.located_at,
        'heard_at': vehicle.heard_at,
        'behind': vehicle.mirror.behind,
    }


def _packages(state_payload: bytes) -> Json:
    if not state_payload:
        return {'packages': [], 'conditions': [], 'omitted': 0}
    state = parse_state(state_payload)
    conditions: dict[str, list[Json]] = {}
    for each in state.conditions:
        conditions.setdefault(each.package, []).append(_condition(each))
    packages = sorted(
        state.packages,
        key=lambda each: (
            each.level != 'alarm',
            each.custody != 'missing',
            each.custody == 'delivered',
            _LEVELS.index(each.level) if each.level in _LEVELS else 0,
        ),
    )
    return {
        'packages': [
            asdict(each) | {'conditions': conditions.get(each.name, [])[:MAX_LOSSES]}
            for each in packages[:MAX_PACKAGES]
        ],
        'conditions': conditions.get('', [])[:MAX_LOSSES],
        'omitted': state.omitted_packages + max(0, len(packages) - MAX_PACKAGES),
    }


def _condition(condition: ReportedCondition) -> Json:
    return {
        'level': condition.level,
        'words': in_words(condition.cause, condition.subject),
        'acknowledged_by': condition.acknowledged_by,
    }
