"""The siren's process, with a relay on a pseudo-terminal."""

import os
import select

import pytest

from rssi_bringup.supervisor import Supervisor
from rssi_common.ros import topics
from rssi_msgs import msg
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import write_vehicle

pytestmark = pytest.mark.slow

ON, OFF = b'1', b'0'


def test_it_sounds_until_acknowledged_and_again_when_the_heartbeat_stops(tmp_path, domain, client):
    def relay_goes(state, after=b''):
        received = b''
        for _ in range(60):  # it is told at least once a second
            assert select.select([board], [], [], 60)[0]
            received += os.read(board, 100)
            if received.endswith(state) and after in received:
                return
        raise AssertionError(f'the relay never went to {state}')

    board, computer = os.openpty()
    siren = {'serial': os.ttyname(computer), 'on_hex': ON.hex(), 'off_hex': OFF.hex()}
    siren |= {'heartbeat_s': 1.5, 'start_s': 300}
    path = write_vehicle(tmp_path, ['a'], 1, DEMO_MODEL, siren=siren)
    statuses, alarm = client.listen(topics.NODE_STATUS), client.publisher(topics.ALARM)
    state = msg.AlarmState(level=msg.Level(value=msg.Level.ALARM), sounding=True)
    with Supervisor(path, domain=domain, nodes=['siren'], composed=True) as system:
        assert list(system.processes) == ['siren']
        relay_goes(OFF)
        statuses.wait_for(lambda status: status.node == 'siren' and status.audible)
        assert 'relay' in statuses.latest.self_test
        assert client.call(topics.TEST_SIREN, topics.TEST_SIREN.type.Request()).success
        relay_goes(OFF, after=ON)
        heartbeat = client.node.create_timer(0.1, lambda: alarm.publish(state))
        relay_goes(ON)
        state.sounding = False
        relay_goes(OFF)
        heartbeat.cancel()
        relay_goes(ON)

        os.close(board)
        unplugged = statuses.wait_for(lambda status: status.notices)
        assert (unplugged.audible, unplugged.notices[0].cause.name) == (False, 'output_failed')
        assert not client.call(topics.TEST_SIREN, topics.TEST_SIREN.type.Request()).success
    os.close(computer)
