"""`rssi-guard survey` on a new vehicle, whose nodes start without a model."""

import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from rssi_bringup.supervisor import Supervisor
from rssi_common.ros import topics
from rssi_common.vehicle import load_vehicle
from rssi_console.survey.data import WalkOutOutcome, WalkOutResult
from rssi_console.survey.store import SurveyStore
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_sim import DEMO_MODEL
from rssi_sim.world import World


def faults(state):
    return [fault.cause.name for fault in state.faults]


@pytest.mark.slow
def test_a_survey_is_guided_resumed_and_put_into_service(tmp_path, domain, client):
    def survey():
        command = [sys.executable, '-m', 'rssi_guard', 'survey', path, '--by', 'dispatch']
        environment = os.environ | {'ROS_DOMAIN_ID': str(domain)}
        pipe = subprocess.PIPE
        return subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True)

    def answer(guide, prompt, typed):
        assert any(prompt in line for line in guide.stdout), prompt
        print(typed, file=guide.stdin, flush=True)

    world = World(tags=1)
    path = write_truck(tmp_path, world, model=tmp_path / 'model.npz', packages={})
    vehicle, alarms = load_vehicle(path), client.listen(topics.ALARM)
    nodes = ['driver', 'filter', 'detector']
    with Supervisor(path, domain=domain, composed=True, nodes=nodes), LiveTruck(world, vehicle):
        alarms.wait_for(lambda state: 'model_mismatch' in faults(state))
        client.listen(topics.SCANS).wait_for(lambda batch: batch.scans)
        with survey() as guide:
            answer(guide, 'to the left of the box', 'skip')
            answer(guide, 'to the right of the box', '')
            answer(guide, 'Move to spot 2 of 5', 'quit')
        assert guide.returncode == 0

        with closing(SurveyStore(vehicle)) as store:  # stands in for the rest of the survey
            assert [stretch.by for stretch in store.data.stretches] == ['dispatch'] * 2
            shutil.copy(DEMO_MODEL, store.folder / 'model.npz')
            store.save_forecast('a forecast')
            store.add_walk_out(
                WalkOutResult(
                    'dispatch', store.training.model, WalkOutOutcome.PASSED, 'passed', '', 1.2
                )
            )
        with survey() as guide:
            answer(guide, 'Put the model into service', '')
            assert 'commissioning.html' in guide.stdout.read()
        alarms.wait_for(lambda state: 'model_mismatch' not in faults(state))
