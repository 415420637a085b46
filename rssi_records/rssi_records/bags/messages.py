"""What a bag holds. Messages come in blocks, so that NumPy can work on thousands at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rssi_common.errors import UserError

Offsets = NDArray[np.int64]

BLOCK_BYTES = 2**22


class UnreadableBag(UserError):
    """A file that is not the storage of a bag at all."""


class TopicInfo(NamedTuple):
    """A topic as a bag describes it."""

    topic: str
    type: str  # such as std_msgs/msg/Bool
    definition: str  # the .msg text of the type and of those in it; empty if the bag has none
    qos: str  # rosbag2's offered_qos_profiles


class BagMessage(NamedTuple):
    """One recorded message."""

    channel: TopicInfo
    log_ns: int
    data: bytes  # serialised as CDR


class Attachment(NamedTuple):
    """A file that was stored among the messages."""

    name: str
    log_ns: int
    data: bytes


@dataclass(frozen=True)
class MessageBlock:
    """Consecutive messages, as places in one buffer."""

    data: bytes
    channels: Mapping[int, TopicInfo]
    channel: Offsets  # [N] key into channels
    log_ns: Offsets  # [N]
    start: Offsets  # [N]
    end: Offsets  # [N]

    @classmethod
    def of(cls, messages: Sequence[BagMessage]) -> 'MessageBlock':
        keys: dict[TopicInfo, int] = {}
        channel = [keys.setdefault(message.channel, len(keys)) for message in messages]
        edges = np.cumsum([0, *(len(message.data) for message in messages)])
        return cls(
            b''.join(message.data for message in messages),
            {key: described for described, key in keys.items()},
            np.array(channel, np.int64),
            np.array([message.log_ns for message in messages], np.int64),
            edges[:-1],
            edges[1:],
        )

    def __len__(self) -> int:
        return len(self.channel)

    def __iter__(self) -> Iterator[BagMessage]:
        columns = self.channel, self.log_ns, self.start, self.end
        for key, log_ns, start, end in zip(*(column.tolist() for column in columns), strict=True):
            yield BagMessage(self.channels[key], log_ns, self.data[start:end])

    def __getitem__(self, rows: slice | NDArray[Any]) -> 'MessageBlock':
        return replace(
            self,
            channel=self.channel[rows],
            log_ns=self.log_ns[rows],
            start=self.start[rows],
            end=self.end[rows],
        )

    def on(self, *topics: str) -> 'MessageBlock':
        """Return the messages of these topics."""
        keys = [key for key, channel in self.channels.items() if channel.topic in topics]
        return self[np.isin(self.channel, keys)]


def values_at(data: bytes, offsets: Offsets, dtype: DTypeLike) -> NDArray[Any]:
    """Return the value that starts at each of these bytes. Raises IndexError past the end."""
    count = max(0, len(data) - np.dtype(dtype).itemsize + 1)
    return np.ndarray((count,), dtype, data, strides=(1,))[offsets]
