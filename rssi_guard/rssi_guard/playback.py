"""Play tracks through TCP into live nodes, and report what they raise."""

import sys
import tempfile
import time
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from movement_detector.offline import ARM_AFTER_S, Onset
from rssi_bringup.supervisor import Supervisor
from rssi_common.errors import UserError
from rssi_common.events import Kind
from rssi_common.from_messages import event_from_message
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client, Inbox
from rssi_sim.fleet import Fleet
from rssi_sim.player import Track, play
from rssi_sim.rig import write_vehicle

START_S = 30.0


def play_into_own_nodes(
    model: Path, anchors: Sequence[str], tracks: Sequence[Track], namespace: str, domain: int | None
) -> Generator[Onset, None, None]:
    """Start nodes for the occasion, which arm each package as `detect` does."""
    tags = {f'tag{number}': {'mode': track.mode} for number, track in enumerate(tracks, 1)}
    with tempfile.TemporaryDirectory() as folder, dds.spare_domain(domain) as spare:
        path = write_vehicle(folder, anchors, tags, model, detector={'arm_after_s': ARM_AFTER_S})
        print(f'The topics are in ROS_DOMAIN_ID={spare}.', file=sys.stderr)
        nodes = ['driver', 'filter', 'detector']
        with Supervisor(path, namespace=namespace, domain=spare, composed=True, nodes=nodes):
            yield from play_into(path, tracks, namespace, spare)


def play_into(
    vehicle: Path, tracks: Sequence[Track], namespace: str, domain: int | None
) -> Generator[Onset, None, None]:
    """Yield the onsets on each track's own clock, up to its last row."""
    # A file has no heartbeats, so the anchors send none.
    with Fleet(vehicle, heartbeats=False) as fleet, Client(namespace, domain) as client:
        alarm, events = client.listen(topics.ALARM, keep=100), client.listen(topics.EVENTS)
        fleet.wait_connected(START_S)
        _catch_up(alarm, client)
        onsets = _Onsets(events, dict(zip(fleet.tags, tracks, strict=False)), time.monotonic())
        seconds = max(track.seconds for track in tracks)
        with tqdm(total=int(seconds), unit='s', disable=None, leave=False) as bar:
            for played_s in play(fleet, tracks, onsets.start_s):
                bar.update(int(min(played_s, seconds)) - bar.n)
                for onset in onsets.take():
                    bar.clear()
                    yield onset
        _catch_up(alarm, client)
        yield from onsets.take()


def _catch_up(alarm: Inbox, client: Client) -> None:
    """Wait until the detector has dealt with everything that was sent before now."""
    now = time.monotonic()
    try:
        alarm.wait_for(lambda state: state.steady_s > now + 0.2, START_S)
    except TimeoutError:
        raise UserError(
            f'no detector follows the driver in namespace {client.namespace}. Is all of '
            '`rssi-guard run` running there?'
        ) from None


class _Onsets:
    """Turns the events that arrive into rows like those of `detect`."""

    def __init__(self, events: Inbox, tracks: dict[str, Track], start_s: float) -> None:
        self.start_s = start_s
        self._events = events
        self._tracks = tracks
        self._taken = len(events.messages)

    def take(self) -> Iterator[Onset]:
        arrived = self._events.messages[self._taken :]
        self._taken += len(arrived)
        for event in arrived:
            if event.kind != Kind.RAISED or (event.tag and event.tag not in self._tracks):
                continue
            played_s = event.steady_s - self.start_s
            onset = Onset.of(event_from_message(event))
            tracks = [self._tracks[event.tag]] if event.tag else self._tracks.values()
            for track in tracks:  # what concerns the whole vehicle concerns every point
                if 0 <= played_s <= track.seconds + 0.05:
                    yield onset._replace(point=track.point, time_s=track.time_s[0] + played_s)
