"""Everything that the page shows of the vehicle. It belongs to the server's thread."""

from __future__ import annotations

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rssi_common.causes import Level
from rssi_common.overview import Overview, event_in_words, overview_of
from rssi_common.shipment import Shipment
from rssi_common.stamps import seconds_of
from rssi_common.vehicle import Vehicle
from rssi_console.web.history import EventHistory, just_cleared
from rssi_console.web.next_step import next_steps
from rssi_console.web.shown import load_id
from rssi_console.web.signals import SignalHistory

if TYPE_CHECKING:
    from rssi_msgs import msg


class ViewModel:
    """The state that the page shows. Messages are put into words only when a page asks."""

    def __init__(self, vehicle: Vehicle, decode_alarm: Callable[[bytes], msg.AlarmState]) -> None:
        self.vehicle = vehicle
        self.signals = SignalHistory()
        self.events = EventHistory()
        self.version = 0
        self._decode_alarm = decode_alarm
        self._alarm: bytes | None = None
        self._alarm_s: float | None = None
        self._overview: Overview | None = None
        self._shipment = Shipment()
        self._contents_id = ''
        self._waiting: set[asyncio.Future[None]] = set()

    def on_alarm(self, serialised: bytes, received_s: float) -> None:
        """Store an AlarmState. The first is a latched one, so its age is unknown."""
        self._alarm_s = received_s if self._alarm else None
        self._alarm, self._overview = serialised, None
        self.notify()

    def on_shipment(self, shipment: Shipment) -> None:
        """Store the shipment's stops, and what its packages contain."""
        self._shipment, self._contents_id, self._overview = shipment, secrets.token_hex(6), None
        self.notify()

    def on_event(self, event: msg.SecurityEvent) -> None:
        """Store an event."""
        self.events.add(event)
        self.notify()

    def notify(self) -> None:
        """Wake the pages that are waiting."""
        self.version += 1
        for waiter in self._waiting:
            if not waiter.done():
                waiter.set_result(None)

    async def wait_for_change(self, version: int, timeout_s: float) -> None:
        """Wait until there is something that a page with this version has not seen."""
        if version == self.version:
            waiter = asyncio.get_running_loop().create_future()
            self._waiting.add(waiter)
            waiter.add_done_callback(self._waiting.discard)
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(waiter, timeout_s)

    def overview(self) -> Overview | None:
        """Return the last state in words, however old it is."""
        if self._alarm and not self._overview:
            self._overview = overview_of(self._decode_alarm(self._alarm), self._shipment)
        return self._overview

    def describe(self, plotted_tag: str, known_contents_id: str) -> dict[str, Any]:
        """Return what a page shows. The packages' contents are left out if it has them already."""
        heard, overview = self.signals.heard_anchors(), self.overview()
        events = self.events.for_shipment(overview.shipment if overview else self.vehicle.shipment)
        cleared = just_cleared(events, time.time())
        is_known = known_contents_id == self._contents_id
        return {
            'version': self.version,
            'vehicle': self.vehicle.name,
            'box': asdict(self.vehicle.box),
            'anchors': [
                asdict(anchor) | {'heard': name in heard}
                for name, anchor in self.vehicle.anchors.items()
            ],
            'overview': overview,
            'load_id': load_id(overview) if overview else '',
            'next_steps': next_steps(overview, cleared) if overview else [],
            'spare_tags': self._spare_tags(overview) if overview else [],
            'contents_id': self._contents_id,
            'contents': None if is_known else [p.as_dict() for p in self._shipment.packages],
            'events': [_event(event) for event in events],
            'trace': {'tag': plotted_tag, 'anchors': self.signals.trace(plotted_tag)},
            'age_s': None if self._alarm_s is None else time.monotonic() - self._alarm_s,
        }

    def _spare_tags(self, overview: Overview) -> list[dict[str, Any]]:
        used = {line.tag for line in overview.packages if line.custody != 'delivered'}
        was_on = {line.tag: line.name for line in overview.packages}
        return [
            {'name': tag, 'heard': self.signals.is_heard(tag), 'was_on': was_on.get(tag, '')}
            for tag in self.vehicle.tags
            if tag not in used
        ]


def _event(event: msg.SecurityEvent) -> dict[str, Any]:
    raised = event.kind == event.RAISED
    return {
        'time_s': seconds_of(event.header.stamp),
        'level': Level(event.level.value).name.lower() if raised else 'note',
        'text': event_in_words(event),
        'detail': event.detail,
    }
