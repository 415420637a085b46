"""ROS namespaces, as users type them."""

import re

from rssi_common.errors import UserError


def absolute_namespace(namespace: str) -> str:
    """Return a namespace as ROS spells it."""
    parts = [part for part in namespace.split('/') if part]
    if not all(re.fullmatch(r'[A-Za-z_][A-Za-z0-9_]*', part) for part in parts):
        raise UserError(
            f'"{namespace}" is no ROS namespace: use letters, digits and "_", a letter first'
        )
    return '/' + '/'.join(parts)
