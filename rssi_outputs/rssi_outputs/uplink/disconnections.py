"""Detection of a broker that keeps ending the connection. It reads no clock."""

import math

HOLD_S = 15.0  # longer than a duplicate client waits before it connects again
SHORT_SESSION_S = 15.0
SHORT_SESSIONS = 3  # in a row

_DUPLICATE_ID = 'another vehicle has the same name or client id. Give each vehicle its own name'
_TRANSIENT = ('Server shutting down', 'Server busy', 'Keep alive timeout', 'Maximum connect time')


class DisconnectionMonitor:
    """Decides whether the broker's disconnections are a fault or a short outage.

    A broker ends a connection when another client connects with the same id. Not all say why.
    """

    def __init__(self) -> None:
        self._short_sessions = 0
        self._problem, self._until_s = '', -math.inf

    def problem(self, now_s: float) -> str:
        """Return what is wrong, for people. It outlasts the next connection."""
        return self._problem if now_s < self._until_s else ''

    def on_disconnect(self, reason: str, lasted_s: float, now_s: float) -> None:
        """Record the end of a connection. `reason` is MQTT's name for it, or empty."""
        short = not reason and lasted_s < SHORT_SESSION_S
        self._short_sessions = self._short_sessions + 1 if short else 0
        if reason == 'Session taken over':
            problem = f'it ended the connection ({reason}): {_DUPLICATE_ID}'
        elif reason and reason not in _TRANSIENT:
            problem = f'it ended the connection: {reason}'
        elif self._short_sessions >= SHORT_SESSIONS:
            problem = f'it keeps ending the connection, as it does when {_DUPLICATE_ID}'
        else:
            return
        self._problem, self._until_s = problem, now_s + HOLD_S

    def on_network_error(self) -> None:
        """Record a failure of the network, which explains the short sessions before it."""
        self._short_sessions = 0
