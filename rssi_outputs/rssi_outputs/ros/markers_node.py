"""The markers node. Its markers expire, so that RViz never shows an old state as current."""

from typing import Any

from rclpy.duration import Duration
from visualization_msgs.msg import Marker, MarkerArray

from rssi_common.overview import STALE_S, overview_of
from rssi_common.ros import topics
from rssi_common.ros.entry import spin
from rssi_common.ros.node import VehicleNode
from rssi_msgs import msg
from rssi_outputs.markers.drawing import Shape, draw
from rssi_outputs.markers.settings import MarkersSettings

MARKERS = topics.Topic('markers', MarkerArray, topics.HEARTBEAT, 'The truck, for RViz.')


class MarkersNode(VehicleNode[MarkersSettings]):
    """Publishes markers for each AlarmState, but only while something subscribes."""

    def __init__(self, **options: Any) -> None:
        super().__init__(MarkersSettings, **options)
        self._publisher = self.advertise(MARKERS)
        self.subscribe(topics.ALARM, self._on_alarm)
        self.watch_vehicle_file(lambda _: None)

    def _on_alarm(self, state: msg.AlarmState) -> None:
        if self._publisher.get_subscription_count():
            markers = [Marker(action=Marker.DELETEALL)]
            markers += map(self._marker, draw(self.vehicle, overview_of(state)))
            for number, marker in enumerate(markers):
                marker.id, marker.header.frame_id = number, self.settings.frame
            self._publisher.publish(MarkerArray(markers=markers))

    @staticmethod
    def _marker(shape: Shape) -> Marker:
        marker = Marker(
            ns=shape.group,
            type=Marker.TEXT_VIEW_FACING if shape.text else Marker.CUBE,
            text=shape.text,
            lifetime=Duration(seconds=STALE_S).to_msg(),
        )
        position, scale, colour = marker.pose.position, marker.scale, marker.color
        position.x, position.y, position.z = map(float, shape.centre)
        scale.x, scale.y, scale.z = map(float, shape.size)
        colour.r, colour.g, colour.b, colour.a = shape.colour
        return marker


def main() -> None:
    spin(MarkersNode)


if __name__ == '__main__':
    main()
