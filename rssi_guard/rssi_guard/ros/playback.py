"""Playback of tracks through TCP into live nodes, with the onsets that the nodes raise."""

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
from rssi_msgs.msg import AlarmState, SecurityEvent
from rssi_sim.fleet import Fleet
from rssi_sim.player import Track, play
from rssi_sim.rig import write_vehicle

TIMEOUT_S = 30.0


def play_into_new_nodes(
    model: Path, anchors: Sequence[str], tracks: Sequence[Track], namespace: str, domain: int | None
) -> Generator[Onset, None, None]:
    """Start temporary nodes, which arm each package as `detect` does."""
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
        fleet.wait_connected(TIMEOUT_S)
        _wait_for_detector(alarm, client)
        onsets = _OnsetReader(events, dict(zip(fleet.tags, tracks, strict=False)), time.monotonic())
        seconds = max(track.seconds for track in tracks)
        with tqdm(total=int(seconds), unit='s', disable=None, leave=False) as bar:
            for played_s in play(fleet, tracks, onsets.start_s):
                bar.update(int(min(played_s, seconds)) - bar.n)
                for onset in onsets.read():
                    bar.clear()
                    yield onset
        _wait_for_detector(alarm, client)
        yield from onsets.read()


def _wait_for_detector(alarm: Inbox[AlarmState], client: Client) -> None:
    """Wait until the detector has processed everything that was sent before now."""
    now = time.monotonic()
    try:
        alarm.wait_for(lambda state: state.steady_s > now + 0.2, TIMEOUT_S)
    except TimeoutError:
        raise UserError(
            f'no detector is reporting in namespace {client.namespace}. Is all of '
            '`rssi-guard run` running there?'
        ) from None


class _OnsetReader:
    """A converter of the events that arrive into rows like those of `detect`."""

    def __init__(
        self, events: Inbox[SecurityEvent], tracks: dict[str, Track], start_s: float
    ) -> None:
        self.start_s = start_s
        self._events = events
        self._tracks = tracks
        self._count_read = len(events.messages)

    def read(self) -> Iterator[Onset]:
        """Yield the onsets that have arrived since the last call."""
        arrived = self._events.messages[self._count_read :]
        self._count_read += len(arrived)
        for event in arrived:
            if event.kind != Kind.RAISED or (event.tag and event.tag not in self._tracks):
                continue
            played_s = event.steady_s - self.start_s
            onset = Onset.of(event_from_message(event))
            tracks = [self._tracks[event.tag]] if event.tag else self._tracks.values()
            for track in tracks:  # an event of the whole vehicle is each point's
                if 0 <= played_s <= track.seconds + 0.05:
                    yield onset._replace(point=track.point, time_s=track.time_s[0] + played_s)
