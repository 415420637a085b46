"""The plug-in of docs/integration.md, installed beside broken ones."""

import os
import re
import shutil
import sys
from importlib import invalidate_caches
from pathlib import Path

import pytest

from rssi_bringup.preflight import nodes_to_start
from rssi_bringup.processes import plan_processes, shared_parameters, wanted_nodes
from rssi_common import plugins
from rssi_common.errors import UserError
from rssi_common.last_good import copy_of, custody_marker, load_in_force, read_in_force
from rssi_common.ros import topics
from rssi_common.vehicle import load_vehicle
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import write_vehicle

MANUAL = (Path(__file__).parents[1] / 'docs' / 'integration.md').read_text()
EXAMPLE = dict(re.findall(r'```python\n# cooler/(\w+\.py)\n(.*?)```', MANUAL, re.S))
ENTRY_POINTS = re.findall(r"'(rssi_guard\.\w+)': \['(.*)'\]", MANUAL)
USUAL = ['driver', 'filter', 'detector', 'console', 'recorder']


def forget_plugins():
    invalidate_caches()
    plugins.installed_nodes.cache_clear()
    plugins.settings_classes.cache_clear()
    for module in [name for name in sys.modules if name.startswith(('cooler', 'broken'))]:
        del sys.modules[module]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install the example under a name, with more code at the end of its settings module."""
    (site := tmp_path / 'site').mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv('PYTHONPATH', str(site), prepend=os.pathsep)

    def write(name='cooler', code='', entry_points=None):
        (package := site / name).mkdir()
        for file, text in EXAMPLE.items():
            (package / file).write_text(text.replace('cooler', name) + code * ('sett' in file))
        (metadata := site / f'{name}-1.0.dist-info').mkdir()
        (metadata / 'METADATA').write_text(f'Name: {name}\nVersion: 1.0\n')
        usual = ''.join(f'[{group}]\n{line}\n' for group, line in ENTRY_POINTS)
        (metadata / 'entry_points.txt').write_text(entry_points or usual.replace('cooler', name))
        forget_plugins()
        return metadata

    yield write
    forget_plugins()


@pytest.fixture
def vehicle_with(tmp_path):
    path = write_vehicle(tmp_path / 'van', ['a'], 1, DEMO_MODEL)
    start = path.read_text()

    def write(text=''):
        path.write_text(start + text)
        return path

    return write


def test_a_plugin_starts_only_if_wanted_and_in_a_process_of_its_own(install, vehicle_with):
    install()
    assert wanted_nodes(load_vehicle(vehicle_with())) == USUAL
    vehicle = load_vehicle(vehicle_with('Cooler: {enabled: yes}'))
    assert (nodes := wanted_nodes(vehicle)) == [*USUAL, 'cooler']
    assert 'cooler' in shared_parameters(vehicle, nodes)['expected_nodes']
    assert [each.arguments for each in plan_processes(nodes, True)] == [('cooler',), tuple(USUAL)]


@pytest.mark.parametrize(
    ('text', 'error'),
    [
        ('coler: {enabled: true}', 'coler is not a known key. Did you mean "cooler"'),
        ('sirn: {command: [horn]}', 'Did you mean "siren"'),
        ('cooler: {limit_c: 99}', 'cooler.limit_c must be from -30 to 30'),
    ],
)
def test_a_mistake_is_an_error(install, vehicle_with, text, error):
    install()
    with pytest.raises(UserError, match=error):
        wanted_nodes(load_in_force(vehicle_with(text)))


@pytest.mark.slow
@pytest.mark.parametrize(
    'code',
    [
        'import a_missing_library',
        'raise SystemExit(0)',
        'import os; os.kill(os.getpid(), 9)',
        'import threading; threading.Event().wait()',
        'CoolerSettings = None',
        'CoolerSettings.NODE = "siren"',
        'CoolerSettings.wanted = property(lambda self: 1 / 0)',
    ],
)
def test_a_broken_plugin_stops_no_other_node(install, vehicle_with, monkeypatch, caplog, code):
    if 'wait()' in code:
        monkeypatch.setattr(plugins, 'IMPORT_TIMEOUT_S', 0.5)
    install('broken', code)
    assert nodes_to_start(load_vehicle(vehicle_with()), {}) == USUAL
    vehicle = load_vehicle(vehicle_with('broken: {enabled: true}\nsiren: {command: [horn]}'))
    assert nodes_to_start(vehicle, {}) == [*USUAL, 'siren', 'broken']
    assert 'node broken: cannot' in caplog.text


@pytest.mark.parametrize('line', ['siren = broken.node:CoolerNode', 'no equals sign'])
def test_bad_metadata_changes_none_of_our_nodes(install, line):
    ours = plugins.installed_nodes()
    install('broken', entry_points=f'[rssi_guard.nodes]\n{line}\n')
    assert plugins.installed_nodes() == ours


def test_a_plugin_that_is_uninstalled_stops_no_trip(install, vehicle_with):
    metadata = install()
    vehicle = load_vehicle(path := vehicle_with('cooler: {enabled: true}'))
    shutil.rmtree(metadata)
    forget_plugins()
    with pytest.raises(UserError, match='cooler is not a known key'):
        load_in_force(path)
    assert read_in_force(path) == vehicle  # as the siren reads it
    for file, content in (copy_of(path), vehicle.content), (custody_marker(vehicle), b''):
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content)
    assert nodes_to_start(load_in_force(path), {}) == USUAL


@pytest.mark.slow
def test_a_plugin_runs_beside_a_broken_one_and_edits_to_it_wait(install, start_trip):
    install()
    install('broken', 'import os; os.kill(os.getpid(), 9)')
    nodes = 'driver', 'filter', 'detector', 'cooler', 'broken'
    trip = start_trip(nodes=nodes, cooler={'enabled': True, 'limit_c': 5}, broken={'enabled': True})
    trip.client.listen(topics.NODE_STATUS).wait_for(lambda status: status.node == 'cooler')
    trip.alarm.wait_for(lambda state: 'broken has no working node' in str(state.faults))

    path, good = trip.vehicle.path, trip.vehicle.path.read_text()
    for old, new, said in [
        ('limit_c: 5', 'limit_c: 20', 'cooler.limit_c from 5 to 20'),
        ('limit_c: 5', 'limit_c: 99', 'cooler.limit_c must be from -30 to 30'),
        ('cooler:', 'coler:', 'Did you mean "cooler"'),
    ]:
        path.write_text(good.replace(old, new))
        trip.alarm.wait_for(lambda state, said=said: said in str(state))
        assert load_in_force(path).content.decode() == good
    trip.truck.play('steal', 'package1')
    trip.client.listen(topics.ALARM_ACTIVE).wait_for(lambda active: active.data)
