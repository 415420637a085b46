"""Message definitions: those that a bag is written with, and those that it is decoded by.

A bag is always decoded by the definitions stored in it, so it stays readable when a message
changes. Nothing here imports ROS.
"""

import re
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rssi_records.bags.messages import BagMessage, TopicInfo

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

    from rssi_common.ros.topics import Topic

_SEPARATOR = '=' * 80
# The type of a field that is a message. Constants do not match, for their types are in lower case.
_NESTED = re.compile(r'^[ \t]*((?:\w+/)?[A-Z]\w*)', re.MULTILINE)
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


def topic_info(topic: 'Topic[Any]', namespace: str = '/') -> TopicInfo:
    """Return the description of a topic of the vehicle in this namespace, as rosbag2 has it."""
    qos = _QOS.format(
        history=topic.qos.history.value,
        depth=topic.qos.depth,
        reliability=topic.qos.reliability.value,
        durability=topic.qos.durability.value,
        never='{sec: 9223372036, nsec: 854775807}',
    )
    kind = type_name(topic.type)
    return TopicInfo(f'{namespace.rstrip("/")}/{topic.name}', kind, installed_definition(kind), qos)


def type_name(kind: type) -> str:
    """Return a name such as std_msgs/msg/Bool."""
    return f'{kind.__module__.partition(".")[0]}/msg/{kind.__name__}'


def decode(message: BagMessage) -> Any:
    """Return an object with the fields of the ROS message. Those added since are zero or empty.

    Raises ValueError if its bytes or its definition are damaged.
    """
    kind = message.channel.type
    store = typestore(kind, message.channel.definition)
    try:
        return store.deserialize_cdr(message.data, kind)
    except Exception as error:  # rosbags runs code that it generates, and passes on its errors
        raise ValueError(f'a malformed {kind}') from error


@lru_cache(64)
def typestore(kind: str, definition: str) -> 'Typestore':
    """Return the parsed definition of a type: the installed one if a bag has none."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore  # no node needs these

    store = get_typestore(Stores.EMPTY)
    try:
        store.register(get_types_from_msg(definition or installed_definition(kind), kind))
        store.get_msgdef(kind)
    except Exception as error:  # as in `decode`
        raise ValueError(f'no usable definition of {kind}') from error
    if definition:
        with suppress(ValueError):  # the messages need not be installed
            _add_new_fields(store, typestore(kind, ''))
    return store


def _add_new_fields(recorded: 'Typestore', installed: 'Typestore') -> None:
    for kind in recorded.types.keys() & installed.types.keys():
        for name, field in installed.fielddefs[kind][1]:
            if name not in dict(recorded.fielddefs[kind][1]):
                setattr(recorded.types[kind], name, _empty(installed, field))


def _empty(store: 'Typestore', field: Any) -> Any:
    node, detail = field
    if node.name == 'NAME':
        return store.types[detail](*(_empty(store, each) for _, each in store.fielddefs[detail][1]))
    return {'string': '', 'bool': False}.get(detail[0], 0) if node.name == 'BASE' else []


@cache
def installed_definition(kind: str) -> str:
    """Return the text of a type's .msg file, and after it that of each type which it uses."""
    names = [kind.replace('/msg/', '/')]
    parts: list[str] = []
    for name in names:
        package, _, short = name.partition('/')
        text = _read_msg(package, short)
        parts.append(f'{_SEPARATOR}\nMSG: {name}\n{text}' if parts else text)
        for used in _NESTED.findall(text):
            if (full := used if '/' in used else f'{package}/{used}') not in names:
                names.append(full)
    return '\n'.join(parts)


def _read_msg(package: str, name: str) -> str:
    # The ament index would do, but ROS from PyPI runs with no AMENT_PREFIX_PATH.
    spec = find_spec(package)
    for prefix in Path(spec.origin).parents if spec and spec.origin else ():
        if (path := prefix / 'share' / package / 'msg' / f'{name}.msg').exists():
            return path.read_text('utf-8')
    raise FileNotFoundError(f'{package}/msg/{name}.msg is not installed')
