"""What the control centre is told of the vehicle's state, and when. Time is an argument."""

import json
import math
from dataclasses import asdict
from typing import Any

from movement_detector.messages import sighting_from_message
from rssi_common.causes import Custody, Level
from rssi_common.stamps import seconds_of

VERSION = 1
STALE_S = 5.0  # without a word from the detector, nothing is known
STATE_GAP_S = 0.5  # the least between two states, to spare a mobile link
STATE_REPEAT_S = 60.0

Payload = dict[str, Any]


def encode(payload: Payload) -> bytes:
    """Return the JSON that goes to the broker."""
    return json.dumps({'version': VERSION, **payload}, separators=(',', ':')).encode()


class Bulletin:
    """`hear` may be called from any thread, and the rest from one."""

    def __init__(self, vehicle: str, heartbeat_s: float) -> None:
        self._vehicle = vehicle
        self._heartbeat_s = heartbeat_s
        self._heard: tuple[Any, float] = None, -math.inf
        self.start_afresh()

    def start_afresh(self) -> None:
        """Make both due, as for a new connection."""
        self._state_s = self._beat_s = -math.inf
        self._sent: Payload = {}
        self._looked_at: tuple[Any, bool] = None, False

    def hear(self, state: Any, now_s: float) -> None:
        """Take an AlarmState."""
        self._heard = state, now_s

    def heartbeat_due(self, now_s: float) -> Payload | None:
        """Return the heartbeat, if it is time for one."""
        if now_s - self._beat_s < self._heartbeat_s:
            return None
        self._beat_s = now_s
        state, monitoring = self._current(now_s)
        return self._summary(state, monitoring) | _progress(state)

    def state_due(self, now_s: float) -> Payload | None:
        """Return the whole state, if it has changed or is to be repeated."""
        state, monitoring = self._current(now_s)
        repeat = now_s - self._state_s >= STATE_REPEAT_S
        news = state is not self._looked_at[0] or monitoring != self._looked_at[1]
        if not (repeat or news) or now_s - self._state_s < STATE_GAP_S:
            return None
        self._looked_at = state, monitoring
        packages = state.packages if state else []
        payload = self._summary(state, monitoring) | {
            'packages': {package.name: _package(package, monitoring) for package in packages},
            **_troubles(state),
        }
        if payload == self._sent and not repeat:
            return None
        self._sent, self._state_s = payload, now_s
        seen = {package.name: _last_inside(package) for package in packages}
        return payload | _progress(state) | {'last_inside': seen}

    def _current(self, now_s: float) -> tuple[Any, bool]:
        state, heard_s = self._heard
        return state, now_s - heard_s < STALE_S

    def _summary(self, state: Any, monitoring: bool) -> Payload:
        return {
            'vehicle': self._vehicle,
            'shipment': state.shipment if state else '',
            'monitoring': monitoring,
            'secure': monitoring and state.secure,
            'level': _level(state.level.value if state else Level.UNKNOWN, monitoring),
            'sounding': bool(state and state.sounding),
        }


def _level(value: int, monitoring: bool = True) -> str:
    """A stale "normal" is unknown. A stale alarm is still an alarm."""
    return Level(value if monitoring or value != Level.NORMAL else Level.UNKNOWN).name.lower()


def _package(package: Any, monitoring: bool) -> Payload:
    return {
        'tag': package.tag,
        'custody': Custody(package.custody.value).name.lower(),
        'level': _level(package.level.value, monitoring),
        **_troubles(package),
    }


def _troubles(owner: Any) -> Payload:
    conditions = [*owner.conditions, *owner.faults] if owner else []
    return {
        'conditions': [
            {
                'level': _level(condition.level.value),
                'cause': condition.cause.name,
                'subject': condition.cause.subject,
                'since': seconds_of(condition.since),
                'present': condition.present,
                'acknowledged_by': condition.acknowledged_by,
            }
            for condition in conditions
        ]
    }


def _last_inside(package: Any) -> Payload | None:
    seen = sighting_from_message(package)
    return asdict(seen) if seen else None


def _progress(state: Any) -> Payload:
    if not state:
        return {'stamp': None, 'journal': None}
    return {
        'stamp': seconds_of(state.header.stamp),
        'journal': {'sequence': state.journal_sequence, 'hash': state.journal_hash},
    }
