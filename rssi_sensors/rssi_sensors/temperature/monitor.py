"""The check of a temperature against its limits."""

from rssi_common.causes import Cause, Level
from rssi_common.sensor_report import Finding, Report
from rssi_sensors.temperature.settings import HIGHEST_C, LOWEST_C, TemperatureSettings


class TemperatureMonitor:
    """It takes readings in °C, with the time of a clock that never steps."""

    def __init__(self, settings: TemperatureSettings, now_s: float) -> None:
        self._settings = settings
        self._celsius: float | None = None
        self._read_s = now_s
        self._finding: Finding | None = None
        self._beyond_s = 0.0  # the time spent beyond the limit since the finding began

    def read(self, celsius: float, now_s: float) -> None:
        """Take in a reading. One that is no temperature, such as NaN, counts as none."""
        if not LOWEST_C <= celsius <= HIGHEST_C:
            return
        settings = self._settings
        elapsed_s = min(now_s - self._read_s, settings.stale_s)
        self._celsius, self._read_s = celsius, now_s
        if settings.min_c <= celsius <= settings.max_c:
            hot = self._finding and self._finding.cause is Cause.TOO_HOT
            inside_c = settings.max_c - celsius if hot else celsius - settings.min_c
            if inside_c >= settings.hysteresis_c:
                self._finding = None
            return
        cause, limit = (
            (Cause.TOO_HOT, settings.max_c)
            if celsius > settings.max_c
            else (Cause.TOO_COLD, settings.min_c)
        )
        continues = self._finding and self._finding.cause is cause
        self._beyond_s = self._beyond_s + elapsed_s if continues else 0.0
        level = Level.ALARM if self._beyond_s >= settings.alarm_after_s else Level.WARNING
        self._finding = Finding(level, cause, f'{celsius:.1f} °C, and the limit is {limit:g} °C')

    def report(self, now_s: float) -> Report:
        """Return all that is found and measured now. A finding outlasts its thermometer."""
        findings = [self._finding] if self._finding else []
        if now_s - self._read_s > self._settings.stale_s:
            why = 'the thermometer sends no valid reading'
            fault = Finding(Level.FAULT, Cause.SENSOR_FAILED, why, 'temperature')
            return Report([*findings, fault], summary=why)
        if self._celsius is None:
            return Report(summary='no reading has arrived yet')
        return Report(findings, {'temperature_c': self._celsius}, f'{self._celsius:.1f} °C')
