"""The detector and the uplink node, with a real Mosquitto."""

import pytest
from control_centre import VEHICLE_NAME, running_centre, wait_until

from rssi_bringup.supervisor import Supervisor
from rssi_common import journal
from rssi_common.causes import Level
from rssi_common.ros import topics
from rssi_common.ros.client import Inbox
from rssi_common.vehicle import load_vehicle
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import write_vehicle

pytestmark = pytest.mark.slow


@pytest.fixture
def centre(tmp_path):
    with running_centre(tmp_path) as running:
        yield running


def test_the_node_sends_alarms_that_the_disk_refused_and_leaves_a_will(centre, domain, client):
    uplink = centre.uplink_section
    path = write_vehicle(centre.folder, ['a'], 1, DEMO_MODEL, name=VEHICLE_NAME, uplink=uplink)
    vehicle = load_vehicle(path)
    (vehicle.data_path / journal.FILE_NAME).mkdir(parents=True)  # so nothing can be journalled
    dose = topics.external_alarm('dose')
    parameters = {'detector': {'external_alarms': ['dose']}}
    statuses, meter = client.listen(topics.NODE_STATUS), client.publisher(dose)
    client.node.create_timer(0.2, lambda: meter.publish(dose.type(data=True)))
    published = client.listen(topics.EVENTS)
    with Supervisor(
        vehicle.path, domain=domain, nodes=['detector', 'uplink'], parameters=parameters
    ) as system:
        alarm = centre.inbox['events'].wait_for(lambda event: event['level'] == 'alarm')
        assert alarm['id'] == published.wait_for(lambda e: e.level.value == Level.ALARM).id
        assert centre.numbers()[: alarm['sequence']] == list(range(1, alarm['sequence'] + 1))
        beat = centre.inbox['heartbeat'].wait_for(lambda beat: beat['level'] == 'alarm')
        head = beat['journal']
        wait_until(lambda: head['hash'] in [event.hash for event in published.messages])
        statuses.wait_for(lambda status: status.audible)

        centre.inbox['state'].wait_for(lambda state: state['sounding'])
        late = {name: Inbox(name) for name in centre.inbox}
        subscriber = centre.subscriber('late', late)
        assert late['status'].wait_for() == 'online'
        assert 'dose' in [c['subject'] for c in late['state'].wait_for()['conditions']]
        subscriber.disconnect()
        subscriber.loop_stop()

        system.processes['uplink'].kill()
        centre.inbox['status'].wait_for(lambda status: status == 'lost')
        centre.inbox['status'].wait_for(lambda status: status == 'online')
    assert centre.inbox['status'].wait_for() == 'stopped'
