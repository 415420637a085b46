"""The driver as a node: its stream, its diagnostics, and boards that come and go."""

import math
import socket
from dataclasses import replace
from itertools import pairwise

import pytest
from diagnostic_msgs.msg import DiagnosticArray

from rssi_bringup.supervisor import Supervisor
from rssi_common.keys import load_keys, new_key, save_keys
from rssi_common.ros import topics
from rssi_common.ros.health import ERROR
from rssi_common.ros.topics import Topic
from rssi_common.vehicle import editing
from rssi_msgs.msg import RssiScan
from rssi_sim.fleet import Fleet
from rssi_sim.rig import write_vehicle

pytestmark = pytest.mark.slow

DIAGNOSTICS = Topic('/diagnostics', DiagnosticArray, topics.HEARTBEAT, '')


def noticed(cause, subject):
    return lambda batch: any(
        (notice.cause.name, notice.cause.subject) == (cause, subject)
        for notice in batch.stream.notices
    )


def statuses(array):
    return {status.name.partition(': ')[2]: status for status in array.status}


def test_the_driver_from_start_to_end(tmp_path, domain, client, capfd):
    path = write_vehicle(tmp_path, ['a', 'b'], 2, 'unused')
    keys = load_keys(tmp_path / 'keys')
    scans, diagnostics = client.listen(topics.SCANS), client.listen(DIAGNOSTICS)
    with Supervisor(path, domain=domain, nodes=['driver']) as system:
        assert all(map(math.isnan, scans.wait_for().stream.heartbeat_age_s))
        assert statuses(diagnostics.wait_for())['tag tag1'].level == ERROR
        with Fleet(path) as fleet:
            fleet.wait_connected()
            fleet.battery_v[0], fleet.seal_broken[0] = 3.5, True
            fleet.send([[-40, math.nan], [math.nan, math.nan]])
            batch = scans.wait_for(lambda batch: batch.scans)
            (scan,) = batch.scans
            assert (batch.stream.anchors, scan.tag) == (['a', 'b'], 'tag1')
            assert list(scan.status) == [RssiScan.HEARD, RssiScan.NOT_HEARD]
            assert list(scan.rssi_dbm) == pytest.approx([-40, math.nan], nan_ok=True)
            assert (scan.battery_v, scan.seal_broken, scan.backlog) == (3.5, True, False)
            scans.wait_for(lambda batch: all(age < 2 for age in batch.stream.heartbeat_age_s))

            with socket.create_connection(fleet.address) as stranger:
                stranger.sendall(b'GET / HTTP/1.1\r\n')
                scans.wait_for(noticed('bad_data', ''))
            diagnostics.wait_for(
                lambda array: any(
                    (pair.key, pair.value) == ('bad_data', '1')
                    for pair in statuses(array)['links'].values
                )
            )
            fleet.reboot(1)
            scans.wait_for(noticed('rebooted', 'tag2'))

            save_keys(tmp_path / 'keys', replace(keys, tags={'tag2': keys.tags['tag2']}))
            scans.wait_for(noticed('authentication_failed', 'tag1'))

        save_keys(tmp_path / 'keys', replace(keys, tags={**keys.tags, 'late': new_key()}))
        with editing(path) as document:
            document['tags']['late'] = {}
        with Fleet(path) as fleet:
            fleet.wait_connected()
            fleet.send([[-40, -50]] * 3)
            scans.wait_for(lambda batch: any(scan.tag == 'late' for scan in batch.scans))
        diagnostics.wait_for(lambda array: 'tag late' in statuses(array))

    assert system.processes['driver'].returncode == 0
    assert (tmp_path / 'data' / 'anchor_clocks.json').exists()
    for before, after in pairwise(batch.stream for batch in list(scans.messages)):
        assert (after.run, after.sequence) == (before.run, before.sequence + 1)
        assert after.steady_s > before.steady_s
    published = f'{scans.messages}{diagnostics.messages}{capfd.readouterr()}'
    assert not any(key.hex() in published for key in keys.tags.values())
    assert 'Traceback' not in published
