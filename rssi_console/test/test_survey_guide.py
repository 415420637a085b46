"""The guided survey's core, led through a simulated truck by the scripted installer."""

import json
import shutil
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from movement_detector.model import PAPER, load_model
from rssi_common.errors import UserError
from rssi_common.readings import INTERIOR, read_readings
from rssi_common.vehicle import Box, load_vehicle
from rssi_console.survey.guide import Phase, SurveyGuide
from rssi_console.survey.prompts import prompt_of
from rssi_console.survey.recorder import StretchRecorder, SurveyRound
from rssi_console.survey.store import SurveyStore
from rssi_console.survey.terminal import SurveyTerminal
from rssi_console.survey.zones import zones_of
from rssi_sim import DEMO_MODEL
from rssi_sim.installer import NAME, Installer
from rssi_sim.rig import write_vehicle
from rssi_sim.world import World

pytestmark = pytest.mark.slow

SURVEY_S = 30 * 60
HEARD = np.full(9, -60, np.float32)


def write_truck(folder, world, **sections):
    box = dict(zip(('length_m', 'width_m', 'height_m'), world.box, strict=True))
    box['floor_m'] = world.truck.floor
    return write_vehicle(folder, world.anchors, 1, folder / 'model.npz', box=box, **sections)


def new_vehicle(folder, name='A'):
    world = World(name, tags=1)
    return load_vehicle(write_truck(folder, world, packages={}))


def unguarded():
    return False


@pytest.fixture
def fresh(tmp_path):
    """An installer at a truck that has no survey."""
    with closing(SurveyStore(new_vehicle(tmp_path))) as store:
        yield Installer(World(tags=1), SurveyGuide(store, unguarded), prompt_of)


@pytest.fixture(scope='module')
def whole_survey(tmp_path_factory):
    with closing(SurveyStore(new_vehicle(tmp_path_factory.mktemp('survey'), 'B'))) as store:
        Installer(World('B', tags=1), SurveyGuide(store, unguarded), prompt_of).survey(SURVEY_S)
    return store.folder


@pytest.fixture
def surveyed(tmp_path, whole_survey):
    """An installer who resumes a survey that has enough."""
    vehicle = new_vehicle(tmp_path)
    shutil.copytree(whole_survey, vehicle.data_path / 'survey')
    with closing(SurveyStore(vehicle)) as store:
        yield Installer(World(tags=1), SurveyGuide(store, unguarded, PAPER), prompt_of)


@pytest.fixture
def trained(surveyed):
    shutil.copy(DEMO_MODEL, surveyed.guide.store.folder / 'model.npz')
    surveyed.guide.store.save_forecast('Expect <b>little</b>.')
    return surveyed


@given(st.floats(0.5, 30), st.floats(0.5, 10), st.floats(0.5, 10), st.integers(0, 500))
def test_every_spot_lies_in_its_zone_s_region(length, width, height, first):
    for zone in zones_of(Box(length, width, height)).values():
        for x, y, _ in zone.spots(first, 4):
            regions = {'rear': x < 0, 'left': y > width / 2, 'right': y < -width / 2}
            regions[INTERIOR] = x < length and not any(regions.values())
            assert regions[zone.region]


def test_rounds_on_the_way_to_a_spot_are_left_out():
    recorder = StretchRecorder(
        zones_of(Box())['box-front-open'], [(1, 0, 1), (2, 0, 1)], 0.2, now_s=0
    )
    for tick in range(1, 51):
        recorder.feed(tick / 5, [SurveyRound(tick / 5, HEARD)])
    assert [(spot[0].time_s, len(spot)) for spot in recorder.held] == [(0.2, 20), (6.2, 20)]


@pytest.mark.parametrize(('zone', 'spots_done'), [('left-shut', 1), ('box-front-shut', 0)])
def test_silence_is_out_of_reach_outside_but_never_inside(zone, spots_done):
    recorder = StretchRecorder(zones_of(Box())[zone], [(1, 0, 1)], 0.2, now_s=0)
    recorder.feed(60, [])
    assert recorder.held == [[]] * spots_done


def test_it_does_not_start_without_the_tag(fresh):
    fresh.guide.feed(1, [])
    assert prompt_of(fresh.guide).notes == ['Nothing is coming from tag tag1.']
    with pytest.raises(UserError, match='nothing has come from tag tag1'):
        fresh.guide.do('start', NAME)


def test_an_anchor_that_is_never_heard_is_named(fresh):
    fresh.world.kill_anchor(6)
    fresh.stretch()
    assert 'ap7' in prompt_of(fresh.guide).notes[-1]


def test_only_places_outside_can_be_skipped(fresh):
    while 'skip' in fresh.guide.commands():
        fresh.guide.do('skip', NAME)
    assert prompt_of(fresh.guide).zone.region == INTERIOR
    with pytest.raises(UserError, match='not possible now'):
        fresh.guide.do('skip', NAME)


def test_it_has_enough_within_half_an_hour(surveyed):
    assert surveyed.guide.phase is Phase.ENOUGH
    assert not surveyed.guide.store.coverage.suspects


def test_a_resumed_survey_has_the_same_readings(fresh):
    fresh.stretch()
    store = fresh.guide.store
    with pytest.raises(UserError, match='open on the page or in a terminal'):
        SurveyStore(store.vehicle)
    copy = replace(store.vehicle, data='copy')
    shutil.copytree(store.folder, copy.data_path / 'survey')
    with closing(SurveyStore(copy)) as resumed:
        before, after = (each.data.readings(store.zones) for each in (store, resumed))
    np.testing.assert_array_equal(after.rssi, before.rssi)
    np.testing.assert_array_equal(after.time_s, before.time_s)


def test_an_undone_stretch_is_asked_for_again_until_it_is_restored(trained):
    trained.guide.do('undo', NAME, stretch=2)
    assert prompt_of(trained.guide).zone.name == 'right-shut'
    trained.guide.do('restore', NAME, stretch=2)
    assert trained.guide.phase is Phase.ENOUGH  # and no longer TRAINED


def test_a_wrong_label_is_pointed_out_and_can_be_put_right(surveyed):
    guide, store = surveyed.guide, surveyed.guide.store
    outside = next(each for each in store.data.stretches if each.zone == 'behind-open')
    store.relabel(store.data.stretches.index(outside) + 1, 'box-front-open')
    guide.do('skip', NAME)
    (suspect,) = store.coverage.suspects
    assert f'Stretch {suspect} reads like the other side' in prompt_of(guide).notes[-1]
    guide.do('relabel', NAME, stretch=suspect, zone='behind-open')
    assert not store.coverage.suspects


def test_it_asks_for_more_where_the_sides_are_confused_but_not_for_ever(tmp_path):
    world = World(tags=1, anchors=6)  # with no anchor under the sill
    with closing(SurveyStore(load_vehicle(write_truck(tmp_path, world, packages={})))) as store:
        guide = SurveyGuide(store, unguarded)
        Installer(world, guide, prompt_of).survey(SURVEY_S)
    assert guide.phase is Phase.ENOUGH
    extra = {cover.zone.name for cover in store.coverage.zones if cover.visited > cover.zone.quota}
    assert extra & {'sill-in-open', 'sill-out-open'}


@pytest.mark.parametrize(
    ('spoil', 'cause'),
    [
        (lambda content: content | {'version': 2}, 'reads only version 1'),
        (lambda content: content | {'stretches': [{'zone': 'roof'}]}, 'damaged'),
        (lambda content: [], 'damaged'),
        (lambda content: content | {'anchors': list('abcdefghi')}, 'other anchors'),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_kept(tmp_path, whole_survey, spoil, cause):
    vehicle = new_vehicle(tmp_path)
    folder = shutil.copytree(whole_survey, vehicle.data_path / 'survey')
    spoilt = json.dumps(spoil(json.loads((folder / 'survey.json').read_text())))
    (folder / 'survey.json').write_text(spoilt)
    with pytest.raises(UserError, match=f'survey.json.*{cause}'):
        SurveyStore(vehicle)
    SurveyStore(vehicle, afresh=True).close()
    assert (folder / 'earlier-1/survey.json').read_text() == spoilt


def test_a_package_s_tag_cannot_survey(tmp_path):
    with pytest.raises(UserError, match='a tag that is on no package'):
        SurveyStore(load_vehicle(write_truck(tmp_path, World(tags=1))))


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
    assert 'survey.csv: Is a directory' in prompt_of(surveyed.guide).notes[0]
    assert surveyed.guide.phase is Phase.ENOUGH


def test_the_walk_out_s_delay_goes_into_the_report_and_the_old_model_is_kept(trained):
    guide, store = trained.guide, trained.guide.store
    store.vehicle.model_path.write_bytes(b'the old model')
    trained.walk_out()
    guide.do('finish', NAME)
    report = (store.folder / 'commissioning.html').read_text()
    assert f'<strong>{store.data.trials[0].delay_s:.1f} s</strong>' in report
    assert '&lt;b&gt;little' in report
    assert store.vehicle.model_path.read_bytes() == DEMO_MODEL.read_bytes()
    assert (store.folder / 'replaced-model-1.npz').read_bytes() == b'the old model'


def test_the_model_is_not_changed_under_guarded_packages(trained):
    trained.walk_out()
    with pytest.raises(UserError, match='disarm'):
        SurveyGuide(trained.guide.store, guarded=lambda: True).do('finish', NAME)
    assert not trained.guide.vehicle.model_path.exists()


@pytest.mark.parametrize(('x', 'finding'), [(1.5, 'no alarm within'), (-2, 'before the sill')])
def test_a_walk_out_without_a_timely_alarm_fails(trained, x, finding):
    guide, world = trained.guide, trained.world
    world.open_doors()
    world.place(0, (1.5, 0, 1))
    for tick in range(300):
        guide.feed(world.time_s, [(world.time_s, world.step()[0])])
        if tick == 0:
            guide.do('test', NAME)
        if tick == 110:
            world.carry(0, (x, 0, 1))
        if tick == 200:
            guide.do('cross', NAME)
    assert finding in prompt_of(guide).notes[0]
    assert guide.commands() == ['test']


def test_the_terminal_corrects_by_typed_words(surveyed, capsys):
    terminal, data = (
        SurveyTerminal(surveyed.guide, NAME),
        lambda: surveyed.guide.store.data,
    )
    for line in ('Undo', ' relabel 1 Right shut\r\n', 'list', 'zones', 'undo 999', 'more roof'):
        terminal.on_line(line)
    assert data().stretches[-1].undone
    assert data().stretches[0].zone == 'right-shut'
    said = capsys.readouterr().out
    for expected in ('undone', 'sill-in-open   [####', 'no stretch 999', 'no zone "roof"'):
        assert expected in said
