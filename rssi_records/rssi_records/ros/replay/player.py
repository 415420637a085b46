"""Feed a recording to the hosted nodes, as the live detector was fed."""

import math
import time
from collections import deque
from collections.abc import Iterator

from rssi_common import journal
from rssi_common.events import Event
from rssi_common.ros import topics
from rssi_records.bags import attachments
from rssi_records.bags.messages import BagMessage
from rssi_records.bags.recording import Recording
from rssi_records.ros.replay.index import BatchReader, Moment, RecordedBatch, RecordingIndex
from rssi_records.ros.replay.migration import as_installed, installed_bytes, topic_of
from rssi_records.ros.replay.node_host import NodeHost
from rssi_records.ros.replay.plan import DetectorRun, files_of
from rssi_records.ros.replay.workspace import Workspace

LONGEST_WAIT_S = 10.0  # of the recording, between two batches

_NOT_INPUTS = {
    topic.name
    for topic in (
        topics.SCANS_FILTERED,
        topics.OPERATOR_ACTIONS,
        topics.REPLAY_START,
        topics.REPLAY_SHIPMENT,
    )
}


class ReplayPlayer:
    """The source of a replay's messages. `speed` is a multiple of real time, and may be inf."""

    def __init__(
        self,
        host: NodeHost,
        workspace: Workspace,
        index: RecordingIndex,
        runs: list[DetectorRun],
        speed: float,
    ) -> None:
        self._host, self._workspace, self._index, self._speed = host, workspace, index, speed
        self._runs = deque(runs)
        self._run: DetectorRun | None = None
        self._files = deque(files_of(index))
        self._actions = deque(index.actions)
        self._now = Moment(-1, 0)
        self._due_s = 0.0
        self._journalled = 0  # bytes of the temporary journal that have been read

    def play(self, recording: Recording) -> Iterator[list[tuple[Moment, Event]]]:
        """Yield, for each batch, the events since the one before."""
        for item in BatchReader(recording):
            if isinstance(item, RecordedBatch):
                of_inputs = self._new_events()  # first, for this batch may end the run
                self._take_batch(item)
                yield of_inputs + self._new_events()
            elif isinstance(item, BagMessage) and item.channel.topic not in _NOT_INPUTS:
                topic = topic_of(item.channel)
                if topic and self._host.listens_to(topic) and (message := as_installed(item)):
                    self._host.send(topic, message)

    def _take_batch(self, batch: RecordedBatch) -> None:
        before, self._now = self._now, batch.moment
        passed_s = self._now.steady_s - before.steady_s if before.series >= 0 else 0
        self._wait(min(max(passed_s, 0), LONGEST_WAIT_S))
        host = self._host
        if self._run and self._now >= self._run.span.end:
            host.stop('detector')
            self._run = None
        if not self._run and self._now.series != before.series:
            host.stop('filter')  # the driver and the detector were both away, so all of it was
        if self._runs and self._now >= self._runs[0].span.start:
            host.clock.stamp_s = self._runs[0].started_s or batch.stamp_s
            self._begin(self._runs.popleft())
        host.clock.stamp_s = batch.stamp_s
        if self._run and any(span.holds(self._now) for span in self._run.filter_outages):
            host.stop('filter')
            return
        if 'filter' not in host.nodes:
            host.start('filter', self._workspace.vehicle_path, self._workspace.filter_parameters())
        if data := installed_bytes(batch.message):
            host.send(topics.SCANS, data)
        host.pass_time(math.inf if self._store_files() else max(passed_s, 0))
        while self._actions and self._actions[0][0] < self._now.after:
            moment, action = self._actions.popleft()
            if self._run and self._run.span.holds(moment):
                host.send(topics.OPERATOR_ACTIONS, action)

    def _begin(self, run: DetectorRun) -> None:
        self._host.stop('detector')
        self._run = run
        self._store_files()
        if not run.restart:
            self._workspace.clear_data()
        # The recorder learns the parameters a moment after the start, and they never change.
        described = [
            file
            for moment, file in self._index.files
            if file.name == attachments.VEHICLE and moment < run.span.end
        ]
        parameters = self._workspace.detector_parameters(described[-1] if described else None)
        self._host.start('detector', self._workspace.vehicle_path, parameters)
        if run.state:
            if shipment := self._index.first_shipments.get(run.span.start.series):
                self._host.send(topics.REPLAY_SHIPMENT, shipment)
            self._host.send(topics.REPLAY_START, run.state)
        self._host.pass_time(math.inf)
        self._journalled = self._workspace.journal_path.stat().st_size

    def _store_files(self) -> bool:
        stored = False
        while self._files and self._files[0][0] < self._now.after:
            self._workspace.store(self._files.popleft()[1])
            stored = True
        return stored

    def _new_events(self) -> list[tuple[Moment, Event]]:
        path, start = self._workspace.journal_path, self._journalled
        if not self._run or path.stat().st_size == start:
            return []
        self._journalled = path.stat().st_size
        events = journal.read_journal(path, start)
        return [(self._index.locate(e.steady_s, self._now.series), e) for e in events]

    def _wait(self, recorded_s: float) -> None:
        now_s = time.monotonic()
        self._due_s = max(self._due_s, now_s - 1) + recorded_s / self._speed
        if self._due_s > now_s:
            time.sleep(self._due_s - now_s)
