"""The dose and temperature nodes among the other real nodes."""

import json

import numpy as np
import pytest
from sensor_msgs.msg import Temperature
from std_msgs.msg import UInt32

from rssi_bringup.supervisor import Supervisor
from rssi_common.journal import read_journal
from rssi_common.ros import topics
from rssi_guard.cli import main

pytestmark = pytest.mark.slow


def alarms(state):
    return {c.cause.name for c in state.conditions if c.level.value == c.level.ALARM}


def test_a_source_taken_while_the_node_was_off_is_found_and_reported(start_trip, domain, tmp_path):
    trip = start_trip(
        nodes=('driver', 'filter', 'detector', 'recorder', 'temperature'),
        dose={'counter': 'topic', 'learn_s': 10},
        temperature={'max_c': 8, 'alarm_after_s': 0, 'stale_s': 600},
    )
    random, rate_cps = np.random.default_rng(0), 200
    counts, thermometer = map(trip.client.publisher, (topics.COUNTS, topics.TEMPERATURE))

    def measure():
        counts.publish(UInt32(data=int(random.poisson(rate_cps))))
        thermometer.publish(Temperature(temperature=5.0 if rate_cps == 200 else 9.0))

    trip.client.node.create_timer(0.2, measure)
    with Supervisor(trip.vehicle.path, domain=domain, nodes=['dose']):
        state = trip.alarm.wait_for(lambda s: any('would be seen' in r.summary for r in s.sensors))
        assert not alarms(state)
    rate_cps = 100
    with Supervisor(trip.vehicle.path, domain=domain, nodes=['dose']):
        state = trip.alarm.wait_for(lambda state: alarms(state) == {'dose_fell', 'too_hot'})
        assert (state.sounding, state.secure) == (True, False)
    recorder = trip.system.processes['recorder']
    recorder.terminate()  # so that it writes all it has
    recorder.wait(60)

    data, page = trip.vehicle.data_path, tmp_path / 'trip.html'
    assert 'dose_fell' in {event.cause for event in read_journal(data / 'journal.jsonl')}
    assert main(['report', str(data), '--out', str(page)]) == 0
    assert 'Radiation, in counts a second' in page.read_text()
    measured = json.loads(page.with_suffix('.json').read_text())['shipments'][-1]['measurements']
    assert max(measured['dose']['count_rate_cps']) == pytest.approx(200, rel=0.25)
    assert set(measured['temperature']['temperature_c']) == {5.0, 9.0}
