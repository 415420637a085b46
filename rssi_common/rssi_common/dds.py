"""Keep our DDS traffic on this computer, and apart from other systems on it."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rssi_common.errors import UserError

HIGHEST_DOMAIN = 232
# Above 101, the ports of a domain fall among Linux's ephemeral ports.
_SPARE_DOMAINS = range(100, 20, -1)


def confine() -> None:
    """Bind DDS to loopback. Call it before `rclpy.init`.

    The tags share the vehicle's network, and any host that reaches DDS could publish scans. Only
    enforced SROS2 lifts this. The discovery range alone is not enough for Fast DDS, whose sockets
    would stay bound to every interface.
    """
    security = os.environ.get('ROS_SECURITY_ENABLE'), os.environ.get('ROS_SECURITY_STRATEGY')
    if security == ('true', 'Enforce'):
        return
    os.environ.pop('ROS_STATIC_PEERS', None)
    if 'fastrtps' in (os.environ.get('RMW_IMPLEMENTATION') or 'fastrtps'):
        profile = str(Path(__file__).with_name('loopback.xml'))
        os.environ['FASTRTPS_DEFAULT_PROFILES_FILE'] = profile
        os.environ['FASTDDS_DEFAULT_PROFILES_FILE'] = profile
        os.environ['ROS_AUTOMATIC_DISCOVERY_RANGE'] = 'SYSTEM_DEFAULT'
        os.environ.pop('ROS_LOCALHOST_ONLY', None)
    else:
        os.environ['ROS_AUTOMATIC_DISCOVERY_RANGE'] = 'LOCALHOST'
        os.environ['ROS_LOCALHOST_ONLY'] = '1'


def live_domain() -> int:
    """Return the ROS domain that the environment names."""
    text = os.environ.get('ROS_DOMAIN_ID') or '0'
    if not (text.isascii() and text.isdecimal() and int(text[:9]) <= HIGHEST_DOMAIN):
        raise UserError(f'ROS_DOMAIN_ID is "{text}": set it to a number up to {HIGHEST_DOMAIN}')
    return int(text)


def claim_node(name: str, domain: int) -> socket.socket | None:
    """`claim` a node's fully qualified name."""
    return claim(f'node/{domain}{name}')


def claim(name: str) -> socket.socket | None:
    """Take a name until the socket closes or the process dies. None if another process has it."""
    holder = socket.socket(socket.AF_UNIX)
    try:
        holder.bind(f'\0rssi-guard/{name}'.encode()[:100])
    except OSError:
        holder.close()
        return None
    return holder


@contextmanager
def spare_domain(preferred: int | None = None) -> Iterator[int]:
    """Reserve a ROS domain that no other demo, replay or test on this computer is using."""
    live = live_domain()
    spare = [domain for domain in _SPARE_DOMAINS if domain != live]
    for domain in spare if preferred is None else [preferred, *spare]:
        if holder := claim(f'domain/{domain}'):
            with holder:
                yield domain
            return
    raise UserError('every spare ROS domain is in use: end a demo or a replay')
