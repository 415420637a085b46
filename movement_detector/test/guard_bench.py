"""Drive a vehicle's guard with made-up batches, five a second."""

from pathlib import Path

from movement_detector.custody.actions import Action, perform
from movement_detector.custody.anchors import HEARTBEAT_S
from movement_detector.custody.batch import EstimateBatch, EstimatedRound
from movement_detector.custody.saved import SavedState
from movement_detector.custody.vehicle import VehicleGuard
from movement_detector.inference.flags import DetectionFlag
from movement_detector.settings import DetectorSettings
from rssi_common.events import Kind
from rssi_common.vehicle import parse_vehicle

ANCHORS = ('left', 'right', 'sill')
EPOCH = 1_800_000_000.0


def vehicle(packages='{drum: {tag: a}, crate: {tag: b}}', shipment='one'):
    text = f"""
        version: 1
        name: truck
        shipment: {shipment}
        anchors: {{left: , right: , sill: }}
        tags: {{a: , b: , spare: , slow: {{mode: scan}}}}
        packages: {packages}
    """
    return parse_vehicle(Path('vehicle.yaml'), text.encode())


class Bench:
    """Set the attributes, and then `run`."""

    def __init__(self, saved=None, stamp=EPOCH, truck=None, **settings):
        self.guard = VehicleGuard(
            truck or vehicle(), DetectorSettings(**settings), saved or SavedState(), stamp
        )
        self.flags = {
            'a': DetectionFlag.INSIDE,
            'b': DetectionFlag.INSIDE,
        }  # a tag that is left out is silent
        self.extras = {'a': {}, 'b': {}}
        self.dead = set()
        self._ages = dict.fromkeys(ANCHORS, 99.0)
        self.driver_run, self.steady_s, self.stamp = 'first', 5000.0, stamp
        self.events = []
        self.drain()

    def drain(self):
        self.events += self.guard.drain()[0]

    def skip(self, seconds):
        self.steady_s += seconds
        self.stamp += seconds

    def run(self, seconds, rounds=(), notices=()):
        alive = [anchor for anchor in ANCHORS if anchor not in self.dead]
        for _ in range(round(seconds * 5)):
            self.skip(0.2)
            live = [
                EstimatedRound(tag, self.steady_s, int(flags), **self.extras.get(tag, {}))
                for tag, flags in self.flags.items()
            ]
            ages = self._ages = {
                anchor: 0.5 if anchor in alive else max(age + 0.2, HEARTBEAT_S)
                for anchor, age in self._ages.items()
            }
            heard = alive if live else []
            self.guard.on_batch(
                EstimateBatch(
                    self.driver_run,
                    self.steady_s,
                    self.stamp,
                    [*live, *rounds],
                    ANCHORS,
                    heard,
                    ages,
                    notices,
                )
            )
            self.drain()
        return self

    def armed(self):
        self.run(3)
        self.events.clear()
        return self

    def act(self, kind, *packages, **options):
        outcome = perform(self.guard, Action(kind, 'driver', packages, **options))
        self.drain()
        return outcome

    def restarted(self, off_s=30.0):
        saved = SavedState.from_dict(self.guard.save().as_dict())
        return Bench(saved, self.stamp + off_s, self.guard.vehicle)

    def __getitem__(self, package):
        return self.guard.manifest.packages[package]

    def raised(self, *levels):
        """Return (package, cause) of each onset at these levels."""
        onsets = [e for e in self.events if e.kind == Kind.RAISED and e.level in levels]
        return [(e.package, ':'.join(filter(None, [e.cause, e.subject]))) for e in onsets]

    def kinds(self):
        return [event.kind for event in self.events]
