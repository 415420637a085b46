"""What a sensor tells the detector: the content of SensorReport.msg as plain values."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from rssi_common.causes import Cause, Level
from rssi_common.settings import MAX_TEXT_CHARACTERS

if TYPE_CHECKING:
    from rssi_msgs import msg

MAX_FINDINGS = MAX_MEASUREMENTS = 16

# A sensor can raise and end only these, so it cannot end an alarm of the detector's own.
SENSOR_CAUSES = {
    cause.value: cause
    for cause in (
        *(Cause.OFF_ROUTE, Cause.UNPLANNED_HALT, Cause.FIX_LOST),
        *(Cause.DOOR_AWAY_FROM_STOP, Cause.WRONG_DELIVERY_PLACE),
        *(Cause.MOVED_WHILE_PARKED, Cause.DOOR_WHILE_PARKED),
        *(Cause.DOSE_FELL, Cause.DOSE_ROSE, Cause.DOSE_CHANGED, Cause.TOO_HOT, Cause.TOO_COLD),
        *(Cause.SENSOR_FAILED, Cause.SENSOR_LIMIT),
    )
}
_LEVELS = {level.value: level for level in (Level.WARNING, Level.ALARM, Level.FAULT)}


class Finding(NamedTuple):
    """A warning, alarm or fault whose cause is present."""

    level: Level
    cause: Cause
    detail: str = ''
    subject: str = ''


@dataclass(frozen=True)
class Report:
    """All that one sensor finds and measures now."""

    findings: Sequence[Finding] = ()
    measurements: Mapping[str, float] = field(default_factory=dict)
    summary: str = ''
    at_arming: str = ''


def report_from_message(message: msg.SensorReport) -> Report:
    """Return the report that a message carries, within the limits of size."""
    measurements = list(message.measurements)[:MAX_MEASUREMENTS]
    return Report(
        [_finding(message.sensor, each) for each in list(message.conditions)[:MAX_FINDINGS]],
        {_line(each.name): each.value for each in measurements if math.isfinite(each.value)},
        _line(message.summary),
        _line(message.at_arming),
    )


def _finding(sensor: str, condition: msg.Condition) -> Finding:
    level = _LEVELS.get(condition.level.value, Level.FAULT)
    if cause := SENSOR_CAUSES.get(condition.cause.name):
        return Finding(level, cause, _line(condition.detail), _line(condition.cause.subject))
    cause = Cause.SENSOR_FAILED if level is Level.FAULT else Cause.SENSOR_LIMIT
    return Finding(level, cause, _line(condition.detail), _line(sensor))


def _line(text: str) -> str:
    return ''.join(filter(str.isprintable, text[:MAX_TEXT_CHARACTERS]))
