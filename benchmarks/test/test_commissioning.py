"""The commissioning benchmark, at a small size."""

from contextlib import closing

import pytest

from benchmarks.commissioning import SURVEY_S, figures, guard
from movement_detector.training.train import train
from rssi_common.vehicle import load_vehicle
from rssi_console.survey.guide import SurveyGuide
from rssi_console.survey.prompts import prompt_of
from rssi_console.survey.store import SurveyStore
from rssi_guard.demo.truck import write_truck
from rssi_sim.installer import Installer
from rssi_sim.world import World


@pytest.mark.slow
def test_a_rough_model_of_a_guided_survey_is_quiet_and_usually_as_quick_as_promised(tmp_path):
    """A tenth of the training is too little for the slowest thefts: the benchmark judges those."""
    world = World('B', tags=1)
    with closing(SurveyStore(load_vehicle(write_truck(tmp_path, world, packages={})))) as store:
        Installer(world, SurveyGuide(store, lambda: False), prompt_of).survey(SURVEY_S)
    model = train(store.data.readings(store.zones), effort=0.1).model
    false_alarms, median, *_ = figures(model, guard(model, 'B', hours=6, thefts=20, seed=5))
    for figure in (false_alarms, median):
        assert figure.holds(min(figure.promised, figure.limit)), figure
