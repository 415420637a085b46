"""Keep our DDS traffic on this computer, and apart from other systems on it."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from ipaddress import ip_address
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.namespaces import absolute_namespace

HIGHEST_DOMAIN = 232
# Above 101, the ports of a domain fall among Linux's ephemeral ports.
_SPARE_DOMAINS = range(100, 20, -1)
_PROFILE_VARIABLES = {2: 'FASTRTPS_DEFAULT_PROFILES_FILE', 3: 'FASTDDS_DEFAULT_PROFILES_FILE'}
# Only for these do the sockets of a process tell all. Zenoh's router is another process.
_WITHOUT_ROUTER = ('fastrtps', 'cyclonedds', 'connext')
_INTERNET = (socket.AF_INET, socket.AF_INET6)


def is_secured() -> bool:
    """Return whether SROS2 is enforced, which alone lets DDS leave loopback."""
    security = os.environ.get('ROS_SECURITY_ENABLE'), os.environ.get('ROS_SECURITY_STRATEGY')
    return security == ('true', 'Enforce')


def confine() -> None:
    """Bind DDS to loopback. Call it before `rclpy.init`.

    The tags share the vehicle's network, and any host that reaches DDS could publish scans. The
    discovery range alone is not enough for Fast DDS, whose sockets would stay bound to every
    interface.
    """
    if is_secured():
        return
    os.environ.pop('ROS_STATIC_PEERS', None)
    if 'fastrtps' in _middleware():
        # The middleware is loaded by now, and version 3 gave its library a new name.
        major = 3 if b'/libfastdds' in Path('/proc/self/maps').read_bytes() else 2
        for variable in _PROFILE_VARIABLES.values():
            os.environ.pop(variable, None)
        profile = Path(__file__).with_name(f'loopback_fastdds{major}.xml')
        os.environ[_PROFILE_VARIABLES[major]] = str(profile)
        os.environ['ROS_AUTOMATIC_DISCOVERY_RANGE'] = 'SYSTEM_DEFAULT'
        os.environ.pop('ROS_LOCALHOST_ONLY', None)
    else:
        os.environ['ROS_AUTOMATIC_DISCOVERY_RANGE'] = 'LOCALHOST'
        os.environ['ROS_LOCALHOST_ONLY'] = '1'


def exposure() -> str:
    """Return how other computers could reach our topics. Empty if none can.

    Call it once the process has a node, and before it opens ports of its own.
    """
    if is_secured():
        return ''
    middleware = _middleware()
    if addresses := sorted(set(_addresses_off_loopback())):
        return f'{middleware} listens on {", ".join(addresses)}, and SROS2 is not enforced'
    if not any(name in middleware for name in _WITHOUT_ROUTER):
        return f'{middleware} may pass topics to a router on the network, and SROS2 is not enforced'
    return ''


def _middleware() -> str:
    from rclpy.utilities import get_rmw_implementation_identifier  # the rest works without ROS

    return get_rmw_implementation_identifier()


def _addresses_off_loopback() -> Iterator[str]:
    """Yield the address of each socket of this process on which another host could send."""
    for link in Path('/proc/self/fd').iterdir():
        with suppress(OSError):  # closed meanwhile
            if not link.is_socket():
                continue
            with socket.socket(fileno=os.dup(int(link.name))) as own:
                listens = own.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
                if own.family in _INTERNET and (listens or own.type == socket.SOCK_DGRAM):
                    address, port, *_ = own.getsockname()
                    if port and not ip_address(address).is_loopback:
                        yield address


def live_domain() -> int:
    """Return the ROS domain that the environment names."""
    text = os.environ.get('ROS_DOMAIN_ID') or '0'
    if not (text.isascii() and text.isdecimal() and int(text[:9]) <= HIGHEST_DOMAIN):
        raise UserError(f'ROS_DOMAIN_ID is "{text}": set it to a number up to {HIGHEST_DOMAIN}')
    return int(text)


def claim_node(name: str, domain: int) -> socket.socket | None:
    """`claim` a node's fully qualified name."""
    return claim(f'node/{domain}{name}')


def is_running(node: str, domain: int, namespace: str = '') -> bool:
    """Return whether a process on this computer holds a node's name. It does not start ROS."""
    holder = claim_node(absolute_namespace(f'{namespace}/{node}'), domain)
    if holder:
        holder.close()
    return holder is None


def claim(name: str) -> socket.socket | None:
    """Take a name until the socket closes or the process dies. None if another process has it."""
    holder = socket.socket(socket.AF_UNIX)
    try:
        holder.bind(f'\0rssi-guard/{sha256(os.fsencode(name)).hexdigest()}')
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
