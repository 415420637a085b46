"""A node's health on /diagnostics, through diagnostic_updater where it is installed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

try:
    from diagnostic_updater import Updater
except ImportError:  # no registry has it, so it is missing beside ROS from PyPI
    Updater = None

OK: bytes = DiagnosticStatus.OK
WARN: bytes = DiagnosticStatus.WARN
ERROR: bytes = DiagnosticStatus.ERROR


@dataclass(frozen=True)
class Status:
    """How one component is doing."""

    level: bytes
    message: str
    values: Mapping[str, object] = field(default_factory=dict)


Check = Callable[[], Status]


class Health:
    """Runs each component's check once a second, and names its status as REP 107 asks."""

    def __init__(self, node: Node, vehicle: str) -> None:
        self._node = node
        self._vehicle = vehicle
        self._checks: dict[str, Check] = {}
        namespaced = node.get_namespace() != '/'
        if Updater is None:
            self._updater = None
            self._prefix = node.get_fully_qualified_name() if namespaced else node.get_name()
            self._publisher = node.create_publisher(DiagnosticArray, '/diagnostics', 10)
            node.create_timer(1.0, self._publish)
        else:
            node.declare_parameter('diagnostic_updater.use_fqn', namespaced)
            self._updater = Updater(node)
            self._updater.setHardwareID(vehicle)
            # It would announce each new component as OK before anything is known of it.
            self._updater.addedTaskCallback = lambda task: None

    def add(self, component: str, check: Check) -> None:
        """Report on a component from now on."""
        self.remove(component)
        self._checks[component] = check
        if self._updater:
            self._updater.add(component, partial(self._fill, component))

    def remove(self, component: str) -> None:
        """Stop reporting on a component."""
        if self._checks.pop(component, None) and self._updater:
            self._updater.removeByName(component)

    def _fill(self, component: str, message: DiagnosticStatus) -> DiagnosticStatus:
        status = self._checks[component]()
        message.level = status.level
        message.message = status.message
        message.hardware_id = f'{self._vehicle}/{component}'
        message.values = [KeyValue(key=k, value=str(v)) for k, v in status.values.items()]
        return message

    def _publish(self) -> None:
        if not self._publisher.get_subscription_count():
            return
        array = DiagnosticArray()
        array.header.stamp = self._node.get_clock().now().to_msg()
        array.status = [
            self._fill(component, DiagnosticStatus(name=f'{self._prefix}: {component}'))
            for component in self._checks
        ]
        self._publisher.publish(array)
