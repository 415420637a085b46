"""A whole replay, from a recording to its events."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from movement_detector.events import Event
from rssi_common import dds
from rssi_common.boards import ROUND_S
from rssi_common.errors import UserError
from rssi_common.vehicle import load_vehicle
from rssi_guard.bags.recording import Recording
from rssi_guard.replay.comparison import Placed, differences, is_replayable
from rssi_guard.replay.index import Index
from rssi_guard.replay.plan import watches_of
from rssi_guard.replay.player import Player
from rssi_guard.replay.scratch import Scratch
from rssi_guard.replay.stage import Stage

_JITTER = 1.25  # rounds do not come at exactly their pace


@dataclass(frozen=True)
class Outcome:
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
) -> Outcome:
    """Call `show` with each event as it comes. Nothing outside a scratch folder is written."""
    index = Index(recording)
    if not index.batches:
        raise UserError(f'{recording.path} holds no scans')
    watches = watches_of(index)
    replayed: list[Placed] = []
    with (
        tempfile.TemporaryDirectory(prefix='rssi-guard-replay-') as folder,
        dds.spare_domain(domain) as reserved,
    ):
        if domain not in (None, reserved):
            raise UserError(f'ROS domain {domain} is in use by another replay or a demo')
        scratch = Scratch(Path(folder), index, vehicle, model)
        with Stage(reserved) as stage:
            # What has been recorded since the first pass is left out.
            steps = islice(
                Player(stage, scratch, index, watches, speed).play(recording), index.batches
            )
            for events in tqdm(steps, total=index.batches, unit='batch', delay=2, disable=None):
                for moment, event in events:
                    if is_replayable(event):
                        replayed.append((moment, event))
                        show(event)
        paces = [tag.round_s for tag in load_vehicle(scratch.vehicle_path).tags.values()]
    within_s = max(paces, default=ROUND_S['beacon']) * _JITTER
    recorded = [
        (moment, event)
        for moment, event in index.events
        if is_replayable(event) and any(watch.covers(moment) for watch in watches)
    ]
    return Outcome(len(recorded), *differences(recorded, replayed, within_s))
