"""Real nodes start from the last good files, and an operator approves a new seal."""

import io
from contextlib import ExitStack

import pytest

from rssi_bringup.supervisor import Supervisor
from rssi_common.journal import read_journal
from rssi_common.last_good import load_in_force
from rssi_common.operators import Operators
from rssi_common.ros import topics
from rssi_guard.cli import main
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_sim import DEMO_MODEL
from rssi_sim.world import World

pytestmark = pytest.mark.slow

NODES = ['driver', 'filter', 'detector']


def causes(conditions):
    return sorted(f'{each.cause.name} {each.cause.subject}'.strip() for each in conditions)


@pytest.fixture
def stack():
    with ExitStack() as entered:
        yield entered


def test_a_trip_goes_on_from_damaged_files_and_a_new_seal_needs_an_operator(
    domain, client, stack, tmp_path, monkeypatch, capsys
):
    world, model, keys = World('A', tags=2, seed=4), tmp_path / 'model.npz', tmp_path / 'keys'
    model.write_bytes(DEMO_MODEL.read_bytes())
    path = write_truck(tmp_path, world, model=model)
    Operators(keys).add('driver', 'open sesame')
    alarm, events = map(client.listen, (topics.ALARM, topics.EVENTS))
    first_start = stack.enter_context(ExitStack())
    first_start.enter_context(Supervisor(path, domain=domain, nodes=NODES))
    truck = stack.enter_context(LiveTruck(world, load_in_force(path)))
    alarm.wait_for(lambda state: state.secure)
    monkeypatch.setenv('ROS_DOMAIN_ID', str(domain))

    def approve(secret):
        monkeypatch.setattr('sys.stdin', io.StringIO(secret))
        return main(['approve-edits', '--operator', 'driver', '--reason', 'customs'])

    good = path.read_text()
    path.write_text(good + 'markers: {enable: true}\n')
    alarm.wait_for(lambda state: 'Did you mean "enabled"' in str(state.faults))
    path.write_text(good)
    assert main(['provision', str(path), '--tag', 'tag1', '--seal', '5']) == 0
    events.wait_for(lambda event: event.kind == 'edit_applied')
    assert main(['provision', str(path), '--tag', 'tag1', '--seal', '6']) == 0
    assert 'approve-edits' in capsys.readouterr().err
    state = alarm.wait_for(lambda state: 'seal from 5 to 6' in str(state))
    assert not state.secure
    assert approve('wrong secret') == 1
    assert load_in_force(path).tags['tag1'].seal == 5
    assert approve('open sesame') == 0
    alarm.wait_for(lambda state: state.secure)

    first_start.close()
    path.write_bytes(bytes(100))
    model.unlink()
    (keys / 'boards.json').chmod(0o644)
    (keys / 'operators.json').write_text('{')
    with Supervisor(path, domain=domain, nodes=NODES) as system:
        assert system.vehicle.tags['tag1'].seal == 6
        state = alarm.wait_for(lambda state: state.secure and len(state.faults) >= 4)
        damaged = [f'file_damaged {name}' for name in ('keys', 'model', 'operators')]
        assert {'bad_vehicle_file', *damaged} <= set(causes(state.faults))
        truck.play('steal', 'package1')
        client.listen(topics.ALARM_ACTIVE).wait_for(lambda active: active.data)
        monkeypatch.setattr('sys.stdin', io.StringIO('open sesame'))
        assert main(['acknowledge', '--operator', 'driver']) == 0
    journal = read_journal(system.vehicle.data_path / 'journal.jsonl')
    assert [(e.operator_name, e.detail) for e in journal if e.kind == 'edit_applied'] == [
        ('', 'tags.tag1.seal from the default to 5'),
        ('driver', 'tags.tag1.seal from 5 to 6. Reason: customs'),
    ]
