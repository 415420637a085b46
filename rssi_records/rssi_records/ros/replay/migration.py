"""Turn recorded messages, of any release, into the ROS messages of this one."""

import importlib
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message, serialize_message

from movement_detector.from_messages import saved_from_message
from rssi_common.from_messages import event_from_message
from rssi_common.ros import topics
from rssi_common.ros.topics import Topic
from rssi_records.bags.messages import BagMessage, TopicInfo
from rssi_records.bags.schemas import decode, type_name, typestore

_TOPICS = {topic.name: topic for topic in topics.TOPICS}
# These raise ValueError for a level or a custody that does not exist.
_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    topics.EVENTS.name: event_from_message,
    topics.ALARM.name: saved_from_message,
}


def topic_of(channel: TopicInfo) -> Topic[Any] | None:
    """Return the topic of ours that has this relative name and this type."""
    folder, _, sensor = channel.topic.partition('/')
    is_external = folder == 'external' and sensor.isidentifier()
    topic = topics.external_alarm(sensor) if is_external else _TOPICS.get(channel.topic)
    return topic if topic and type_name(topic.type) == channel.type else None


def as_installed(message: BagMessage) -> Any:
    """Return the ROS message. None if it is damaged, or of no topic of ours.

    Fields are matched by name. One that the recording lacks has its default.
    """
    if not (topic := topic_of(message.channel)):
        return None
    try:
        if _is_current(message.channel):
            installed = deserialize_message(message.data, topic.type)
        else:
            installed = _copied(decode(message), topic.type())
        if convert := _CONVERSIONS.get(topic.name):
            convert(installed)
    except (RuntimeError, ValueError, MemoryError):
        return None
    return installed


def installed_bytes(message: BagMessage) -> bytes | None:
    """Return a message that is known to be whole, serialised as this release would."""
    if _is_current(message.channel):
        return message.data
    installed = as_installed(message)
    return installed and serialize_message(installed)


@lru_cache(64)
def _is_current(channel: TopicInfo) -> bool:
    recorded, installed = (
        {name: fields for name, (_, fields) in typestore(channel.type, text).fielddefs.items()}
        for text in (channel.definition, '')
    )
    return recorded == installed


def _copied(recorded: Any, installed: Any) -> Any:
    for name, field_type in installed.get_fields_and_field_types().items():
        value = vars(recorded).get(name)
        if isinstance(value, np.ndarray):
            value = value.tolist()
        elif hasattr(value, '__msgtype__'):
            value = _copied(value, getattr(installed, name))
        elif isinstance(value, list) and '/' in field_type:
            value = [_copied(item, _item_class(field_type)()) for item in value]
        if value is not None:
            setattr(installed, name, value)
    return installed


def _item_class(field_type: str) -> Any:
    """Return the class in a type such as sequence<rssi_msgs/Notice>."""
    package, _, name = field_type.removeprefix('sequence<').removesuffix('>').partition('/')
    return getattr(importlib.import_module(f'{package}.msg'), name)
