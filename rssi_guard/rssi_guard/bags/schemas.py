"""Describe our topics as rosbag2 does, so that any tool can decode a bag."""

import importlib
import re
from functools import cache
from pathlib import Path
from typing import Any

from rssi_common.topics import Topic
from rssi_guard.bags.blocks import Channel

_SEPARATOR = '=' * 80
# A field's type and name. Constants do not match, for their names are in capitals.
_FIELD = re.compile(r'^[ \t]*([\w/]+)(\S*)[ \t]+([a-z]\w*)', re.MULTILINE)
# rosbag2's spelling up to version 8 of its metadata, which later releases read too.
_QOS = """\
- history: {history}
  depth: {depth}
  reliability: {reliability}
  durability: {durability}
  deadline: {never}
  lifespan: {never}
  liveliness: 1
  liveliness_lease_duration: {never}
  avoid_ros_namespace_conventions: false"""


def channel_of(topic: Topic, namespace: str = '/') -> Channel:
    """Return the description of a topic of the vehicle in this namespace."""
    qos = _QOS.format(
        history=topic.qos.history.value,
        depth=topic.qos.depth,
        reliability=topic.qos.reliability.value,
        durability=topic.qos.durability.value,
        never='{sec: 9223372036, nsec: 854775807}',
    )
    kind = type_name(topic.type)
    return Channel(f'{namespace.rstrip("/")}/{topic.name}', kind, _definition(kind), qos)


def type_name(kind: Any) -> str:
    """Return a name such as std_msgs/msg/Bool."""
    return f'{kind.__module__.partition(".")[0]}/msg/{kind.__name__}'


@cache
def is_current(channel: Channel) -> bool:
    """Tell whether a recorded type has the fields of the installed one, as far as the bag says."""
    return not channel.definition or _fields(channel.definition) == _fields(
        _definition(channel.type)
    )


def _fields(definition: str) -> set[tuple[tuple[str, str, str], ...]]:
    return {
        tuple((kind.rpartition('/')[2], size, name) for kind, size, name in _FIELD.findall(text))
        for text in definition.split(_SEPARATOR)
    }


@cache
def _definition(kind: str) -> str:
    """Return the text of a type's .msg file, and after it that of each type which it uses."""
    names = [kind.replace('/msg/', '/')]
    parts: list[str] = []
    for name in names:
        package, _, short = name.partition('/')
        text = _read_msg(package, short)
        parts.append(f'{_SEPARATOR}\nMSG: {name}\n{text}' if parts else text)
        for used, _, _ in _FIELD.findall(text):
            full = used if '/' in used else f'{package}/{used}'
            if not used.islower() and full not in names:
                names.append(full)
    return '\n'.join(parts)


def _read_msg(package: str, name: str) -> str:
    # The ament index would do, but ROS from PyPI runs with no AMENT_PREFIX_PATH.
    module = Path(importlib.import_module(package).__path__[0])
    places = (prefix / 'share' / package / 'msg' / f'{name}.msg' for prefix in module.parents)
    return next(place for place in places if place.exists()).read_text('utf-8')
