"""The content and timing of the `state` and `heartbeat` payloads. It reads no clock."""

import math
from collections.abc import Callable
from functools import cache

from rssi_common.causes import Cause
from rssi_outputs.uplink.payloads import Payload
from rssi_outputs.uplink.whereabouts import WHEREABOUTS

STALE_S = 5.0  # without a message from the detector, nothing is known
STATE_GAP_S = 0.5  # the least between two states, to save mobile data
STATE_REPEAT_S = 60.0

_ONLY_IN_STATE = ('packages', 'conditions', 'last_inside')
# A change in these alone sends no state.
_NOT_COMPARED = ('stamp', 'journal', 'last_inside', *WHEREABOUTS)


def _unknown_state() -> Payload:
    return {
        'shipment': '',
        'shipment_open': False,
        'secure': False,
        'why_not_secure': [],
        'level': 'unknown',
        'sounding': False,
        'faults': [],
        'stamp': None,
        **dict.fromkeys(WHEREABOUTS),
        'journal': None,
        'packages': {},
        'conditions': [],
        'last_inside': {},
    }


class StatusPayloads:
    """The source of both payloads. `update` may be called from any thread, the rest from one."""

    def __init__(self, vehicle: str, heartbeat_s: float) -> None:
        self._vehicle = vehicle
        self._heartbeat_s = heartbeat_s
        self._latest: tuple[Callable[[], Payload], float] = _unknown_state, -math.inf
        self.reset()

    def reset(self) -> None:
        """Make both payloads due, as for a new connection."""
        self._state_sent_s = self._heartbeat_sent_s = -math.inf
        self._sent: Payload = {}
        self._checked: tuple[object, bool] = None, False

    def update(self, describe: Callable[[], Payload], received_s: float) -> None:
        """Store the detector's state, as a function that is called only if the state is needed."""
        self._latest = cache(describe), received_s

    def heartbeat_due(self, now_s: float) -> Payload | None:
        """Return the heartbeat, if it is time for one."""
        if now_s - self._heartbeat_sent_s < self._heartbeat_s:
            return None
        self._heartbeat_sent_s = now_s
        return _without(_ONLY_IN_STATE, self._state(*self._current(now_s)))

    def state_due(self, now_s: float) -> Payload | None:
        """Return the whole state, if it has changed or is to be repeated."""
        current = self._current(now_s)
        repeat = now_s - self._state_sent_s >= STATE_REPEAT_S
        if not (repeat or current != self._checked) or now_s - self._state_sent_s < STATE_GAP_S:
            return None
        self._checked = current
        state = self._state(*current)
        compared = _without(_NOT_COMPARED, state)
        if compared == self._sent and not repeat:
            return None
        self._sent, self._state_sent_s = compared, now_s
        return state

    def _current(self, now_s: float) -> tuple[Callable[[], Payload], bool]:
        describe, received_s = self._latest
        return describe, now_s - received_s < STALE_S

    def _state(self, describe: Callable[[], Payload], monitoring: bool) -> Payload:
        state = {'vehicle': self._vehicle, 'monitoring': monitoring, **describe()}
        if monitoring:
            return state
        reasons = dict.fromkeys([Cause.MONITORING_LOST.value, *state['why_not_secure']])
        packages = {name: _outdated(package) for name, package in state['packages'].items()}
        stale = {'secure': False, 'why_not_secure': list(reasons), 'packages': packages}
        return _outdated(state) | stale


def _outdated(holder: Payload) -> Payload:
    """A stale "normal" is unknown. A stale alarm is still an alarm."""
    return holder | {'level': 'unknown'} if holder['level'] == 'normal' else holder


def _without(names: tuple[str, ...], state: Payload) -> Payload:
    return {name: value for name, value in state.items() if name not in names}
