"""The base of every node: its vehicle file, parameters, topics, timers and health."""

import socket
from collections.abc import Callable, Iterable
from typing import Any, Generic, overload

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.publisher import PublisherEventCallbacks
from rclpy.subscription import Subscription, SubscriptionEventCallbacks
from rclpy.timer import Timer

from rssi_common.causes import Cause
from rssi_common.errors import UserError, explain
from rssi_common.last_good import copy_of, custody_marker, model_copy, read_in_force
from rssi_common.ros import dds, topics
from rssi_common.ros.health import OK, WARN, Health, Status
from rssi_common.ros.parameters import declare_settings
from rssi_common.ros.topics import Message, Publisher, Topic
from rssi_common.storage import file_version
from rssi_common.vehicle import Settings, Vehicle, check_sections
from rssi_msgs import msg


def notice(cause: Cause, detail: str, *, subject: str = '', tag: str = '') -> msg.Notice:
    """Return a problem for the detector to list as a fault."""
    return msg.Notice(cause=msg.Cause(name=cause.value, subject=subject), tag=tag, detail=detail)


class VehicleNode(Node, Generic[Settings]):
    """The base class of our nodes. A subclass takes only rclpy's keyword options."""

    def __init__(self, settings: type[Settings], **options: Any) -> None:
        super().__init__(settings.NODE, **options)
        self._name_lock = self._claim_name()
        descriptor = ParameterDescriptor(description='The vehicle file.', read_only=True)
        path = self.declare_parameter('vehicle', '', descriptor).value
        if not path:
            raise UserError('name the vehicle file: --ros-args -p vehicle:=FILE')
        self._file_version: list[object] = []
        self.vehicle = read_in_force(path)  # a node may be installed without the others
        self.settings: Settings = declare_settings(self, self.vehicle.settings(settings))
        self.health = Health(self, self.vehicle.name)
        self.vehicle_problem = ''
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)

    def close(self) -> None:
        """Finish pending work and close files and sockets. Publishing still works."""

    def destroy_node(self) -> None:
        self._name_lock.close()
        super().destroy_node()

    def advertise(self, topic: Topic[Message]) -> Publisher[Message]:
        """Return a publisher."""
        # The executor would poll two default handlers for each topic before every message.
        events = PublisherEventCallbacks(use_default_callbacks=False)
        return self.create_publisher(topic.type, topic.name, topic.offered, event_callbacks=events)

    @overload
    def subscribe(
        self, topic: Topic[Message], callback: Callable[[Message], object]
    ) -> Subscription: ...

    @overload
    def subscribe(
        self, topic: Topic[Any], callback: Callable[[bytes], object], raw: bool
    ) -> Subscription: ...

    def subscribe(
        self, topic: Topic[Any], callback: Callable[[Any], object], raw: bool = False
    ) -> Subscription:
        """Call back with each message, or with its serialised bytes."""
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        return self.create_subscription(
            topic.type, topic.name, callback, topic.qos, event_callbacks=events, raw=raw
        )

    def every(self, seconds: float, callback: Callable[[], None]) -> Timer:
        """Call back on the steady clock, which neither steps nor pauses with simulated time."""
        return self.create_timer(seconds, callback, clock=self._steady_clock)

    def report_status(self, status: Callable[[], tuple[bool, Iterable[msg.Notice]]]) -> None:
        """Tell the detector each second whether an alarm would be heard, and of any `notice`s."""
        publisher = self.advertise(topics.NODE_STATUS)

        def report() -> None:
            audible, notices = status()
            name = self.settings.NODE
            publisher.publish(msg.NodeStatus(node=name, audible=audible, notices=list(notices)))

        self.every(1.0, report)

    def watch_vehicle_file(self, changed: Callable[[Vehicle], None]) -> None:
        """Call back when the vehicle in force may have changed. A bad file leaves the old one."""

        def poll() -> None:
            try:
                if (version := _version_of(self.vehicle)) != self._file_version:
                    self._file_version = version
                    edited = read_in_force(self.vehicle.path)
                    self.vehicle = check_sections(edited, accepted=self.vehicle.sections)
                    self.vehicle_problem = ''
                    changed(self.vehicle)
            except (UserError, OSError) as error:
                if self.vehicle_problem != explain(error):
                    self.vehicle_problem = explain(error)
                    self.get_logger().error(self.vehicle_problem)

        self.every(1.0, poll)
        self.health.add('vehicle file', self.vehicle_status)

    def vehicle_status(self) -> Status:
        """Return the health of the vehicle file."""
        return Status(WARN if self.vehicle_problem else OK, self.vehicle_problem or 'in use')

    def _claim_name(self) -> socket.socket:
        name = self.get_fully_qualified_name()
        domain = self.context.get_domain_id()
        if holder := dds.claim_node(name, domain):
            return holder
        raise UserError(
            f'{name} is already running in ROS domain {domain}. '
            'Give each vehicle a namespace of its own'
        )


def _version_of(vehicle: Vehicle) -> list[object]:
    path = vehicle.path
    files = path, copy_of(path), model_copy(path), custody_marker(vehicle)
    return [file_version(file) for file in files]
