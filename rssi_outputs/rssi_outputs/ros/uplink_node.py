"""The uplink node: `alarm` and `events` in, MQTT out. It takes no commands from the broker."""

import math
from functools import partial
from typing import Any

from rssi_common.causes import Cause
from rssi_common.clock import steady_time
from rssi_common.from_messages import event_from_message
from rssi_common.ros import topics
from rssi_common.ros.entry import spin
from rssi_common.ros.health import ERROR, OK, WARN, Status
from rssi_common.ros.node import VehicleNode, notice
from rssi_msgs import msg
from rssi_outputs.uplink.link import Link
from rssi_outputs.uplink.messages import state_from_message
from rssi_outputs.uplink.settings import UplinkSettings


class UplinkNode(VehicleNode[UplinkSettings]):
    """A wrong password or a missing file is a fault, and never stops the other nodes."""

    def __init__(self, **options: Any) -> None:
        super().__init__(UplinkSettings, **options)
        link = self._link = Link(self.vehicle, self.settings)
        self._has_heard = False
        self.subscribe(topics.ALARM, self._on_alarm)
        self.subscribe(topics.EVENTS, lambda event: link.outbox.add(event_from_message(event)))
        self.report_status(self._status)
        self.health.add('broker', self._health)

    def close(self) -> None:
        self._link.close()

    def _on_alarm(self, state: msg.AlarmState) -> None:
        """The first state is a latched one, whose age nobody knows."""
        heard_s = steady_time() if self._has_heard else -math.inf
        self._link.bulletin.hear(partial(state_from_message, state), heard_s)
        self._has_heard = True

    def _status(self) -> tuple[bool, list[msg.Notice]]:
        problem = self._link.problem
        faults = [notice(Cause.OUTPUT_FAILED, problem, subject='uplink')] if problem else []
        return self._link.connected and not problem, faults

    def _health(self) -> Status:
        if problem := self._link.problem:
            return Status(ERROR, problem)
        if not self._link.connected:
            return Status(WARN, 'connecting')
        if not self._link.limits.qos:
            return Status(WARN, 'connected, but the broker has only QoS 0, so it may drop events')
        return Status(OK, 'connected')


def main() -> None:
    spin(UplinkNode)


if __name__ == '__main__':
    main()
