"""Drop what a restarted recorder is sent again.

Publishers keep their latest messages for a recorder that comes back, which closes the gap that
its restart would leave. The older ones among them are already in the last bag.
"""

import struct
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from rssi_common.errors import UserError
from rssi_records.bags.mcap_file import McapFile
from rssi_records.bags.messages import MessageBlock, TopicInfo
from rssi_records.bags.writing import mcap_of
from rssi_records.recorder.rolling_writer import QueuedItem

_STAMP = struct.Struct('<4xiI')  # of a message that starts with a header
_BAGS_SEARCHED = 3
# A topic that those bags lack may have been missed by a recorder that kept being killed.
_MARGIN_NS = 60 * 10**9


class DuplicateFilter:
    """A filter of messages that are in the last bags already. In doubt, a message is kept.

    It is for channels whose messages start with a header.
    """

    def __init__(self, bags: Sequence[Path], channels: Collection[TopicInfo]) -> None:
        self._recorded_ns: dict[TopicInfo | str, int] = {}
        self._newest: dict[TopicInfo | str, bytes] = {}
        for bag in bags[-_BAGS_SEARCHED:]:
            with suppress(OSError, UserError, struct.error):
                for part in McapFile(mcap_of(bag)):
                    if isinstance(part, MessageBlock) and part:
                        self._note(part, channels)

    def _note(self, block: MessageBlock, channels: Collection[TopicInfo]) -> None:
        for channel in channels:
            self._recorded_ns.setdefault(channel, int(block.log_ns[0]) - _MARGIN_NS)
            for message in block.on(channel.topic)[-1:]:
                self._recorded_ns[channel] = _stamp_ns(message.data)
                self._newest[channel] = message.data

    def is_new(self, entry: QueuedItem) -> bool:
        if entry.key not in self._recorded_ns:
            return True
        if entry.data == self._newest.get(entry.key):
            del self._recorded_ns[entry.key]
            return False
        # If the last bag seems to end in the future, the clock has stepped and says nothing.
        if _stamp_ns(entry.data) <= self._recorded_ns[entry.key] <= entry.wall_ns:
            return False
        del self._recorded_ns[entry.key]
        return True


def _stamp_ns(data: bytes) -> int:
    seconds, nanoseconds = _STAMP.unpack_from(data)
    return seconds * 10**9 + nanoseconds
