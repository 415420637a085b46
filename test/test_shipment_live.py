"""A delivery day through the verbs, against the real nodes, with a restart and a replay."""

import csv
import io
import json
import sys
from contextlib import ExitStack

import pytest

from rssi_bringup.supervisor import Supervisor
from rssi_common.causes import Custody
from rssi_common.journal import read_journal
from rssi_common.operators import Operators
from rssi_common.ros import topics
from rssi_common.vehicle import load_vehicle
from rssi_guard.cli import main
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_sim.world import World

pytestmark = pytest.mark.slow

CONSIGNMENT = """Package ID,Tag No.,UN No.,Nuclide,Consignee,Stop,Weight
drum,tag1,UN2916,Ir-192,North Testing,North,22
sample,none,UN2910,Co-57,North Testing,North,1
crate,,UN2915,Mo-99,City Hospital,South,14
"""


def test_a_day_with_a_restart_and_a_mistake(tmp_path, domain, client, monkeypatch, capsys):
    def command(*arguments, code=0, operator='driver'):
        monkeypatch.setattr(sys, 'stdin', io.StringIO('open sesame\n'))
        options = ['--operator', operator] if operator else []
        assert main([*map(str, arguments), *options]) == code, capsys.readouterr()
        return capsys.readouterr().out

    def wait_for(*custodies):
        alarm.skip()
        return alarm.wait_for(lambda s: tuple(p.custody.value for p in s.packages) == custodies)

    monkeypatch.setenv('ROS_DOMAIN_ID', str(domain))
    world, table = World('A', tags=2, seed=4), tmp_path / 'Monday.csv'
    vehicle = load_vehicle(write_truck(tmp_path, world, packages={}))
    Operators(vehicle.keys_path).add('driver', 'open sesame')
    table.write_text(CONSIGNMENT)
    alarm, nodes = client.listen(topics.ALARM), ('recorder', 'driver', 'filter', 'detector')
    with ExitStack() as stack:
        system = stack.enter_context(Supervisor(vehicle.path, domain=domain, nodes=nodes))
        truck = stack.enter_context(LiveTruck(world, vehicle))
        client.listen(topics.NODE_STATUS).wait_for(lambda status: status.node == 'recorder')
        alarm.wait_for(lambda state: state.steady_s)
        assert 'Not paired with a tag yet: crate' in command('load', table)
        wait_for(Custody.GUARDED, Custody.UNTAGGED, Custody.WAITING)
        assert command('pair', 'crate') == 'crate now has tag tag2\n'
        alarm.wait_for(lambda state: state.secure)
        command('stop', 'south')
        command('stop', '--undo')
        assert command('stop').startswith('stop North: drum released')

        system.processes['detector'].kill()
        client.listen(topics.EVENTS).wait_for(lambda event: event.kind == 'gap')
        assert wait_for(Custody.RELEASED, Custody.UNTAGGED, Custody.GUARDED).stop == 'North'
        assert 'Not seen to leave yet: drum' in command('hand-over', '--receiver', 'Portr')
        alarm.wait_for(lambda state: 'left_aboard' in state.why_not_secure)
        with truck.paused():
            world.steal(0)
        wait_for(Custody.DELIVERED, Custody.DELIVERED, Custody.GUARDED)
        command('hand-over', 'drum', 'sample', '--receiver', 'Porter')
        alarm.wait_for(lambda state: state.secure)
        status = json.loads(command('status', '--json', operator=''))
        assert status['counts'] == {'guarded': 1, 'delivered': 2}
        assert [stop['state'] for stop in status['stops']] == ['visited', 'next']
        command('change-shift')
        command('close-shipment', code=1)
        command('hand-over', 'crate', '--receiver', 'Nurse', '--tag-removed')
        assert '3 delivered' in command('close-shipment')
        shown = command('status', code=1, operator='')
        assert 'is closed: 3 delivered' in shown
        assert 'delivered to Porter' in shown

    events = list(read_journal(vehicle.data_path / 'journal.jsonl'))
    assert next(e for e in events if e.kind == 'listed').data['other'] == {'Weight': '22'}
    rows = csv.DictReader(io.StringIO(command('replay', vehicle.data_path, operator='')))
    assert [(row['kind'], row['package']) for row in rows if row['operator']] == [
        (event.kind, event.package) for event in events if event.operator_name
    ]
