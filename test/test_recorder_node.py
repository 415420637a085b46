"""The recorder's process: kills, a disk that fails, and what its bags carry."""

import json
import resource

import pytest
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from harness.kill_audit import kill_and_audit
from rssi_bringup.supervisor import Supervisor
from rssi_common.causes import Level
from rssi_common.ros import topics
from rssi_msgs import msg
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import write_vehicle

pytestmark = pytest.mark.slow

UNLIMITED = resource.RLIM_INFINITY


def test_kill_9_loses_no_alarm_and_at_most_a_second_of_scans(tmp_path):
    audit = kill_and_audit(tmp_path, kills=3, seed=4)
    assert audit.alarms > 0
    assert (audit.alarms_missing, audit.journal_problem) == (0, '')
    assert audit.bags > 3
    assert audit.batches > 10
    assert audit.batches_twice == 0
    assert audit.longest_loss_s <= 1


def test_a_failing_disk_is_a_fault_and_the_alarm_goes_out_and_is_recorded_afterwards(
    tmp_path, domain, client
):
    def bags_fail(state):
        return ('storage_failed', 'bags') in [(f.cause.name, f.cause.subject) for f in state.faults]

    secrets = {
        'uplink': {'username': 'secret-account'},
        'siren': {'command': ['notify', 'secret-token']},
    }
    path = write_vehicle(tmp_path, ['a'], 1, DEMO_MODEL, **secrets)
    dose = topics.external_alarm('dose')
    states, meter = client.listen(topics.ALARM), client.publisher(dose)
    statuses = client.listen(topics.NODE_STATUS)
    scans = client.node.create_publisher(msg.RssiScanArray, 'scans', 10)  # with no history
    client.node.create_timer(0.2, lambda: scans.publish(msg.RssiScanArray()))
    parameters = {'detector': {'external_alarms': ['dose']}}
    with Supervisor(
        path, domain=domain, nodes=['detector', 'recorder'], composed=True, parameters=parameters
    ) as system:
        statuses.wait_for(lambda _: meter.get_subscription_count() == 2)
        process = system.processes['composed'].pid
        resource.prlimit(process, resource.RLIMIT_FSIZE, (100, UNLIMITED))
        states.wait_for(bags_fail)
        client.node.create_timer(0.2, lambda: meter.publish(dose.type(data=True)))
        states.wait_for(lambda state: state.level.value == Level.ALARM)

        resource.prlimit(process, resource.RLIMIT_FSIZE, (UNLIMITED, UNLIMITED))
        statuses.skip()
        statuses.wait_for(lambda status: not status.notices)
        statuses.wait_for(lambda status: not status.notices)

    bags = sorted((tmp_path / 'data' / 'bags').iterdir())
    assert any((bag / 'keep').exists() for bag in bags)
    with AnyReader(bags[-1:]) as reader:
        assert {'/scans', '/external/dose'} <= set(reader.topics)
        connection, _, data = next(reader.messages(reader.topics['/alarm'].connections))
        assert reader.deserialize(data, connection.msgtype).sounding
    with open(next(bags[-1].glob('*.mcap')), 'rb') as file:
        files = {each.name: each.data for each in make_reader(file).iter_attachments()}
    assert files['model.npz'] == DEMO_MODEL.read_bytes()
    assert json.loads(files['vehicle.yaml'])['detector']['external_alarms'] == ['dose']
    assert b'secret' not in files['vehicle.yaml']
