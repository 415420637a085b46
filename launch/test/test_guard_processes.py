"""The checks of the launch test, for where there is no `launch`."""

import pytest
from guard_checks import NAMESPACE, Trip

from rssi_bringup.supervisor import Supervisor
from rssi_common.ros import dds


@pytest.mark.slow
@pytest.mark.parametrize('composed', [False, True])
def test_start_theft_silence_and_clean_exit(tmp_path, capfd, composed):
    trip = Trip(tmp_path)
    with dds.spare_domain() as domain:
        with Supervisor(
            trip.vehicle, namespace=NAMESPACE, domain=domain, composed=composed
        ) as system:
            started = dict(system.processes)
            trip.check(domain)
        assert system.processes == started
    assert {process.returncode for process in started.values()} == {0}
    assert 'Traceback' not in capfd.readouterr().err
