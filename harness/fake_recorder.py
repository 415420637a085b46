"""Fixtures that make recordings without running any node."""

from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from rclpy.serialization import serialize_message

from rssi_common.ros import topics
from rssi_msgs import msg
from rssi_records.bags.schemas import topic_info
from rssi_records.recorder.bag_store import BagStore
from rssi_records.recorder.rolling_writer import QueuedItem, RollingBagWriter
from rssi_records.recorder.settings import RecorderSettings


class FakeRecorder:
    """Writes messages through the recorder's own writer, on a clock that the test moves."""

    ANCHORS = ('front', 'sill')
    EPOCH_S = 1_800_000_000

    def __init__(self, data: Path, **settings: Any) -> None:
        self.data = data
        self.store = BagStore(data / 'bags')
        self.writer = RollingBagWriter(self.store, RecorderSettings(**settings))
        self.steady_s = 0.0
        self.step_s = 0.0  # of the wall clock
        self.run = 'first'
        self.sequence = 0
        self.shipment = 'S-1'

    @property
    def wall_ns(self) -> int:
        return round((self.EPOCH_S + self.step_s) * 1000 + self.steady_s * 1000) * 10**6

    @property
    def stamp(self) -> Time:
        return Time(sec=self.wall_ns // 10**9, nanosec=self.wall_ns % 10**9)

    def entry(self, topic: topics.Topic[Any], message: object) -> QueuedItem:
        data = message if isinstance(message, bytes) else serialize_message(message)
        steady_ns = round(self.steady_s * 1e9)
        return QueuedItem(topic_info(topic), data, self.wall_ns, steady_ns, topic is topics.ALARM)

    def write(self, topic: topics.Topic[Any], message: object) -> None:
        self.writer.write([self.entry(topic, message)])

    def batch(self, rounds: Mapping[str, Any], age_s: float = 0.0) -> msg.RssiScanArray:
        """Move on by one round, and return the batch of these {tag: dBm of each anchor}."""
        self.steady_s = round(self.steady_s + 0.2, 3)
        self.sequence += 1
        batch = msg.RssiScanArray(
            stream=msg.Stream(
                run=self.run, sequence=self.sequence, steady_s=self.steady_s, anchors=self.ANCHORS
            ),
            scans=[
                msg.RssiScan(tag=tag, steady_s=self.steady_s - age_s, rssi_dbm=array('f', dbm))
                for tag, dbm in rounds.items()
            ],
        )
        batch.header.stamp = self.stamp
        return batch

    def state(self, **fields: Any) -> None:
        state = msg.AlarmState(vehicle='Van', shipment=self.shipment, **fields)
        state.header.stamp = self.stamp
        self.write(topics.ALARM, state)

    def drive(self, seconds: float, tags: Sequence[str] = ('tag1', 'tag2')) -> None:
        """Record five batches a second."""
        rng = np.random.default_rng(self.sequence)
        for _ in range(round(seconds * 5)):
            self.write(topics.SCANS, self.batch({tag: rng.integers(-70, -40, 2) for tag in tags}))

    def finish(self) -> Sequence[Path]:
        """Close and finalize, and return the bags."""
        self.writer.close()
        self.store.finalize(self.store.bags())
        return self.store.bags()


@pytest.fixture
def make_recorder(tmp_path: Path) -> Iterator[Callable[..., FakeRecorder]]:
    made = []

    def make(**settings: Any) -> FakeRecorder:
        made.append(FakeRecorder(tmp_path / 'data', **settings))
        return made[-1]

    yield make
    for each in made:
        each.writer.close()


@pytest.fixture
def recorder(make_recorder: Callable[..., FakeRecorder]) -> FakeRecorder:
    return make_recorder()
