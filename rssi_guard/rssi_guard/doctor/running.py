"""Find out whether a vehicle's nodes are running on this computer, without starting ROS."""

from rssi_common.namespaces import absolute_namespace
from rssi_common.ros import dds


def is_running(node: str, domain: int, namespace: str = '') -> bool:
    """Return whether some process holds a node's name."""
    holder = dds.claim_node(absolute_namespace(f'{namespace}/{node}'), domain)
    if holder:
        holder.close()
    return holder is None
