"""The report, the proofs of delivery and the notice of a delivery day, from its journal alone."""

import json
import re
from dataclasses import replace
from html import unescape

import openpyxl
import pytest

from rssi_common import journal
from rssi_common.causes import Level
from rssi_common.events import Event, Position, Sighting
from rssi_common.shipment import Package, Shipment, Stop
from rssi_guard.cli import main

MORNING = 1_799_046_000.0  # 2027-01-04 07:00 UTC
THEFT = {'level': Level.ALARM, 'cause': 'outside'}
SOURCE = Package(
    *('007', 'tag1', 'Projector', False, 'UN2916', 'Ir-192', '100 Ci', 3.7e12, '2026-12-14'),
    *('North Testing', 'Works', '09:30', {'Serial': 'X-41'}),
)
GENERATOR = Package('1E5', 'tag2', nuclide='Mo-99', consignee='City Hospital', stop='Town')
VIAL = Package('+49', 'tag3', nuclide='I-131', consignee='city hospital', stop='Town')
STANDARD = Package('=A1', untagged=True, consignee='University', stop='Town')


class Day:
    """Journals an event each minute, as the detector would."""

    def __init__(self, folder):
        self.folder, self.out = folder / 'data', folder / 'out' / 'page.html'
        self.folder.mkdir()
        self.journal = journal.Journal(self.folder / journal.FILE_NAME, journal.Head())
        self.now, self.shipment, self.tags = MORNING, Shipment(), {}

    def tell(self, kind, package='', **fields):
        self.now += 60
        event = Event(
            kind, 0, self.now, 'Van', self.shipment.name, package, self.tags.get(package, '')
        )
        event = replace(event, shipment_id=self.shipment.id, **fields)
        self.journal.add([event])
        self.journal.sync()
        return event

    def load(self, name, identifier, *packages):
        stops = tuple(map(Stop, dict.fromkeys(package.stop for package in packages)))
        self.shipment = Shipment(name, stops, id=identifier, time_zone='Europe/Berlin')
        self.tell('shipment_started', data=self.shipment.as_dict())
        for package in packages:
            self.tags[package.name] = package.tag
            self.tell('listed', package.name, data=package.as_dict())
            self.tell('untagged' if package.untagged else 'armed', package.name)

    def deliver(self, package, receiver):
        self.tell('signed_off', package, receiver=receiver, operator_name='driver')
        self.tell('delivered', package, receiver=receiver)

    def steal(self, package):
        seen = Sighting(self.now + 55, Position(48.5, 9.25))
        self.tell('raised', package, **THEFT, last_inside=seen, position=Position(48.6, 9.25))
        self.tell('acknowledged', package, **THEFT, operator_name='driver', last_inside=seen)
        return seen

    def close(self):
        self.tell('shipment_closed', data=self.shipment.as_dict(), operator_name='driver')
        self.shipment = Shipment()

    def run(self, verb, *arguments, out=None):
        return main([verb, str(self.folder), *arguments, '--out', str(out or self.out)])

    def report(self, *arguments):
        assert self.run('report', *arguments) == 0
        return json.loads(self.out.with_suffix('.json').read_text())


def text_of(path):
    page = re.sub(r'(?s)<style>.*?</style>|</?(b|time|code)>', '', path.read_text())
    return ' '.join(unescape(re.sub('<[^>]*>', ' ', page)).split())


@pytest.fixture
def day(tmp_path):
    day = Day(tmp_path)
    day.tell('started')
    day.load('Monday', 'id-1', SOURCE, GENERATOR, VIAL, STANDARD)
    day.tell('stop_begun', stop='Town')
    day.deliver('1E5', 'A. Nurse')
    day.tell('receiver_corrected', '1E5', receiver='B. Nurse', operator_name='driver')
    day.deliver('=A1', 'Lab desk')
    day.tell('kept_aboard', '+49', operator_name='driver', detail='University would not store it')
    day.tell('stop_ended', stop='Town')
    seen = day.steal('007')
    day.tell('missing', '007', operator_name='dispatch', detail='case 7', last_inside=seen)
    day.tell('cleared', '007', **THEFT)
    day.close()
    day.tell('stopped')
    return day


def test_the_report_has_the_stops_the_consignment_and_the_receivers(day):
    report = day.report()
    (shipment,) = report['shipments']
    assert shipment['counts'] == {'missing': 1, 'delivered': 2, 'guarded': 1}
    assert (shipment['id'], shipment['closed_by']) == ('id-1', 'driver')
    assert [(s['name'], s['delivered'], s['packages'], s['begun']) for s in shipment['stops']] == [
        ('Works', 0, 1, None),
        ('Town', 2, 3, '2027-01-04T07:11:00.000Z'),
    ]
    assert [(p['nuclide'], p['receiver']) for p in shipment['packages']] == [
        ('Ir-192', ''),
        ('Mo-99', 'B. Nurse'),
        ('I-131', ''),
        ('', 'Lab desk'),
    ]
    assert [e['kind'] for e in report['outside_shipments']['events']] == ['started', 'stopped']
    assert '2027-01-04 08:11:00 CET 07:11:00 UTC' in text_of(day.out)
    day.report('--time-zone', 'Pacific/Honolulu')
    assert '2027-01-03 21:11:00 HST 2027-01-04 07:11:00 UTC' in text_of(day.out)


def test_shipments_of_one_name_stay_apart(day):
    day.load('Monday', 'id-2', GENERATOR)
    day.close()
    day.tell('stopped')
    whole = day.report()['shipments']
    assert [(s['id'], len(s['packages'])) for s in whole] == [('id-1', 4), ('id-2', 1)]
    assert day.report('--shipment', 'id-1')['shipments'] == whole[:1]
    assert day.report('--last')['shipments'] == whole[1:]
    newest = day.report('--shipment', 'Monday')
    assert newest['shipments'] == whole[1:]
    assert 'by id: id-1' in newest['notes'][-1]


def test_a_delivered_package_whose_alarm_stands_is_delivered_in_the_next_report(day):
    day.load('Tuesday', 'id-2', GENERATOR)
    day.steal('1E5')
    day.deliver('1E5', 'A. Nurse')
    day.load('Wednesday', 'id-3')
    assert day.report('--last')['shipments'][0]['counts'] == {'delivered': 1}


def test_a_false_alarm_is_marked_until_that_is_withdrawn(day):
    day.load('Tuesday', 'id-2', GENERATOR)
    alarms = [day.tell('raised', '1E5', **THEFT).id for _ in range(3)]
    for alarm in alarms[1:]:
        day.tell('false_alarm', '1E5', **THEFT, alarm_id=alarm, operator_name='driver')
    day.tell('false_alarm_withdrawn', '1E5', **THEFT, alarm_id=alarms[2], operator_name='driver')
    (shipment,) = day.report('--last')['shipments']
    assert [alarm['declared_false_by'] for alarm in shipment['alarms']] == [None, 'driver', None]


def test_names_that_a_spreadsheet_would_change_come_in_a_workbook(day):
    assert day.report() == day.report()
    book = openpyxl.load_workbook(path := day.out.with_suffix('.xlsx'))
    cells = [row[2] for row in book['Packages'].iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (name, 's') for name in ('007', '1E5', '+49', '=A1')
    ]
    assert book['Events'].max_row == day.journal.head.sequence + 1
    book.save(path)  # now it is the user's
    edited = path.read_bytes()
    day.report()
    assert path.read_bytes() == edited


@pytest.mark.parametrize('arguments', [['report'], ['proof'], ['notice', '007']])
def test_a_page_is_not_called_a_pdf_and_replaces_no_other_file(day, arguments, tmp_path, capsys):
    assert day.run(*arguments, out=tmp_path / 'x.pdf') == 2
    assert 'print it to PDF' in capsys.readouterr().err
    (tmp_path / 'mine.html').write_text('mine')
    one = ['--consignee', 'University'] * (arguments == ['proof'])
    assert day.run(*arguments, *one, out=tmp_path / 'mine.html') == 2
    assert (tmp_path / 'mine.html').read_text() == 'mine'


def test_a_proof_has_one_consignees_packages_and_nothing_of_the_others(day):
    assert day.run('proof', out=day.out.parent) == 0
    pages = {path.stem: text_of(path) for path in day.out.parent.iterdir()}
    own = {
        'Monday-id-1_North-Testing': ['North Testing', 'Ir-192', 'Not delivered: missing'],
        'Monday-id-1_City-Hospital': ['City Hospital', 'Mo-99', '+49', 'B. Nurse', '1 of 2'],
        'Monday-id-1_University': ['University', '=A1', 'Lab desk', '1 of 1'],
    }
    assert pages.keys() == own.keys()
    assert ('Works' in str(pages), 'Town' in str(pages)) == (True, False)  # that stop is shared
    for name, words in own.items():
        for word in words:
            assert [each for each, text in pages.items() if word in text] == [name]


def test_a_proof_shows_a_return_and_outlasts_the_reuse_of_a_name(day):
    day.load('Tuesday', 'id-2', GENERATOR, replace(VIAL, name='vial'))
    day.deliver('1E5', 'A. Nurse')
    day.deliver('vial', 'A. Nurse')
    day.tell('listed', 'vial', data=replace(VIAL, name='vial').as_dict())
    day.tell('armed', 'vial')
    day.tell('unlisted', '1E5')
    day.tell('listed', '1E5', data=Package('1E5', consignee='Depot').as_dict())
    assert day.run('proof', '--consignee', 'CITY HOSPITAL') == 0
    assert 'Delivered: 1 of 2' in text_of(day.out)
    assert text_of(day.out).count('It was aboard again') == 1
    day.out.unlink()
    assert day.report('--last')['shipments'][0]['counts'] == {'guarded': 1, 'waiting': 1}


def test_a_proof_has_what_was_never_loaded_but_no_wrong_entry_or_older_loss(day):
    day.load('Tuesday', 'id-2', VIAL)
    day.tell('listed', '007', data=SOURCE.as_dict())
    for name in 'wrong entry', 'on the dock':
        day.tell('listed', name, data=replace(VIAL, name=name).as_dict())
    day.tell('unlisted', 'wrong entry')
    day.tell('shipment_closed', data=day.shipment.as_dict())
    day.tell('unlisted', 'on the dock')
    assert day.run('proof') == 0  # so there is only one consignee
    assert [name in text_of(day.out) for name in ('wrong entry', 'on the dock')] == [False, True]


def test_the_notice_says_what_where_and_who_was_told(day):
    told = [(-9000, 'Last week'), (1145, 'Duty officer'), (1500, 'Duty officer')]
    lines = (
        json.dumps({'version': 1, 'stamp': MORNING + after_s, 'contact': name, 'incident': 1})
        for after_s, name in told
    )
    (day.folder / 'notifications.jsonl').write_text('\n'.join([*lines, '{"vers', '']))
    day.load('Tuesday', 'id-2', GENERATOR)
    day.tell('listed', '007', data=SOURCE.as_dict())
    assert day.run('notice', '007') == 0
    text = text_of(day.out)
    for words in (
        *('Missing package: 007', 'Ir-192', '100 Ci on 2026-12-14', '3.7 TBq', 'UN2916', 'X-41'),
        'inside 2027-01-04 08:18:55 CET (07:18:55 UTC) Position: 48.50000, 9.25000',
        'in shipment Monday',
        'by dispatch: case 7',
        'driver acknowledged the alarm at 2027-01-04 08:20:00',
        'a message about this vehicle to: Duty officer at 2027-01-04 08:19:05 CET',
    ):
        assert words in text
    assert 'Last week' not in text
    day.tell('recovered', '007', operator_name='dispatch')
    assert day.run('notice', '007') == 0
    assert 'Recovered package: 007' in text_of(day.out)


def test_a_notice_needs_a_declaration_or_a_standing_alarm(day, capsys):
    day.load('Tuesday', 'id-2', VIAL)
    assert (day.run('notice', 'nothing'), day.run('notice', '+49')) == (2, 2)
    day.steal('+49')
    assert day.run('notice', '+49') == 0
    assert 'Nobody has declared it missing' in text_of(day.out)
    day.tell('cleared', '+49', **THEFT)
    assert day.run('notice', '+49') == 2
    assert 'its alarm has ended' in capsys.readouterr().err


def test_a_name_cannot_leave_the_printed_heading(day):
    day.load('"; } </style><script>', 'id-2', GENERATOR)
    day.report('--last')
    assert '<script>' not in day.out.read_text()
    assert r'\22 \3b  \7d  \3c \2f style' in day.out.read_text()
