"""Declare a node's settings as read-only ROS parameters."""

from dataclasses import replace

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node

from rssi_common.errors import UserError
from rssi_common.settings import Setting, settings_of
from rssi_common.vehicle import Settings


def declare_settings(node: Node, from_file: Settings) -> Settings:
    """Return the vehicle file's settings, with ROS's parameter overrides on top."""
    values = {}
    for setting in settings_of(type(from_file)):
        default = getattr(from_file, setting.name)
        try:
            parameter = node.declare_parameter(
                setting.name, list(default) if setting.is_list else default, _describe(setting)
            )
            # ROS reads an empty list, as `ros2 param dump` writes it, as no value.
            empty = setting.is_list and parameter.value is None
            values[setting.name] = setting.check([] if empty else parameter.value)
        except (ParameterException, ValueError) as error:
            problem = f'must be {_allowed(setting)}' if setting.limits else error
            raise UserError(f'parameter {setting.name} {problem}') from None
    try:
        return replace(from_file, **values)
    except ValueError as error:
        raise UserError(f'the parameters are not valid: {error}') from None


def _allowed(setting: Setting) -> str:
    assert setting.limits
    return f'a number from {setting.limits[0]:g} to {setting.limits[1]:g}'


def _describe(setting: Setting) -> ParameterDescriptor:
    # Dynamic typing lets `silence_alarm_s:=12` stand for 12.0; `Setting.check` fixes the type.
    descriptor = ParameterDescriptor(
        description=setting.description,
        additional_constraints=', '.join(setting.choices),
        read_only=True,
        dynamic_typing=True,
    )
    if setting.limits and setting.kind is int:
        low, high = map(int, setting.limits)
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    elif setting.limits and setting.kind is float:
        start, end = map(float, setting.limits)
        descriptor.floating_point_range = [FloatingPointRange(from_value=start, to_value=end)]
    return descriptor
