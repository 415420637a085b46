"""Convert between the guard's values and ROS messages."""

import math
from typing import Any

from std_msgs.msg import Header

from movement_detector.custody.actions import Action
from movement_detector.custody.batch import Notice
from movement_detector.custody.conditions import Condition, Conditions
from movement_detector.custody.package import PackageGuard
from rssi_common.causes import Custody, Level
from rssi_common.events import Position
from rssi_common.ros.to_messages import as_time, sighting_fields
from rssi_msgs import msg


def condition_fields(conditions: Conditions) -> dict[str, list[Any]]:
    """Return `conditions` and `faults`, as both a package's state and the vehicle's have them."""
    return {
        'conditions': [*map(_condition_message, conditions.of(Level.ALARM, Level.WARNING))],
        'faults': [*map(_condition_message, conditions.of(Level.FAULT))],
    }


def package_message(package: PackageGuard, now: float) -> Any:
    fields = condition_fields(package.conditions)
    message = msg.PackageState(
        name=package.name,
        tag=package.tag,
        custody=msg.Custody(value=package.custody.value),
        level=msg.Level(value=package.level.value),
        cause=fields['conditions'][0].cause if fields['conditions'] else msg.Cause(),
        tag_removed=package.tag_removed,
        **fields,
    )
    refresh_package_message(message, package, now)
    return message


def refresh_package_message(message: Any, package: PackageGuard, now: float) -> None:
    """Set the fields that change with every round, and so count as no change."""
    message.release_remaining_s = package.release_remaining_s(now)
    delivered = package.custody is Custody.DELIVERED  # then its tag says nothing about it
    message.region = package.region if package.is_reporting(now) and not delivered else ''
    message.battery_v = math.nan if delivered else package.battery_v
    for name, value in sighting_fields(package.last_inside).items():
        setattr(message, name, value)


def action_message(action: Action, stamp: float, steady_s: float) -> Any:
    return msg.OperatorAction(
        header=Header(stamp=as_time(stamp)),
        steady_s=steady_s,
        kind=action.kind,
        operator_name=action.operator,
        packages=list(action.packages),
        duration_s=action.duration_s,
        delivered=action.delivered,
        reason=action.reason,
        tag_removed=action.tag_removed,
        tag=action.tag,
    )


def action_from_message(m: Any) -> Action:
    """Only what succeeded was published, so it is forced."""
    return Action(
        m.kind,
        m.operator_name,
        m.packages,
        m.duration_s,
        m.delivered,
        m.reason,
        force=True,
        tag_removed=m.tag_removed,
        tag=m.tag,
    )


def notice_from_message(notice: Any) -> Notice:
    return Notice(notice.cause.name, notice.cause.subject, notice.tag, notice.detail)


def position_from_fix(fix: Any) -> Position | None:
    """Return None if the receiver has no fix. Some say so with 0, 0. NaN fails the comparisons."""
    valid = fix.status.status >= 0 and abs(fix.latitude) <= 90 and abs(fix.longitude) <= 180
    return (
        Position(fix.latitude, fix.longitude) if valid and (fix.latitude or fix.longitude) else None
    )


def _condition_message(condition: Condition) -> Any:
    return msg.Condition(
        level=msg.Level(value=condition.raised.level.value),
        cause=msg.Cause(name=condition.raised.cause, subject=condition.raised.subject),
        detail=condition.raised.detail,
        since=as_time(condition.raised.stamp),
        present=condition.present,
        acknowledged_by=condition.acknowledged_by,
    )
