"""`rssi-guard report`, on data folders that are written here."""

import csv
import json
import stat
from html.parser import HTMLParser

import pytest

from movement_detector import journal
from movement_detector.events import Event, Position, Sighting
from movement_detector.messages import event_message
from rssi_common import topics
from rssi_common.causes import Level
from rssi_guard.cli import main
from rssi_msgs import msg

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
        {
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
    assert page.tags.count('svg') == 2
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
