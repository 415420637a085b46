"""Simulated trucks and surveys, for the tests of the guided survey."""

import shutil
from contextlib import ExitStack, closing

import pytest

from movement_detector.model import PAPER
from rssi_common.vehicle import load_vehicle
from rssi_console.survey.guide import SurveyGuide
from rssi_console.survey.prompts import prompt_of
from rssi_console.survey.store import SurveyStore
from rssi_sim import DEMO_MODEL
from rssi_sim.installer import Installer
from rssi_sim.rig import write_vehicle
from rssi_sim.world import World


@pytest.fixture(scope='session')
def new_truck():
    """Write a vehicle with two spare tags and no model, and return it with its world."""

    def write(folder, anchors=9, heartbeat=True):
        world = World('A', tags=1, anchors=anchors)
        box = dict(zip(('length_m', 'width_m', 'height_m'), world.box, strict=True))
        places = zip(world.anchors, world.anchor_positions.tolist(), strict=True)
        listed = {name: {'position_m': place, 'heartbeat': heartbeat} for name, place in places}
        path = write_vehicle(folder, listed, 2, folder / 'model.npz', box=box, packages={})
        return load_vehicle(path), world

    return write


@pytest.fixture(scope='session')
def whole_survey(tmp_path_factory, new_truck):
    """The folder of a survey that has enough, and the seconds that it took."""
    vehicle, world = new_truck(tmp_path_factory.mktemp('survey'))
    with closing(SurveyStore(vehicle)) as store:
        Installer(world, SurveyGuide(store, lambda: False), prompt_of).survey(3600)
    return store.folder, world.time_s


@pytest.fixture
def new_installer(tmp_path, new_truck):
    """Return an installer at a truck, with a copy of a survey's folder or with none."""
    with ExitStack() as stack:

        def open_guide(survey=None, **options):
            vehicle, world = new_truck(tmp_path, **options)
            if survey:
                shutil.copytree(survey, vehicle.data_path / 'survey')
            store = stack.enter_context(closing(SurveyStore(vehicle)))
            beating = [name for name, anchor in vehicle.anchors.items() if anchor.heartbeat]
            return Installer(world, SurveyGuide(store, lambda: False, PAPER), prompt_of, 0, beating)

        yield open_guide


@pytest.fixture
def fresh(new_installer):
    return new_installer()


@pytest.fixture
def surveyed(new_installer, whole_survey):
    return new_installer(whole_survey[0])


@pytest.fixture
def trained(surveyed):
    shutil.copy(DEMO_MODEL, surveyed.guide.store.folder / 'model.npz')
    surveyed.guide.store.save_forecast('Expect <b>little</b>. That is all.')
    return surveyed
