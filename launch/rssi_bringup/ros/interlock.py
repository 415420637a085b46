"""An example subscriber that fails safe: it permits only while `secure` is true and fresh."""

import contextlib
import math
import time

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import Bool

TIMEOUT_S = 3.0  # `secure` comes each second


def now_s() -> float:
    """Return a time that never steps, and that counts a suspend."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Interlock(Node):
    """A node that publishes `permitted`, for example to a module that immobilises the vehicle."""

    def __init__(self) -> None:
        super().__init__('interlock')
        self._secure_until = -math.inf
        self._publisher = self.create_publisher(Bool, 'permitted', 10)
        self.create_subscription(Bool, 'secure', self._on_secure, 10)
        self.create_timer(0.25, self._publish)

    def _on_secure(self, message: Bool) -> None:
        self._secure_until = now_s() + TIMEOUT_S if message.data else -math.inf

    def _publish(self) -> None:
        self._publisher.publish(Bool(data=now_s() < self._secure_until))


def main() -> None:
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Interlock())
    rclpy.try_shutdown()


if __name__ == '__main__':
    main()
