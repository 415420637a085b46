"""Convert between the guard's values and ROS messages."""

import math

from std_msgs.msg import Header

from movement_detector.custody.action import Action
from movement_detector.custody.batch import Notice
from movement_detector.custody.conditions import Condition, Conditions
from movement_detector.custody.package import PackageGuard
from rssi_common.causes import Custody, Level
from rssi_common.from_messages import shipment_from_message
from rssi_common.ros.to_messages import as_time, shipment_message, sighting_fields
from rssi_msgs import msg

# The fields that an Action and an OperatorAction have alike
_ACTION_FIELDS = (
    *('kind', 'duration_s', 'delivered', 'reason', 'tag_removed', 'tag', 'untagged', 'stop'),
    *('receiver', 'undo'),
)


def condition_messages(conditions: Conditions, *levels: Level) -> list[msg.Condition]:
    return [_condition_message(condition) for condition in conditions.of(*levels)]


def package_message(package: PackageGuard, now: float, due: bool) -> msg.PackageState:
    conditions = condition_messages(package.conditions, Level.ALARM, Level.WARNING)
    message = msg.PackageState(
        name=package.name,
        tag=package.tag,
        custody=msg.Custody(value=package.custody.value),
        level=msg.Level(value=package.level.value),
        cause=conditions[0].cause if conditions else msg.Cause(),
        tag_removed=package.tag_removed,
        receiver=package.receiver,
        due=due,
        conditions=conditions,
        faults=condition_messages(package.conditions, Level.FAULT),
    )
    refresh_package_message(message, package, now)
    return message


def refresh_package_message(message: msg.PackageState, package: PackageGuard, now: float) -> None:
    """Set the fields that change with every round, and so count as no change."""
    message.release_remaining_s = package.release_remaining_s(now)
    delivered = package.custody is Custody.DELIVERED  # then its tag says nothing about it
    message.region = (
        package.tag_state.region if package.tag_state.is_reporting(now) and not delivered else ''
    )
    message.battery_v = math.nan if delivered else package.tag_state.battery_v
    for name, value in sighting_fields(package.last_inside).items():
        setattr(message, name, value)


def action_message(action: Action, stamp: float, steady_s: float) -> msg.OperatorAction:
    return msg.OperatorAction(
        **{name: getattr(action, name) for name in _ACTION_FIELDS},
        header=Header(stamp=as_time(stamp)),
        steady_s=steady_s,
        operator_name=action.operator,
        packages=list(action.packages),
        shipment=shipment_message(action.shipment),
    )


def action_from_message(message: msg.OperatorAction) -> Action:
    """Return the action to replay. Only what succeeded was published, so it is forced."""
    return Action(
        **{name: getattr(message, name) for name in _ACTION_FIELDS},
        operator=message.operator_name,
        packages=message.packages,
        shipment=shipment_from_message(message.shipment),
        force=True,
    )


def notice_from_message(notice: msg.Notice) -> Notice:
    return Notice(notice.cause.name, notice.cause.subject, notice.tag, notice.detail)


def _condition_message(condition: Condition) -> msg.Condition:
    return msg.Condition(
        level=msg.Level(value=condition.raised.level.value),
        cause=msg.Cause(name=condition.raised.cause, subject=condition.raised.subject),
        detail=condition.raised.detail,
        since=as_time(condition.raised.stamp),
        present=condition.present,
        acknowledged_by=condition.acknowledged_by,
    )
