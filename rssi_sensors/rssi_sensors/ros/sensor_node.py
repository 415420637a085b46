"""The base of every sensor node."""

from typing import Any

from rssi_common.causes import Level, in_words
from rssi_common.ros import topics
from rssi_common.ros.health import ERROR, OK, WARN, Status
from rssi_common.ros.node import VehicleNode
from rssi_common.ros.sensor_messages import report_message
from rssi_common.sensor_report import Report
from rssi_common.vehicle import Settings


class SensorNode(VehicleNode[Settings]):
    """A node that sends what `assess` returns to the detector and to /diagnostics, each second."""

    def __init__(self, settings: type[Settings], **options: Any) -> None:
        super().__init__(settings, **options)
        self._report = Report(summary='starting')
        self._reports = self.advertise(topics.SENSOR_REPORTS)
        self.every(1.0, self.publish_report)
        self.health.add('sensor', self._status)

    def assess(self) -> Report:
        """Return all that the sensor finds and measures now."""
        raise NotImplementedError

    def publish_report(self) -> None:
        """Send a report now. Call it when a finding must not wait for the next second."""
        self._report = self.assess()
        message = report_message(self.settings.NODE, self._report)
        message.header.stamp = self.get_clock().now().to_msg()
        self._reports.publish(message)

    def _status(self) -> Status:
        findings, values = self._report.findings, self._report.measurements
        if not findings:
            return Status(OK, self._report.summary, values)
        level = WARN if all(each.level is Level.WARNING for each in findings) else ERROR
        return Status(level, '; '.join(in_words(f.cause, f.subject) for f in findings), values)
