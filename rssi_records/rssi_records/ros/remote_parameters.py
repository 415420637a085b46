"""Learn the parameters that another node really runs with, overrides included."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node

from rssi_common.settings import NodeSettings

_FIELDS = {
    ParameterType.PARAMETER_BOOL: 'bool_value',
    ParameterType.PARAMETER_INTEGER: 'integer_value',
    ParameterType.PARAMETER_DOUBLE: 'double_value',
    ParameterType.PARAMETER_STRING: 'string_value',
    ParameterType.PARAMETER_STRING_ARRAY: 'string_array_value',
}


class RemoteParameters:
    """Another node's parameters. `values` are those of the vehicle file until it answers."""

    def __init__(self, node: Node, from_file: NodeSettings, changed: Callable[[], None]) -> None:
        self.values: dict[str, Any] = asdict(from_file)
        self._changed = changed
        self._client = node.create_client(GetParameters, f'{from_file.NODE}/get_parameters')
        self._pending: Any = None

    def request(self) -> None:
        """Ask for the values, without waiting."""
        if self._pending and not self._pending.done():
            self._client.remove_pending_request(self._pending)
        if self._client.service_is_ready():
            self._pending = self._client.call_async(GetParameters.Request(names=list(self.values)))
            self._pending.add_done_callback(self._on_answer)

    def _on_answer(self, future: Any) -> None:
        if not (answer := future.result()):
            return
        values = self.values | {
            name: getattr(value, _FIELDS[value.type])
            for name, value in zip(self.values, answer.values, strict=False)
            if value.type in _FIELDS
        }
        if values != self.values:
            self.values = values
            self._changed()
