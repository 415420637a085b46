"""The guided survey's core, led through a simulated truck by the scripted installer."""

import json
import shutil
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from movement_detector.model import load_model
from rssi_common.errors import UserError
from rssi_common.readings import INTERIOR, read_readings
from rssi_common.vehicle import Box, editing, load_vehicle
from rssi_console.survey.coverage import FEWEST_OUTSIDE
from rssi_console.survey.data import SurveyRound, SurveyStretch, load_survey
from rssi_console.survey.guide import Phase
from rssi_console.survey.prompts import prompt_of
from rssi_console.survey.recorder import StretchRecorder
from rssi_console.survey.store import SurveyStore, changes_since_commissioning
from rssi_console.survey.terminal import SurveyTerminal
from rssi_console.survey.zones import zones_of
from rssi_sim import DEMO_MODEL
from rssi_sim.installer import DOORWAY, NAME

pytestmark = pytest.mark.slow

HEARD = np.full(9, -60, np.float32)


def notes(installer):
    return ' | '.join(note.text for note in prompt_of(installer.guide).notes)


def skip_to_the_box(installer):
    while 'skip' in installer.guide.commands():
        installer.guide.do('skip', NAME)


def stretch_with(installer, accident, after_s):
    installer.accidents = [(installer.world.time_s + after_s, accident)]
    installer.stretch()
    assert not installer.accidents


def commission(installer):
    installer.walk_out()
    installer.guide.do('finish', NAME)
    return installer.guide.store.folder / 'commissioning.html'


@given(st.floats(0.5, 30), st.floats(0.5, 10), st.floats(0.5, 10), st.integers(0, 500))
def test_every_spot_lies_in_its_zone_s_region(length, width, height, first):
    for zone in zones_of(Box(length, width, height)).values():
        spots = zone.spots(first, 4)
        for x, y, _ in spots + [zone.nearest_to_box(s) for s in spots if zone.may_be_silent]:
            regions = {'rear': x < 0, 'left': y > width / 2, 'right': y < -width / 2}
            regions[INTERIOR] = x < length and not any(regions.values())
            assert regions[zone.region]


def test_rounds_on_the_way_to_a_spot_are_left_out():
    recorder = StretchRecorder(zones_of(Box())['box-front-open'], [(1, 0, 1), (2, 0, 1)], 0.2, 0)
    for tick in range(1, 35):
        recorder.feed(tick / 5, [SurveyRound(tick / 5, HEARD)])
    assert [(spot[0].time_s, len(spot)) for spot in recorder.measured] == [(0.2, 12), (4.6, 12)]


def test_a_spot_out_of_reach_is_measured_nearer_to_the_box():
    recorder = StretchRecorder(zones_of(Box())['far-open'], [(-8, 0, 1)], 0.2, now_s=0)
    for tick in range(1, 100):
        in_reach = recorder.done or recorder.spot[0] > -3
        if not recorder.done:
            recorder.feed(tick / 5, [SurveyRound(tick / 5, HEARD)] * in_reach)
    assert (len(recorder.measured), recorder.out_of_reach, recorder.tag_lost) == (1, 1, False)


def test_it_has_enough_within_a_quarter_of_an_hour(surveyed, whole_survey):
    assert whole_survey[1] < 15 * 60
    assert surveyed.guide.phase is Phase.ENOUGH
    surveyed.wait(1)
    assert not notes(surveyed)


def test_it_does_not_start_without_the_tag(fresh):
    fresh.guide.feed(1, [])
    assert 'Nothing is coming from tag tag1' in notes(fresh)
    with pytest.raises(UserError, match='nothing is coming from tag tag1'):
        fresh.guide.do('start', NAME)


def test_a_dead_tag_outside_is_not_taken_for_a_far_one(fresh):
    guide = fresh.guide
    stretch_with(fresh, fresh.lose_tag, 0)
    fresh.go(DOORWAY, inside=False, doors_open=True)
    assert guide.commands() == ['continue', 'cancel']
    with pytest.raises(UserError, match='nothing is coming from tag'):
        guide.do('continue', NAME)
    guide.stop()
    assert (guide.store.coverage.share, prompt_of(guide).zone.name) == (0, 'left-shut')


def test_a_zone_is_out_of_reach_if_the_tag_is_heard_again_at_the_doors(fresh):
    stretch_with(fresh, fresh.lose_tag, 0)
    fresh.tag_works = True
    fresh.go(DOORWAY, inside=False, doors_open=True)
    fresh.guide.do('skip', NAME)
    assert (fresh.guide.store.coverage.share, prompt_of(fresh.guide).zone.name) == (0, 'right-shut')


def test_a_tag_that_is_revived_elsewhere_records_nothing_until_the_installer_is_back(fresh):
    skip_to_the_box(fresh)
    stretch_with(fresh, fresh.lose_tag, 50)
    before = len(fresh.guide.activity.measured)
    assert 'check its battery' in notes(fresh)
    fresh.go((-2, 0, 1), inside=False, doors_open=True)
    fresh.tag_works = True
    fresh.wait(30)
    assert (fresh.guide.phase, len(fresh.guide.activity.measured)) == (Phase.PAUSED, before)
    assert 'skip' not in fresh.guide.commands()
    fresh.stretch()
    assert fresh.guide.store.coverage_of('sill-in-shut').missing == 0


@pytest.mark.parametrize('lost_s', [0, 1, 2, 3, 4])
def test_no_spot_is_recorded_that_the_phone_did_not_show(fresh, lost_s):
    def lose_network():
        fresh.lose_network(20)
        shown.append(len(fresh.guide.activity.measured) + 1)

    shown = []
    fresh.go((0.5, 1.5, 1), inside=False, doors_open=False)
    stretch_with(fresh, lose_network, 6 + lost_s)
    assert fresh.guide.paused == 'page'
    assert len(fresh.guide.activity.measured) <= shown[0]


def test_a_gap_in_the_scans_pauses(fresh):
    fresh.wait(1)
    fresh.guide.do('start', NAME)
    fresh.guide.feed(30, [(30, HEARD)])
    assert fresh.guide.paused == 'scans'


@pytest.mark.parametrize('heartbeat', [True, False])
def test_working_anchors_are_not_named_though_some_are_unheard(new_installer, heartbeat):
    installer = new_installer(heartbeat=heartbeat)
    installer.wait(1)
    installer.stretch()
    assert (installer.guide.phase, notes(installer)) == (Phase.READY, '')
    assert np.isnan(installer.guide.store.data.readings().rssi[:, 7]).mean() > 0.9


@pytest.mark.parametrize(
    ('anchor', 'heartbeat', 'stretches', 'repeated'),
    [(8, True, 2, []), (8, False, 3, [4, 5]), (0, False, 0, [1, 2, 3])],
)
def test_a_dead_anchor_stops_the_survey_and_its_stretches_are_repeated(
    new_installer, anchor, heartbeat, stretches, repeated
):
    installer = new_installer(heartbeat=heartbeat)
    guide = installer.guide
    for _ in range(stretches):
        installer.stretch()
    installer.accidents = [(0, lambda: installer.world.kill_anchor(anchor))]
    while guide.phase is Phase.READY:
        installer.stretch()
    assert f'Anchor ap{anchor + 1} is not working' in notes(installer)
    assert guide.to_repeat[: len(repeated)] == repeated
    assert all(f'{number} (' in notes(installer) for number in repeated)
    assert len(guide.store.data.used_stretches()) == stretches
    assert not guide.activity.measured
    with pytest.raises(UserError, match=f'anchor ap{anchor + 1}'):
        guide.do('continue', NAME)
    installer.stretch()
    assert guide.phase is Phase.READY


def test_an_anchor_that_was_never_on_is_named_before_the_first_stretch(fresh):
    fresh.world.kill_anchor(6)
    fresh.wait(7)
    with pytest.raises(UserError, match='anchor ap7'):
        fresh.guide.do('start', NAME)


def test_only_places_outside_can_be_skipped(fresh):
    skip_to_the_box(fresh)
    assert prompt_of(fresh.guide).zone.region == INTERIOR
    with pytest.raises(UserError, match='not possible now'):
        fresh.guide.do('skip', NAME)
    fresh.guide.do('relabel', NAME, stretch=1, zone='sill-in-shut')
    assert fresh.guide.store.coverage_of('sill-in-shut').missing


def test_skipped_zones_are_made_up_at_the_doorway(surveyed):
    guide = surveyed.guide
    for number, zone in guide.store.data.used_stretches():
        if guide.store.zones[zone].may_be_silent:
            guide.do('undo', NAME, stretch=number)
            guide.store.add(SurveyStretch(zone, NAME, [], skipped=True))
    doorway = guide.store.coverage.next_zone()
    assert doorway.zone.name == 'sill-out-open'
    assert doorway.measured + doorway.missing == FEWEST_OUTSIDE


def test_a_cancelled_stretch_can_be_restored(fresh):
    fresh.go((0.5, 1.5, 1), inside=False, doors_open=False)
    fresh.guide.do('start', NAME)
    fresh.wait(4)
    fresh.guide.do('cancel', NAME)
    assert not fresh.guide.store.data.measured_spots()
    fresh.guide.do('restore', NAME, stretch=1)
    assert len(fresh.guide.store.data.measured_spots()) == 1


def test_a_resumed_survey_has_the_same_readings(fresh):
    fresh.stretch()
    store = fresh.guide.store
    with pytest.raises(UserError, match='open on the page or in a terminal'):
        SurveyStore(store.vehicle)
    before, after = store.data.readings(), load_survey(store.folder / 'survey.json').readings()
    np.testing.assert_array_equal(after.rssi, before.rssi)
    np.testing.assert_array_equal(after.time_s, before.time_s)


def test_a_wrong_label_is_pointed_out_and_can_be_put_right(surveyed):
    guide, store = surveyed.guide, surveyed.guide.store
    number = next(n for n, zone in store.data.used_stretches() if zone == 'behind-open')
    store.relabel(number, 'box-front-open')
    guide.do('skip', NAME)
    assert f'Stretch {number} reads like the other side' in notes(surveyed)
    guide.do('relabel', NAME, stretch=number, zone='behind-open')
    assert not store.coverage.suspects


def test_it_asks_for_more_where_the_sides_are_confused_but_not_for_ever(new_installer):
    installer = new_installer(anchors=6)  # with no anchor under the sill
    installer.survey(20 * 60)
    assert installer.guide.phase is Phase.ENOUGH
    zones = installer.guide.store.coverage.zones
    extra = {each.zone.name for each in zones if each.measured > each.zone.quota}
    assert extra & {'sill-in-open', 'sill-out-open'}


@pytest.mark.parametrize(
    ('spoil', 'cause'),
    [
        (lambda content: content | {'version': 3}, 'newer release'),
        (lambda content: content | {'stretches': [{'zone': 'roof'}]}, 'damaged'),
        (lambda content: content | {'layout': {'box': {}, 'anchors': {'ap1': [1]}}}, 'damaged'),
        (lambda content: [], 'damaged'),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_kept(
    tmp_path, new_truck, whole_survey, spoil, cause
):
    vehicle, _ = new_truck(tmp_path)
    folder = shutil.copytree(whole_survey[0], vehicle.data_path / 'survey')
    spoilt = json.dumps(spoil(json.loads((folder / 'survey.json').read_text())))
    (folder / 'survey.json').write_text(spoilt)
    with pytest.raises(UserError, match=f'survey.json.*{cause}'):
        SurveyStore(vehicle)
    SurveyStore(vehicle, afresh=True).close()
    assert (folder / 'earlier-1/survey.json').read_text() == spoilt


def test_a_commissioning_of_version_1_keeps_its_forecast_and_tests(
    tmp_path, new_truck, whole_survey
):
    vehicle, _ = new_truck(tmp_path)
    folder = shutil.copytree(whole_survey[0], vehicle.data_path / 'survey')
    stretches = json.loads((folder / 'survey.json').read_text())['stretches']
    old = {
        'version': 1,
        'tag': 'tag2',
        'anchors': list(vehicle.anchors),
        'stretches': [{k: v for k, v in each.items() if k != 'skipped'} for each in stretches],
        'forecast': 'A forecast.',
        'trials': [
            {'by': 'one', 'delay_s': None, 'finding': 'failed: no alarm'},
            {'by': 'two', 'delay_s': 0.0, 'finding': 'passed: an alarm'},
        ],
        'in_service': True,
    }
    (folder / 'survey.json').write_text(json.dumps(old))
    for path in (folder / 'model.npz', vehicle.model_path):
        shutil.copy(DEMO_MODEL, path)
    for _ in ('as released', 'as saved again'):
        with closing(SurveyStore(vehicle)) as store:
            assert (store.in_service, store.training.forecast) == (True, 'A forecast.')
            assert [(t.by, t.outcome, t.delay_s) for t in store.tests] == [
                ('one', 'failed', None),
                ('two', 'passed', 0),
            ]
            store.set_undone(1, False)
    assert changes_since_commissioning(replace(vehicle, box=Box(length_m=6)))


def test_a_package_s_tag_cannot_survey(tmp_path, new_truck):
    vehicle, _ = new_truck(tmp_path)
    with editing(vehicle.path) as document:
        document['packages'] = {'a': {'tag': 'tag1'}, 'b': {'tag': 'tag2'}}
    with pytest.raises(UserError, match='a tag that is on no package'):
        SurveyStore(load_vehicle(vehicle.path))


def test_training_leaves_a_readings_file_and_a_model_but_not_in_service(surveyed):
    surveyed.train()
    store = surveyed.guide.store
    assert surveyed.guide.phase is Phase.TRAINED, surveyed.guide.problem
    survey = read_readings(store.folder / 'survey.csv', labelled=True)
    assert set(load_model(store.folder / 'model.npz').regions) == set(survey.regions)
    assert not store.vehicle.model_path.exists()


def test_a_training_that_fails_says_why_and_loses_nothing(surveyed):
    (surveyed.guide.store.folder / 'survey.csv').mkdir()
    surveyed.train()
    assert 'survey.csv: Is a directory' in notes(surveyed)
    assert surveyed.guide.phase is Phase.ENOUGH


def test_the_report_has_the_delay_and_credits_only_stretches_in_use(trained):
    store = trained.guide.store
    store.vehicle.model_path.write_bytes(b'the old model')
    store.add(replace(store.data.stretches[0], by='somebody else', undone=True))
    report = commission(trained).read_text()
    assert f'<strong>{store.tests[0].delay_s:.1f} s</strong>' in report
    assert '&lt;b&gt;little' in report
    assert f'surveyed by {NAME}.' in report
    assert store.vehicle.model_path.read_bytes() == DEMO_MODEL.read_bytes()
    assert (store.folder / 'replaced-model-1.npz').read_bytes() == b'the old model'


def test_a_later_report_lists_every_test_and_the_earlier_report_is_kept(trained):
    guide, store = trained.guide, trained.guide.store
    trained.start_walk_out()
    guide.do('cross', NAME)
    trained.wait_while('timing')
    first = commission(trained).read_text()
    guide.do('relabel', NAME, stretch=1, zone='left-open')
    guide.do('skip', NAME)
    store.save_forecast('The same model.')
    store.vehicle.model_path.unlink()
    store.set_undone(1, False)
    assert commission(trained).read_text().count('<td>this one') == 3
    assert (store.folder / 'replaced-report-1.html').read_text() == first


def test_the_model_is_not_changed_under_guarded_packages(trained):
    trained.walk_out()
    trained.guide.guarded = lambda: True
    with pytest.raises(UserError, match='disarm'):
        trained.guide.do('finish', NAME)
    assert not trained.guide.vehicle.model_path.exists()


@pytest.mark.parametrize(('x', 'finding'), [(1.5, 'no alarm within'), (-2, 'before the sill')])
def test_a_walk_out_without_a_timely_alarm_fails_and_says_what_to_do(trained, x, finding):
    trained.start_walk_out()
    trained.world.carry(0, (x, 0, 1))
    trained.wait(15)
    trained.guide.do('cross', NAME)
    trained.wait_while('timing')
    assert finding in notes(trained)
    assert 'add a stretch' in notes(trained)
    assert trained.guide.commands() == ['test']


@pytest.mark.parametrize('crossed', [False, True])
@pytest.mark.parametrize('cause', ['tag tag1 stopped', 'anchor ap9 stopped', 'cancelled'])
def test_an_interrupted_walk_out_is_on_record_but_not_as_a_failure(trained, cause, crossed):
    trained.start_walk_out()
    if crossed:
        trained.guide.do('cross', NAME)
    accidents = {
        'tag': trained.lose_tag,
        'anchor': lambda: trained.world.kill_anchor(8),
        'cancelled': lambda: trained.guide.do('cancel', NAME),
    }
    accidents[cause.split()[0]]()
    trained.wait(12)
    (test,) = load_survey(trained.guide.store.folder / 'survey.json').tests
    assert test.outcome == 'stopped'
    assert cause in test.finding


@pytest.mark.parametrize(
    ('edit', 'change'),
    [
        (lambda file: file['box'].update(length_m=6), 'box.length_m was 3 and is 6'),
        (lambda file: file['anchors']['ap9'].update(position_m=[1, 0, 0.5]), 'ap9 has moved'),
        (lambda file: file['anchors'].pop('ap1'), 'ap1 is gone'),
        (lambda file: file['anchors'].update(ap10={}), 'ap10 is new'),
    ],
)
def test_a_changed_vehicle_ends_the_commissioning(trained, edit, change):
    commission(trained)
    path = trained.guide.vehicle.path
    assert not changes_since_commissioning(load_vehicle(path))
    with editing(path) as document:
        edit(document)
    trained.wait(1)
    assert change in prompt_of(trained.guide).text
    trained.guide.do('afresh', NAME)
    assert trained.guide.phase is Phase.READY
    assert change in changes_since_commissioning(load_vehicle(path))[0]


def test_the_terminal_corrects_by_typed_words(surveyed, capsys):
    terminal, store = SurveyTerminal(surveyed.guide, NAME), surveyed.guide.store
    for line in ('Undo', ' relabel 1 Right shut\r\n', 'list', 'zones', 'undo 999', 'more roof'):
        terminal.on_line(line)
    assert store.data.stretches[-1].undone
    assert store.data.stretches[0].zone == 'right-shut'
    said = capsys.readouterr().out
    for expected in ('undone', 'sill-in-open   [####', 'no stretch 999', 'no zone "roof"'):
        assert expected in said
