"""The uplink node: `alarm` and `events` in, MQTT out. It takes no commands from the broker."""

import time
from typing import Any

from movement_detector.messages import event_from_message
from rssi_common import topics
from rssi_common.causes import Cause
from rssi_common.entry import spin
from rssi_common.health import ERROR, OK, WARN, Status
from rssi_common.node import VehicleNode, notice
from rssi_guard.uplink.link import Link
from rssi_guard.uplink.settings import UplinkSettings


class UplinkNode(VehicleNode[UplinkSettings]):
    """A wrong password or a missing file is a fault, and never stops the other nodes."""

    def __init__(self, **options: Any) -> None:
        super().__init__(UplinkSettings, **options)
        link = self._link = Link(self.vehicle, self.settings)
        self.subscribe(topics.ALARM, lambda state: link.bulletin.hear(state, time.monotonic()))
        self.subscribe(topics.EVENTS, lambda event: link.outbox.add(event_from_message(event)))
        self.report_status(self._status)
        self.health.add('broker', self._health)

    def close(self) -> None:
        self._link.close()

    def _status(self) -> tuple[bool, list[Any]]:
        problem = self._link.problem
        faults = [notice(Cause.OUTPUT_FAILED, problem, subject='uplink')] if problem else []
        return self._link.connected, faults

    def _health(self) -> Status:
        if problem := self._link.problem:
            return Status(ERROR, problem)
        return Status(OK, 'connected') if self._link.connected else Status(WARN, 'connecting')


def main() -> None:
    spin(UplinkNode)


if __name__ == '__main__':
    main()
