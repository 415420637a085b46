"""A test of the ROS installation, for `doctor`."""

from typing import NamedTuple

from rclpy.utilities import get_rmw_implementation_identifier

from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client

TIMEOUT_S = 10.0


class DeliveryResult(NamedTuple):
    """What the test found out."""

    delivered: bool
    middleware: str
    exposure: str  # how other computers can reach the topics; empty if they cannot


def check_delivery() -> DeliveryResult:
    """Send a message from one ROS context to another, in a spare domain."""
    with dds.spare_domain() as spare, Client(domain=spare) as one, Client(domain=spare) as other:
        one.publisher(topics.ALARM).publish(topics.ALARM.type())
        try:
            other.listen(topics.ALARM).wait_for(timeout=TIMEOUT_S)
            delivered = True
        except TimeoutError:
            delivered = False
        return DeliveryResult(delivered, get_rmw_implementation_identifier(), dds.exposure())
