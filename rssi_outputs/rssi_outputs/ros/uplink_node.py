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
from rssi_outputs.uplink.client import UplinkClient
from rssi_outputs.uplink.from_messages import state_from_message
from rssi_outputs.uplink.settings import UplinkSettings


class UplinkNode(VehicleNode[UplinkSettings]):
    """The uplink node. A wrong password or a missing file is a fault, and stops no node."""

    def __init__(self, **options: Any) -> None:
        super().__init__(UplinkSettings, **options)
        client = self._client = UplinkClient(self.vehicle, self.settings)
        self._has_state = False
        self.subscribe(topics.ALARM, self._on_alarm)
        self.subscribe(topics.EVENTS, lambda event: client.outbox.add(event_from_message(event)))
        self.report_status(self._status)
        self.health.add('broker', self._health)

    def close(self) -> None:
        self._client.close()

    def _on_alarm(self, state: msg.AlarmState) -> None:
        """The first state is a latched one, whose age nobody knows."""
        received_s = steady_time() if self._has_state else -math.inf
        self._client.status_payloads.update(partial(state_from_message, state), received_s)
        self._has_state = True

    def _status(self) -> tuple[bool, list[msg.Notice]]:
        problem = self._client.problem
        faults = [notice(Cause.OUTPUT_FAILED, problem, subject='uplink')] if problem else []
        return self._client.connected and not problem, faults

    def _health(self) -> Status:
        if problem := self._client.problem:
            return Status(ERROR, problem)
        if not self._client.connected:
            return Status(WARN, 'connecting')
        if not self._client.limits.qos:
            return Status(WARN, 'connected, but the broker has only QoS 0, so it may drop events')
        return Status(OK, 'connected')


def main() -> None:
    spin(UplinkNode)


if __name__ == '__main__':
    main()
