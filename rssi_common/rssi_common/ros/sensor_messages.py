"""The conversion of a sensor's report, for the detector and for the sensor nodes."""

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
