"""The real filter and detector nodes, in this process, on the recording's time.

They talk over DDS as ever, but in a ROS domain and a namespace of their own, so no siren or uplink
hears them. Each message is handled before the next is sent, so none is lost at any speed.
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import rclpy
from rclpy.clock import ClockType
from rclpy.parameter import Parameter
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from movement_detector.ros.node import DetectorNode
from rssi_common.errors import UserError
from rssi_common.ros import topics
from rssi_common.ros.client import create_context
from rssi_common.ros.node import VehicleNode
from rssi_common.ros.topics import Topic
from rssi_filter.ros.node import FilterNode

NAMESPACE = '/replay'
TIMEOUT_S = 30.0
CLOCK_PERIOD_S = 0.05
_POLL_S = 0.001


class RecordedClock:
    """The recording's time. Unlike /clock, it is right from the start and never lags."""

    def __init__(self) -> None:
        self.stamp_s = 0.0

    def now(self) -> Any:
        return Time(nanoseconds=max(0, round(self.stamp_s * 1e9)), clock_type=ClockType.ROS_TIME)


@dataclass
class _RecordedTimer:
    period_s: float
    callback: Callable[[], None]
    waited_s: float = 0.0


class _HostedNode(VehicleNode[Any]):
    """A node whose subscriptions and timers are served by the host, not by an executor."""

    def __init__(self, *settings: Any, **options: Any) -> None:
        self.recorded_clock: RecordedClock = options.pop('clock')
        self.inputs: dict[str, Any] = {}
        self.recorded_timers: list[_RecordedTimer] = []
        super().__init__(*settings, **options)

    def get_clock(self) -> Any:
        return self.recorded_clock

    def subscribe(
        self, topic: Topic[Any], callback: Callable[[Any], object], raw: bool = False
    ) -> Any:
        self.inputs[topic.name] = super().subscribe(topic, callback, raw)
        return self.inputs[topic.name]

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        self.recorded_timers.append(_RecordedTimer(seconds, callback))

    def handle_next(self, topic: Topic[Any]) -> None:
        """Wait for one message, if the node takes this topic.

        An executor would pick the order of callbacks itself, and take twice as long.
        """
        if subscription := self.inputs.get(topic.name):
            with subscription.handle:
                take = subscription.handle.take_message
                message, _ = _wait(lambda: take(topic.type, subscription.raw))
            subscription.callback(message)


class _HostedFilter(FilterNode, _HostedNode):
    pass


class _HostedDetector(DetectorNode, _HostedNode):
    pass


class NodeHost:
    """The filter, the detector and the node that publishes to them. A context manager."""

    def __init__(self, domain: int) -> None:
        self.clock = RecordedClock()
        self.nodes: dict[str, _HostedNode] = {}
        quiet = ['--ros-args', '--log-level', 'error', '--disable-external-lib-logs']
        self._options: dict[str, Any] = {
            'context': create_context(domain, quiet),
            'namespace': NAMESPACE,
            'enable_rosout': False,
            'start_parameter_services': False,
        }
        self._player = rclpy.create_node('player', **self._options)
        self._publishers: dict[str, Any] = {}
        self._clock_publisher = self._player.create_publisher(Clock, '/clock', 1)
        self._clock_sent_s = 0.0

    def __enter__(self) -> 'NodeHost':
        return self

    def __exit__(self, *_: object) -> None:
        for name in list(self.nodes):
            self.stop(name)
        self._player.destroy_node()
        self._options['context'].try_shutdown()

    def start(self, name: str, vehicle: Path, parameters: Mapping[str, Any]) -> None:
        """Start the filter or the detector."""
        values = {**parameters, 'vehicle': str(vehicle), 'use_sim_time': True}
        overrides = [Parameter(key, value=value) for key, value in values.items()]
        kind = {'filter': _HostedFilter, 'detector': _HostedDetector}[name]
        self.nodes[name] = kind(clock=self.clock, parameter_overrides=overrides, **self._options)

    def stop(self, name: str) -> None:
        """Stop a node, if it is running."""
        if node := self.nodes.pop(name, None):
            node.close()
            node.destroy_node()
            for topic in topics.REPLAY_START, topics.REPLAY_SHIPMENT:
                if publisher := self._publishers.pop(topic.name, None):
                    self._player.destroy_publisher(publisher)  # or the next detector would get it

    def listens_to(self, topic: Topic[Any]) -> bool:
        """Tell whether a running node subscribes to a topic."""
        return any(topic.name in node.inputs for node in self.nodes.values())

    def send(self, topic: Topic[Any], message: Any) -> None:
        """Publish a message or its bytes, and return once the nodes have handled it."""
        if topic.name not in self._publishers:
            publisher = self._player.create_publisher(topic.type, topic.name, topic.qos)
            self._publishers[topic.name] = publisher
        publisher = self._publishers[topic.name]
        _wait(publisher.get_subscription_count)
        publisher.publish(message)
        for node in self.nodes.values():
            node.handle_next(topic)
        if topic is topics.SCANS and 'detector' in self.nodes:
            self.nodes['detector'].handle_next(topics.SCANS_FILTERED)

    def pass_time(self, seconds: float) -> None:
        """Run the timers that this much of the recording makes due."""
        for node in self.nodes.values():
            for timer in node.recorded_timers:
                timer.waited_s += seconds
                if timer.waited_s >= timer.period_s:
                    timer.waited_s = 0.0
                    timer.callback()
        if time.monotonic() - self._clock_sent_s >= CLOCK_PERIOD_S:  # for whoever is watching
            self._clock_sent_s = time.monotonic()
            self._clock_publisher.publish(Clock(clock=self.clock.now().to_msg()))


def _wait(attempt: Callable[[], Any]) -> Any:
    for _ in range(round(TIMEOUT_S / _POLL_S)):
        if result := attempt():
            return result
        time.sleep(_POLL_S)
    raise UserError('a replayed message did not arrive: is loopback networking up?')
