"""`rssi-guard report`, on data folders that are written here."""

import csv
import hashlib
import json
import stat
import subprocess
import sys
import tracemalloc
from html.parser import HTMLParser
from pathlib import Path

import pytest

from rssi_common import journal
from rssi_common.causes import Custody, Level
from rssi_common.events import Event, Position, Sighting
from rssi_common.journal_archive import move_records
from rssi_common.ros import topics
from rssi_common.ros.to_messages import event_message
from rssi_common.shipment import Package
from rssi_guard.cli import main
from rssi_msgs import msg
from rssi_records.bags.recording import Recording
from rssi_records.report import journal_reading

THEFT = {'level': Level.ALARM, 'cause': 'outside'}
YEAR_S = 365 * 86_400
HOSTILE = '<script>alert(1)</script>"\'><img src=x>'


class Story:
    """Journals events at the recorder's time."""

    def __init__(self, recorder):
        self.recorder = recorder
        recorder.data.mkdir()
        self.path = recorder.data / journal.FILE_NAME
        self.journal = journal.Journal(self.path, journal.Head())
        self.out = recorder.data.parent / 'trip.html'

    def tell(self, kind, package='', written=True, **fields):
        recorder = self.recorder
        tag = 'tag1' if package else ''
        event = Event(
            kind, 0.0, recorder.wall_ns / 1e9, 'Van', recorder.shipment, package, tag, **fields
        )
        self.journal.add([event])
        if written:
            self.journal.sync()
        recorder.write(topics.EVENTS, event_message(event))

    def state(self, **fields):
        head = self.journal.head
        self.recorder.state(journal_sequence=head.sequence, journal_hash=head.hash, **fields)

    def report(self, *arguments):
        assert main(['report', str(self.recorder.data), '--out', str(self.out), *arguments]) == 0
        return json.loads(self.out.with_suffix('.json').read_text())


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ''
        self.feed(path.read_text('utf-8'))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def story(recorder):
    return Story(recorder)


def test_a_theft_is_reported_with_its_times_places_and_operator(story, recorder):
    alarm = {'level': Level.ALARM, 'cause': 'outside'}
    story.tell('listed', 'drum', detail='Cs-137')
    story.tell('armed', 'drum')
    story.state()
    recorder.drive(10)
    seen = Sighting(recorder.EPOCH_S + 8, Position(48.5, -2.25))
    story.tell('raised', 'drum', **alarm, last_inside=seen, position=Position(48.6, -2.25))
    recorder.drive(5)
    story.tell('acknowledged', 'drum', **alarm, operator_name='dispatch', detail='police called')
    story.tell('gap', duration_s=4.0)

    report = story.report()  # the bag is still open
    (shipment,) = report['shipments']
    assert (report['journal']['verifies'], report['journal']['records']) == (True, 5)
    assert shipment['packages'] == [
        vars(Package('drum'))
        | dict.fromkeys(['picked_up', 'handed_over', 'handed_over_by', 'delivered'])
        | {
            'receiver': '',
            'name': 'drum',
            'tag': 'tag1',
            'description': 'Cs-137',
            'custody': 'guarded',
            'last_inside': '2027-01-15T08:00:08.000Z',
            'last_inside_latitude_deg': 48.5,
            'last_inside_longitude_deg': -2.25,
            'alarms': 1,
            'warnings': 0,
            'rounds': 75,
        }
    ]
    (theft,) = shipment['alarms']
    assert (theft['raised'], theft['latitude_deg']) == ('2027-01-15T08:00:10.000Z', 48.6)
    assert (theft['acknowledged_by'], theft['ended']) == ('dispatch', None)
    assert [(gap['kind'], gap['duration_s']) for gap in shipment['gaps']] == [('monitoring', 4)]
    page = Page(story.out)
    assert page.tags.count('svg') == 3  # the track, the alarm's signals, and the package's
    for words in 'The journal verifies', 'by dispatch: police called', '48.50000, -2.25000':
        assert words in page.text
    assert stat.S_IMODE(story.out.stat().st_mode) == 0o600


def test_a_package_that_stayed_aboard_was_last_confirmed_in_the_last_state(story, recorder):
    story.tell('armed', 'drum', last_inside=Sighting(recorder.EPOCH_S))
    recorder.drive(3)
    story.state(packages=[msg.PackageState(name='drum', tag='tag1', last_inside=recorder.stamp)])
    (package,) = story.report()['shipments'][0]['packages']
    assert package['last_inside'] == '2027-01-15T08:00:03.000Z'


def test_names_stay_text(story, recorder):
    recorder.shipment, recorder.ANCHORS = HOSTILE, (HOSTILE, '=2+2')
    story.state()
    recorder.drive(1)
    for name in HOSTILE, '=1+1':
        fields = dict.fromkeys(['cause', 'subject', 'operator_name', 'detail'], name)
        for kind in 'listed', 'raised', 'acknowledged':
            story.tell(kind, name, level=Level.ALARM, position=Position(-1.5, -2.0), **fields)
    assert [p['name'] for p in story.report()['shipments'][0]['packages']] == [HOSTILE, '=1+1']
    page = Page(story.out)
    assert not {'script', 'img', 'link'} & set(page.tags)
    assert 'src' not in page.attributes
    assert HOSTILE in page.text
    with open(story.out.with_suffix('.csv'), encoding='utf-8-sig', newline='') as file:
        row = list(csv.DictReader(file))[-1]
    assert {row[column] for column in ('package', 'operator', 'detail', 'cause')} == {"'=1+1"}
    assert row['latitude_deg'] == '-1.5'


def test_shipments_are_kept_apart_and_one_can_be_chosen(story, recorder, capsys):
    for name, seconds in ('Monday', 2), ('Tuesday', 3):
        recorder.shipment = name
        story.tell('listed', f'{name} drum')
        story.state()
        recorder.drive(seconds)
    found = [(s['name'], s['packages'][0]['rounds']) for s in story.report()['shipments']]
    assert found == [('Monday', 10), ('Tuesday', 15)]
    story.report('--shipment', 'Tuesday')
    assert 'Monday' not in story.out.read_text() + story.out.with_suffix('.csv').read_text()
    assert (
        main(['report', str(recorder.data), '--out', str(story.out), '--shipment', 'Munday']) == 2
    )
    assert 'Did you mean "Monday"?' in capsys.readouterr().err


def test_bags_are_told_apart_by_the_shipments_id(story, recorder):
    for identifier, seconds in ('first', 2), ('second', 3):
        story.tell('listed', 'drum', shipment_id=identifier)
        for is_open in True, False:
            story.state(shipment_id=identifier, shipment_open=is_open)
            recorder.drive(seconds)
    found = [(s['id'], s['packages'][0]['rounds']) for s in story.report()['shipments']]
    assert found == [('first', 10), ('second', 15)]
    story.path.unlink()
    assert [each['id'] for each in story.report('--last')['shipments']] == ['second']


def test_scans_before_the_first_state_are_no_shipment(story, recorder):
    recorder.drive(1)
    recorder.finish()
    story.tell('listed', 'drum')
    story.state()
    report = story.report()
    assert (len(report['shipments']), report['outside_shipments']) == (1, None)


def test_a_reused_tag_gives_each_package_its_own_rounds(story, recorder):
    story.tell('listed', 'drum')
    story.state()
    recorder.drive(4)
    story.tell('delivered', 'drum')
    story.tell('listed', 'crate')
    recorder.drive(6)
    drum, crate = (each['rounds'] for each in story.report()['shipments'][0]['packages'])
    assert (drum, drum + crate) == (pytest.approx(20, abs=2), 50)


def test_a_guarded_package_stays_guarded_in_the_next_shipment(story, recorder):
    story.tell('listed', 'drum')
    story.tell('armed', 'drum')
    recorder.shipment = 'S-2'
    story.tell('listed', 'drum')
    story.tell('listed', 'crate')
    packages = story.report()['shipments'][1]['packages']
    assert [package['custody'] for package in packages] == ['guarded', 'waiting']


def test_holes_and_clock_steps_are_listed_and_every_round_is_still_counted(story, recorder):
    story.tell('listed', 'drum')
    story.state()
    recorder.drive(2)
    for _ in range(15):
        recorder.batch({})  # and not recorded
    for recorder.step_s in 0, YEAR_S, -YEAR_S:
        recorder.drive(2)
    (shipment,) = story.report()['shipments']
    assert sorted((gap['kind'], round(gap['duration_s'], 1)) for gap in shipment['gaps']) == [
        ('clock_step', YEAR_S),
        ('clock_step', 2 * YEAR_S),
        ('recording', 3.2),
    ]
    assert shipment['packages'][0]['rounds'] == 40


@pytest.mark.parametrize(
    ('change', 'problem'),
    [
        (lambda lines: [lines[0], lines[1].replace(b'drum', b'drug'), lines[2]], '2 was edited'),
        (lambda lines: lines[:2], 'record 3 is missing'),
        (lambda lines: [*lines, b'{"version": 1, "ki'], ''),
    ],
)
def test_an_edited_or_shortened_journal_is_named_but_a_torn_line_is_not(story, change, problem):
    for kind in 'listed', 'armed', 'released':
        story.tell(kind, 'drum')
    story.state()
    story.path.write_bytes(b''.join(change(story.path.read_bytes().splitlines(keepends=True))))
    report = story.report()
    assert report['journal']['verifies'] == (not problem)
    assert problem in report['journal']['problem']
    assert ('does not verify' in Page(story.out).text) == bool(problem)
    assert len(report['shipments'][0]['events']) == 3


def test_a_bag_alone_gives_a_report_that_says_so(story):
    story.tell('raised', 'drum', written=False, level=Level.ALARM, cause='silent')
    report = story.report()
    assert not report['journal']['verifies']
    assert [event['journalled'] for event in report['shipments'][0]['events']] == [False]
    assert 'There is no journal' in Page(story.out).text


def test_no_file_but_an_earlier_report_is_replaced(story, recorder, capsys, tmp_path):
    story.tell('listed', 'drum')
    (tmp_path / 'manifest.csv').write_text('package,tag\n')
    for out in story.path, tmp_path / 'manifest.html', tmp_path / 'trip.json', tmp_path:
        assert main(['report', str(recorder.data), '--out', str(out)]) == 2
    assert (tmp_path / 'manifest.csv').read_text() == 'package,tag\n'
    assert story.report() == story.report()

    (tmp_path / 'empty').mkdir()
    assert main(['report', str(tmp_path / 'empty'), '--out', str(story.out)]) == 2
    assert 'neither a journal nor a bag' in capsys.readouterr().err


def deliver(story, package):
    for kind in 'listed', 'armed', 'signed_off', 'delivered':
        story.tell(kind, package, operator_name='driver' if kind == 'signed_off' else '')


@pytest.mark.parametrize('arguments', [[], ['--shipment', 'S-3']])
def test_a_standing_alarm_is_in_the_reports_of_later_shipments(story, recorder, arguments):
    story.tell('armed', 'drum')
    story.tell('raised', 'drum', **THEFT)
    story.tell('acknowledged', 'drum', **THEFT, operator_name='dispatch')
    story.tell('raised', level=Level.FAULT, cause='anchor_lost', subject='sill')
    for recorder.shipment in 'S-2', 'S-3':
        story.tell('listed', 'drum')
    shipment = story.report(*arguments)['shipments'][-1]
    (theft,) = shipment['alarms']
    assert (theft['carried_over'], theft['acknowledged_by']) == (True, 'dispatch')
    assert (theft['ended'], shipment['packages'][0]['alarms']) == (None, 1)
    assert [fault['subject'] for fault in shipment['faults']] == ['sill']
    assert 'before this shipment' in Page(story.out).text


def test_a_delivery_stands_whatever_follows(story, recorder):
    deliver(story, 'drum')
    story.tell('unlisted', 'drum', last_inside=Sighting(recorder.EPOCH_S + 99))
    recorder.shipment = 'S-2'
    story.tell('listed', 'crate')
    story.tell('signed_off', 'crate')
    first, second = (each['packages'][0] for each in story.report()['shipments'])
    assert (first['custody'], first['last_inside']) == ('delivered', None)
    assert second['custody'] == 'signed_off'


@pytest.mark.parametrize('came_back', [False, True])
def test_an_alarm_that_an_operator_closed_is_no_recovery(story, recorder, came_back):
    story.tell('raised', 'drum', **THEFT, last_inside=Sighting(recorder.EPOCH_S - 1))
    seen = Sighting(recorder.EPOCH_S + (5 if came_back else -1))
    story.tell('released', 'drum', operator_name='driver', last_inside=seen)
    story.tell('cleared', 'drum', **THEFT)
    (theft,) = story.report()['shipments'][0]['alarms']
    assert (theft['closed_as'], theft['closed_by']) == ('released', 'driver')
    assert theft['closed_without_return'] == (not came_back)
    assert ('by driver; it never came back' in Page(story.out).text) == (not came_back)


def test_a_missing_package_heads_every_report_until_it_is_recovered(story, recorder):
    story.tell('missing', 'drum', operator_name='dispatch', detail='police case 7')
    recorder.shipment = 'S-2'
    story.tell('listed', 'drum')
    report = story.report('--shipment', 'S-2')
    assert [(each['package'], each['operator']) for each in report['missing']] == [
        ('drum', 'dispatch')
    ]
    assert report['shipments'][0]['packages'][0]['custody'] == 'missing'
    text = Page(story.out).text
    assert text.index('drum is missing') < text.index('The journal verifies')
    story.tell('recovered', 'drum')
    assert story.report('--shipment', 'S-1')['missing'] == []


@pytest.mark.parametrize('guarded', [False, True])
def test_a_night_is_a_gap_only_if_a_package_was_guarded(story, recorder, guarded):
    deliver(story, 'drum')
    if guarded:
        story.tell('armed', 'crate')
    story.state()
    recorder.drive(1)
    recorder.run, recorder.step_s = 'morning', 40_000
    recorder.drive(1)
    story.tell('gap', duration_s=40_000.0)
    story.tell('armed', 'case')
    kinds = sorted(gap['kind'] for gap in story.report()['shipments'][0]['gaps'])
    assert kinds == (['monitoring', 'recording'] if guarded else [])


def test_each_removal_has_its_row(story):
    for latitude in 48.0, 49.0:
        story.tell('raised', 'drum', **THEFT, position=Position(latitude, 1.0))
    story.tell('acknowledged', 'drum', **THEFT, operator_name='driver')
    story.tell('cleared', 'drum', **THEFT)
    alarms = story.report()['shipments'][0]['alarms']
    assert [(a['latitude_deg'], a['acknowledged_by'], bool(a['ended'])) for a in alarms] == [
        (48, 'driver', True),
        (49, 'driver', True),
    ]


@pytest.mark.slow
def test_a_long_timeline_keeps_every_alarm_and_its_end(story):
    for number in range(1100):
        story.tell('door_opened', written=False, detail=f'door {number}.')
        if number % 2:
            story.tell('raised', 'drum', written=False, **THEFT, detail=f'removal {number}.')
    story.tell('stopped')
    story.report()
    text = Page(story.out).text
    assert all(text.count(f'removal {number}.') == 2 for number in range(1, 1100, 2))
    assert [f'door {number}.' in text for number in (0, 550, 1099)] == [True, False, True]
    assert '601 more are in the files' in text


def test_each_edited_record_is_marked_beside_the_version_in_the_bag(story):
    story.tell('armed', 'drum')
    story.tell('raised', 'drum', **THEFT)
    story.tell('door_opened')
    story.tell('released', 'drum', operator_name='mallory')
    edited = story.path.read_text().replace('"alarm"', '"warning"').replace('mallory', 'alice')
    story.path.write_text(edited)
    (shipment,) = story.report()['shipments']
    assert [event['edited'] for event in shipment['events']] == [False, True, False, True]
    assert len(shipment['alarms']) == 1
    last = shipment['events'][-1]
    assert (last['operator'], last['journal_version']['operator']) == ('mallory', 'alice')
    assert Page(story.out).text.count('(edited in the journal)') == 2


def test_an_edit_is_marked_though_the_whole_chain_was_written_anew(story):
    for kind in 'armed', 'released', 'release_ended':
        story.tell(kind, 'drum', operator_name='mallory' if kind == 'released' else '')
    story.state()
    previous, lines = '', []
    for line in story.path.read_text().replace('mallory', 'alice').splitlines():
        record = json.loads(line) | {'previous': previous}
        del record['hash']
        previous = hashlib.sha256(json.dumps(record)[:-1].encode()).hexdigest()
        lines.append(json.dumps(record | {'hash': previous}) + '\n')
    story.path.write_text(''.join(lines))
    report = story.report()
    assert 'rewritten' in report['journal']['problem']
    assert [event['edited'] for event in report['shipments'][0]['events']] == [False, True, False]


@pytest.mark.parametrize('kept', [0, 2, 3])
def test_verify_and_the_report_agree_on_a_journal_that_was_cut(story, recorder, kept):
    for kind in 'listed', 'armed', 'released':
        story.tell(kind, 'drum')
    story.state()
    story.path.write_bytes(b''.join(story.path.read_bytes().splitlines(keepends=True)[:kept]))
    assert story.report()['journal']['verifies'] == (kept == 3)
    assert main(['verify', str(recorder.data)]) == (kept != 3)


def test_an_empty_journal_does_not_verify(story):
    story.path.touch()
    assert not story.report()['journal']['verifies']


def test_archived_records_are_not_taken_for_deleted_ones(story, recorder, tmp_path):
    deliver(story, 'drum')
    cut = story.path.stat().st_size
    recorder.shipment = 'S-2'
    deliver(story, 'crate')
    move_records(story.path, cut, tmp_path / 'old' / journal.FILE_NAME)
    report = story.report()
    assert (report['journal']['verifies'], report['journal']['first_record']) == (True, 5)
    assert [each['name'] for each in report['shipments']] == ['S-1', 'S-2']
    text = Page(story.out).text
    assert 'Records 1 to 4 are archived' in text
    assert 'not in the journal' not in text


@pytest.mark.slow
@pytest.mark.parametrize('number', [0, 1, 17, 29])
def test_one_shipment_needs_only_its_own_records_and_bags(make_recorder, monkeypatch, number):
    monkeypatch.setattr(journal_reading, 'RECORDS_BEFORE', 6)
    recorder = make_recorder(split_s=1)
    story = Story(recorder)
    for day in range(30):
        recorder.shipment, recorder.step_s = f'day {day}', -day * YEAR_S  # a clock is no guide
        deliver(story, 'drum')
        for _ in range(4):
            story.state()
            recorder.drive(0.4)
    recorder.finish()
    whole = story.report()['shipments'][number]
    read = []
    original = Recording.scans_in
    monkeypatch.setattr(Recording, 'scans_in', lambda *given: read.append(1) or original(*given))
    report = story.report('--shipment', f'day {number}')
    assert report['shipments'] == [whole]
    assert whole['packages'][0]['rounds'] == 8
    assert report['journal']['verifies']
    assert report['journal']['first_record'] == max(1, 4 * number - 5)
    assert len(read) < 15


def test_what_stood_before_the_records_that_are_read_comes_from_the_bags(
    story, recorder, monkeypatch
):
    monkeypatch.setattr(journal_reading, 'RECORDS_BEFORE', 2)
    since = recorder.stamp
    story.tell('raised', 'drum', **THEFT)
    story.tell('missing', 'case')
    deliver(story, 'crate')
    recorder.drive(5)
    recorder.shipment = 'S-2'
    story.tell('listed', 'drum')
    alarm = msg.Condition(level=msg.Level(value=3), cause=msg.Cause(name='outside'), since=since)
    missing = msg.PackageState(name='case', custody=msg.Custody(value=Custody.MISSING.value))
    story.state(packages=[msg.PackageState(name='drum', conditions=[alarm]), missing])
    report = story.report('--shipment', 'S-2')
    assert [each['package'] for each in report['shipments'][0]['alarms']] == ['drum']
    assert [each['package'] for each in report['missing']] == ['case']


@pytest.mark.slow
@pytest.mark.parametrize('per_shipment', [20, 10**9])
def test_memory_does_not_grow_with_the_journal(story, per_shipment):
    def peak_after(records):
        kinds = 'raised', 'cleared'
        story.journal.add(
            Event(kinds[n % 2], 0, n, 'Van', f'{records}-{n // per_shipment}', 'drum', **THEFT)
            for n in range(records)
        )
        story.journal.sync()
        tracemalloc.start()
        assert main(['report', str(story.path.parent), '--out', str(story.out)]) == 0
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    story.tell('started')
    story.report()  # which imports all that it needs
    assert peak_after(2) + 300_000 > peak_after(1200)  # at 1 kB an event, a list would not fit


def test_a_bag_of_other_programs_is_refused(tmp_path, capsys):
    bag = Path(__file__).with_name('data') / 'report-of-foreign-bag' / 'chatter'
    assert main(['report', str(bag), '--out', str(tmp_path / 'trip.html')]) == 2
    assert 'holds no scans, alarm states or events' in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_reports_and_exports_need_no_ros(story, recorder):
    story.tell('raised', 'drum', **THEFT)
    story.state(packages=[msg.PackageState(name='drum', tag='tag1')])
    recorder.drive(1)
    script = """
import sys
sys.modules.update(dict.fromkeys(['rclpy', 'rssi_msgs', 'std_msgs', 'builtin_interfaces']))
from rssi_records.bags.recording import Recording
from rssi_guard.cli import main
data, out = sys.argv[1:]
sys.exit(main(['report', data, '--out', out]) or main(['export', data, '--out', out + '.csv']))
"""
    subprocess.run([sys.executable, '-c', script, recorder.data, story.out], check=True)
    (shipment,) = json.loads(story.out.with_suffix('.json').read_text())['shipments']
    assert (len(shipment['alarms']), shipment['packages'][0]['rounds']) == (1, 5)
