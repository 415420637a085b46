"""The centre's core, on a real database and real journals, with a clock that the test moves."""

import json
import random
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rssi_centre import contacts
from rssi_centre.database import open_database
from rssi_centre.escalation import Escalation
from rssi_centre.fleet import FleetMonitor, VehicleMessage
from rssi_centre.settings import parse_centre
from rssi_centre.view import FleetView
from rssi_common import journal
from rssi_common.causes import Level
from rssi_common.errors import UserError
from rssi_common.events import Event, Position

EPOCH = 1_800_000_000.0
CENTRE_FILE = b"""
version: 1
broker: {host: localhost}
vehicles: [a, b]
contacts:
  first: {url: 'json://localhost', wait_minutes: 1}
  second: {url: 'json://localhost', wait_minutes: 2}
deadlines: {Regulator: {minutes: 60}}
"""
SECURE = {
    'version': 1,
    'shipment': 'S-1',
    'monitoring': True,
    'secure': True,
    'why_not_secure': [],
    'level': 'normal',
    'faults': [],
    'stamp': EPOCH,
    'journal': {'sequence': 0, 'hash': ''},
    'position': {'latitude_deg': 48.5, 'longitude_deg': 9.25},
}
EMPTY = {'secure': False, 'why_not_secure': ['empty'], 'level': 'unknown'}


class Centre:
    def __init__(self, folder):
        self.settings = parse_centre(folder / 'centre.yaml', CENTRE_FILE)
        self.settings.data_path.mkdir()
        self.now_s, self.step_s, self.broker_problem = 0.0, 0.0, ''
        self.requests, self.told, self.unreachable = [], [], set()
        self.database = None
        self.restart()

    @property
    def now(self):
        return EPOCH + self.now_s + self.step_s

    def restart(self):
        """As after kill -9: nothing more is saved."""
        if self.database:
            self.database.close()
        self.database = open_database(self.settings.data_path)
        self.database.execute('PRAGMA synchronous = OFF')
        self.fleet = FleetMonitor(self.settings, self.database, self.now)
        self.escalation = Escalation(self.database, self.settings.contacts)
        self.run(0)

    def send(self, topic, payload, sender='a', retained=False):
        content = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self.fleet.receive([VehicleMessage(sender, topic, content, retained)], self.now_s, self.now)

    def run(self, seconds, heartbeat=None):
        for second in range(seconds + 1):
            self.now_s += bool(second)
            if heartbeat:
                self.send('heartbeat', heartbeat)
            self.fleet.tick(
                self.broker_problem, lambda *r: self.requests.append(r), self.now_s, self.now
            )
            self._notify()

    def _notify(self):
        with self.database:
            self.escalation.advance(self.now)
            for contact in self.settings.contacts:
                for incident in self.escalation.due(contact, 10, self.now):
                    if contact.name in self.unreachable:
                        self.escalation.on_failed(incident['id'], contact, 'refused', self.now)
                    else:
                        self.told.append((contact.name, incident['id']))
                        self.escalation.on_sent(incident['id'], contact, self.now)

    def view(self, opened='a'):
        view = FleetView(self.fleet, self.escalation).describe('', opened, self.now_s, self.now)
        return json.loads(json.dumps(view, allow_nan=False))

    def incidents(self):
        return [(each['vehicle'], each['kind']) for each in self.view()['incidents']]

    def attention(self, name='a'):
        return next(each['attention'] for each in self.view()['vehicles'] if each['name'] == name)

    def close_first(self):
        first = self.view()['incidents'][0]
        with self.database:
            self.fleet.close_incident(first['id'], 'op', 'Test', '', first['loss_count'], self.now)

    def mirror(self, name='a'):
        return self.settings.data_path / 'journals' / name / journal.FILE_NAME


@pytest.fixture
def centre(tmp_path):
    made = Centre(tmp_path)
    yield made
    made.database.close()


def records(events, after=()):
    """Return the lines of a journal that has these events after those lines."""
    last = json.loads(after[-1]) if after else {'sequence': 0, 'hash': ''}
    writer = journal.Journal(Path(), journal.Head(last['sequence'], last['hash']))
    writer.add(events)
    return [*after, *writer.unwritten(10**6)]


def quiet(count):
    return [Event('armed', 0, EPOCH + n / 3, detail=f'Ä "{n}"\u2028') for n in range(count)]


def theft(package='drum', stamp=EPOCH, kind='raised'):
    return Event(kind, stamp=stamp, package=package, level=Level.ALARM, cause='outside')


def head_of(line):
    return {name: json.loads(line)[name] for name in ('sequence', 'hash')}


def state(custody='guarded', since=EPOCH, **members):
    alarm = {'level': 'alarm', 'cause': 'outside', 'subject': '', 'since': since}
    conditions = [alarm | {'acknowledged_by': ''}] if since else []
    level = 'alarm' if since else 'unknown'
    seen = {'stamp': EPOCH - 2, 'position': SECURE['position']}
    return SECURE | {
        'secure': False,
        'level': level,
        'packages': {'drum': {'custody': custody, 'level': level, 'conditions': conditions}},
        'conditions': [],
        'last_inside': {'drum': seen},
        **members,
    }


@pytest.mark.slow
@settings(max_examples=25)
@given(st.integers())
def test_records_that_come_twice_late_or_never_give_the_same_bytes_through_restarts(seed):
    rng, lines = random.Random(seed), records([*quiet(12), theft(), *quiet(12)])
    with tempfile.TemporaryDirectory() as folder:
        centre = Centre(Path(folder))
        for line in rng.choices(lines, k=40):
            centre.send('events', line)
            rng.choices([centre.restart, lambda: centre.run(1), lambda: None], [1, 3, 6])[0]()
        centre.requests.clear()
        centre.run(5, SECURE | {'journal': head_of(lines[-1])})
        for _, after in centre.requests[:1]:
            for line in lines[after:]:
                centre.send('events', line)
        centre.run(1)
        assert centre.mirror().read_bytes() == b''.join(lines)
        (incident,) = centre.view()['incidents']
        assert (incident['kind'], incident['loss_count']) == ('loss', 1)


@pytest.mark.parametrize('shown_by', ['a repeat', 'the next record', 'the heartbeat'])
def test_a_rewritten_journal_is_an_incident_and_the_first_copy_stays(centre, shown_by):
    honest = records([*quiet(3), Event('released'), *quiet(2)])
    forged = records(quiet(4), honest[:3])
    for line in honest:
        centre.send('events', line)
    centre.run(1)
    if shown_by == 'the heartbeat':
        centre.send('heartbeat', SECURE | {'journal': head_of(forged[4])})
    else:
        centre.send('events', forged[3 if shown_by == 'a repeat' else 6])
    centre.run(1)
    centre.restart()
    assert centre.incidents() == [('a', 'journal')]

    centre.close_first()
    centre.run(5, SECURE | {'journal': head_of(forged[-1])})
    assert centre.requests == [('a', 0)]
    for line in forged:
        centre.send('events', line)
    centre.run(1)
    assert centre.incidents() == []
    assert centre.mirror().read_bytes() == b''.join(honest)
    assert centre.mirror('a@2').read_bytes() == b''.join(forged)


def test_an_edited_or_shortened_record_is_not_mirrored_but_its_alarm_counts(centre):
    record = json.loads(records([theft()])[0])
    essentials = {name: record[name] for name in ('id', 'sequence', 'kind', 'level', 'cause')}
    centre.send('events', essentials | {'version': 1, 'shortened': True})
    centre.send('events', record | {'operator_name': 'somebody'}, sender='b')
    centre.run(1)
    assert centre.incidents() == [('a', 'loss'), ('b', 'loss')]
    assert not centre.mirror().exists()
    assert not centre.mirror('b').exists()


def test_a_copy_starts_after_archived_records_and_a_later_hole_is_an_incident(centre):
    lines = records(quiet(9))
    for line in lines[3:5]:
        centre.send('events', line)
    centre.send('archived', {'version': 1, **head_of(lines[2])})
    centre.run(1)
    found = journal.verify_journal(centre.mirror())
    assert (found.count, found.problem, centre.incidents()) == (2, '', [])
    centre.send('archived', {'version': 1, **head_of(lines[7])})
    centre.run(1)
    assert centre.view()['incidents'][0]['detail'] == 'the vehicle no longer has records 6 to 8'


def test_nothing_that_the_driver_does_closes_a_theft(centre):
    centre.run(100)
    lines = records([theft(kind=kind) for kind in ('raised', 'acknowledged', 'cleared')])
    centre.send('state', state(since=EPOCH + 1e-6))
    for line in lines:
        centre.send('events', line)
    centre.run(60, SECURE | EMPTY)
    centre.restart()
    (incident,) = centre.view()['incidents']
    assert (incident['kind'], incident['loss_count'], round(incident['found_at'])) == (
        'loss',
        1,
        EPOCH,
    )
    assert incident['deadlines'] == [{'name': 'Regulator', 'at': incident['found_at'] + 3600}]

    centre.close_first()
    centre.send('events', lines[0])
    centre.send('state', state(), retained=True)
    assert centre.incidents() == []
    assert centre.view()['closed'][0]['outcome'] == 'Test'


def test_closing_covers_only_what_the_operator_saw(centre):
    centre.send('state', state())
    centre.send('events', records([theft('crate')])[0])
    with pytest.raises(UserError, match='new alarm'):
        centre.fleet.close_incident(1, 'op', 'False alarm', '', 1, centre.now)
    with pytest.raises(UserError, match='outcome'):
        centre.fleet.close_incident(1, 'op', '', '', 2, centre.now)
    assert centre.incidents() == [('a', 'loss')]


def test_a_missing_package_is_one_loss_however_often_it_is_reported(centre):
    centre.send('state', state('missing', since=0))
    centre.send('events', records([Event('missing', stamp=EPOCH - 1, package='drum')])[0])
    assert (centre.attention(), centre.view()['incidents'][0]['loss_count']) == ('missing', 1)
    centre.close_first()
    centre.send('state', state('missing', since=0, stamp=EPOCH + 9999))
    assert centre.incidents() == []


@pytest.mark.parametrize(
    ('sequence', 'stamp', 'count'), [(5, EPOCH - 1e6, 0), (0, EPOCH - 1e6, 1), (5, 1000.0, 1)]
)
def test_only_an_alarm_from_before_the_vehicle_joined_is_history(centre, sequence, stamp, count):
    centre.send('heartbeat', SECURE | {'journal': {'sequence': sequence, 'hash': ''}})
    centre.send('events', records([theft(stamp=stamp)])[0])
    assert [each['found_at'] for each in centre.view()['incidents']] == [centre.now] * count


@pytest.mark.parametrize(
    ('last', 'kinds', 'attention'),
    [
        (SECURE, ['silence'], 'silent'),
        (SECURE | EMPTY | {'shipment_open': True}, ['silence'], 'silent'),
        (SECURE | EMPTY, [], 'idle'),
    ],
)
def test_only_an_expected_vehicle_is_an_incident_when_it_goes_quiet(centre, last, kinds, attention):
    centre.run(3, SECURE)
    centre.send('heartbeat', last)
    centre.restart()
    centre.run(14)
    assert (centre.incidents(), centre.attention()) == ([], attention)
    centre.run(1)
    assert centre.incidents() == [('a', kind) for kind in kinds]
    centre.restart()
    centre.send('heartbeat', SECURE)
    assert (centre.incidents(), centre.attention()) == ([], 'secure')


def test_a_stopped_detector_or_a_retained_message_is_no_sign_of_life(centre):
    centre.send('state', state(since=0, secure=True, level='normal'), retained=True)
    centre.send('heartbeat', SECURE, retained=True)
    assert centre.attention() == 'silent'
    centre.run(15, SECURE | {'monitoring': False, 'secure': False, 'journal': None})
    assert centre.view()['incidents'][0]['detail'] == 'its detector has stopped'
    centre.close_first()
    centre.run(60)
    assert (centre.incidents(), centre.attention()) == ([], 'silent')


def test_a_lost_broker_is_one_incident_and_blames_no_vehicle(centre):
    centre.send('heartbeat', SECURE)
    centre.broker_problem = 'refused'
    centre.run(100)
    assert (centre.incidents(), centre.attention()) == ([('', 'centre')], 'silent')
    centre.broker_problem = ''
    centre.run(14)
    assert centre.incidents() == []
    centre.run(1)
    assert centre.incidents() == [('a', 'silence')]


def test_the_chain_runs_through_restarts_until_somebody_takes_the_incident(centre):
    for line in records([theft(f'drum {n}') for n in range(300)]):
        centre.send('events', line)
    centre.run(59)
    assert centre.told == [('first', 1)]
    centre.restart()
    centre.run(120)
    assert centre.told == [('first', 1), ('second', 1)]
    centre.step_s = -1e6  # the clock is set back
    centre.run(1)
    centre.fleet.incidents.take(1, 'op', centre.now)
    centre.step_s = 0
    centre.run(400)
    assert centre.told == [('first', 1), ('second', 1), ('first', 1)]
    centre.send('state', state(since=centre.now))
    centre.run(0)
    assert centre.told[3:] == [('first', 2)]


def test_a_failure_is_shown_and_retried_and_the_next_contact_does_not_wait(centre):
    centre.unreachable = {'first'}
    centre.send('state', state())
    centre.run(2)
    failed = centre.view()['incidents'][0]['notifications'][0]
    assert (failed['failures'], failed['problem'], centre.told) == (2, 'refused', [('second', 1)])
    centre.restart()
    centre.unreachable = set()
    centre.run(4)
    assert centre.told == [('second', 1), ('first', 1)]


def test_a_message_has_no_text_of_the_vehicle_unless_details_are_asked_for(centre):
    alarm = theft('Ir-192 <b>@everyone</b> [x](http://y)')
    alarm.cause, alarm.subject = 'Co-60', 'Cs-137'
    centre.send('events', records([alarm])[0])
    about = centre.fleet.incidents.get_open(1), centre.fleet.incidents.losses(1), Position(48.5, 9)
    plain = ' '.join(contacts.message_about(*about, details=False))
    assert not any(word in plain for word in ('192', 'Co-60', '137', '48.5'))
    detailed = contacts.message_about(*about, details=True).body
    assert 'Ir-192 ?b??everyone??b? ?x??http???y?' in detailed
    assert '48.50000, 9.00000' in detailed


def places(value, path=()):
    yield path
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in children:
        yield from places(child, (*path, key)) if isinstance(child, dict | list) else [(*path, key)]


def replaced(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], new)
    return copy


@pytest.mark.slow
def test_no_malformed_member_harms_the_page_or_another_vehicle(centre):
    hostile = [None, True, -1, 10**400, float('nan'), '', '\ud800' * 300, [[]], {'a': {}}]
    record = json.loads(records([theft()])[0])
    samples = {'heartbeat': SECURE, 'state': state(), 'events': record, 'archived': record}
    for topic, sample in samples.items():
        for path in places(sample):
            for value in hostile:
                centre.send(topic, replaced(sample, path, value))
            centre.run(1)
            assert len(centre.view()['vehicles']) == 2
    for payload in b'', b'\xff', b'[' * 100_000, b' ' * 1_000_001:
        centre.send('events', payload)
    centre.send('heartbeat', SECURE, sender='b')
    assert centre.attention('b') == 'secure'
    assert {name for name, _ in centre.incidents()} == {'a'}


def test_a_flood_is_cut_off_and_shown_for_that_vehicle_alone(centre):
    for _ in range(12):
        centre.send('heartbeat', SECURE | {'padding': 'x' * 900_000})
    centre.send('heartbeat', SECURE, sender='b')
    flooder, other = centre.view()['vehicles']
    assert (flooder['attention'], flooder['reasons']) == ('fault', ['it sends too many messages'])
    assert other['attention'] == 'secure'
