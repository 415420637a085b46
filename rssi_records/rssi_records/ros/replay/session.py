"""A whole replay, from a recording to its events."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from rssi_common.boards import ROUND_S
from rssi_common.errors import UserError
from rssi_common.events import Event
from rssi_common.ros import dds
from rssi_common.vehicle import load_vehicle
from rssi_records.bags.recording import Recording
from rssi_records.ros.replay.comparison import Placed, differences, is_replayable
from rssi_records.ros.replay.index import RecordingIndex
from rssi_records.ros.replay.node_host import NodeHost
from rssi_records.ros.replay.plan import runs_of
from rssi_records.ros.replay.player import ReplayPlayer
from rssi_records.ros.replay.workspace import Workspace

_JITTER = 1.25  # rounds do not come at exactly their pace


@dataclass(frozen=True)
class ReplayResult:
    """How a replay compares with the events in the recording, within one round."""

    recorded: int
    only_recorded: list[Event]
    only_replayed: list[Event]


def replay(
    recording: Recording,
    show: Callable[[Event], None],
    *,
    speed: float,
    vehicle: Path | None = None,
    model: Path | None = None,
    domain: int | None = None,
) -> ReplayResult:
    """Call `show` with each event as it comes. Nothing outside a temporary folder is written."""
    index = RecordingIndex(recording)
    if not index.batches:
        raise UserError(f'{recording.path} holds no scans')
    runs = runs_of(index)
    replayed: list[Placed] = []
    with (
        tempfile.TemporaryDirectory(prefix='rssi-guard-replay-') as folder,
        dds.spare_domain(domain) as reserved,
    ):
        if domain not in (None, reserved):
            raise UserError(f'ROS domain {domain} is in use by another replay or a demo')
        workspace = Workspace(Path(folder), index, vehicle, model)
        with NodeHost(reserved) as host:
            # What has been recorded since the first pass is left out.
            steps = islice(
                ReplayPlayer(host, workspace, index, runs, speed).play(recording), index.batches
            )
            for events in tqdm(steps, total=index.batches, unit='batch', delay=2, disable=None):
                for moment, event in events:
                    if is_replayable(event):
                        replayed.append((moment, event))
                        show(event)
        paces = [tag.round_s for tag in load_vehicle(workspace.vehicle_path).tags.values()]
    within_s = max(paces, default=ROUND_S['beacon']) * _JITTER
    recorded = [
        (moment, event)
        for moment, event in index.events
        if is_replayable(event) and any(run.covers(moment) for run in runs)
    ]
    return ReplayResult(len(recorded), *differences(recorded, replayed, within_s))
