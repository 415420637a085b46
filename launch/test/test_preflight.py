"""What `run` and the launch files decide before they start any node."""

import threading
from dataclasses import replace

import pytest

from rssi_bringup import preflight
from rssi_bringup.processes import external_alarms, node_names, plan_processes
from rssi_common.errors import UserError
from rssi_common.vehicle import load_vehicle
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import write_vehicle

OUTPUTS = """
/**/siren: {ros__parameters: {command: [horn]}}
/**/uplink: {ros__parameters: {host: localhost}}
/van/markers: {ros__parameters: {enabled: true}}
"""
WITH_OUTPUTS = ['driver', 'filter', 'detector', 'console', 'markers', 'recorder', 'siren', 'uplink']


@pytest.fixture
def vehicle(tmp_path):
    detector = {'external_alarms': ['panic']}
    return load_vehicle(write_vehicle(tmp_path, ['a'], 1, DEMO_MODEL, detector=detector))


@pytest.mark.parametrize('composed', [False, True])
def test_the_siren_starts_first(composed):
    assert plan_processes(node_names(), composed)[0].name == 'siren'


def test_a_data_folder_and_a_namespace_each_have_one_holder(vehicle, tmp_path):
    other = replace(vehicle, data='other')
    with preflight.claim_vehicle(vehicle, 'preflight1'):
        with pytest.raises(UserError, match='data folder'):
            preflight.claim_vehicle(vehicle, 'preflight2')
        with pytest.raises(UserError, match='already running in /preflight1'):
            preflight.claim_vehicle(other, '/preflight1/')
        preflight.claim_vehicle(other, 'preflight2').close()
    preflight.claim_vehicle(vehicle, 'preflight1').close()


@pytest.mark.parametrize('damage', ['keys', 'section'])
def test_a_bad_file_stops_a_start_only_while_nothing_is_in_custody(vehicle, monkeypatch, damage):
    if damage == 'keys':
        (vehicle.keys_path / 'boards.json').write_text('{"vers')
    with vehicle.path.open('a') as file:
        file.write('siren: {command: [horn]}\n' + 'markers: {enable: true}' * (damage == 'section'))
    vehicle = load_vehicle(vehicle.path)
    with pytest.raises(UserError):
        preflight.nodes_to_start(vehicle, {})
    monkeypatch.setattr(preflight, 'has_guarded_packages', lambda _: True)
    assert {'siren', 'detector'} <= set(preflight.nodes_to_start(vehicle, {}))


def test_a_params_file_starts_nodes_and_its_last_good_copy_does_in_custody(vehicle, tmp_path):
    (path := tmp_path / 'params.yaml').write_text(OUTPUTS)
    threads = set(threading.enumerate())
    used, overrides, problem = preflight.params_in_force(vehicle, path, '/van')
    assert (used, problem) == (path, '')
    assert preflight.nodes_to_start(vehicle, overrides) == WITH_OUTPUTS
    for copier in set(threading.enumerate()) - threads:
        copier.join()

    path.write_text(OUTPUTS[:30])
    with pytest.raises(UserError, match='not valid YAML'):
        preflight.params_in_force(vehicle, path, '/van')
    guarding = replace(vehicle, last_good=True)
    used, overrides, problem = preflight.params_in_force(guarding, path, '/van')
    assert 'not valid YAML' in problem
    assert used.read_text() == OUTPUTS
    assert preflight.nodes_to_start(guarding, overrides) == WITH_OUTPUTS


def test_a_launch_file_adds_to_the_external_alarms_of_the_vehicle_file(vehicle):
    assert external_alarms(vehicle, {}, ['dose_meter', 'panic']) == ['panic', 'dose_meter']
