"""The conversion of an AlarmState message to the members of the `state` payload."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from rssi_common.causes import Custody, Level
from rssi_common.from_messages import sighting_from_message
from rssi_common.stamps import seconds_of
from rssi_outputs.uplink.payloads import Payload
from rssi_outputs.uplink.whereabouts import whereabouts

if TYPE_CHECKING:
    from rssi_msgs import msg


def state_from_message(state: msg.AlarmState) -> Payload:
    """Return what the detector says, as JSON values."""
    faults = [*state.faults, *(fault for package in state.packages for fault in package.faults)]
    return {
        'shipment': state.shipment,
        'shipment_open': state.shipment_open,
        'secure': state.secure,
        'why_not_secure': list(state.why_not_secure),
        'level': _level(state.level),
        'sounding': state.sounding,
        'faults': sorted({fault.cause.name for fault in faults}),
        'stamp': seconds_of(state.header.stamp),
        **whereabouts(state),
        'journal': {'sequence': state.journal_sequence, 'hash': state.journal_hash},
        'packages': {package.name: _package(package) for package in state.packages},
        'conditions': _conditions(state),
        'last_inside': {package.name: _last_inside(package) for package in state.packages},
    }


def _level(level: msg.Level) -> str:
    return Level(level.value).name.lower()


def _package(package: msg.PackageState) -> Payload:
    return {
        'tag': package.tag,
        'custody': Custody(package.custody.value).name.lower(),
        'level': _level(package.level),
        'conditions': _conditions(package),
    }


def _conditions(holder: msg.AlarmState | msg.PackageState) -> list[Payload]:
    return [
        {
            'level': _level(condition.level),
            'cause': condition.cause.name,
            'subject': condition.cause.subject,
            'since': seconds_of(condition.since),
            'present': condition.present,
            'acknowledged_by': condition.acknowledged_by,
        }
        for condition in [*holder.conditions, *holder.faults]
    ]


def _last_inside(package: msg.PackageState) -> Payload | None:
    seen = sighting_from_message(package)
    return asdict(seen) if seen else None
