"""Read a recording: a data folder, one of its bags, or what `ros2 bag record` wrote."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message
from tqdm import tqdm

from movement_detector.messages import event_from_message, saved_from_message
from rssi_common import topics
from rssi_common.errors import UserError
from rssi_common.topics import Topic
from rssi_guard.bags.blocks import BLOCK_BYTES, Attachment, Block, Channel, Message
from rssi_guard.bags.mcap_file import McapFile, NotMcap
from rssi_guard.bags.scans import Scans, decode_scans
from rssi_guard.bags.schemas import is_current, type_name
from rssi_guard.bags.writing import BAGS, METADATA

_TOPICS = {topic.name: topic for topic in topics.TOPICS}
# These show a vehicle's namespace, under whatever name they were remapped to.
_BY_TYPE = {type_name(topic.type): topic for topic in (topics.SCANS, topics.ALARM, topics.EVENTS)}
# These raise ValueError for a level or a custody that does not exist.
_CONVERSIONS = {topics.EVENTS.name: event_from_message, topics.ALARM.name: saved_from_message}
_COMPRESSED = re.compile(rb'compression_mode: *["\']?(file|message)', re.IGNORECASE)

_log = logging.getLogger(__name__)


def find_sources(path: Path) -> list[Path]:
    """Return the storage files and bag folders at or under a path, oldest first."""
    if path.name == METADATA:
        return find_sources(path.parent)
    if not path.is_dir():
        path.stat()
        return [path]
    if (path / BAGS).is_dir():
        path /= BAGS
    children = sorted(path.iterdir(), key=_by_number)
    return _sources_of_bag(path) or [
        source for child in children if child.is_dir() for source in _sources_of_bag(child)
    ]


def _sources_of_bag(bag: Path) -> list[Path]:
    if (bag / METADATA).exists() and _COMPRESSED.search((bag / METADATA).read_bytes()):
        return [bag]
    return sorted([*bag.glob('*.mcap'), *bag.glob('*.db3')], key=_by_number)


def _by_number(path: Path) -> str:
    return re.sub(r'\d+', lambda digits: digits[0].zfill(20), path.name)


def topic_named(name: str) -> Topic | None:
    """Return the topic of ours that has this relative name."""
    folder, _, sensor = name.partition('/')
    if folder == 'external' and sensor.isidentifier():
        return topics.external_alarm(sensor)
    return _TOPICS.get(name)


def decode(message: Message) -> Any:
    """Return the ROS message in one that a `Recording` gave. None if its bytes are damaged."""
    topic = topic_named(message.channel.topic)
    assert topic
    try:
        decoded = deserialize_message(message.data, topic.type)
        if convert := _CONVERSIONS.get(topic.name):
            convert(decoded)
    except (RuntimeError, ValueError, MemoryError):
        return None
    return decoded


class Recording:
    """Iterate for one vehicle's messages, under our relative topic names, and attachments."""

    def __init__(self, path: Path, namespace: str | None = None) -> None:
        self.path = path
        self.sources = find_sources(path)
        self.problems: list[str] = []  # of the files that have been read
        self._namespace = None if namespace is None else _plain(namespace)

    def __iter__(self) -> Iterator[Block | Attachment]:
        for source in tqdm(self.sources, unit='bag', delay=2, disable=None, leave=False):
            try:
                for part in self._read(source):
                    yield part if isinstance(part, Attachment) else self._of_vehicle(part, source)
            except FileNotFoundError:
                self.note(source, 'was deleted before it could be read')
            except NotMcap:
                if source == self.path:
                    raise
                self.note(source, 'is not an MCAP file, and is left out')

    def scans_in(self, block: Block) -> list[Scans]:
        """Return the decoded scans of one of its blocks."""
        parts, malformed = decode_scans(block.on(topics.SCANS.name))
        if malformed:
            self.note(self.path, 'holds malformed scans, which are left out')
        return parts

    def note(self, place: Path, problem: str) -> None:
        """Tell the user of something that could not be read, once."""
        if (text := f'{place.name} {problem}') not in self.problems:
            self.problems.append(text)
            _log.warning('%s %s', place, problem)

    def _read(self, source: Path) -> Iterator[Block | Attachment]:
        if source.is_dir() or source.suffix == '.db3':
            yield from _read_with_rosbags(source)
            return
        file = McapFile(source)
        yield from file
        if file.damaged:
            self.note(source, 'is damaged; the parts that are whole were read')
        elif not file.complete:
            self.note(source, 'is still being written or was cut short; it was read to its end')

    def _of_vehicle(self, block: Block, source: Path) -> Block:
        namespace = self._namespace
        if namespace is None:
            found = {_namespace_of(c) for c in block.channels.values() if c.type in _BY_TYPE}
            if len(found) > 1:
                names = ', '.join(sorted(f'/{name}' for name in found))
                raise UserError(f'{source} holds vehicles {names}: choose one with --namespace')
            namespace = next(iter(found), '')
        channels = {}
        for key, channel in block.channels.items():
            if topic := _topic_of(channel, namespace):
                if not is_current(channel):
                    raise UserError(
                        f'{source}: {channel.type} has other fields than in this release. '
                        'Use the release that recorded it'
                    )
                channels[key] = channel._replace(topic=topic.name)
        return replace(block, channels=channels)[np.isin(block.channel, list(channels))]


def _plain(name: str) -> str:
    return name.strip('/')


def _namespace_of(channel: Channel) -> str:
    return _plain(channel.topic).rpartition('/')[0]


def _topic_of(channel: Channel, namespace: str) -> Topic | None:
    if channel.type in _BY_TYPE:
        return _BY_TYPE[channel.type] if _namespace_of(channel) == namespace else None
    name = _plain(channel.topic)
    topic = topic_named(name.removeprefix(f'{namespace}/'))
    inside = not namespace or name.startswith(f'{namespace}/')
    return topic if topic and inside and type_name(topic.type) == channel.type else None


def _read_with_rosbags(source: Path) -> Iterator[Block]:
    """Read SQLite storage, and bags that rosbag2 compressed by file or by message."""
    from rosbags.interfaces import MessageDefinitionFormat
    from rosbags.rosbag2 import Reader

    messages: list[Message] = []
    size = 0
    try:
        with Reader(source) as reader:
            channels = {}
            for each in reader.connections:
                is_msg = each.msgdef.format == MessageDefinitionFormat.MSG
                definition = each.msgdef.data if is_msg else ''
                channels[each.id] = Channel(each.topic, each.msgtype, definition, '')
            for connection, log_ns, data in reader.messages():
                messages.append(Message(channels[connection.id], log_ns, bytes(data)))
                size += len(data)
                if size >= BLOCK_BYTES:
                    yield Block.of(messages)
                    messages, size = [], 0
    except Exception as error:  # it passes on those of SQLite and of the decompressors
        raise UserError(f'{source}: cannot be read as a bag: {error}') from None
    yield Block.of(messages)
