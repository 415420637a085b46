"""Feed a recording to the nodes on the stage, as the live detector was fed."""

import math
import time
from collections import deque
from collections.abc import Iterator

from movement_detector import journal
from movement_detector.events import Event
from rssi_common import topics
from rssi_guard.bags import snapshot
from rssi_guard.bags.blocks import Message
from rssi_guard.bags.recording import Recording, decode, topic_named
from rssi_guard.replay.index import Batch, Index, Moment, Reader
from rssi_guard.replay.plan import Watch, files_of
from rssi_guard.replay.scratch import Scratch
from rssi_guard.replay.stage import Stage

LONGEST_WAIT_S = 10.0  # of the recording, between two batches

_NOT_INPUTS = {topics.SCANS_FILTERED.name, topics.OPERATOR_ACTIONS.name, topics.REPLAY_START.name}


class Player:
    """`speed` is a multiple of real time, and infinite for as fast as the nodes go."""

    def __init__(
        self, stage: Stage, scratch: Scratch, index: Index, watches: list[Watch], speed: float
    ) -> None:
        self._stage, self._scratch, self._index, self._speed = stage, scratch, index, speed
        self._watches = deque(watches)
        self._watch: Watch | None = None
        self._files = deque(files_of(index))
        self._actions = deque(index.actions)
        self._now = Moment(-1, 0)
        self._due_s = 0.0
        self._journalled = 0  # bytes of the scratch journal that have been read

    def play(self, recording: Recording) -> Iterator[list[tuple[Moment, Event]]]:
        """Yield, for each batch, the events since the one before."""
        for item in Reader(recording):
            if isinstance(item, Batch):
                of_inputs = self._new_events()  # first, for this batch may end the watch
                self._take_batch(item)
                yield of_inputs + self._new_events()
            elif isinstance(item, Message) and item.channel.topic not in _NOT_INPUTS:
                topic = topic_named(item.channel.topic)
                if topic and self._stage.listens_to(topic) and decode(item):
                    self._stage.send(topic, item.data)

    def _take_batch(self, batch: Batch) -> None:
        before, self._now = self._now, batch.moment
        passed_s = self._now.steady_s - before.steady_s if before.stretch >= 0 else 0
        self._wait(min(max(passed_s, 0), LONGEST_WAIT_S))
        stage = self._stage
        if self._watch and self._now >= self._watch.span.end:
            stage.stop('detector')
            self._watch = None
        if not self._watch and self._now.stretch != before.stretch:
            stage.stop('filter')  # the driver and the detector were both away, so all of it was
        if self._watches and self._now >= self._watches[0].span.start:
            stage.clock.stamp_s = self._watches[0].started_s or batch.stamp_s
            self._begin(self._watches.popleft())
        stage.clock.stamp_s = batch.stamp_s
        if self._watch and any(span.holds(self._now) for span in self._watch.blind):
            stage.stop('filter')
            return
        if 'filter' not in stage.nodes:
            stage.start('filter', self._scratch.vehicle_path, self._scratch.filter_parameters())
        stage.send(topics.SCANS, batch.data)
        stage.pass_time(math.inf if self._store_files() else max(passed_s, 0))
        while self._actions and self._actions[0][0] < self._now.after:
            moment, action = self._actions.popleft()
            if self._watch and self._watch.span.holds(moment):
                stage.send(topics.OPERATOR_ACTIONS, action)

    def _begin(self, watch: Watch) -> None:
        self._stage.stop('detector')
        self._watch = watch
        self._store_files()
        if not watch.restart:
            self._scratch.forget()
        # The recorder learns the parameters a moment after the start, and they never change.
        described = [
            file
            for moment, file in self._index.files
            if file.name == snapshot.VEHICLE and moment < watch.span.end
        ]
        parameters = self._scratch.detector_parameters(described[-1] if described else None)
        self._stage.start('detector', self._scratch.vehicle_path, parameters)
        if watch.state:
            self._stage.send(topics.REPLAY_START, watch.state)
        self._stage.pass_time(math.inf)
        self._journalled = self._scratch.journal_path.stat().st_size

    def _store_files(self) -> bool:
        stored = False
        while self._files and self._files[0][0] < self._now.after:
            self._scratch.store(self._files.popleft()[1])
            stored = True
        return stored

    def _new_events(self) -> list[tuple[Moment, Event]]:
        path, start = self._scratch.journal_path, self._journalled
        if not self._watch or path.stat().st_size == start:
            return []
        self._journalled = path.stat().st_size
        events = journal.read_journal(path, start)
        return [(self._index.locate(e.steady_s, self._now.stretch), e) for e in events]

    def _wait(self, recorded_s: float) -> None:
        now_s = time.monotonic()
        self._due_s = max(self._due_s, now_s - 1) + recorded_s / self._speed
        if self._due_s > now_s:
            time.sleep(self._due_s - now_s)
