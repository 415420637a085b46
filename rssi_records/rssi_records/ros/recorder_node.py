"""The recorder node. It stores messages as the bytes that arrive, without decoding them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rclpy.qos import DurabilityPolicy
from rclpy.serialization import deserialize_message
from std_msgs.msg import Bool

from movement_detector.settings import DetectorSettings
from rssi_common.causes import Cause, Level
from rssi_common.events import Kind
from rssi_common.last_good import model_in_force
from rssi_common.ros import topics
from rssi_common.ros.entry import spin
from rssi_common.ros.health import ERROR, OK, Status
from rssi_common.ros.node import VehicleNode, notice
from rssi_common.ros.topics import Topic
from rssi_filter.settings import FilterSettings
from rssi_msgs import msg
from rssi_records.bags import attachments
from rssi_records.bags.schemas import topic_info
from rssi_records.bags.writing import BAGS
from rssi_records.recorder.disk_threads import DiskThreads
from rssi_records.recorder.settings import RecorderSettings
from rssi_records.ros.remote_parameters import RemoteParameters

# Their publishers keep a history, which closes the gap that a restart of this node would leave.
RESENT: tuple[Topic[Any], ...] = tuple(
    replace(topic, qos=topic.offered)
    for topic in (topics.SCANS, topics.OPERATOR_ACTIONS, topics.EVENTS)
)
LATCHED = (topics.ALARM, topics.ALARM_ACTIVE, topics.SHIPMENT)
OTHERS = (topics.SECURE, topics.NODE_STATUS, topics.DOOR_OPEN, topics.FIX)
SENSORS = (topics.SENSOR_REPORTS, topics.COUNTS, topics.TEMPERATURE)
DERIVED = (topics.SCANS_FILTERED, topics.REGION)


class RecorderNode(VehicleNode[RecorderSettings]):
    """The recorder. Whatever happens to the disk is a fault, and never delays another node."""

    def __init__(self, **options: Any) -> None:
        super().__init__(RecorderSettings, **options)
        self._alarm_active = False
        self._attached: dict[str, bytes] = {}
        self._recorded: dict[str, Any] = {}
        self._parameters = {
            kind.NODE: RemoteParameters(self, self.vehicle.settings(kind), self._describe)
            for kind in (FilterSettings, DetectorSettings)
        }
        resent = [topic_info(topic, self.get_namespace()) for topic in RESENT]
        self._threads = DiskThreads(self.vehicle.data_path / BAGS, self.settings, resent)
        self._describe()
        derived = DERIVED if self.settings.derived else ()
        for topic in LATCHED + RESENT + OTHERS + SENSORS + derived:
            self._record(topic)
        self.watch_vehicle_file(lambda _: self._describe())
        self.every(1.0, self._poll_other_nodes)
        self.report_status(self._status)
        self.health.add('bags', self._health)

    def close(self) -> None:
        self._threads.close()

    def _record(self, topic: Topic[Any]) -> None:
        channel = topic_info(topic, self.get_namespace())
        latched = topic in LATCHED
        callbacks: dict[str, Callable[[Any], None]] = {
            topics.EVENTS.name: self._on_event,
            topics.ALARM_ACTIVE.name: self._on_active,
        }
        callback = callbacks.get(topic.name)

        def record(data: bytes) -> None:
            self._threads.put(channel, data, latched)
            if callback:
                callback(deserialize_message(data, topic.type))

        self._recorded[topic.name] = self.subscribe(topic, record, raw=True)

    def _on_event(self, event: msg.SecurityEvent) -> None:
        if event.kind == Kind.RAISED and event.level.value == Level.ALARM:
            self._threads.mark_alarm()
        elif event.kind in (Kind.STARTED, Kind.MODEL_LOADED):
            self._describe()

    def _on_active(self, active: Bool) -> None:
        """Mark an alarm whose event came while nothing was recording."""
        if active.data and not self._alarm_active:
            self._threads.mark_alarm()
        self._alarm_active = active.data

    def _describe(self) -> None:
        parameters = {node: other.values for node, other in self._parameters.items()}
        with suppress(OSError):  # the detector reports a model that cannot be read
            self._attach(attachments.MODEL, model_in_force(self.vehicle).read_bytes())
        self._attach(attachments.VEHICLE, attachments.describe(self.vehicle, parameters))
        for name in parameters[DetectorSettings.NODE]['external_alarms']:
            if (topic := topics.external_alarm(name)).name not in self._recorded:
                self._record(topic)

    def _attach(self, name: str, data: bytes) -> None:
        if data != self._attached.get(name):
            self._attached[name] = data
            self._threads.put(name, data, latched=True)

    def _poll_other_nodes(self) -> None:
        for other in self._parameters.values():
            other.request()
        # A publisher without a history, such as `ros2 bag play`, would not match a request for one.
        scans = self._recorded[topics.SCANS.name]
        if scans.qos_profile.durability != topics.SCANS.qos.durability and any(
            publisher.qos_profile.durability == DurabilityPolicy.VOLATILE
            for publisher in self.get_publishers_info_by_topic(scans.topic_name)
        ):
            self.destroy_subscription(scans)
            self._record(topics.SCANS)

    def _status(self) -> tuple[bool, list[msg.Notice]]:
        problem = self._threads.problem
        return False, [notice(Cause.STORAGE_FAILED, problem, subject='bags')] if problem else []

    def _health(self) -> Status:
        if problem := self._threads.problem:
            return Status(ERROR, problem)
        return Status(OK, 'recording', {'bag': self._threads.current or ''})


def main() -> None:
    spin(RecorderNode)


if __name__ == '__main__':
    main()
