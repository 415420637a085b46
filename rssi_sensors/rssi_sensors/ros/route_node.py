"""The route node: `fix`, `door_open` and the shipment in; `sensor_reports` out."""

from dataclasses import replace
from typing import Any

from sensor_msgs.msg import NavSatFix
from std_msgs.msg import Bool

from rssi_common.causes import Cause, Level
from rssi_common.clock import steady_time
from rssi_common.from_messages import position_from_fix, shipment_from_message
from rssi_common.ros import topics
from rssi_common.ros.entry import spin
from rssi_common.sensor_report import Finding, Report
from rssi_msgs import msg
from rssi_sensors.ros.sensor_node import SensorNode
from rssi_sensors.route.from_messages import TripReader
from rssi_sensors.route.monitor import RouteMonitor
from rssi_sensors.route.settings import RouteSettings


class RouteNode(SensorNode[RouteSettings]):
    """The route node. The detector keeps all that must survive a restart."""

    def __init__(self, **options: Any) -> None:
        super().__init__(RouteSettings, **options)
        self._monitor = RouteMonitor(self.settings, steady_time())
        self._reader = TripReader()
        self._faults: list[Finding] = []
        self.subscribe(topics.SHIPMENT, self._on_shipment)
        self.subscribe(topics.ALARM, self._on_state)
        self.subscribe(topics.FIX, self._on_fix)
        self.subscribe(topics.DOOR_OPEN, self._on_door)

    def assess(self) -> Report:
        report = self._monitor.report(steady_time())
        return replace(report, findings=[*report.findings, *self._faults])

    def _on_shipment(self, message: msg.Shipment) -> None:
        shipment = shipment_from_message(message)
        self._reader.stop_of = {package.name: package.stop for package in shipment.packages}
        self._faults = []
        try:
            self._monitor.set_plan(shipment.route, shipment.stops)
        except (ImportError, ValueError) as error:
            self._faults = [Finding(Level.FAULT, Cause.SENSOR_FAILED, str(error), 'route')]

    def _on_state(self, state: msg.AlarmState) -> None:
        now = steady_time()
        self._monitor.on_trip(self._reader.read(state, now), now)

    def _on_fix(self, fix: NavSatFix) -> None:
        if position := position_from_fix(fix):
            self._monitor.on_fix(position, steady_time())

    def _on_door(self, message: Bool) -> None:
        self._monitor.on_door(message.data)


def main() -> None:
    spin(RouteNode)


if __name__ == '__main__':
    main()
