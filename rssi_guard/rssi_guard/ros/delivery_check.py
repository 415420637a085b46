"""The check of `doctor` that ROS delivers messages, and only to this computer."""

import os
from collections.abc import Iterator

from rclpy.utilities import get_rmw_implementation_identifier

from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_guard.doctor.finding import Finding, ok, problem, warning

TIMEOUT_S = 10.0


def check_delivery() -> Iterator[Finding]:
    """Send a message from one ROS context to another, in a spare domain."""
    domain = dds.live_domain()
    with dds.spare_domain() as spare, Client(domain=spare) as one, Client(domain=spare) as other:
        one.publisher(topics.ALARM).publish(topics.ALARM.type())
        try:
            other.listen(topics.ALARM).wait_for(timeout=TIMEOUT_S)
            yield ok(f'{get_rmw_implementation_identifier()} delivers; the domain is {domain}')
        except TimeoutError:
            yield problem(
                'a message between two nodes did not arrive',
                'Bring the loopback interface up, and let the firewall pass UDP on it.',
            )
        if exposure := dds.exposure():
            yield problem(
                f'other computers can reach the topics: {exposure}',
                'Set RMW_IMPLEMENTATION=rmw_fastrtps_cpp, or enforce SROS2.',
            )
    if os.environ.get('ROS_SECURITY_ENABLE') == 'true' and not dds.is_secured():
        yield warning(
            'SROS2 is on but not enforced, so the nodes stay on loopback',
            'Set ROS_SECURITY_STRATEGY=Enforce.',
        )
