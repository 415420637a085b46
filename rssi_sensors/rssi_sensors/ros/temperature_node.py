"""The temperature node."""

import time
from typing import Any

from sensor_msgs.msg import Temperature

from rssi_common.ros import topics
from rssi_common.ros.entry import spin
from rssi_common.sensor_report import Report
from rssi_sensors.ros.sensor_node import SensorNode
from rssi_sensors.temperature.monitor import TemperatureMonitor
from rssi_sensors.temperature.settings import TemperatureSettings


class TemperatureNode(SensorNode[TemperatureSettings]):
    """Checks `temperature` against its limits."""

    def __init__(self, **options: Any) -> None:
        super().__init__(TemperatureSettings, **options)
        self._monitor = TemperatureMonitor(self.settings, time.monotonic())
        self.subscribe(topics.TEMPERATURE, self._on_temperature)

    def assess(self) -> Report:
        return self._monitor.report(time.monotonic())

    def _on_temperature(self, reading: Temperature) -> None:
        self._monitor.read(reading.temperature, time.monotonic())


def main() -> None:
    spin(TemperatureNode)


if __name__ == '__main__':
    main()
