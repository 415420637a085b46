"""A bench for every test, with one tag and three anchors in its vehicle file."""

from contextlib import closing

import pytest

from firmware.test.bench import Bench
from rssi_driver.wire import Role
from rssi_sim.rig import write_vehicle


@pytest.fixture
def bench(tmp_path):
    with closing(Bench(write_vehicle(tmp_path, ['a', 'b', 'c'], 1, 'unused'))) as bench:
        yield bench


@pytest.fixture
def tag(bench):
    """A tag on Wi-Fi that is reporting."""
    tag = bench.add(Role.TAG, 'tag1')
    bench.until_live()
    return tag
