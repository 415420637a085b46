"""Edits and damage in mid-trip, on real files, as the guard and the other nodes see them."""

import errno
import json
import random
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from guard_bench import EPOCH, Bench

from movement_detector.configuration import copies
from movement_detector.configuration.manager import ConfigurationManager
from movement_detector.custody.actions import Action
from movement_detector.custody.saved import SavedState
from movement_detector.inference.flags import DetectionFlag
from rssi_common.causes import Cause, Level
from rssi_common.errors import UserError
from rssi_common.events import Kind
from rssi_common.keys import Keys, keys_in_force, load_keys, new_key, save_keys
from rssi_common.last_good import load_in_force, model_in_force
from rssi_common.operators import Operators
from rssi_common.plugins import settings_classes
from rssi_common.secret_file import changing_secrets
from rssi_common.storage import write_atomic
from rssi_common.vehicle import editing
from rssi_filter.settings import FilterSettings
from rssi_sim import DEMO_MODEL

pytestmark = pytest.mark.slow

OTHER_MODEL = Path(__file__).with_name('data') / 'model_version_1.npz'
SECRET = 'open sesame'
TRUCK = """version: 1
name: truck  # ours
anchors: {left: , right: , sill: }
tags:
  a: {seal: 5}
  b:
  spare:
packages:
  drum: {tag: a}
  007: {tag: b}
detector: {silence_alarm_s: 12}
uplink: {host: centre.example}
siren: {command: [horn, --token, hunter2]}
"""
FILES = ['vehicle.yaml', 'keys/boards.json', 'keys/operators.json', 'model.npz']


class Trip:
    """A vehicle's folder, and a guard that follows it."""

    def __init__(self, folder):
        self.folder, self.path, self.keys = folder, folder / 'vehicle.yaml', folder / 'keys'
        self.path.write_text(TRUCK)
        (folder / 'data').mkdir()
        shutil.copy(DEMO_MODEL, folder / 'model.npz')
        save_keys(
            self.keys, Keys({tag: new_key() for tag in ('a', 'b', 'spare')}, {'sill': new_key()})
        )
        Operators(self.keys).add('driver', SECRET)
        self.bench = None
        self.start()

    def start(self):
        saved = SavedState.from_dict(self.bench.guard.save().as_dict()) if self.bench else None
        vehicle, self.models, self.now_s = load_in_force(self.path), [], 0.0
        self.configuration = ConfigurationManager(vehicle, settings_classes(), self.models.append)
        self.bench = Bench(saved, saved.stamp + 30 if saved else EPOCH, vehicle)
        return self.run(0)

    def restart(self):
        self.configuration.close()
        return self.start().run()

    def run(self, seconds=3):
        for _ in range(2):
            self.now_s += 10
            for _ in ('the watcher reads', 'the result is reviewed'):
                self.configuration.poll(self.bench.guard, self.now_s)
                assert self.configuration.wait(30)
            self.bench.run(seconds).drain()
        return self

    def edit(self, old, new):
        assert old in self.path.read_text()
        self.path.write_text(self.path.read_text().replace(old, new))
        return self.run()

    def approve(self):
        outcome = self.configuration.approve(self.bench.guard, Action('approve_edits', 'driver'))
        self.run()
        return outcome

    def unload(self):
        assert self.bench.act('disarm', 'drum', '007', delivered=True).success
        self.bench.flags = dict.fromkeys('ab', DetectionFlag.OUTSIDE)
        return self.run(15).run(0)

    def standing(self, level):
        raised = [condition.raised for condition in self.bench.guard.conditions.of(level)]
        return {f'{each.cause}:{each.subject}'.rstrip(':'): each.detail for each in raised}

    def applied(self):
        events = [event for event in self.bench.events if event.kind == Kind.EDIT_APPLIED]
        return [(event.operator_name, event.detail) for event in events]

    @property
    def secure(self):
        return self.bench.guard.level is Level.NORMAL

    @property
    def in_force(self):
        """All that a node would start from."""
        vehicle = load_in_force(self.path)
        sections = [
            {entry.key: entry.value for entry in vehicle.source[node]}
            for node in ('detector', 'filter', 'siren', 'uplink')
        ]
        operators = Operators.in_force(vehicle).names()
        model = model_in_force(vehicle).read_bytes()
        return vehicle, sections, keys_in_force(vehicle), operators, model


@pytest.fixture
def idle(tmp_path):
    trip = Trip(tmp_path)
    yield trip
    trip.configuration.close()


@pytest.fixture
def trip(idle):
    assert idle.run().secure
    return idle


WEAKENING = [
    ('seal: 5', 'seal: 0', 'tags.a.seal from 5 to 0'),
    ('seal: 5', 'seal: 6', 'tags.a.seal from 5 to 6'),
    ('seal: 5', 'seal: 5, plain: true', 'tags.a.plain from the default to true'),
    ('  b:', '  b: {mode: scan}', 'tags.b.mode from the default to scan'),
    ('  spare:', '  spare: {plain: true}', 'tags.spare.plain from the default to true'),
    (', sill: ', '', 'anchors.sill removed'),
    ('silence_alarm_s: 12', 'silence_alarm_s: 600', 'detector.silence_alarm_s from 12 to 600'),
    ('centre.example', 'elsewhere.example', 'uplink.host changed'),
    ('hunter2', 'hunter3', 'siren.command changed'),
    ('siren: {command: [horn, --token, hunter2]}\n', '', 'siren removed'),
    ('name: truck', 'name: other', 'name changed'),
]


@pytest.mark.parametrize(('old', 'new', 'said'), WEAKENING)
def test_a_weakening_edit_waits_for_an_operator_through_a_restart(trip, old, new, said):
    before = trip.in_force
    for step in (lambda: trip.edit(old, new), trip.restart):
        assert list(step().standing(Level.WARNING).values()) == [said]
        assert (trip.in_force, trip.secure, trip.applied()) == (before, False, [])
    assert trip.approve().message.startswith(f'Approved: {said}.')
    assert trip.applied() == [('driver', said)]
    assert trip.in_force != before
    assert trip.restart().secure
    assert not trip.approve().success


def test_an_edit_that_is_undone_no_longer_waits(trip):
    assert not trip.edit('seal: 5', 'seal: 0').secure
    assert (
        'from 5 to 1'
        in trip.edit('seal: 0', 'seal: 1').standing(Level.WARNING)['edit_pending:tags']
    )
    assert trip.edit('seal: 1', 'seal: 5').secure
    assert trip.applied() == []


def test_an_edit_waits_through_a_release_and_applies_when_custody_ends(trip):
    trip.bench.act('disarm')
    assert trip.edit('seal: 5', 'seal: 0').in_force[0].tags['a'].seal == 5
    assert trip.unload().applied() == [('', 'tags.a.seal from 5 to 0')]
    assert not trip.standing(Level.WARNING)
    assert not load_in_force(trip.path).last_good


@pytest.mark.parametrize(
    ('old', 'new'),
    [
        ('# ours', '# theirs'),
        ('  spare:', '  spare: {mode: duty}\n  new:'),
        ('  spare:\n', ''),
        ('  b:', '  b: {seal: 9}'),
        ('left: ', 'left: {position_m: [1, 2, 3]}'),
        ('alarm_s: 12', 'alarm_s: 12.0, trip_h: 8'),
        ('version: 1', 'version: 1\nshipment: two\nbox: {length_m: 5}\ndata: ./data'),
    ],
)
def test_a_harmless_edit_applies_at_once(trip, old, new):
    assert trip.edit(old, new).secure
    assert trip.in_force[0].content == trip.path.read_bytes()


def test_a_package_is_listed_while_another_edit_waits(trip):
    trip.edit('seal: 5', 'seal: 0').edit('packages:', 'packages:\n  no: {tag: spare}').restart()
    assert list(trip.bench.guard.manifest.packages) == ['drum', '007', 'no']
    assert trip.in_force[0].tags['a'].seal == 5


def test_a_package_waits_with_its_new_plain_tag(trip):
    trip.edit('packages:', '  open: {plain: true}\npackages:\n  box: {tag: open}')
    assert sorted(trip.standing(Level.WARNING)) == ['edit_pending:packages', 'edit_pending:tags']
    assert trip.approve().success
    assert 'box' in trip.bench.guard.manifest.packages


@pytest.mark.parametrize('before_loading', [False, True])
def test_the_data_folder_never_changes_under_packages_in_custody(idle, before_loading):
    idle.run(0 if before_loading else 3)
    idle.path.write_text(TRUCK + 'data: elsewhere\n')
    assert 'needs a restart' in idle.run().approve().message
    assert idle.restart().in_force[0].data_path == idle.folder / 'data'
    assert not idle.secure
    assert load_in_force(idle.unload().path).data_path == idle.folder / 'elsewhere'


@pytest.mark.parametrize('by_name', [False, True])
def test_another_model_waits_for_an_operator(trip, by_name):
    shutil.copy(OTHER_MODEL, trip.folder / ('other.npz' if by_name else 'model.npz'))
    trip.edit('version: 1', 'version: 1' + '\nmodel: other.npz' * by_name).restart()
    assert (trip.in_force[-1], len(trip.models)) == (Path(DEMO_MODEL).read_bytes(), 1)
    assert list(trip.standing(Level.WARNING)) == ['edit_pending:model']
    assert 'SHA-256' in trip.approve().message
    assert (trip.in_force[-1], len(trip.models)) == (OTHER_MODEL.read_bytes(), 2)


def test_a_replaced_key_is_void_at_once_and_the_new_one_waits(trip):
    keys = load_keys(trip.keys)
    new = Keys(keys.tags | {'a': new_key(), 'spare': new_key()}, {'sill': new_key()})
    save_keys(trip.keys, new)
    assert trip.restart().in_force[2] == Keys({'b': keys.tags['b'], 'spare': new.tags['spare']})
    assert trip.standing(Level.WARNING)['edit_pending:keys'] == 'keys: a added; keys: sill added'
    assert trip.approve().success
    assert trip.in_force[2] == new


DAMAGE = {
    'cut': lambda path: path.write_bytes(path.read_bytes()[:15]),
    'zeroed': lambda path: path.write_bytes(path.read_bytes()[:-40] + bytes(40)),
    'empty': lambda path: path.write_bytes(b''),
    'missing': Path.unlink,
}


@pytest.mark.parametrize('name', FILES)
@pytest.mark.parametrize('damage', DAMAGE)
def test_a_damaged_file_means_the_last_good_one_and_a_fault(trip, name, damage):
    before, path = trip.in_force, trip.folder / name
    shutil.copy(path, trip.folder / 'backup')
    DAMAGE[damage](path)
    for step in (trip.run, trip.restart):
        (fault,) = step().standing(Level.FAULT).values()
        assert str(path) in fault
        assert (trip.in_force, len(trip.models), trip.secure) == (before, 1, True)
    (trip.folder / 'backup').replace(path)
    assert (trip.run().standing(Level.FAULT), trip.applied(), trip.secure) == ({}, [], True)


def test_secrets_with_the_wrong_mode_are_a_fault_and_their_copies_are_made_private(trip):
    before = trip.in_force
    for path in trip.keys.rglob('*.json'):
        path.chmod(0o644)
    assert sorted(trip.restart().standing(Level.FAULT)) == [
        'file_damaged:keys',
        'file_damaged:operators',
    ]
    assert trip.in_force == before
    assert {path.stat().st_mode & 0o777 for path in trip.folder.rglob('.last-good/*')} == {0o600}


def test_no_secret_is_copied_out_of_the_keys_folder(trip):
    secrets = load_keys(trip.keys).tags['a'].hex(), Operators(trip.keys).salt('driver').hex()
    others = [p for p in trip.folder.rglob('*') if p.is_file() and trip.keys not in p.parents]
    assert not [p for p in others for secret in secrets if secret.encode() in p.read_bytes()]


@pytest.mark.parametrize('before_loading', [False, True])
def test_a_typo_in_any_section_is_a_fault_and_never_comes_into_force(idle, before_loading):
    idle.run(0 if before_loading else 3)
    idle.edit('detector:', 'filter: {widow: 5}\ndetector:').restart()
    assert 'Did you mean "window"' in idle.standing(Level.FAULT)['bad_vehicle_file']
    assert not idle.approve().success
    assert load_in_force(idle.path).settings(FilterSettings) == FilterSettings()


def test_a_vehicle_file_that_is_cut_anywhere_weakens_nothing(trip):
    vehicle, *rest = trip.in_force
    for size in random.Random(1).sample(range(len(TRUCK) - 1), 40):
        trip.path.write_text(TRUCK[:size])
        assert trip.run(0.2).standing(Level.FAULT) or not trip.secure
        assert list(trip.in_force[1:2]) == rest[:1]
        assert all(trip.in_force[0].tags[tag] == vehicle.tags[tag] for tag in 'ab')


@pytest.mark.parametrize('name', FILES[:3])
def test_with_nothing_in_custody_a_damaged_file_is_refused(trip, name):
    DAMAGE['cut'](trip.unload().folder / name)
    with pytest.raises(UserError, match=name):
        _ = trip.run().in_force


@pytest.mark.parametrize('running', [False, True])
def test_what_was_removed_does_not_come_back_through_the_copy(trip, running):
    Operators(trip.keys).add('relief', SECRET)
    assert trip.run().applied() == [('', 'operators: relief added')]
    keys = load_keys(trip.keys)
    save_keys(trip.keys, replace(keys, tags={'a': keys.tags['a']}))
    Operators(trip.keys).remove('driver')
    for name in FILES[1:3]:
        DAMAGE['cut'](trip.folder / name)
    for step in [trip.run] * running + [trip.restart]:
        assert (list(step().in_force[2].tags), trip.in_force[3]) == (['a'], ['relief'])


def test_a_key_that_was_removed_by_hand_stays_out_though_the_mode_is_wrong(trip):
    path = trip.keys / 'boards.json'
    stored = json.loads(path.read_bytes())
    del stored['tags']['spare']
    path.write_text(json.dumps(stored))
    path.chmod(0o644)
    assert list(trip.in_force[2].tags) == ['a', 'b']
    DAMAGE['missing'](trip.run().keys / 'boards.json')
    assert list(trip.restart().in_force[2].tags) == ['a', 'b']


def test_a_command_that_holds_the_keys_does_not_delay_the_other_copies(idle):
    with changing_secrets(idle.keys):
        save_keys(idle.keys, Keys({'a': new_key()}))
        assert load_in_force(idle.run().path).last_good
    assert idle.run().in_force[2] == load_keys(idle.keys)


def test_on_a_full_disk_the_earlier_copies_serve_and_a_new_one_is_a_fault(idle, monkeypatch):
    def full(path, *_, **__):
        raise OSError(errno.ENOSPC, 'No space left on device', str(path))

    with monkeypatch.context() as patch:
        patch.setattr(copies, 'write_atomic', full)
        assert idle.run().secure  # the shipment's own copy is new, and cannot be written
        assert load_in_force(idle.path).last_good
        with editing(idle.path) as document:
            document['shipment'] = 'two'
        assert list(idle.run().standing(Level.FAULT)) == ['storage_failed:last good copies']
    assert not idle.run().run().standing(Level.FAULT)
    assert idle.in_force[0].shipment == 'two'


def test_damaged_copies_are_written_again(trip):
    before = trip.in_force
    for path in list(trip.folder.rglob('.last-good/*')):
        DAMAGE['cut'](path)
    assert trip.restart().secure
    for name in FILES:
        DAMAGE['missing'](trip.folder / name)
    assert trip.restart().in_force == before


@pytest.mark.parametrize('seed', range(3))
def test_no_mix_of_edits_damage_and_restarts_weakens_guarding_without_an_operator(trip, seed):
    chance, before = random.Random(seed), trip.in_force
    good = {name: (trip.folder / name).read_bytes() for name in FILES}
    for _ in range(25):
        name, edits = chance.choice(FILES), chance.sample(WEAKENING[2:], chance.randrange(3))
        path, text = trip.folder / name, TRUCK
        write_atomic(path, good[name], private=True)
        for old, new, _said in edits:
            text = text.replace(old, new)
        trip.path.write_text(text + chance.choice(['', '\nshipment: two']))
        if damaged := chance.random() < 0.4:
            chance.choice(list(DAMAGE.values()))(path)
        chance.choice([trip.run, trip.restart])()
        vehicle, *rest = trip.in_force
        assert (replace(vehicle, shipment=''), *rest) == before
        if not (damaged and path == trip.path):
            assert trip.secure == (not edits)


def test_a_damaged_file_that_another_node_reports_stays_a_fault(trip):
    guard = trip.bench.guard
    guard.conditions.begin(Level.FAULT, Cause.FILE_DAMAGED, guard.present, 'params_file')
    assert list(trip.edit('# ours', '').standing(Level.FAULT)) == ['file_damaged:params_file']


def test_a_disk_that_blocks_delays_no_alarm_and_is_a_fault(trip, monkeypatch):
    trip.run()
    answers, stat = threading.Event(), Path.stat

    def blocking_stat(path, **options):
        assert threading.current_thread() is not threading.main_thread()
        answers.wait(30)
        return stat(path, **options)

    trip.bench.flags['a'] = DetectionFlag.OUTSIDE
    with monkeypatch.context() as patch:
        patch.setattr(Path, 'stat', blocking_stat)
        for _ in range(3):
            trip.now_s += 6
            trip.configuration.poll(trip.bench.guard, trip.now_s)
            trip.bench.run(1)
    assert trip.bench.raised(Level.ALARM) == [('drum', 'outside')]
    assert list(trip.standing(Level.FAULT).values()) == ['the disk does not answer']
    answers.set()
    assert trip.run().standing(Level.FAULT) == {}
