"""Read an MCAP file from its front, so that one which is cut short or still growing reads too.

The `mcap` library parses every record but two, the message and the chunk. Its `StreamReader` takes
0.38 s for 61,200 messages where this takes 0.07 s, which would add 22 s to the 12 s report of a day
of 20 packages. It also gives nothing of a torn chunk, which can be minutes of a crashed recording.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import lz4.frame
import numpy as np
import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.writer import MCAP0_MAGIC

from rssi_common.errors import UserError
from rssi_records.bags.messages import (
    BLOCK_BYTES,
    Attachment,
    MessageBlock,
    TopicInfo,
    UnreadableBag,
    values_at,
)

# The name of our metadata record, and the version of our conventions that it states.
FORMAT = 'rssi_guard'
VERSION = 1
MAX_RECORD_BYTES = 2**27

_PREFIX = struct.Struct('<BQ')  # every record starts with its opcode and its length
_CHUNK = struct.Struct('<16xQII')  # size and CRC once unpacked, length of the compression's name
_MESSAGE_BYTES = _PREFIX.size + 22  # then: channel, sequence, log time and publish time
_IN_BLOCKS = frozenset({Opcode.MESSAGE, Opcode.SCHEMA, Opcode.CHANNEL})
_MALFORMED = (McapError, ValueError, KeyError, struct.error, zstandard.ZstdError, RuntimeError)


class McapFile:
    """An MCAP file. Iterate once for its content, in the order in which it was written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.complete = False  # its end was reached, so it is not cut short
        self.damaged = False  # something other than a torn end had to be skipped
        self._schemas: dict[int, records.Schema] = {0: records.Schema(0, b'', '', '')}
        self._channels: dict[int, TopicInfo] = {}

    def __iter__(self) -> Iterator[MessageBlock | Attachment]:
        pending = bytearray()
        with open(self.path, 'rb') as file:
            for opcode, record in self._records(file):
                attachment = None
                try:
                    if opcode in _IN_BLOCKS:
                        pending += record
                    elif opcode == Opcode.CHUNK:
                        pending += _unpack_chunk(record)
                    elif opcode == Opcode.ATTACHMENT:
                        found = _parse(records.Attachment, record)
                        attachment = Attachment(found.name, found.log_time, found.data)
                    elif opcode == Opcode.METADATA:
                        self._check_version(_parse(records.Metadata, record))
                except _MALFORMED:
                    self.damaged = True
                if pending and (attachment or len(pending) >= BLOCK_BYTES):
                    yield self._block(bytes(pending))
                    pending.clear()
                if attachment:
                    yield attachment
        if pending:
            yield self._block(bytes(pending))

    def _records(self, file: BinaryIO) -> Iterator[tuple[int, bytes]]:
        """Yield each whole record, and the front of a torn chunk."""
        magic = file.read(len(MCAP0_MAGIC))
        if not MCAP0_MAGIC.startswith(magic.rstrip(b'\0')):
            raise UnreadableBag('it is not an MCAP file')
        while len(prefix := file.read(_PREFIX.size)) == _PREFIX.size:
            opcode, length = _PREFIX.unpack(prefix)
            if not opcode or length > MAX_RECORD_BYTES:
                # A power cut can leave zeros in place of the newest data.
                rest = iter(lambda: file.read(BLOCK_BYTES), b'')
                self.damaged |= bool(opcode) or any(part.strip(b'\0') for part in rest)
                return
            if opcode in (Opcode.DATA_END, Opcode.FOOTER):
                self.complete = True
                return
            body = file.read(length)
            if len(body) == length or opcode == Opcode.CHUNK:
                yield opcode, prefix + body
            if len(body) < length:
                return

    def _block(self, data: bytes) -> MessageBlock:
        edges = np.array(_edges(data))
        start, end = edges[:-1], edges[1:]
        opcode = values_at(data, start, 'u1')
        for row in np.flatnonzero(opcode != Opcode.MESSAGE):
            try:
                self._define(data[start[row] : end[row]])
            except _MALFORMED:
                self.damaged = True
        whole = (opcode == Opcode.MESSAGE) & (end - start >= _MESSAGE_BYTES)
        start, end = start[whole], end[whole]
        channel = values_at(data, start + _PREFIX.size, '<u2').astype(np.int64)
        log_ns = values_at(data, start + _PREFIX.size + 6, '<i8')
        block = MessageBlock(
            data, dict(self._channels), channel, log_ns, start + _MESSAGE_BYTES, end
        )
        return block[np.isin(channel, list(self._channels)) & (log_ns >= 0)]

    def _define(self, record: bytes) -> None:
        if record[0] == Opcode.SCHEMA:
            schema = _parse(records.Schema, record)
            self._schemas[schema.id] = schema
        elif record[0] == Opcode.CHANNEL:
            channel = _parse(records.Channel, record)
            schema = self._schemas[channel.schema_id]
            self._channels[channel.id] = TopicInfo(
                channel.topic,
                schema.name,
                schema.data.decode() if schema.encoding == 'ros2msg' else '',
                channel.metadata.get('offered_qos_profiles', ''),
            )

    def _check_version(self, found: records.Metadata) -> None:
        if found.name == FORMAT and int(found.metadata['version']) > VERSION:
            raise UserError(f'{self.path}: recorded by a newer release of rssi-guard')


def _parse(kind: Any, record: bytes) -> Any:
    return kind.read(ReadDataStream(io.BytesIO(record[_PREFIX.size :])))


def _edges(data: bytes) -> list[int]:
    """Return where each whole record starts, and where the last one ends."""
    edges, at, size = [], 0, len(data)
    unpack, prefix = _PREFIX.unpack_from, _PREFIX.size
    while at + prefix <= size:
        edges.append(at)
        at += prefix + unpack(data, at)[1]
    return edges if at > size else [*edges, at]


def _unpack_chunk(record: bytes) -> bytes:
    """Return the records in a chunk. Of a torn one, those that can still be unpacked."""
    torn = len(record) < _PREFIX.size + _PREFIX.unpack_from(record)[1]
    name_at = _PREFIX.size + _CHUNK.size
    if torn and len(record) < name_at + len('zstd') + 8:
        return b''
    size, crc, name_length = _CHUNK.unpack_from(record, _PREFIX.size)
    if size > MAX_RECORD_BYTES:
        raise ValueError('the chunk is too large')
    compression, data = record[name_at : name_at + name_length], record[name_at + name_length + 8 :]
    if compression == b'zstd':
        data = zstandard.ZstdDecompressor().stream_reader(data).read(size)
    elif compression == b'lz4':
        data = lz4.frame.LZ4FrameDecompressor().decompress(data, size)
    elif compression:
        raise ValueError('unknown compression')
    if torn:
        return data[: _edges(data)[-1]]
    if len(data) != size or crc not in (0, zlib.crc32(data)):
        raise ValueError('the chunk fails its checksum')
    return data
