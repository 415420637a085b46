"""Random days of several shipments. Every view must agree with one model of what happened.

The views are `status`, the page's data, the state that the journal alone gives, and the report.
"""

import json
import random
from collections import Counter
from dataclasses import dataclass, replace
from types import SimpleNamespace

import pytest
from rclpy.clock import Clock

from movement_detector.custody.action import Action
from movement_detector.custody.actions import perform
from movement_detector.custody.batch import EstimateBatch, EstimatedRound
from movement_detector.custody.saved import SavedState
from movement_detector.custody.vehicle import VehicleGuard
from movement_detector.inference.flags import DetectionFlag
from movement_detector.persistence.store import Store
from movement_detector.ros.alarm_publisher import AlarmPublisher
from movement_detector.settings import DetectorSettings
from rssi_common.from_messages import shipment_from_message
from rssi_common.journal import FILE_NAME, read_journal
from rssi_common.overview import overview_of
from rssi_common.shipment import Package, Shipment
from rssi_common.vehicle import parse_vehicle
from rssi_console.web.view_model import ViewModel
from rssi_guard.cli import main

TAGS = [f't{number}' for number in range(30)]
STOPS = ['North', 'South', 'Depot']


@dataclass
class Truth:
    tag: str
    stop: str
    custody: str
    receiver: str = ''
    alarms: int = 0


class Truck:
    """The detector without its node: the real guard, store and publisher."""

    def __init__(self, folder):
        tags = dict.fromkeys(TAGS)
        text = json.dumps({'version': 1, 'name': 'Van', 'anchors': {'ap': None}, 'tags': tags})
        self.vehicle = parse_vehicle(folder / 'vehicle.yaml', text.encode())
        self.inside, self.outside, self.latest = set(), set(), {}
        self.stamp = 1_800_000_000.0
        self.start()

    def advertise(self, topic):
        return SimpleNamespace(publish=lambda message: self.latest.update({topic.name: message}))

    def get_clock(self):
        return Clock()

    def get_logger(self):
        return SimpleNamespace(info=str, warning=str)

    def start(self):
        self.store = Store(self.vehicle.data_path, self.vehicle)
        self.publisher = AlarmPublisher(self, self.store, live=False)
        self.guard = VehicleGuard(self.vehicle, DetectorSettings(), self.store.saved, self.stamp)
        self.wait()

    def restart(self, snapshot):
        if snapshot:
            self.store.save(self.guard.save())
        self.store.close()
        self.start()

    def wait(self):
        flags = dict.fromkeys(self.inside, DetectionFlag.INSIDE.value)
        flags |= dict.fromkeys(self.outside, DetectionFlag.OUTSIDE.value)
        for _ in range(6):
            self.stamp += 0.5
            now = self.stamp - 1.7e9
            rounds = [EstimatedRound(tag, now, each) for tag, each in flags.items()]
            self.guard.on_batch(
                EstimateBatch('run', now, self.stamp, rounds, ['ap'], ['ap'], {'ap': 0})
            )
        self.publisher.publish_heartbeat(self.guard)

    def put(self, tag, inside):
        self.inside.discard(tag)
        self.outside.discard(tag)
        if tag:
            (self.inside if inside else self.outside).add(tag)
        self.wait()

    def act(self, kind, *packages, refused=False, **fields):
        result = perform(self.guard, Action(kind, 'driver', packages, **fields))
        assert result.success != refused, (kind, result)
        self.wait()


class Days:
    """A crew that makes mistakes and corrects them, and the model of what it did."""

    def __init__(self, truck, seed):
        self.truck, self.random = truck, random.Random(seed)
        self.shipments, self.ids, self.model = [], [], {}

    def chance(self, probability):
        return self.random.random() < probability

    def having(self, *custodies, stop=None):
        packages = self.model.items()
        return [n for n, p in packages if p.custody in custodies and stop in (None, p.stop)]

    def free_tag(self):
        """Return a tag that is on no package. It may be that of a delivered one."""
        used = {p.tag for p in self.model.values() if p.custody != 'delivered'}
        return next(tag for tag in TAGS if tag not in used)

    def check(self):
        if self.chance(0.15):
            self.truck.restart(snapshot=self.chance(0.5))
        truck, wanted = self.truck, {n: (p.custody, p.receiver) for n, p in self.model.items()}
        state, shipment = truck.latest['alarm'], shipment_from_message(truck.latest['shipment'])
        status = overview_of(state, shipment)
        assert {line.name: (line.custody, line.receiver) for line in status.packages} == wanted
        assert status.counts == Counter(p.custody for p in self.model.values())
        for stop in status.stops:
            assert stop.delivered == len(self.having('delivered', stop=stop.name))
        page = ViewModel(truck.vehicle, lambda _: state)
        page.on_alarm(b'state', 0.0)
        page.on_shipment(shipment)
        assert page.overview() == status
        replayed, live = SavedState(), truck.guard.save()
        for event in read_journal(truck.vehicle.data_path / FILE_NAME):
            replayed.apply(event)
        assert lasting(replayed) == lasting(live)
        return status

    def load(self):
        carried = self.having('guarded', 'untagged', 'missing')
        self.model = {n: replace(self.model[n], alarms=0) for n in carried}
        for name in self.having('guarded', 'untagged'):
            self.model[name].stop = ''
        entries = []
        for number in range(self.random.randint(2, 5)):
            name, stop = f'drum-{number}', self.random.choice(STOPS)
            if name in self.model:
                name += f' of day {len(self.ids)}'
            tag = '' if number and self.chance(0.2) else self.free_tag()
            self.model[name] = Truth(tag, stop, 'guarded' if tag else 'untagged')
            entries.append(Package(name, tag * self.chance(0.7), untagged=not tag, stop=stop))
            self.truck.outside.discard(tag)
        shipment = Shipment(self.random.choice(['Monday', 'Round']), packages=tuple(entries))
        if self.chance(0.3):  # the first table has a row too many
            wrong = replace(shipment, packages=(*entries, Package('typo')))
            self.truck.act('load_shipment', shipment=wrong)
        self.truck.act('load_shipment', shipment=shipment)
        for entry in entries:
            self.truck.put(tag := self.model[entry.name].tag, inside=True)
            if tag != entry.tag:
                self.truck.act('pair_tag', entry.name, tag=tag)
        self.shipments.append(self.model)
        self.ids.append(self.check().shipment_id)

    def stop(self, name):
        here = self.having('guarded', 'untagged', stop=name)
        if self.chance(0.3):
            self.truck.act('begin_stop', stop=name)
            self.truck.act('end_stop', undo=True)
        self.truck.act('begin_stop')
        for each in self.having('guarded', stop=name):
            self.model[each].custody = 'released'
        assert self.check().stop == name
        if self.chance(0.2):
            self.truck.act('end_stop')
            for each in self.having('released'):
                self.model[each].custody = 'guarded'
            assert {p.name for p in self.check().packages if 'left_aboard' in p.causes} == {*here}
            self.truck.act('end_stop', reason='nobody there')
            return
        late = self.random.choice(here) if self.chance(0.3) else None
        for each in here:
            self.truck.put(self.model[each].tag, inside=each == late)
        self.truck.act('hand_over', receiver=f'Porter at {name}')
        for each in here:
            self.model[each].custody, self.model[each].receiver = 'delivered', f'Porter at {name}'
        if late and self.model[late].tag:
            self.model[late].custody = 'signed_off'
            assert [p.name for p in self.check().packages if 'left_aboard' in p.causes] == [late]
            self.truck.put(self.model[late].tag, inside=False)
            self.model[late].custody = 'delivered'
        if self.chance(0.3):
            self.truck.act('hand_over', here[0], receiver='Nurse')
            self.model[here[0]].receiver = 'Nurse'
        assert not self.check().stop

    def incident(self):
        if not (guarded := self.having('guarded')):
            return
        package = self.model[name := self.random.choice(guarded)]
        kind = self.random.choice(['theft', 'false alarm', 'flat tag', 'shift', 'pick-up'])
        if kind in ('theft', 'false alarm'):
            self.truck.put(package.tag, inside=False)
            package.alarms += 1
            assert self.check().sounding
            self.truck.act('change_shift', refused=True)
            self.truck.act('declare_false_alarm', name, refused=True)
            self.truck.put(package.tag, inside=kind != 'theft')
            self.truck.act('declare_missing' if kind == 'theft' else 'declare_false_alarm', name)
            package.custody = 'missing' if kind == 'theft' else 'guarded'
        elif kind == 'shift':
            self.truck.act('change_shift')
        else:
            self.truck.put(tag := self.free_tag(), inside=False)
            if kind == 'flat tag':
                self.truck.inside.add(tag)
                self.truck.outside.discard(tag)
                self.truck.act('replace_tag', name, tag=tag)
                self.truck.put(package.tag, inside=False)
                package.tag = tag
            else:
                name = f'return {self.truck.stamp}'
                self.truck.act('pick_up', shipment=Shipment(packages=(Package(name, tag),)))
                self.truck.put(tag, inside=True)
                self.model[name] = Truth(tag, '', 'guarded')
        assert not self.check().sounding

    def play(self):
        self.load()
        self.incident()
        while name := self.check().next_stop:
            self.stop(name)
            self.incident()
        aboard = self.having('guarded', 'untagged')
        self.truck.act('close_shipment', refused=bool(aboard))
        if aboard:
            self.truck.act('close_shipment', force=True)
        assert not self.check().shipment_open


def lasting(saved):
    """Return the parts of a saved state that do not change with time."""
    varying = {'release_s': 0, 'return_s': None, 'last_inside': None}
    packages = {
        name: replace(package, **varying, never_guarded=not package.in_custody)
        for name, package in saved.packages.items()
    }
    alarms = [alarm.raised.id for alarm in saved.alarms]
    return saved.shipment, saved.stop, saved.visited_stops, saved.on_duty, packages, alarms


@pytest.mark.parametrize('seed', range(6))
def test_every_view_agrees_with_what_happened(tmp_path, seed):
    days = Days(truck := Truck(tmp_path), seed)
    for _ in range(3):
        days.play()
    truck.store.close()
    assert len(set(days.ids)) == 3
    assert main(['report', str(truck.vehicle.data_path), '--out', str(tmp_path / 'r.html')]) == 0
    report = json.loads((tmp_path / 'r.json').read_text())
    assert report['journal']['verifies']
    assert [shipment['id'] for shipment in report['shipments']] == days.ids
    for shipment, model in zip(report['shipments'], days.shipments, strict=True):
        listed = (p for p in shipment['packages'] if p['name'] != 'typo')
        assert {p['name']: (p['custody'], p['receiver'], p['alarms']) for p in listed} == {
            name: (p.custody, p.receiver, p.alarms) for name, p in model.items()
        }
        counts = {custody: n for custody, n in shipment['counts'].items() if custody != 'unlisted'}
        assert counts == Counter(package.custody for package in model.values())
