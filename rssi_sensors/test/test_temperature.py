"""The temperature's limits."""

import math

import pytest

from rssi_common.causes import Cause, Level
from rssi_sensors.temperature.monitor import TemperatureMonitor
from rssi_sensors.temperature.settings import TemperatureSettings

SETTINGS = TemperatureSettings(min_c=2, max_c=8, alarm_after_s=3)


def findings_after(*readings):
    monitor = TemperatureMonitor(SETTINGS, 0.0)
    for second, celsius in enumerate(readings):
        monitor.read(celsius, second)
    return [finding[:2] for finding in monitor.report(len(readings)).findings]


@pytest.mark.parametrize(
    ('readings', 'findings'),
    [
        ([2, 8], []),
        ([5, 9], [(Level.WARNING, Cause.TOO_HOT)]),
        ([1, 1, 1, 1], [(Level.ALARM, Cause.TOO_COLD)]),
        ([9, 9, 9, 1], [(Level.WARNING, Cause.TOO_COLD)]),
        ([9, 9, 7.9, 9, 9, 7.9], [(Level.ALARM, Cause.TOO_HOT)]),
        ([9, 9, 9, 9, 7], []),
        ([1, 2.2], [(Level.WARNING, Cause.TOO_COLD)]),
        ([math.nan] * 11, [(Level.FAULT, Cause.SENSOR_FAILED)]),
        (
            [9] * 4 + [math.inf] * 11,
            [(Level.ALARM, Cause.TOO_HOT), (Level.FAULT, Cause.SENSOR_FAILED)],
        ),
    ],
)
def test_limits(readings, findings):
    assert findings_after(*readings) == findings


def test_it_is_off_until_it_has_a_limit():
    assert not TemperatureSettings().wanted
    assert TemperatureSettings(max_c=0).wanted
    with pytest.raises(ValueError, match='above min_c'):
        TemperatureSettings(min_c=8, max_c=2)
