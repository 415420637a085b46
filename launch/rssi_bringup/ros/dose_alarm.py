"""An example of a sensor that says yes or no. To guard sources, use rssi_sensors' dose node."""

import contextlib

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Bool, Float32


class DoseAlarm(Node):
    """A node that publishes once for each reading, so a dead meter shows as a stale input."""

    def __init__(self) -> None:
        super().__init__('dose_alarm')
        self._limit = self.declare_parameter('limit_usv_h', 20.0).value
        self._publisher = self.create_publisher(Bool, 'external/dose_meter', 10)
        self.create_subscription(Float32, 'dose_usv_h', self._on_dose, qos_profile_sensor_data)

    def _on_dose(self, dose: Float32) -> None:
        self._publisher.publish(Bool(data=not dose.data <= self._limit))  # NaN raises it too


def main() -> None:
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(DoseAlarm())
    rclpy.try_shutdown()


if __name__ == '__main__':
    main()
