"""Conversions of the sensors' messages that both the detector and the sensor nodes need."""

from sensor_msgs.msg import NavSatFix

from rssi_common.events import Position
from rssi_common.sensor_report import Report
from rssi_msgs import msg


def report_message(sensor: str, report: Report) -> msg.SensorReport:
    """Return the message that carries a sensor's report."""
    return msg.SensorReport(
        sensor=sensor,
        conditions=[
            msg.Condition(
                level=msg.Level(value=finding.level.value),
                cause=msg.Cause(name=finding.cause.value, subject=finding.subject),
                detail=finding.detail,
                present=True,
            )
            for finding in report.findings
        ],
        measurements=[
            msg.Measurement(name=name, value=float(value))
            for name, value in report.measurements.items()
        ],
        summary=report.summary,
        at_arming=report.at_arming,
    )


def position_from_fix(fix: NavSatFix) -> Position | None:
    """Return the position, or None for no fix. Some receivers then give 0, 0 or NaN."""
    valid = fix.status.status >= 0 and abs(fix.latitude) <= 90 and abs(fix.longitude) <= 180
    return (
        Position(fix.latitude, fix.longitude) if valid and (fix.latitude or fix.longitude) else None
    )
