"""Find out whether a vehicle's nodes are running on this computer, without starting ROS."""

import os

from rssi_common import dds
from rssi_common.errors import UserError
from rssi_guard.system import absolute_namespace

HIGHEST_DOMAIN = 232


def live_domain() -> int:
    """Return the ROS domain that the environment names."""
    text = os.environ.get('ROS_DOMAIN_ID') or '0'
    if not (text.isascii() and text.isdecimal() and int(text[:9]) <= HIGHEST_DOMAIN):
        raise UserError(f'ROS_DOMAIN_ID is "{text}": set it to a number up to {HIGHEST_DOMAIN}')
    return int(text)


def is_running(node: str, domain: int, namespace: str = '') -> bool:
    """Return whether some process holds a node's name."""
    holder = dds.claim(f'node/{domain}{absolute_namespace(f"{namespace}/{node}")}')
    if holder:
        holder.close()
    return holder is None
