"""Read a recording: a data folder, one of its bags, or what `ros2 bag record` wrote."""

import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import zstandard
from tqdm import tqdm

from rssi_common.errors import UserError
from rssi_records.bags.mcap_file import MAX_RECORD_BYTES, McapFile
from rssi_records.bags.messages import (
    BLOCK_BYTES,
    Attachment,
    BagMessage,
    MessageBlock,
    TopicInfo,
    UnreadableBag,
    values_at,
)
from rssi_records.bags.scans import ScanColumns, decode_scans
from rssi_records.bags.schemas import decode
from rssi_records.bags.writing import BAGS, METADATA

SCANS, ALARM, EVENTS = 'scans', 'alarm', 'events'
MAX_PROBLEMS = 1000
# These show a vehicle's namespace, under whatever name they were remapped to.
_BY_TYPE = {
    'rssi_msgs/msg/RssiScanArray': SCANS,
    'rssi_msgs/msg/AlarmState': ALARM,
    'rssi_msgs/msg/SecurityEvent': EVENTS,
}
_STORAGE = ('.mcap', '.db3', '.mcap.zstd', '.db3.zstd')
_DAMAGED = 'is damaged; the parts that are whole were read'

_log = logging.getLogger(__name__)


def find_sources(path: Path) -> list[Path]:
    """Return the storage files at or under a path, oldest first."""
    if path.name == METADATA:
        return find_sources(path.parent)
    if not path.is_dir():
        path.stat()
        return [path]
    if (path / BAGS).is_dir():
        path /= BAGS
    children = (path / name for name in sorted(os.listdir(path), key=_by_number))
    return _files_of(path) or [file for child in children for file in _files_of(child)]


def _files_of(bag: Path) -> list[Path]:
    try:
        names = {name for name in os.listdir(bag) if name.endswith(_STORAGE)}
    except (NotADirectoryError, FileNotFoundError):
        return []
    names -= {f'{name}.zstd' for name in names}  # rosbag2 was stopped while it compressed this
    return [bag / name for name in sorted(names, key=_by_number)]


def _by_number(name: str) -> str:
    return re.sub(r'\d+', lambda digits: digits[0].zfill(20), name)


class Recording:
    """One vehicle's messages, under their relative topic names, and the attachments among them."""

    def __init__(self, path: Path, namespace: str | None = None, quiet: bool = False) -> None:
        self.path = path
        self.sources = find_sources(path)
        self.problems: list[str] = []  # of the files that have been read
        self._quiet = quiet
        self._namespace = None if namespace is None else namespace.strip('/')

    def __iter__(self) -> Iterator[MessageBlock | Attachment]:
        for source in tqdm(self.sources, unit='bag', delay=2, disable=None, leave=False):
            yield from self.read(source)

    def read(self, source: Path) -> Iterator[MessageBlock | Attachment]:
        """Yield what is whole in one storage file, and note what is not."""
        try:
            for part in self._read_storage(source, source):
                if isinstance(part, Attachment):
                    yield part
                else:
                    yield self._decompressed(self._of_vehicle(part, source), source)
        except FileNotFoundError:
            self.note(source, 'was deleted before it could be read')
        except UnreadableBag as error:
            if source == self.path:
                raise UserError(f'{source}: {error}') from None
            self.note(source, f'is left out: {error}')

    def scans_in(self, block: MessageBlock) -> list[ScanColumns]:
        """Return the decoded scans of one of its blocks."""
        parts, malformed = decode_scans(block.on(SCANS))
        if malformed:
            self.note(self.path, 'holds malformed scans, which are left out')
        return parts

    def decoded(self, messages: Iterable[BagMessage]) -> Iterator[Any]:
        """Yield these messages as `decode` gives them, without those that are malformed."""
        for message in messages:
            try:
                yield decode(message)
            except ValueError:
                self.note_malformed(message.channel.topic)

    def note_malformed(self, topic: str) -> None:
        self.note(self.path, f'holds malformed messages on {topic}, which are left out')

    def note(self, place: Path, problem: str) -> None:
        """Tell the user of something that could not be read, once."""
        if (text := f'{place.name} {problem}') not in self.problems:
            self.problems.append(text)
            del self.problems[MAX_PROBLEMS:]
            _log.log(logging.DEBUG if self._quiet else logging.WARNING, '%s %s', place, problem)

    def _read_storage(self, path: Path, source: Path) -> Iterator[MessageBlock | Attachment]:
        if path.suffix == '.zstd':
            with tempfile.NamedTemporaryFile(suffix=Path(path.stem).suffix) as plain:
                try:
                    with zstandard.open(path) as compressed:
                        shutil.copyfileobj(compressed, plain)
                except zstandard.ZstdError:
                    self.note(source, _DAMAGED)
                plain.flush()
                yield from self._read_storage(Path(plain.name), source)
        elif path.suffix == '.db3':
            yield from self._read_sqlite(path, source)
        else:
            file = McapFile(path)
            yield from file
            if file.damaged:
                self.note(source, _DAMAGED)
            elif not file.complete:
                self.note(source, 'is still being written or was cut short; it was read to its end')

    def _read_sqlite(self, path: Path, source: Path) -> Iterator[MessageBlock]:
        from rosbags.interfaces import MessageDefinitionFormat
        from rosbags.rosbag2 import Reader

        channels: dict[int, TopicInfo] = {}
        messages: list[BagMessage] = []
        size = 0
        try:
            with Reader(path) as reader:
                for each in reader.connections:
                    is_msg = each.msgdef.format == MessageDefinitionFormat.MSG
                    definition = each.msgdef.data if is_msg else ''
                    channels[each.id] = TopicInfo(each.topic, each.msgtype, definition, '')
                for connection, log_ns, data in reader.messages():
                    messages.append(BagMessage(channels[connection.id], log_ns, bytes(data)))
                    size += len(data)
                    if size >= BLOCK_BYTES:
                        yield MessageBlock.of(messages)
                        messages, size = [], 0
        except Exception as error:  # it passes on those of SQLite
            if not channels:
                raise UnreadableBag(f'it cannot be read as a bag: {error}') from None
            self.note(source, _DAMAGED)
        yield MessageBlock.of(messages)

    def _decompressed(self, block: MessageBlock, source: Path) -> MessageBlock:
        """rosbag2 can compress each message. CDR never starts as a zstd frame does."""
        magic = zstandard.FRAME_HEADER
        starts = block.start[block.end - block.start >= len(magic)]
        if not (values_at(block.data, starts, '<u4') == int.from_bytes(magic, 'little')).any():
            return block
        messages, decompressor = [], zstandard.ZstdDecompressor()
        for message in block:
            with suppress(zstandard.ZstdError):
                if zstandard.frame_content_size(message.data) <= MAX_RECORD_BYTES:
                    data = decompressor.decompress(message.data, BLOCK_BYTES)
                    messages.append(message._replace(data=data))
        if len(messages) < len(block):
            self.note(source, _DAMAGED)
        return MessageBlock.of(messages)

    def _of_vehicle(self, block: MessageBlock, source: Path) -> MessageBlock:
        namespace = self._namespace
        if namespace is None:
            found = {_namespace_of(c) for c in block.channels.values() if c.type in _BY_TYPE}
            if len(found) > 1:
                names = ', '.join(sorted(f'/{name}' for name in found))
                raise UserError(f'{source} holds vehicles {names}: choose one with --namespace')
            namespace = next(iter(found), '')
        channels = {
            key: channel._replace(topic=name)
            for key, channel in block.channels.items()
            if (name := _relative_name(channel, namespace))
        }
        return replace(block, channels=channels)[np.isin(block.channel, list(channels))]


def _namespace_of(channel: TopicInfo) -> str:
    return channel.topic.strip('/').rpartition('/')[0]


def _relative_name(channel: TopicInfo, namespace: str) -> str:
    """Return nothing for a topic of another vehicle, or one that only has the name of ours."""
    if channel.type in _BY_TYPE:
        return _BY_TYPE[channel.type] if _namespace_of(channel) == namespace else ''
    prefix, name = f'{namespace}/'.lstrip('/'), channel.topic.strip('/')
    relative = name.removeprefix(prefix)
    return relative if name.startswith(prefix) and relative not in _BY_TYPE.values() else ''
