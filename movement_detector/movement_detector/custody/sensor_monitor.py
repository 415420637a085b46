"""The sensor nodes' reports, whose findings become conditions of the vehicle."""

from movement_detector.custody.conditions import Conditions
from rssi_common.causes import Cause, Level
from rssi_common.sensor_report import SENSOR_CAUSES, Report

FRESH_S = 4.0
HOLD_S = 30.0  # a silent sensor's findings stand this long, so that its node can restart
MAX_SENSORS = 32


class SensorMonitor:
    """The newest report of each sensor."""

    def __init__(self, conditions: Conditions) -> None:
        self._conditions = conditions
        self._reports: dict[str, tuple[float, Report]] = {}
        self._restored: set[tuple[Level, str, str]] | None = None
        self._restored_until = HOLD_S

    def on_report(self, sensor: str, report: Report, now: float) -> None:
        if sensor in self._reports or len(self._reports) < MAX_SENSORS:
            self._reports[sensor] = now, report
            self.review(now)

    def fresh(self, now: float) -> dict[str, Report]:
        """Return the reports that still describe the present, by sensor."""
        return {name: report for name, (at, report) in self._reports.items() if now - at < FRESH_S}

    def review(self, now: float) -> None:
        """Begin all that a sensor finds, and end all that none finds."""
        standing = self._conditions.of(Level.ALARM, Level.WARNING, Level.FAULT)
        keys = [each.key for each in standing if each.raised.cause in SENSOR_CAUSES]
        if self._restored is None:
            self._restored = set(keys)
        # After a restart, an alarm's cause stands until its sensor has had time to find it again.
        found = set(self._restored) if now < self._restored_until else set()
        for at, report in self._reports.values():
            for level, cause, detail, subject in report.findings if now - at < HOLD_S else ():
                found.add((level, cause.value, subject))
                self._conditions.begin(level, cause, now, subject, detail)
        for key in keys:
            if key not in found:
                self._conditions.end(key[0], Cause(key[1]), now, key[2])
